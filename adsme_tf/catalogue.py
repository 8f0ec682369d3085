"""What an output folder holds: its recordings, their decisions and the threshold, as `scores/index.json` lists them."""

import json
import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from adsme_tf.decisions import Decision
from adsme_tf.errors import StorageError
from adsme_tf.events import Clip, Label
from adsme_tf.files import reading_hdf5, reading_json, short_hash, write_json
from adsme_tf.folders import Folder
from adsme_tf.footage.containers import VIDEO_SUFFIXES
from adsme_tf.footage.inputs import name_of

VERSION = SCORES_VERSION = 2
SCORES, EXPORTS = "scores", "exports"
INDEX_FILE, EVENTS_FILE, VIDEOS_FILE, REVIEW_FILE = f"{SCORES}/index.json", "events.csv", "videos.csv", "review.csv"


@dataclass(eq=False)
class Entry:
    """One face in one recording."""

    name: str  # shared by the faces of one recording, and by nothing else
    paths: list[str]  # where its parts were last seen
    face: int | None = None  # as it was asked for
    fps: float | None = None  # likewise
    key: str = ""  # under which a browser keeps its decisions
    recording: str = ""  # by which a saved review knows it
    content: str = ""  # a checksum of all its bytes, of which there are `size`
    size: int = 0
    fingerprint: str = ""  # of its files when they were last seen
    scores: str = ""  # the name of its file in `scores`, which is there once it has been scored
    stem: str = ""  # of its exports
    failure: str = ""  # why it has no scores, or what of it could not be read
    subject: str = ""
    decisions: list[Decision] = field(default_factory=list)
    rows_read: list[str] = field(default_factory=list)  # checksums of its rows in review.csv, which count only once

    @property
    def clip(self) -> Clip:
        path, *later = map(Path, self.paths)
        facts: dict[str, Any] = {"face": self.face, "later_parts": tuple(later), "recording": self.recording}
        return Clip(self.name, path, self.subject, self.fps, **facts)


@dataclass
class Catalogue:
    root: Path
    entries: list[Entry] = field(default_factory=list)
    gate: dict[str, float | None] = field(default_factory=dict)  # the threshold, as it was last given

    @staticmethod
    def load(root: Path) -> "Catalogue":
        if not (root / INDEX_FILE).is_file():
            raise StorageError(f"{root}: not a scores folder, as spot writes one; it has no {INDEX_FILE}")
        with reading_json(root / INDEX_FILE, "scores", VERSION) as index:
            entries = _from_version_1(root, index) if "videos" in index else list(map(_entry, index["entries"]))
            return Catalogue(root, entries, index["gate"])

    @staticmethod
    def recovered(root: Path) -> "Catalogue":
        """For a folder without an index: empty, unless scores have outlived theirs."""
        return Catalogue(root, _from_version_1(root, {"videos": [], "failures": []}))

    def save(self, folder: Folder) -> None:
        content = {"gate": self.gate, "entries": list(map(asdict, self.entries))}
        folder.write(INDEX_FILE, lambda path: write_json(path, "scores", VERSION, content))

    def scores_of(self, entry: Entry) -> Path:
        return self.root / SCORES / Path(entry.scores).name

    def is_scored(self, entry: Entry) -> bool:
        return self.scores_of(entry).is_file()

    def trouble(self, entry: Entry) -> str:
        """Why an entry has no scores, or scores for only a part of its recording."""
        return entry.failure or ("" if self.is_scored(entry) else "not scored yet; spot it again")


def without_suffix(name: str) -> str:
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in VIDEO_SUFFIXES else name


def free_name(path: Path, depth: int, taken: set[str]) -> str:
    """A path's last parts, with more folders if that is `taken`, or else a count. `taken` is in lower case."""
    plain = name_of(path, depth)
    for name in (name_of(path, more) for more in range(depth, depth + 3)):
        if name.lower() not in taken:
            return name
    return counted_name(plain, taken)


def counted_name(name: str, taken: set[str]) -> str:
    bare = without_suffix(name)
    counted = (f"{bare} ({count}){name[len(bare) :]}" for count in range(2, len(taken) + 3))
    return next(other for other in counted if other.lower() not in taken)


def common_tail(a: Path, b: Path) -> int:
    """How many last parts two paths share."""
    return next((n for n, (x, y) in enumerate(zip(a.parts[::-1], b.parts[::-1])) if x != y), len(a.parts))


def without_folders(message: str, *paths: Path) -> str:
    """A message that is fit to send on: it names files, but not where on the disk they are."""
    for path in paths:
        message = message.removeprefix(f"{path}: ").removeprefix(f"{os.path.realpath(path)}: ")
        for folder in (os.path.realpath(path), os.path.abspath(path), str(path)):
            message = re.sub(rf"(^|[ '\"(]){re.escape(os.path.join(os.path.dirname(folder), ''))}", r"\1", message)
    return message


def _entry(stored: dict[str, Any]) -> Entry:
    decisions = [Decision(**made | {"label": Label(**made["label"])}) for made in stored["decisions"]]
    return replace(Entry(**stored), decisions=decisions)


def _from_version_1(root: Path, index: dict[str, Any]) -> list[Entry]:
    """That index listed the latest run alone. The scores of earlier runs are still there, and come back."""
    listed = {Path(file).name: name for name, file in index["videos"]}
    alike = Counter(without_suffix(name).lower() for name in listed.values())
    entries, taken = [], {name.lower() for name in listed.values()}
    for file, name in listed.items():
        entry = stored_entry(root / SCORES / file) or Entry(name, [name], key=short_hash(file), scores=file)
        entry.name, entry.stem = name, without_suffix(name) if alike[without_suffix(name).lower()] == 1 else name
        entries.append(entry)
    recordings, stems = {entry.recording for entry in entries}, {entry.stem.lower() for entry in entries}
    for path in sorted((root / SCORES).glob("*.h5"), key=lambda path: -path.stat().st_mtime):
        if path.name not in listed and (old := stored_entry(path)) and old.recording not in recordings:
            if without_suffix(old.name).lower() not in stems:
                old.stem = without_suffix(old.name)
            old.name = free_name(Path(old.paths[0]), old.name.count("/") + 1, taken)
            entries.append(old)
            for known, value in ((recordings, old.recording), (stems, old.stem), (taken, old.name)):
                known.add(value.lower())
    scored = {Path(entry.paths[0]).name: entry for entry in reversed(entries)}
    for path, _, cause in (failure.partition(": ") for failure in index["failures"]):
        if cause.startswith("damaged or cut short") and Path(path).name in scored:
            scored[Path(path).name].failure = cause
        else:
            taken.add((name := free_name(Path(path), 1, taken)).lower())
            entries.append(Entry(name, [os.path.realpath(path)], failure=without_folders(cause, Path(path))))
    return entries


def stored_entry(file: Path) -> Entry | None:
    """What a score file tells of itself, if it is one."""
    with suppress(StorageError), reading_hdf5(file, "scores", SCORES_VERSION) as stored:
        about = json.loads(stored.attrs["about"])
        clip, provenance = about["clip"], about["provenance"]
        entry = Entry(clip["name"], [clip["path"]], clip["face"], clip["fps"], scores=file.name)
        entry.recording, entry.fingerprint = provenance["recording"], provenance["source"]
        entry.key = short_hash(clip["path"], entry.recording)
        return entry
    return None
