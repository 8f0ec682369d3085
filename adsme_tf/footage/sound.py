"""A video's sound, for a copy of it."""

from collections.abc import Iterator
from contextlib import suppress

import av
import av.filter

RATE = 48_000


def sound_of(parts: list[av.container.InputContainer]) -> Iterator[av.AudioFrame] | None:
    """The first sound track that can be decoded, in stereo, cut or padded to begin with each part's first picture."""
    tracks = [next((audio for audio in part.streams.audio if audio.codec_context), None) for part in parts]
    return _joined(parts, tracks) if any(tracks) else None


def _joined(parts: list[av.container.InputContainer], tracks: list[av.AudioStream | None]) -> Iterator[av.AudioFrame]:
    start = written = 0  # samples
    for part, audio in zip(parts, tracks):
        for frame in _aligned(part, audio) if audio else ():
            frame.pts = start + (frame.pts or 0)
            if frame.pts >= written:  # the part before may have more sound than picture
                written = frame.pts + frame.samples
                yield frame
        video = part.streams.video[0]
        seconds = (
            video.duration * video.time_base
            if video.duration and video.time_base
            else (part.duration or 0) / av.time_base
        )
        start += round(RATE * seconds)


def _aligned(container: av.container.InputContainer, audio: av.AudioStream) -> Iterator[av.AudioFrame]:
    video, graph = container.streams.video[0], av.filter.Graph()
    start = float((video.start_time or 0) * (video.time_base or 0))
    with suppress(av.FFmpegError):  # the sound ends where it is damaged
        graph.link_nodes(
            graph.add_abuffer(template=audio),
            graph.add("asetpts", f"PTS-({start})/TB"),
            graph.add("aresample", f"{RATE}:async=1:min_hard_comp=0.01:first_pts=0"),
            graph.add("aformat", "sample_fmts=fltp:channel_layouts=stereo"),
            graph.add("abuffersink"),
        ).configure()
        for frame in container.decode(audio):
            graph.push(frame)
            with suppress(BlockingIOError):
                while isinstance(piece := graph.pull(), av.AudioFrame):
                    yield piece
