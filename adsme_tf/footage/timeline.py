"""The frames that were read from a recording, and their times."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from adsme_tf.footage.frames import Footage
from adsme_tf.series import nearest


@dataclass
class Timeline:
    """Every frame that was read, with or without a face, and what the user should know about them."""

    numbers: np.ndarray  # (frames,)
    times: np.ndarray  # (frames,) seconds
    notes: list[str] = field(default_factory=list)
    damage: str = ""  # what could not be read, in words
    seekable: bool = False  # the times are the file's own, so a frame can be found by its time
    lead: float = 0.0  # seconds that a player shows at the first frame
    slowing: float = 1.0  # how many times slower than life the video plays
    lost: list[tuple[int, int]] = field(default_factory=list)  # the first and last frame of each damaged run
    stride: float = 1.0  # the usual rise from one frame's number to the next
    face: int = 1  # the one that was followed, from 1 at the picture's left

    @staticmethod
    def of(footage: Footage, numbers: np.ndarray, times: np.ndarray) -> "Timeline":
        """For footage that has been read to its end."""
        facts = ("notes", "damage", "seekable", "lead", "slowing", "lost", "stride")
        return Timeline(numbers, times, **{name: getattr(footage, name) for name in facts})

    @property
    def facts(self) -> dict[str, Any]:
        """All but the two arrays, for storing."""
        return {column.name: getattr(self, column.name) for column in fields(self)[2:]}

    @cached_property
    def interval(self) -> float:
        """The usual time between frames."""
        return float(np.median(np.diff(self.times)))

    @property
    def seconds(self) -> float:
        return float(self.times[-1]) + self.interval

    def time_of(self, number: int) -> float:
        """When a frame begins. The frame after the last one begins where the video ends."""
        index = min(int(np.searchsorted(self.numbers, number)), len(self.numbers) - 1)
        frames = (number - self.numbers[index]) / self.stride
        return float(self.times[index] + (np.ceil(frames) if self.stride > 1 else frames) * self.interval)

    def played(self, time: float) -> float:
        """A time on the clock that players and annotation tools show."""
        return self.lead + self.slowing * time

    def index_at(self, time: float) -> int:
        """The position of the frame nearest to a time."""
        return int(nearest(self.times, time))
