"""ADS-ME's measures (section 4.2), and the challenge's, on people whom a model has not seen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from adsme_tf.config import Settings
from adsme_tf.errors import AdsmeError
from adsme_tf.evaluation.metrics import Counts, f1_interval, shifts
from adsme_tf.events import Interval, Label, touched
from adsme_tf.postprocess.adaptive import pool_curves
from adsme_tf.progress import SILENT, Progress
from adsme_tf.result import Result
from adsme_tf.series import nearest
from adsme_tf.spotter import Spotter
from adsme_tf.training.cache import Cache, open_cache


@dataclass(frozen=True)
class Verdict:
    """What a decision rule makes of one labelled clip."""

    result: Result
    intervals: Sequence[Interval]
    oddness: np.ndarray  # (steps,): higher is less normal; the ROC curve thresholds this

    def frames(self, intervals: Sequence[Interval]) -> np.ndarray:
        numbers = self.result.timeline.numbers
        marked = np.zeros(len(numbers), bool)
        for interval in intervals:
            marked[np.searchsorted(numbers, interval.onset) : np.searchsorted(numbers, interval.offset, "right")] = True
        return marked

    @property
    def judged(self) -> np.ndarray:
        """Which frames count: all but those of events that a review left undecided."""
        return ~self.frames(self.result.clip.undecided) | self.frames(self.result.clip.micro)

    @property
    def frame_counts(self) -> Counts:
        return Counts.of_frames(
            self.frames(self.result.clip.micro)[self.judged], self.frames(self.intervals)[self.judged]
        )

    def event_counts(self, intervals: Sequence[Interval]) -> Counts:
        clip = self.result.clip
        is_open = touched(intervals, clip.undecided) - touched(intervals, clip.micro)
        return Counts.of_events(clip.micro, [x for index, x in enumerate(intervals) if index not in is_open])

    @property
    def frame_oddness(self) -> np.ndarray:
        """A frame without a face is as normal as can be."""
        times, steps = self.result.timeline.times, nearest(self.result.time, self.result.timeline.times)
        scored = np.abs(self.result.time[steps] - times) <= max(self.result.timeline.interval, 0.03)
        return np.where(scored, self.oddness[steps], min(0.0, self.oddness.min()))


def judge(result: Result, settings: Settings, threshold: float | None = None) -> Verdict:
    """Under the paper's rule, equation 14 exactly and without a gate, or a fixed `threshold` on the same scale."""
    if settings.decision != "adaptive":
        return Verdict(result, result.events, result.curve)
    curves, timeline = pool_curves(result.log_likelihood, settings.smoothing, result.tracks), result.timeline
    ends = (
        timeline.numbers[nearest(timeline.times, result.time[list(steps)])] for steps in curves.intervals(threshold)
    )
    return Verdict(result, [Label(*frames.tolist()) for frames in ends], 1 - curves.smoothed)


def best_threshold(results: Sequence[Result], settings: Settings) -> float:
    """The paper's cross-validated threshold: the fixed one with the best frame F1 on validation clips."""

    def f1(threshold: float) -> float:
        return sum((judge(result, settings, threshold).frame_counts for result in results), Counts()).f1

    return max(np.linspace(0.02, 0.98, 49).tolist(), key=f1)


@dataclass(frozen=True)
class Evaluation:
    frames: Counts
    events: Counts  # of the rule's intervals, by the challenge's convention
    gated: Counts  # the same for the events that `spot` reports
    interval: tuple[float, float] | None  # of the F1 of `events`, from resampling subjects
    roc: tuple[np.ndarray, np.ndarray] = field(repr=False)  # false and true positive rates, by frame
    shifts: np.ndarray = field(repr=False)  # (labels that were touched, 2): in frames and in milliseconds
    durations: np.ndarray = field(repr=False)  # (labels, 2): likewise
    people: list[str]
    stand_in: str

    @staticmethod
    def of(verdicts: Iterable[Verdict], stand_in: str = "") -> "Evaluation":
        from sklearn.metrics import roc_curve

        frames, gated = Counts(), Counts()
        people: dict[str, Counts] = defaultdict(Counts)
        truth, oddness, moved, lengths = [], [], [], []
        for verdict in verdicts:
            clip, ms = verdict.result.clip, 1000 * verdict.result.timeline.interval
            frames += verdict.frame_counts
            gated += verdict.event_counts(verdict.result.events)
            people[clip.person] += verdict.event_counts(verdict.intervals)
            truth.append(verdict.frames(clip.micro)[verdict.judged])
            oddness.append(verdict.frame_oddness[verdict.judged])
            stride = verdict.result.timeline.stride
            moved += [(shift / stride, shift / stride * ms) for shift in shifts(clip.micro, verdict.intervals)]
            lengths += [(count := (label.offset - label.onset) / stride + 1, count * ms) for label in clip.micro]
        if not lengths:
            raise AdsmeError(f"no micro-expression is labelled for the subjects {', '.join(people)}")
        false, true, _ = roc_curve(np.concatenate(truth), np.concatenate(oddness))
        events, spread = sum(people.values(), Counts()), f1_interval(list(people.values()))
        timing = np.reshape(moved, (-1, 2)), np.array(lengths)
        return Evaluation(frames, events, gated, spread, (false, true), *timing, sorted(people), stand_in)

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.roc[1], self.roc[0]))

    def figures(self) -> dict[str, float | None]:
        """MAS is over the labels that some interval touches, with the standard error of that mean."""
        count = len(self.shifts)
        mas, mas_ms = self.shifts.mean(axis=0).tolist() if count else (None, None)
        low, high = self.interval or (None, None)
        return {
            "precision": self.frames.precision,
            "recall": self.frames.recall,
            "AUC": self.auc,
            "mean of precision and recall": (self.frames.precision + self.frames.recall) / 2,
            "MAS frames": mas,
            "MAS error": float(self.shifts[:, 0].std(ddof=1) / count**0.5) if count > 1 else None,
            "MAS ms": mas_ms,
            "MAD frames": float(self.durations[:, 0].mean()),
            "MAD ms": float(self.durations[:, 1].mean()),
            "event precision": self.events.precision,
            "event recall": self.events.recall,
            "F1": self.events.f1,
            "F1 low": low,
            "F1 high": high,
            "F1 with the gate": self.gated.f1,
        }


def evaluate(
    cache: str | Path | Cache,
    model: str | Path | Spotter | None = None,
    subjects: Sequence[str] | None = None,
    progress: Progress = SILENT,
) -> Evaluation:
    """On `subjects`, or on everyone in the cache whom the model neither learned from nor set its gate on."""
    cache, spotter = open_cache(cache), Spotter.load(model)
    cache.check_fits(spotter.settings)
    # Subject 1 of one database is not subject 1 of another.
    split = spotter.provenance.get("people", {}) if spotter.provenance.get("layout") == cache.layout else {}
    seen = {clip.person for clip in cache.of([*split.get("train", ()), *split.get("validation", ())])}
    people = [person for person in cache.people if person not in seen] if subjects is None else subjects
    for person in people:
        if not (clips := cache.of([person])) or clips[0].person in seen:
            raise AdsmeError(f"{cache.folder}: subject {person} is {'not held out' if clips else 'not there'}")
    if not people:
        raise AdsmeError(f"{cache.folder}: the model was fitted on every subject here; train with --test-subjects")
    results = map(spotter.spot_cached, progress.each("Scoring", cache.of(people)))
    return Evaluation.of((judge(result, spotter.settings) for result in results), cache.stand_in)
