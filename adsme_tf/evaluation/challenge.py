"""Scoring any tool's events against labels, as the MEGC challenges do."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from adsme_tf.databases.layouts import read_labels
from adsme_tf.databases.video_names import VideoNames
from adsme_tf.errors import SheetError
from adsme_tf.evaluation.metrics import CONVENTION, Confusion, Counts, f1_interval, match
from adsme_tf.events import Label
from adsme_tf.recognition.emotions import canonical, comparable


@dataclass(frozen=True)
class Score:
    counts: Counts
    interval: tuple[float, float] | None  # of F1, from resampling subjects
    emotions: Confusion | None  # over the hits, where both sides name emotions
    notes: list[str]  # unusable rows, and what else bears on the figures

    @property
    def f1(self) -> float:
        return self.counts.f1

    @property
    def strs(self) -> float | None:
        return self.f1 * self.emotions.challenge_f1 if self.emotions else None

    def figures(self) -> dict[str, object]:
        counts = self.counts
        figures = {"tp": counts.hits, "fp": counts.false, "fn": counts.missed, "precision": counts.precision}
        figures |= {"recall": counts.recall, "f1": counts.f1}
        if self.emotions:
            figures |= {"emotion_accuracy": self.emotions.accuracy, "recognition_f1": self.emotions.challenge_f1}
            figures["strs"] = self.strs or 0.0
        return {**figures, "f1_interval": self.interval, "convention": CONVENTION}


def score(labels: str | Path, events: str | Path, fps: float | None = None) -> Score:
    """Each may be a table, an ELAN file, a BORIS export or a database. Only micro-expressions count.

    `fps` turns ELAN's and BORIS's times into frames where the video itself is not at hand.
    """
    truth, found = read_labels(Path(labels), fps), read_labels(Path(events), fps)
    if found.problems:  # leaving predictions out would flatter the tool
        raise SheetError(found.problems[0])
    names = VideoNames((clip.name, clip.subject) for clip in truth.clips)
    predictions: dict[int, list[Label]] = defaultdict(list)
    people: dict[str, Counts] = defaultdict(Counts)
    strangers = []
    for clip in found.clips:
        try:
            index = names.find(clip.name, clip.subject)
        except LookupError as error:
            raise SheetError(f"{events}: {error}") from None
        if index is None:
            people[clip.person] += Counts(false=len(clip.micro))
            strangers.append(clip.name)
        else:
            predictions[index] += clip.micro
    named = []
    for index, clip in enumerate(truth.clips):
        wanted, given = list(dict.fromkeys(clip.micro)), predictions[index]
        pairs = match(wanted, given)
        people[clip.person] += Counts(len(pairs), len(given) - len(pairs), len(wanted) - len(pairs))
        named += [(wanted[i].emotion, given[j].emotion) for i, j in pairs if wanted[i].emotion]
    notes = [*truth.problems, *filter(None, [truth.stand_in])]
    if strangers:
        notes.append(
            f"videos that the labels lack, whose events count as false: {len(strangers)}, such as {strangers[0]}"
        )
    if not any(clip.subject for clip in truth.clips) and len(people) > 1:
        notes.append("the labels name no subjects, so the interval resamples videos")
    result = Score(sum(people.values(), Counts()), f1_interval(list(people.values())), None, notes)
    used = {canonical(event.emotion) for clip in found.clips for event in clip.micro} - {""}
    if not (named and used):
        return result
    return replace(result, emotions=Confusion.of(*zip(*((comparable(a, used), canonical(b)) for a, b in named))))
