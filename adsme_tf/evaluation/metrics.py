"""The field's measures of spotting and recognition, on plain intervals and labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from adsme_tf.events import Event, Label, shared_frames

MIN_IOU = 0.5
CONVENTION = f"IoU of at least {MIN_IOU}, both ends included, one-to-one maximum matching, counts pooled over videos"
_RESAMPLES = 2000
Interval = Event | Label


@dataclass(frozen=True)
class Counts:
    """Of events or of frames. A ratio with nothing under it is 0."""

    hits: int = 0
    false: int = 0
    missed: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.hits + other.hits, self.false + other.false, self.missed + other.missed)

    @property
    def precision(self) -> float:
        return self.hits / max(1, self.hits + self.false)

    @property
    def recall(self) -> float:
        return self.hits / max(1, self.hits + self.missed)

    @property
    def f1(self) -> float:
        return 2 * self.hits / max(1, 2 * self.hits + self.false + self.missed)

    @staticmethod
    def of_frames(truth: np.ndarray, marked: np.ndarray) -> "Counts":
        return Counts(int(np.sum(truth & marked)), int(np.sum(~truth & marked)), int(np.sum(truth & ~marked)))

    @staticmethod
    def of_events(labels: Sequence[Interval], events: Sequence[Interval]) -> "Counts":
        hits = len(match(labels, events))
        return Counts(hits, len(events) - hits, len(labels) - hits)


def iou(a: Interval, b: Interval) -> float:
    return shared_frames(a, b) / (max(a.offset, b.offset) - min(a.onset, b.onset) + 1)


def match(labels: Sequence[Interval], events: Sequence[Interval]) -> list[tuple[int, int]]:
    """As many pairs of a label's and an event's index as there can be; of such pairings, the one that overlaps best."""
    from scipy.optimize import linear_sum_assignment

    pairs = []
    for rows, columns in _overlapping_groups(labels, events):
        overlaps = np.array([[iou(labels[row], events[column]) for column in columns] for row in rows])
        worth = np.where(overlaps >= MIN_IOU, len(rows) + overlaps, 0)
        pairs += [(rows[i], columns[j]) for i, j in zip(*linear_sum_assignment(worth, maximize=True)) if worth[i, j]]
    return pairs


def f1_interval(people: Sequence[Counts]) -> tuple[float, float] | None:
    """The middle 95% of the pooled F1 when people are drawn again with replacement; none for a single person."""
    if len(people) < 2:
        return None
    return resampled_ratio([2 * c.hits for c in people], [2 * c.hits + c.false + c.missed for c in people])


def resampled_ratio(above: Sequence[float], below: Sequence[float]) -> tuple[float, float]:
    """The middle 95% of a ratio of sums over people."""
    draws = np.random.default_rng(0).multinomial(len(above), np.full(len(above), 1 / len(above)), _RESAMPLES)
    low, high = np.percentile(draws @ np.array(above) / np.maximum(draws @ np.array(below), 1e-9), [2.5, 97.5])
    return float(low), float(high)


def shifts(labels: Sequence[Interval], events: Sequence[Interval]) -> list[float]:
    """ADS-ME equations 15-17 in frames, for each label that an event touches, against the event that fits it best."""
    pairs = [(label, max(events, key=lambda event: iou(label, event))) for label in labels if events]
    return [(abs(a.onset - b.onset) + abs(a.offset - b.offset)) / 2 for a, b in pairs if shared_frames(a, b)]


@dataclass(frozen=True)
class Confusion:
    """Averages are over the classes that occur among the true labels."""

    classes: list[str]
    counts: np.ndarray  # (true, recognised)

    @staticmethod
    def of(truth: Sequence[str], recognised: Sequence[str]) -> "Confusion":
        classes, indices = np.unique([*truth, *recognised], return_inverse=True)
        counts = np.zeros((len(classes), len(classes)), int)
        np.add.at(counts, (indices[: len(truth)], indices[len(truth) :]), 1)
        return Confusion(classes.tolist(), counts)

    @property
    def by_class(self) -> dict[str, Counts]:
        hits, truly, named = np.diag(self.counts), self.counts.sum(axis=1), self.counts.sum(axis=0)
        return {c: Counts(int(h), int(n - h), int(t - h)) for c, h, t, n in zip(self.classes, hits, truly, named) if t}

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.counts) / self.counts.sum())

    @property
    def uar(self) -> float:
        return float(np.mean([counts.recall for counts in self.by_class.values()]))

    @property
    def uf1(self) -> float:
        return float(np.mean([counts.f1 for counts in self.by_class.values()]))

    @property
    def challenge_f1(self) -> float:
        """The factor in STRS: the harmonic mean of class-averaged precision and class-averaged recall."""
        precision = float(np.mean([counts.precision for counts in self.by_class.values()]))
        return 2 * precision * self.uar / (precision + self.uar) if self.uar else 0.0


def _overlapping_groups(
    labels: Sequence[Interval], events: Sequence[Interval]
) -> Iterator[tuple[list[int], list[int]]]:
    """Indices of labels and of events that are linked by overlaps, so that a long video is many small problems."""
    members = sorted((x.onset, x.offset, side, i) for side, xs in enumerate((labels, events)) for i, x in enumerate(xs))
    groups: list[tuple[list[int], list[int]]] = []
    reach = -np.inf
    for onset, offset, side, index in members:
        if onset > reach:
            groups.append(([], []))
        groups[-1][side].append(index)
        reach = max(reach, offset)
    return (group for group in groups if all(group))
