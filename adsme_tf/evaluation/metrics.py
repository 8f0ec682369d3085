"""The field's measures of spotting and recognition, on plain intervals and labels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from adsme_tf.events import Interval, overlaps, shared_frames

MIN_IOU = 0.5
CONVENTION = f"IoU of at least {MIN_IOU}, both ends included, one-to-one maximum matching, counts pooled over videos"
_RESAMPLES = 2000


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
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    if not (
        edges := [(i, j, fit) for i, j in overlaps(labels, events) if (fit := iou(labels[i], events[j])) >= MIN_IOU]
    ):
        return []
    if len({i for i, *_ in edges}) == len({j for _, j, _ in edges}) == len(edges):
        return [(i, j) for i, j, _ in edges]
    # Each label may also take a column of its own, which costs more than any change of partners could save.
    alone = [(i, len(events) + i, -len(labels)) for i in range(len(labels))]
    rows, columns, fits = zip(*edges, *alone)
    chosen = min_weight_full_bipartite_matching(csr_array((2 - np.array(fits, float), (rows, columns))))
    return [(int(i), int(j)) for i, j in zip(*chosen) if j < len(events)]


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
    best = dict(sorted(overlaps(labels, events), key=lambda pair: (iou(labels[pair[0]], events[pair[1]]), -pair[1])))
    pairs = [(labels[i], events[j]) for i, j in sorted(best.items())]
    return [(abs(a.onset - b.onset) + abs(a.offset - b.offset)) / 2 for a, b in pairs]


@dataclass(frozen=True)
class Confusion:
    """Averages are over the classes that occur among the true labels, those that were never spotted too."""

    classes: list[str]
    counts: np.ndarray  # (true, recognised)
    labelled: Collection[str] = ()  # classes that count although they may have no sample here

    @staticmethod
    def of(truth: Sequence[str], recognised: Sequence[str], labelled: Collection[str] = ()) -> "Confusion":
        classes, indices = np.unique([*truth, *recognised, *labelled], return_inverse=True)
        counts = np.zeros((len(classes), len(classes)), int)
        np.add.at(counts, (indices[: len(truth)], indices[len(truth) : 2 * len(truth)]), 1)
        return Confusion(classes.tolist(), counts, labelled)

    @property
    def by_class(self) -> dict[str, Counts]:
        hits, truly, named = np.diag(self.counts), self.counts.sum(axis=1), self.counts.sum(axis=0)
        return {
            c: Counts(int(h), int(n - h), int(t - h))
            for c, h, t, n in zip(self.classes, hits, truly, named)
            if t or c in self.labelled
        }

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.counts) / max(1, self.counts.sum()))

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
