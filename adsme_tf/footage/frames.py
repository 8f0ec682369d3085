"""Videos and frame folders as one stream of upright frames with true times."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

from adsme_tf.errors import FootageError
from adsme_tf.events import Clip
from adsme_tf.footage.containers import is_bare_stream, lead_of, open_video, playing_rate, stated_rate
from adsme_tf.footage.decoding import Decoder
from adsme_tf.footage.display import Display
from adsme_tf.footage.frame_folders import FrameFolder
from adsme_tf.footage.pictures import UnreadablePictureError, read_image

END = 2**62  # stands for the last frame of a file that is cut short, whose number is not known
_NAMED = 5  # damaged runs that a message lists


@dataclass(frozen=True)
class Frame:
    """One upright picture."""

    number: int  # from 0 in a video; the number in the file name in a frame folder
    time: float  # seconds from the first frame
    grey: np.ndarray  # (height, width) uint8
    colour: Callable[[], np.ndarray]  # (height, width, 3) uint8 BGR, converted on demand


@dataclass
class Footage:
    """A video or a frame folder. Iterate to stream its frames; the fields from `notes` on are set along the way."""

    path: Path
    fps: float | None = None  # required for a folder; replaces a video's own timing
    only: Container[int] | None = None  # the frame numbers to give, where not all are wanted
    later_parts: Sequence[Path] = ()
    notes: list[str] = field(default_factory=list)
    damage: str = ""  # what could not be read, in words
    lost: list[tuple[int, int]] = field(default_factory=list)  # the same, as first and last frames
    seekable: bool = False  # every frame's time is its own timestamp, in a container that has an index
    lead: float = 0.0  # seconds that a player shows at the first frame, where the sound starts sooner
    slowing: float = 1.0  # how many times slower than life a video plays
    stride: float = 1.0  # the usual rise from one frame's number to the next

    def __post_init__(self) -> None:
        if missing := [path for path in (self.path, *self.later_parts) if not path.exists()]:
            raise FootageError(f"{missing[0]}: no such file or folder")
        check_rate(self.path, self.fps)

    @staticmethod
    def of(clip: Clip, only: Container[int] | None = None) -> "Footage":
        return Footage(clip.path, clip.fps, only, clip.later_parts)

    def __iter__(self) -> Iterator[Frame]:
        self.notes, self.damage, self.lost = [], "", []
        return self._folder_frames() if self.path.is_dir() else self._video_frames()

    def expected_seconds(self) -> float | None:
        """The length that the headers or the file names promise: good for a progress bar and nothing else."""
        if self.path.is_dir():
            return len(FrameFolder.of(self.path).files) / self.fps if self.fps else None
        seconds = 0.0
        for path in (self.path, *self.later_parts):
            with open_video(path) as container:
                rate, frames = self.fps or stated_rate(container), container.streams.video[0].frames
                seconds += frames / rate if rate else (container.duration or 0) / av.time_base
        return seconds or None

    def stated(self) -> list[object]:
        """What the input says of itself that changes how it is read: a true rate, deep values, or sparse numbers."""
        if self.path.is_dir():
            folder = FrameFolder.of(self.path)
            return [folder.depth, folder.stride] if folder.depth > 8 or folder.stride > 1 else []
        with open_video(self.path) as container:
            return [rate] if not self.fps and (rate := stated_rate(container)) else []

    def _folder_frames(self) -> Iterator[Frame]:
        folder = FrameFolder.of(self.path)
        if not folder.files:
            raise FootageError(f"{self.path}: the folder holds no videos and no numbered frames")
        if self.fps is None:
            raise FootageError(f"{self.path}: a folder of frames has no frame rate; give it with --fps")
        self.notes, self.stride = folder.notes, folder.stride
        read, shape, bad = partial(read_image, depth=folder.depth if folder.depth > 8 else None), None, []
        for (number, file), place in zip(folder.files.items(), folder.places):
            if self.only is not None and number not in self.only:
                continue
            try:
                grey = read(file, cv2.IMREAD_GRAYSCALE)
            except UnreadablePictureError:
                bad.append(file.name)
                self.lost.append((number, number))
                continue
            shape = shape or grey.shape
            if grey.shape != shape:
                raise FootageError(f"{file}: its size differs from the frames before it")
            yield Frame(number, place / self.fps, grey, partial(read, file))
        self.damage = f"damaged: {_some(bad)} could not be read" if bad else ""

    def _video_frames(self) -> Iterator[Frame]:
        first, start, faults = 0, 0.0, []  # where the part begins, in frames and in seconds of playing
        for path in (self.path, *self.later_parts):
            with open_video(path) as container:
                if path is self.path:
                    rate, self.lead = self._true_rate(container), lead_of(container)
                is_bare, decoder, display = is_bare_stream(container), Decoder(path, container), None
                for picture, index, time in decoder:
                    number, display = first + index, display or Display.of(container.streams.video[0], picture)
                    played = number / (playing_rate(container) or rate or 1) if is_bare else start + time
                    if self.only is None or number in self.only:
                        yield frame_of(picture, display, number, number / rate if rate else played)
                is_indexed = any(name in container.format.name for name in ("mp4", "matroska"))
            if display is None:
                raise FootageError(f"{path}: no frame could be decoded")
            self.notes += [f"goes on in {path.name} from frame {first}"] * (path is not self.path)
            self.lost += [(first + a, first + b) for a, b in decoder.lost]
            if decoder.cut_short:
                seconds = number / rate if rate else played
                faults.append(
                    f"{path.name} " * bool(self.later_parts) + f"cut short, read to frame {number} at {seconds:.2f} s"
                )
            first, start = first + decoder.frames, start + decoder.seconds
        if spans := [f"{a}-{b}" if b > a else str(a) for a, b in self.lost]:
            plural = "s" * (spans != [str(self.lost[0][0])])
            faults.insert(0, f"damaged: frame{plural} {_some(spans)} could not be read")
        self.lost += [(number + 1, END)] * decoder.cut_short
        self.damage = "; ".join(faults)
        self.seekable = is_indexed and decoder.exact_times and not (rate or self.later_parts or self.damage)
        self.slowing = played / (number / rate) if rate and number else 1.0

    def _true_rate(self, container: av.container.InputContainer) -> float | None:
        """The rate that replaces the timestamps, if any does."""
        rate = self.fps or stated_rate(container)
        check_rate(self.path, rate)
        if rate is None and is_bare_stream(container):
            raise FootageError(f"{self.path}: the file does not state its frame rate; give it with --fps")
        if rate and not self.fps:
            self.notes.append(f"read at the {rate:g} frames a second that the file states")
        return rate


def check_rate(path: Path, fps: float | None) -> None:
    if fps is not None and not 1 <= fps <= 10_000:
        raise FootageError(f"{path}: the frame rate must be between 1 and 10000, not {fps:g}")


def frame_of(picture: av.VideoFrame, display: Display, number: int, time: float) -> Frame:
    return Frame(number, time, display.grey(picture), partial(display.colour, picture))


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if names[_NAMED:] else "")
