"""The small records that the stages pass along. Frame intervals include both ends."""

from dataclasses import dataclass, replace
from pathlib import Path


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

    @property
    def caption(self) -> str:
        return ", ".join(filter(None, [self.movement, self.emotion])) + f" (score {self.score:.1f})"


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

    @property
    def person(self) -> str:
        """A clip without a subject counts as a person of its own."""
        return self.subject or self.name

    @property
    def micro(self) -> list[Label]:
        return [label for label in self.labels if label.micro]


def shared_frames(a: Event | Label, b: Event | Label) -> int:
    return max(0, min(a.offset, b.offset) - max(a.onset, b.onset) + 1)
