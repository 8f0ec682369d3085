"""The small records that the stages pass along. Frame intervals include both ends."""

import heapq
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

ACCEPTED, REJECTED, UNDECIDED = VERDICTS = "accepted", "rejected", "undecided"


@dataclass(frozen=True)
class Event:
    """A brief movement that was found: one row of `events.csv`."""

    onset: int  # frames: from 0 in a video, the number in the file name in a frame folder
    apex: int
    offset: int
    onset_s: float  # seconds from the first frame
    apex_s: float
    offset_s: float
    score: float  # higher is less like normal behaviour
    regions: str  # strongest first; left and right are the person's own
    x: float  # centre of the strongest movement, in pixels of the upright frame
    y: float
    movement: str
    emotion: str = ""
    note: str = ""  # from a review
    decision: str = ""  # one of `VERDICTS`, once the study has a review

    @property
    def caption(self) -> str:
        facts = ", ".join(filter(None, [f"score {self.score:.1f}", self.decision]))
        return ", ".join(filter(None, [self.movement, self.emotion])) + f" ({facts})"


@dataclass(frozen=True)
class Label:
    """An interval that a sheet marks."""

    onset: int
    offset: int
    apex: int | None = None
    emotion: str = ""
    micro: bool = True  # macro-expressions count as normal behaviour

    def moved(self, frames: int) -> "Label":
        apex = None if self.apex is None else self.apex + frames
        return replace(self, onset=self.onset + frames, offset=self.offset + frames, apex=apex)


@dataclass(frozen=True)
class Clip:
    """A video, frame folder or still, with what is known about it."""

    name: str  # unique within its source
    path: Path
    subject: str = ""  # empty where it is not known
    fps: float | None = None  # replaces the file's own timing
    labels: tuple[Label, ...] = ()
    emotion: str = ""  # of the clip as a whole, where it has no intervals
    face: int | None = None  # which face to follow, from 1 at the picture's left; the largest by default
    later_parts: tuple[Path, ...] = ()  # the files after `path`, where a camera split the recording
    undecided: tuple[Label, ...] = ()  # events without a verdict: neither micro-expressions nor normal behaviour
    rejected: tuple[Label, ...] = ()
    aliases: tuple[str, ...] = ()  # what a database's sheet and the challenges' entries call it
    recording: str = ""  # the checksum by which a review knows the recording and face

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.path, *self.later_parts

    def resolved(self) -> "Clip":
        """With its full paths, for storing and for workers, which have a working directory of their own."""
        path, *later = (Path(os.path.realpath(path)) for path in self.paths)
        return replace(self, path=path, later_parts=tuple(later))

    @property
    def person(self) -> str:
        """A clip without a subject counts as a person of its own."""
        return self.subject or self.name

    @property
    def micro(self) -> list[Label]:
        return [label for label in self.labels if label.micro]

    @property
    def not_normal(self) -> list[Label]:
        """What no model may learn from as normal behaviour."""
        return [*self.micro, *self.undecided]


Interval = Event | Label


def shared_frames(a: Interval, b: Interval) -> int:
    return max(0, min(a.offset, b.offset) - max(a.onset, b.onset) + 1)


def overlaps(these: Sequence[Interval], those: Sequence[Interval]) -> Iterator[tuple[int, int]]:
    """The indices of each pair that shares a frame, by one sweep instead of trying every pair."""
    starts = sorted((x.onset, x.offset, side, i) for side, xs in enumerate((these, those)) for i, x in enumerate(xs))
    begun: tuple[list[tuple[int, int]], ...] = [], []  # for each side, a heap of offsets with their indices
    for onset, offset, side, index in starts:
        others = begun[1 - side]
        while others and others[0][0] < onset:
            heapq.heappop(others)
        yield from ((other, index) if side else (index, other) for _, other in others)
        heapq.heappush(begun[side], (offset, index))


def touched(these: Sequence[Interval], those: Sequence[Interval]) -> set[int]:
    """The indices of `these` that share a frame with any of `those`."""
    return {index for index, _ in overlaps(these, those)}
