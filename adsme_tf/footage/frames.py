"""Videos and frame folders as one stream of upright frames with true times."""

import re
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

from adsme_tf.errors import FootageError
from adsme_tf.footage.display import Display, pixel_aspect
from adsme_tf.footage.pictures import IMAGE_SUFFIXES, check_size, numbered_images, read_image

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv"}
    | {".asf", ".dv", ".ts", ".vob", ".webm", ".wmv"}
)
_END_SLACK_S = 0.5  # how far the last frame may fall short of the declared length


@dataclass(frozen=True)
class Frame:
    """One upright picture."""

    number: int  # from 0 in a video; the number in the file name in a frame folder
    time: float  # seconds from the first frame
    grey: np.ndarray  # (height, width) uint8
    colour: Callable[[], np.ndarray]  # (height, width, 3) uint8 BGR, converted on demand


@dataclass
class Footage:
    """A video file or a frame folder. Iterate to stream its frames; `notes` and `damage` are set along the way."""

    path: Path
    fps: float | None = None  # required for a folder; replaces a video's own timestamps
    only: Container[int] | None = None  # the frame numbers to give, where not all are wanted
    notes: list[str] = field(default_factory=list)
    damage: str | None = None  # why reading ended early
    seekable: bool = False  # every frame's time is its own timestamp, in a container that has an index
    lead: float = 0.0  # seconds that a player shows at the first frame, where the sound starts sooner
    slowing: float = 1.0  # how many times slower than `fps` a video plays

    def __post_init__(self) -> None:
        if not self.path.exists():
            raise FootageError(f"{self.path}: no such file or folder")
        if self.fps is not None and not 1 <= self.fps <= 10_000:
            raise FootageError(f"{self.path}: the frame rate must be between 1 and 10000, not {self.fps:g}")

    def __iter__(self) -> Iterator[Frame]:
        return self._folder_frames() if self.path.is_dir() else self._video_frames()

    def expected_seconds(self) -> float | None:
        """The length that the header or the file names promise: good for a progress bar and nothing else."""
        if self.path.is_dir():
            return len(numbered_images(self.path)) / self.fps if self.fps else None
        with self.open() as container:
            if self.fps:
                return container.streams.video[0].frames / self.fps or None
            return container.duration / av.time_base if container.duration else None

    def _folder_frames(self) -> Iterator[Frame]:
        files = numbered_images(self.path)
        if not files:
            raise FootageError(f"{self.path}: the folder holds no videos and no numbered frames")
        if self.fps is None:
            raise FootageError(f"{self.path}: a folder of frames has no frame rate; give it with --fps")
        first, last = min(files), max(files)
        if missing := last - first + 1 - len(files):
            gap = next(number + 1 for number in files if number + 1 not in files)
            self.notes.append(f"{missing} frame numbers are missing, the first being {gap}")
        shape = None
        for number, file in files.items():
            if self.only is not None and number not in self.only:
                continue
            grey = read_image(file, cv2.IMREAD_GRAYSCALE)
            shape = shape or grey.shape
            if grey.shape != shape:
                raise FootageError(f"{file}: its size differs from the frames before it")
            yield Frame(number, (number - first) / self.fps, grey, partial(read_image, file))

    def _video_frames(self) -> Iterator[Frame]:
        number, time, interval, origin = -1, 0.0, 1e-3, 0.0
        with self.open() as container:
            self.seekable = self.fps is None and any(name in container.format.name for name in ("mp4", "matroska"))
            try:
                for number, (picture, stamp) in enumerate(self._decode(container)):
                    if stamp is None and self.fps is None and number == 0:
                        raise FootageError(f"{self.path}: the stream has no timestamps; put it in an MP4 or MKV file")
                    if number == 0:
                        origin, display = stamp or 0.0, Display.of(container.streams.video[0], picture)
                        self.lead = _lead(container)
                    elif stamp is None or stamp - origin <= time:
                        time += interval  # a lost or repeated stamp keeps the pace
                        self.seekable = False
                        if stamp is not None and stamp - origin < time - 1:
                            origin = stamp - time  # joined recordings restart their clock
                    else:
                        interval, time = stamp - origin - time, stamp - origin
                    if self.only is None or number in self.only:
                        yield frame_of(picture, display, number, number / self.fps if self.fps else time)
            except av.FFmpegError as error:
                self.damage = error.strerror
            if _declared_end(container) - (origin + time + interval) > _END_SLACK_S:
                self.damage = "the file is shorter than its header says"
        if number < 0:
            raise FootageError(f"{self.path}: no frame could be decoded")
        if self.fps and number:
            self.slowing = time / (number / self.fps)
        if self.damage:
            self.damage = f"{self.path}: damaged or cut short, read to frame {number} at {time:.2f} s ({self.damage})"

    def _decode(self, container: av.container.InputContainer) -> Iterator[tuple[av.VideoFrame, float | None]]:
        """Each picture and its timestamp in seconds."""
        stream = container.streams.video[0]
        # These keep only the order of storing, and FFmpeg's guess of when a B-frame is shown is wrong.
        by_storing = container.format.name in ("avi", "asf")
        for packet in container.demux(stream):
            if packet.is_corrupt:
                self.damage = "incomplete data"
            for picture in stream.decode(packet):
                stamp = picture.dts if by_storing else picture.pts
                yield picture, None if stamp is None or not stream.time_base else float(stamp * stream.time_base)

    def open(self) -> av.container.InputContainer:
        if self.path.stat().st_size == 0:
            raise FootageError(f"{self.path}: the file is empty")
        if self.path.suffix.lower() in IMAGE_SUFFIXES:
            raise FootageError(f"{self.path}: a single picture has no movement; give a video or a folder of frames")
        try:
            # The whitelist keeps a playlist that poses as a video from reaching the network.
            container = av.open(self.path.resolve(), options={"protocol_whitelist": "file"})
        except av.FFmpegError as error:
            raise FootageError(f"{self.path}: not a readable video ({error.strerror})") from None
        videos = container.streams.video
        with ExitStack() as on_failure:
            on_failure.enter_context(container)
            if not videos or videos[0].codec_context is None:
                raise FootageError(f"{self.path}: the file holds no video that can be decoded")
            decoder = videos[0].codec_context
            check_size(self.path, round(decoder.width * max(1, pixel_aspect(videos[0]))), decoder.height)
            on_failure.pop_all()
        decoder.thread_type = "AUTO"
        return container


def frame_of(picture: av.VideoFrame, display: Display, number: int, time: float) -> Frame:
    return Frame(number, time, display.grey(picture), partial(display.colour, picture))


def _lead(container: av.container.InputContainer) -> float:
    stream = container.streams.video[0]
    if stream.start_time is None or stream.time_base is None or container.start_time is None:
        return 0.0
    return max(0.0, round(float(stream.start_time * stream.time_base) - container.start_time / av.time_base, 4))


def _declared_end(container: av.container.InputContainer) -> float:
    """When the header says that the picture ends, or 0 where that cannot be trusted."""
    stream = container.streams.video[0]
    if "mp4" in container.format.name and stream.duration and stream.time_base:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base)
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        return 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3])
    return 0.0
