"""What every reader returns, and the bookkeeping that they share."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from adsme_tf.databases.rows import UNKNOWN, Row, RowError
from adsme_tf.databases.subjects import person_key, subject_number
from adsme_tf.events import ACCEPTED, REJECTED, UNDECIDED, Clip, Label
from adsme_tf.footage.containers import VIDEO_SUFFIXES
from adsme_tf.footage.inputs import lacks_rate, subfolders
from adsme_tf.footage.pictures import visible_files

STAND_IN_FILE = "STAND-IN.txt"
_DEPTH = 7  # of wrapper folders that a search goes through


@dataclass
class Source:
    """A set of clips: a database, a manifest or a folder of videos."""

    layout: str
    path: Path
    clips: list[Clip] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # the unusable rows, each with its number
    doubtful: set[str] = field(default_factory=set)  # clips that have one, and so may hide an unlabelled event
    full_release: str = ""  # for a release cut from onset to offset: the one that has normal frames too
    stand_in: str = ""  # what made-up data this is, to be said with every result
    notes: list[str] = field(default_factory=list)  # the choices that were made in reading it
    is_review: bool = False  # it judges a spotter's events, so what it lacks is undecided rather than false
    is_sheet_alone: bool = False  # a database's sheet without its frames, which is enough for scoring

    def add_rows(
        self,
        rows: Iterable[Row],
        clip_of: Callable[[Row], Clip],
        labels_of: Callable[[Row], list[Label]],
        verdict_of: Callable[[Row], str] = lambda _: ACCEPTED,
        key_of: Callable[[Clip], Hashable] = lambda clip: clip.name,
        repeats: bool = False,
    ) -> None:
        """Gather rows into clips, one for each key, and list those that fail. `repeats` keeps a label given twice."""
        clips = {key_of(clip): clip for clip in self.clips}
        labels: dict[Hashable, list[tuple[str, Label]]] = defaultdict(list)
        for row in rows:
            clip = None
            try:
                clip = clip_of(row)
                key = key_of(clip)
                clips[key] = _combined(clips.setdefault(key, clip), clip, row)
                labels[key] += [(verdict_of(row), label) for label in labels_of(row)]
            except RowError as error:
                self.problems.append(str(error))
                if clip:
                    self.doubtful.add(clips[key].name)
        self.clips = [
            judged_clip(clip, labels[key] if repeats else dict.fromkeys(labels[key])) for key, clip in clips.items()
        ]

    def fill_rate(self, fps: float | None) -> None:
        """Give `fps` to the clips that have no rate."""
        self.clips = [replace(c, fps=fps) if fps and c.fps is None and lacks_rate(c.path) else c for c in self.clips]


def judged_clip(clip: Clip, labels: Iterable[tuple[str, Label]]) -> Clip:
    """The clip with labels, each given with its verdict."""
    by_verdict = defaultdict(list)
    for verdict, label in labels:
        by_verdict[verdict].append(label)
    accepted, undecided, rejected = (tuple(by_verdict[verdict]) for verdict in (ACCEPTED, UNDECIDED, REJECTED))
    return replace(clip, labels=accepted, undecided=undecided, rejected=rejected)


def _combined(known: Clip, clip: Clip, row: Row) -> Clip:
    """What is said of a clip may be on any one of its rows, but not in two ways."""
    for what in ("subject", "fps", "emotion"):
        old, new = getattr(known, what), getattr(clip, what)
        if new == old or not new or (old and str(new).lower() in UNKNOWN):
            continue
        if not old or str(old).lower() in UNKNOWN:
            known = replace(known, **{what: new})
        elif person_key(str(old)) != person_key(str(new)):
            raise row.error(f"{clip.name} has another {what} on an earlier row")
    return known


def walk(root: Path, depth: int = _DEPTH) -> Iterator[Path]:
    """`root` and the folders below it, shallowest first, each once however many links lead to it."""
    level, seen = [root], {os.path.realpath(root)}
    for _ in range(depth):
        yield from level
        children = {os.path.realpath(child): child for folder in level for child in subfolders(folder)}
        level = [child for place, child in children.items() if place not in seen]
        seen.update(children)
    yield from level


def clips_by_subject(root: Path) -> dict[tuple[int, str], list[Path]]:
    """Frame folders and videos that lie in a subject's folder, by subject and lower-case name, in every tree."""
    found: dict[tuple[int, str], list[Path]] = {}
    for folder in walk(root, _DEPTH - 1):
        if (subject := subject_number(folder.name)) is not None:
            for path in subfolders(folder):
                found.setdefault((subject, path.name.lower()), []).append(path)
            for path in visible_files(folder, VIDEO_SUFFIXES):
                found.setdefault((subject, path.stem.lower()), []).append(path)
    return found


def subject_of(row: Row) -> int:
    subject = subject_number(row.subject)
    if subject is None or not row.text("name"):
        raise row.error("no subject number and clip name")
    return subject


def typed_subject(row: Row) -> str:
    """A database's subject as its sheet writes it, if that is a number; otherwise the number in it."""
    return row.subject if row.subject.isdecimal() else str(subject_of(row))
