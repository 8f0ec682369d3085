"""Reading chosen frames of a clip without decoding all that lies between them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import av

from adsme_tf.events import Clip
from adsme_tf.footage.containers import open_video
from adsme_tf.footage.display import Display
from adsme_tf.footage.frames import Footage, Frame, frame_of
from adsme_tf.footage.timeline import Timeline


def frames_at(clip: Clip, numbers: Iterable[int], timeline: Timeline | None = None) -> Iterator[Frame]:
    """Those of the frames that exist, in order. The `timeline` of an earlier reading lets a video skip ahead."""
    left = dict.fromkeys(sorted(numbers))
    if left and timeline and timeline.seekable:
        with suppress(av.FFmpegError):
            for frame in _by_seeking(clip.path, list(left), timeline):
                del left[frame.number]
                yield frame
    # Counting from the start is always right, so it takes over wherever seeking fails.
    yield from islice(Footage.of(clip, only=left), len(left)) if left else ()


def _by_seeking(path: Path, numbers: list[int], timeline: Timeline) -> Iterator[Frame]:
    with open_video(path) as container:
        stamps = (packet.pts for packet in container.demux(video=0) if packet.is_keyframe)
        keys = sorted(stamp for stamp in stamps if stamp is not None)
    with open_video(path) as container:
        stream = container.streams.video[0]
        pictures = container.decode(stream)
        picture = next(pictures, None)
        if picture is None or picture.pts is None or not stream.time_base:
            return
        origin, display = picture.pts, Display.of(stream, picture)
        for number in numbers:
            target = origin + round(timeline.times[number] / float(stream.time_base))
            key = keys[max(0, bisect_right(keys, target) - 1)] if keys else origin
            if (picture.pts or 0) < key <= target:
                container.seek(key, stream=stream)
                pictures = container.decode(stream)
            if picture.pts != target:
                picture = next((later for later in pictures if (later.pts or 0) >= target), None)
            if picture is None or picture.pts != target:
                return
            yield frame_of(picture, display, number, float(timeline.times[number]))
