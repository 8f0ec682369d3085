"""Opening a video file, and what its header states: the true frame rate, and how long the file should be."""

import os
import re
import struct
from contextlib import ExitStack
from pathlib import Path

import av

from adsme_tf.errors import FootageError
from adsme_tf.footage.display import pixel_aspect
from adsme_tf.footage.pictures import IMAGE_SUFFIXES, check_size

Container = av.container.InputContainer

VIDEO_SUFFIXES = frozenset(
    {".3g2", ".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv"}
    | {".asf", ".divx", ".dv", ".f4v", ".m2t", ".mod", ".nut", ".qt", ".tod", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
    | {".264", ".265", ".h264", ".h265", ".hevc", ".m1v", ".m2v", ".mjpeg", ".mjpg"}  # streams without a container
    | {".braw", ".cine", ".r3d", ".seq"}  # cameras' own formats, which are named if they cannot be read
)
_CAPTURE_TAG = "com.android.capture.fps"
_SLOWED = 1.5  # capture rate over playing rate, from which a file is in slow motion
_FASTEST_ORDINARY, _FASTEST_TIME_LAPSE = 65, 15  # frames a second
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")  # the GUID of the File Properties object
_MATROSKA_SEGMENT = bytes.fromhex("18538067")


def open_video(path: Path) -> Container:
    if not path.is_file():
        raise FootageError(f"{path}: {'not a regular file' if path.exists() else 'no such file or folder'}")
    if path.stat().st_size == 0:
        raise FootageError(f"{path}: the file is empty")
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise FootageError(f"{path}: a single picture has no movement; give a video or a folder of frames")
    try:
        # The whitelist keeps a playlist that poses as a video from reaching the network.
        container = av.open(path.resolve(), options={"protocol_whitelist": "file"})
    except av.FFmpegError as error:
        raise FootageError(f"{path}: not a readable video ({error.strerror})") from None
    videos = container.streams.video
    with ExitStack() as on_failure:
        on_failure.enter_context(container)
        if not videos or videos[0].codec_context is None:
            raise FootageError(f"{path}: the file holds no video that can be decoded")
        decoder = videos[0].codec_context
        check_size(path, round(decoder.width * max(1, pixel_aspect(videos[0]))), decoder.height)
        on_failure.pop_all()
    decoder.thread_type = "AUTO"
    return container


def is_bare_stream(container: Container) -> bool:
    """Whether the file has no timestamps of its own. FFmpeg then makes some up, at 25 frames a second."""
    flags = av.format.Flags(container.format.flags)
    return av.format.Flags.no_timestamps in flags or container.format.name.endswith(("_pipe", "mpjpeg"))


def playing_rate(container: Container) -> float | None:
    """The mean rate at which the file plays, where it tells."""
    stream = container.streams.video[0]
    return float((stream.codec_context.framerate if is_bare_stream(container) else stream.average_rate) or 0) or None


def stated_rate(container: Container) -> float | None:
    """The true rate, where the file states one and its timestamps do not give it."""
    playing, stream = playing_rate(container), container.streams.video[0]
    if is_bare_stream(container):
        return playing
    tag = re.fullmatch(r"\d+\.?\d*", (container.metadata | stream.metadata).get(_CAPTURE_TAG, "").strip())
    if not (tag and playing and (shot := float(tag[0]))):
        return None
    if shot <= min(_FASTEST_TIME_LAPSE, playing / 2):
        return shot
    # Ordinary recordings carry the tag too, and fall below it in dim light. Unlike slow motion, they have full sound.
    has_sound = any(_seconds(audio) > 0.9 * _seconds(stream) for audio in container.streams.audio)
    return shot if shot >= _SLOWED * playing and (shot > _FASTEST_ORDINARY or not has_sound) else None


def lead_of(container: Container) -> float:
    """The seconds that a player shows at the first frame, where the sound starts sooner."""
    stream = container.streams.video[0]
    if stream.start_time is None or stream.time_base is None or container.start_time is None:
        return 0.0
    return max(0.0, round(float(stream.start_time * stream.time_base) - container.start_time / av.time_base, 4))


def declared_end(container: Container) -> float | None:
    """When the header says that the file ends, in seconds; nothing where FFmpeg only estimates that."""
    stream = container.streams.video[0]
    if container.format.name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if container.format.name in ("flv", "matroska,webm") and container.duration:
        return container.duration / av.time_base
    return None


def lacks_bytes(path: Path) -> bool:
    """Whether an AVI, Matroska, FLV or ASF file is smaller than its header says."""
    with open(path, "rb") as file:
        head, size, declared = file.read(4096).ljust(4200), os.fstat(file.fileno()).st_size, 0.0
        if head.startswith(b"RIFF"):  # a large AVI file is several such chunks
            while (chunk := file.seek(int(declared)) < size and file.read(8)) and chunk.startswith(b"RIFF"):
                length = int.from_bytes(chunk[4:], "little")
                declared += 8 + (length if length < 2**32 - 1 else 0)  # all ones stand for "not known"
        elif head.startswith(b"FLV") and (at := head.find(b"filesize\0")) > 0:
            [declared] = struct.unpack_from(">d", head, at + 9)
        elif (at := head.find(_ASF_PROPERTIES)) > 0:
            [declared] = struct.unpack_from("<Q", head, at + 40)
        elif head.startswith(b"\x1aE\xdf\xa3") and (at := head.find(_MATROSKA_SEGMENT) + 4) > 4:
            width = 9 - head[at].bit_length()
            all_ones = 2 ** (7 * width) - 1
            length = int.from_bytes(head[at : at + width]) & all_ones
            declared = at + width + length if length < all_ones else 0
    return declared > size


def _seconds(stream: av.stream.Stream) -> float:
    return float((stream.duration or 0) * (stream.time_base or 0))
