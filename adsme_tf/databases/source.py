"""What every reader returns, and the bookkeeping that they share."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from adsme_tf.databases.sheets import Row, RowError
from adsme_tf.events import Clip, Label
from adsme_tf.footage.frames import VIDEO_SUFFIXES
from adsme_tf.footage.inputs import subfolders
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

    def add_rows(
        self, rows: Iterable[Row], clip_of: Callable[[Row], Clip], labels_of: Callable[[Row], list[Label]]
    ) -> None:
        """Gather rows into clips, one for each name, and list the rows that fail."""
        clips = {clip.name: clip for clip in self.clips}
        for row in rows:
            clip = None
            try:
                clip = clip_of(row)
                known = clips.setdefault(clip.name, clip)
                facts = {
                    what: getattr(known, what) or getattr(clip, what) for what in ("subject", "fps", "emotion", "face")
                }
                for what in facts:
                    if len({getattr(known, what), getattr(clip, what)} - {"", None}) > 1:
                        raise row.error(f"{clip.name} has another {what} on an earlier row")
                labels = tuple(dict.fromkeys((*known.labels, *labels_of(row))))
                clips[clip.name] = replace(known, labels=labels, **facts)
            except RowError as error:
                self.problems.append(str(error))
                if clip:
                    self.doubtful.add(clip.name)
        self.clips = list(clips.values())

    def fill_rate(self, fps: float | None) -> None:
        """Give `fps` to the frame folders that have no rate."""
        self.clips = [replace(c, fps=fps) if c.fps is None and c.path.is_dir() else c for c in self.clips]


def walk(root: Path, depth: int = _DEPTH) -> Iterator[Path]:
    """`root` and the folders below it, shallowest first."""
    level = [root]
    for _ in range(depth):
        yield from level
        level = [child for folder in level for child in subfolders(folder)]
    yield from level


def subject_number(text: str) -> int | None:
    """1 for "01", "s1" and "sub01"."""
    match = re.fullmatch(r"(?:sub|s)?0*(\d+)", text, re.IGNORECASE)
    return int(match[1]) if match else None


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
