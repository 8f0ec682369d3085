"""A source's labelled expressions as maps, checked before any work is spent on them."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adsme_tf.databases.source import Source
from adsme_tf.errors import AdsmeError, SheetError, StorageError
from adsme_tf.events import Clip, Label
from adsme_tf.files import fingerprint, reading_hdf5, short_hash, writing_hdf5
from adsme_tf.parallel import in_parallel
from adsme_tf.progress import SILENT, Progress
from adsme_tf.recognition.clips import label_maps, whole_map
from adsme_tf.recognition.emotions import KNOWN, comparable, parse_classes
from adsme_tf.recognition.settings import RecognizerSettings
from adsme_tf.version import __version__

VERSION = 1
_OWN_LABELS = ("manifest", "elan", "boris")  # a user can mend these, so nothing in them is passed over


@dataclass(frozen=True)
class Samples:
    maps: np.ndarray  # (samples, side, side, channels)
    emotions: list[str]
    people: list[str]
    layout: str

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.emotions))

    def only(self, indices: np.ndarray) -> "Samples":
        emotions, people = ([column[index] for index in indices] for column in (self.emotions, self.people))
        return Samples(self.maps[indices], emotions, people, self.layout)


class _Wanted(NamedTuple):
    emotion: str
    label: Label | None  # None for the whole clip


def load_samples(
    source: Source,
    settings: RecognizerSettings,
    classes: str | Sequence[str] | None = None,
    cache: str | Path | None = None,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Samples:
    """`classes` keeps some emotions and lets in new names. Maps are kept in the folder `cache`, if there is one."""
    strict = source.layout in _OWN_LABELS
    for note in source.notes:
        progress.say(f"note: {note}")
    if strict and source.problems:
        raise SheetError(source.problems[0])
    plan = [(clip, wanted) for clip in source.clips if (wanted := _wanted(source, clip, parse_classes(classes)))]
    for clip, _ in plan:
        if not clip.path.exists():
            raise SheetError(f"{source.path}: {clip.name} does not exist (looked for {clip.path})")
    _check(source, [(want.emotion, clip.person) for clip, wanted in plan for want in wanted])
    if not all(clip.subject for clip, _ in plan):
        progress.say(f"{source.path}: a clip without a subject counts as a person of its own, so validation may leak")

    folder = Path(cache).absolute() if cache else None
    tasks = [(clip.resolved(), wanted, settings, source.layout == "ck+", folder) for clip, wanted in plan]
    outcomes = dict(progress.each("Reading samples", in_parallel(_maps, tasks, jobs), len(tasks)))
    maps: list[np.ndarray] = []
    facts, problems = [], list(source.problems)
    for index, (clip, wanted) in enumerate(plan):
        if not isinstance(outcome := outcomes[index], AdsmeError):
            maps.extend(outcome)
            facts += [(want.emotion, clip.person) for want in wanted]
        elif strict:
            raise outcome
        else:
            problems.append(str(outcome))
    for problem in problems:
        progress.say(f"left out: {problem}")
    _check(source, facts)
    return Samples(np.stack(maps), [emotion for emotion, _ in facts], [person for _, person in facts], source.layout)


def _wanted(source: Source, clip: Clip, classes: tuple[str, ...] | None) -> list[_Wanted]:
    found = [_Wanted(label.emotion, label) for label in clip.micro] + [_Wanted(clip.emotion, None)]
    if source.layout == "ck+" and "neutral" in (classes or ()):
        found.append(_Wanted("neutral", None))
    named = [_Wanted(comparable(want.emotion, classes or ()), want.label) for want in found if want.emotion]
    for emotion, _ in named:
        if source.layout in _OWN_LABELS and emotion not in KNOWN and emotion not in (classes or ()):
            raise SheetError(
                f"{source.path}: unknown emotion {emotion!r} for {clip.name}; mend it, or name it in --classes"
            )
    return [want for want in named if classes is None or want.emotion in classes]


def _check(source: Source, facts: list[tuple[str, str]]) -> None:
    """Each fact is a sample's emotion and person."""
    classes, people = Counter(emotion for emotion, _ in facts), {person for _, person in facts}
    if not classes:
        raise SheetError(f"{source.path}: nothing is labelled with an emotion of the classes asked for")
    if len(classes) == 1:
        raise SheetError(f"{source.path}: only one class, {next(iter(classes))}; a recogniser needs at least two")
    if len(people) == 1:
        raise SheetError(f"{source.path}: only one person, {people.pop()}; validation by subject needs at least two")


def _maps(
    clip: Clip, wanted: list[_Wanted], settings: RecognizerSettings, posed: bool, cache: Path | None
) -> np.ndarray:
    key = short_hash(
        __version__, str(clip.path), clip.fps, clip.face, fingerprint(*clip.paths), wanted, settings.of_features
    )
    if cache:
        with suppress(StorageError), reading_hdf5(cache / f"{key}.h5", "samples", VERSION) as file:
            return file["maps"][:]
    maps = label_maps(clip, [want.label for want in wanted if want.label], settings)
    maps += [whole_map(clip, settings, posed, posed and want.emotion == "neutral") for want in wanted if not want.label]
    if cache:
        with writing_hdf5(cache / f"{key}.h5", "samples", VERSION) as file:
            file["maps"] = maps
    return np.stack(maps)
