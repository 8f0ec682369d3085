"""Scoring any tool's events against labels, as the MEGC challenges do."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from adsme_tf.catalogue import EVENTS_FILE
from adsme_tf.databases.layouts import read_labels
from adsme_tf.databases.source import Source
from adsme_tf.databases.studies import Spotted, spotted_beside
from adsme_tf.databases.subjects import person_key
from adsme_tf.databases.video_names import VideoNames
from adsme_tf.errors import SheetError
from adsme_tf.evaluation.metrics import CONVENTION, Confusion, Counts, f1_interval, match
from adsme_tf.evaluation.pairing import pair_videos
from adsme_tf.events import Clip, Label, touched
from adsme_tf.footage.inputs import is_output_folder
from adsme_tf.recognition.emotions import canonical, comparable

_BROAD = ("negative", "positive")
_NOBODY = Clip("", Path())


@dataclass(frozen=True)
class Score:
    counts: Counts
    interval: tuple[float, float] | None  # of F1, from resampling subjects
    emotions: Confusion | None  # over the hits, where both sides name emotions
    notes: list[str]  # unusable rows, and what else bears on the figures
    undecided: int = 0  # events and labels that a review has not judged, which count as neither right nor wrong
    unscored: int = 0  # labels in videos or frames that could not be read, which do not count as missed

    @property
    def f1(self) -> float:
        return self.counts.f1

    @property
    def strs(self) -> float | None:
        return self.f1 * self.emotions.challenge_f1 if self.emotions else None

    def figures(self) -> dict[str, object]:
        counts = self.counts
        figures = {"tp": counts.hits, "fp": counts.false, "fn": counts.missed}
        figures |= {name: count for name in ("undecided", "unscored") if (count := getattr(self, name))}
        rates = {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}
        if self.emotions:
            rates |= {"emotion_accuracy": self.emotions.accuracy, "recognition_f1": self.emotions.challenge_f1}
            rates["strs"] = self.strs or 0.0
        return {**figures, **rates, "f1_interval": self.interval, "convention": CONVENTION}


def score(labels: str | Path, events: str | Path, fps: float | None = None) -> Score:
    """Each may be a table, an export, an ELAN file, a BORIS export or a database. Only micro-expressions count.

    `fps` turns ELAN's and BORIS's times into frames where the video itself is not at hand.
    """
    events = Path(events) / EVENTS_FILE if is_output_folder(Path(events)) else events
    truth, found = read_labels(Path(labels), fps), read_labels(Path(events), fps, signed=True)
    if found.problems:  # leaving predictions out would flatter the tool
        raise SheetError(found.problems[0])
    if truth.problems and not any(clip.labels or clip.rejected for clip in truth.clips):
        raise SheetError(truth.problems[0])
    clips, unread = _with_inventory(found.clips, spotted_beside(Path(events)), truth)
    pairs = pair_videos(truth.clips, clips, not (truth.is_review and found.is_review), Path(events))
    partners = {index: position for position, index in pairs.items()}
    strangers = [position for position, clip in enumerate(clips) if position not in pairs and clip.micro]

    people: dict[str, Counts] = defaultdict(Counts)
    aside: Counter[str] = Counter()
    named, classes = [], set()
    for index, position in [*((i, partners.get(i)) for i in range(len(truth.clips))), *((None, p) for p in strangers)]:
        known, spotted = (_NOBODY if i is None else side[i] for i, side in ((index, truth.clips), (position, clips)))
        hits, false, missed = _compare(known, spotted, unread.get(position, ()), truth, found, aside)
        if hits or false or missed or not (truth.is_review or position in unread):
            people[person_key(known.person or spotted.person)] += Counts(len(hits), len(false), len(missed))
        named += [(label.emotion, event.emotion) for label, event in hits if label.emotion]
        classes |= {label.emotion for label in (*missed, *(label for label, _ in hits))} - {""}

    notes = [*truth.problems, *truth.notes, *found.notes, *filter(None, [truth.stand_in])]
    if strangers and not truth.is_review:
        lacking = f"{len(strangers)}, such as {clips[strangers[0]].name}"
        notes.append(f"videos that the labels lack, whose events count as false: {lacking}")
    if aside["undecided"]:
        notes.append(f"left out, since the review has no verdict on them: {aside['undecided']}")
    if aside["unscored"]:
        example = next(clips[position].name for position in unread if position in pairs)
        notes.append(
            f"labels left out, since their video or frames could not be read: {aside['unscored']}, as in {example}"
        )
    if not any(clip.subject for clip in truth.clips) and len(people) > 1:
        notes.append("the labels name no subjects, so the interval resamples videos")
    used = {event.emotion for clip in clips for event in clip.micro} - {""}
    emotions = _confusion(named, classes, used) if classes and used else None
    total, interval = sum(people.values(), Counts()), f1_interval(list(people.values()))
    return Score(total, interval, emotions, notes, aside["undecided"], aside["unscored"])


def _with_inventory(
    clips: list[Clip], inventory: list[Spotted], truth: Source
) -> tuple[list[Clip], dict[int | None, tuple[Label, ...]]]:
    """Add what videos.csv knows: the videos without events, each one's checksum, and the frames that were not read."""
    pairs = pair_videos([row.clip for row in inventory], clips, False, truth.path) if inventory else {}
    if len(pairs) < len(clips):  # it is of other events than these
        return clips, {}
    own = {index: clips[position] for position, index in pairs.items()}
    names = VideoNames(truth.clips)
    for row, part in ((whole, part) for whole in inventory for part in whole.later_parts):
        if any(truth.clips[index].micro for index in names.fits(Path(row.clip.name).with_name(part).as_posix())):
            raise SheetError(f"{truth.path}: {part} was spotted as a part of {row.clip.name}; spot it with --no-join")
    clips = [
        replace(own.get(index, row.clip), name=row.clip.name, face=row.clip.face, recording=row.clip.recording)
        for index, row in enumerate(inventory)
    ]
    return clips, {index: row.unread for index, row in enumerate(inventory) if row.unread}


def _compare(
    known: Clip, spotted: Clip, unread: tuple[Label, ...], truth: Source, found: Source, aside: Counter[str]
) -> tuple[list[tuple[Label, Label]], list[Label], list[Label]]:
    """One video's hits, false events and missed labels. What is neither is counted in `aside`."""
    wanted, given = list(dict.fromkeys(known.micro)), spotted.micro
    pairs = match(wanted, given)
    missed, false = (_without(own, {pair[side] for pair in pairs}) for side, own in enumerate((wanted, given)))
    if truth.is_review:
        judged = touched(false, [*known.labels, *known.rejected])
        aside["undecided"] += len(false) - len(judged)
        false = [false[index] for index in judged]
    if found.is_review:
        # Between two reviews, a label that the second has no word on is not missed by it.
        is_open = touched(missed, spotted.undecided)
        if truth.is_review:
            is_open |= set(range(len(missed))) - touched(missed, [*spotted.labels, *spotted.rejected])
        aside["undecided"] += len(is_open)
        missed = _without(missed, is_open)
    aside["unscored"] += len(lost := touched(missed, unread))
    return [(wanted[i], given[j]) for i, j in pairs], false, _without(missed, lost)


def _without(labels: list[Label], indices: set[int]) -> list[Label]:
    return [label for index, label in enumerate(labels) if index not in indices]


def _confusion(named: list[tuple[str, str]], classes: set[str], used: set[str]) -> Confusion:
    """If one side names the field's broad classes, both are put in those; every labelled class counts, hit or not."""
    sides = [set(map(canonical, names)) for names in (classes, used)]
    is_broad = any(side.intersection(_BROAD) for side in sides)
    known = sorted(_BROAD if is_broad else ()) + sorted(
        name for name in sides[0] if not is_broad or comparable(name, _BROAD) == name
    )
    truth, given = ([comparable(pair[side], known) for pair in named] for side in (0, 1))
    return Confusion.of(truth, given, {comparable(name, known) for name in classes})
