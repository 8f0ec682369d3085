"""A folder of pictures as frames: which number in the names counts them, and how deep their values are."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from adsme_tf.errors import FootageError
from adsme_tf.footage.pictures import IMAGE_SUFFIXES, depth_of, visible_files

_DIGITS = re.compile(r"[0-9]+")
# A time of day with a fraction of a second, or seconds with one.
_CLOCK = re.compile(r"(?:(\d\d)\D?(\d\d)\D?(\d\d)[._-]|(\d+)\.)(\d{3,9})\D*$")
_LARGEST_NUMBER = 2**53  # that the review page can hold; nanoseconds since 1970 are beyond it
_DEPTH_SAMPLES = 9
_FEW = 4  # pictures that are named unlike the rest and are not frames


@dataclass(frozen=True)
class FrameFolder:
    files: dict[int, Path]  # by frame number, in order
    stride: float = 1.0  # the usual rise from one number to the next: over 1 where the names count milliseconds

    @staticmethod
    def of(folder: Path) -> "FrameFolder":
        ticks, is_clock = _ticks(folder)
        files = dict(sorted(ticks.items()))
        rises = np.diff(np.array(list(files), object)).astype(float)
        usual = float(np.median(rises)) if len(rises) > _FEW else 1.0
        stride = float(rises[np.abs(rises / usual - 1) < 0.4].mean()) if usual >= 2 and rises.min() > 1 else 1.0
        if is_clock or max(files, default=0) > _LARGEST_NUMBER:
            return FrameFolder(dict(zip(_places(rises, stride), files.values())))
        return FrameFolder(files, stride)

    @cached_property
    def places(self) -> list[int]:
        """For each file, how many frame intervals it comes after the first."""
        return _places(np.diff(list(self.files)), self.stride)

    @cached_property
    def depth(self) -> int:
        """The bits in use, judged once for all frames, so that none is shown darker than its neighbours."""
        files = list(self.files.values())
        return depth_of(files[:: max(1, len(files) // _DEPTH_SAMPLES)])

    @property
    def notes(self) -> list[str]:
        numbers, notes = list(self.files), []
        if self.stride > 1:
            notes.append(f"the numbers in the names rise by about {self.stride:.0f} from one frame to the next")
        if missing := self.places[-1] + 1 - len(numbers):
            before = numbers[int(np.flatnonzero(np.diff(self.places) > 1)[0])]
            notes.append(f"{missing} frame numbers are missing, the first being {round(before + self.stride)}")
        return notes


def numbered_images(folder: Path) -> dict[int, Path]:
    """A folder's frames in order, by frame number."""
    return FrameFolder.of(folder).files


def _places(rises: np.ndarray, stride: float) -> list[int]:
    return [0, *np.cumsum(np.maximum(1, np.round(rises / stride))).astype(int).tolist()]


def _ticks(folder: Path) -> tuple[dict[int, Path], bool]:
    """The files by the number that counts them, and whether that is a clock spread over several groups of digits."""
    files = [file for file in visible_files(folder, IMAGE_SUFFIXES) if _DIGITS.search(file.stem)]
    patterns = [_DIGITS.sub("0", file.stem) for file in files]
    counts = Counter(patterns)
    if max(counts.values(), default=0) > 2 * _FEW:
        files = [file for file, pattern in zip(files, patterns) if counts[pattern] > _FEW]
    groups = [[int(digits) for digits in reversed(_DIGITS.findall(file.stem))] for file in files]
    columns = list(zip(*groups))  # from the end of the names
    clocks = [match for file in files if (match := _CLOCK.search(file.stem))]
    # A fraction of a second may differ in every name and still not put them in order.
    counters = [column for column in columns if len(set(column)) == len(files)]
    if counters and max(best := min(counters, key=np.ptp)) - min(best) < 2 * len(files):
        return dict(zip(best, files)), False
    if len(clocks) == len(files) and sum(len(set(column)) > 1 for column in columns) > 1:
        return dict(zip(map(_nanoseconds, clocks), files)), True
    if counters or not files:
        return dict(zip(min(counters, key=np.ptp, default=()), files)), False
    numbers = max(columns, key=lambda column: len(set(column)))
    twice = Counter(numbers).most_common(1)[0][0]
    first, second, *_ = (file.name for file, number in zip(files, numbers) if number == twice)
    raise FootageError(f"{folder}: {first} and {second} have the same frame number; give each camera its own folder")


def _nanoseconds(clock: re.Match[str]) -> int:
    hours, minutes, seconds, whole = (int(part or 0) for part in clock.groups()[:4])
    return (3600 * hours + 60 * minutes + seconds + whole) * 10**9 + int(clock[5].ljust(9, "0"))
