"""The one rule for writing: a command locks its folder, and replaces or deletes only what adsme wrote there.

A file is adsme's if the folder's ledger holds its checksum, if it is one of our versioned JSON files, or if its name is
a checksum that only adsme would choose. Workers write files of that last kind themselves, under their command's lock.
"""

import glob
import json
import os
import re
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from adsme_tf.errors import StorageError
from adsme_tf.files import DRAFT_PATTERN, check_version, draft_of, file_digest, kind_of, write_text, writing_to
from adsme_tf.progress import SILENT, Progress

CHECKPOINTS = ".checkpoints"
REPLACE = "give --replace (replace=True in Python)"
LEDGER, _LOCK, _VERSION = ".adsme/files.jsonl", ".adsme/lock", 1
_FIRST_LEDGER = ".written"  # of output folders at version 1: checksums without names
_DRAFT_FOLDERS = (".", ".adsme", CHECKPOINTS, "scores", "report/*", "exports/**")
_CHECKSUM_NAMES = re.compile(
    r"(scores/)?[0-9a-f]{16}\.h5|weights-[0-9a-f]{12}\.h5"
    r"|\.checkpoints/(convolutional|recurrent|whole|density|joint)\.h5"
    r"|report/[0-9a-f]{16}/(data\.js|\d+-\d+\.(jpg|json))"
)
_EDITED = re.compile(r"\.edited-[0-9a-f]{6}(?=\.[^.]*$|$)")
_held = threading.local()


@dataclass(frozen=True)
class _Record:
    digests: list[str]  # two while the file is being replaced; none if it is known only to have been edited
    recipe: str = ""  # what it was made from


class Folder:
    """A locked folder, from `open_folder`. Names are relative to it, with forward slashes."""

    def __init__(self, root: Path, progress: Progress) -> None:
        self.root, self.progress = root, progress
        self._records = _read_ledger(root)

    def check(self, *names: str) -> None:
        """Refuse, before the work is done, to write where another's file is."""
        for name in names:
            if os.path.lexists(path := self._path(name)) and name not in self._records and not self.is_intact(name):
                raise StorageError(f"{path}: adsme did not write this file; move it, or choose another folder")

    def write(self, name: str, writer: Callable[[Path], object], recipe: str = "") -> None:
        """Have `writer` make the file. A version that the user has edited is kept beside it."""
        path = self._path(name)
        with writing_to(path), _draft(path) as draft:
            writer(draft)
            self._install(draft, name, recipe)

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """An empty hidden folder, for a writer of many files. `install` moves them into place."""
        with writing_to(self.root), _draft(self.root / "files") as draft:
            draft.mkdir()
            yield draft

    def install(self, drafts: Path, names: list[str], recipe: str = "") -> None:
        self.check(*names)
        for name in names:
            self._install(drafts / name, name, recipe)

    def remove(self, name: str) -> None:
        """Delete a file if it is as adsme wrote it."""
        if self.is_intact(name):
            self._unlink(self._path(name))
            self._records.pop(name, None)

    def erase(self, name: str) -> list[Path]:
        """Delete a file of adsme's even if it was edited, and the edited copies of it. Gives the edited ones."""
        self.remove(name)
        path = self._path(name)
        edited = [path] * (self._records.pop(name, None) is not None and path.is_file()) + edited_copies(path)
        for file in edited:
            self._unlink(file)
        return edited

    def redact(self, name: str, text: str) -> None:
        """Change a review or an edited table of ours. Only `forget` may, to take a person's rows out."""
        write_text(self._path(name), text)

    def claim(self, *names: str, edited: bool | None = None) -> None:
        """Enter files that adsme wrote and the ledger lacks. By default, one that may have been edited counts so."""
        known = (self.root / _FIRST_LEDGER).read_text("ascii").split() if (self.root / _FIRST_LEDGER).is_file() else []
        for name in names:
            if name not in self._records and (path := self._path(name)).is_file():
                digest = file_digest(path)
                self._note(name, _Record([digest] * (digest in known if edited is None else not edited)))

    def lists(self, name: str) -> bool:
        """Whether adsme wrote a file of this name, which is still there."""
        return name in self._records and self._path(name).is_file()

    def is_intact(self, name: str) -> bool:
        """Whether a file is as adsme wrote it."""
        if not (path := self._path(name)).is_file():
            return False
        if _CHECKSUM_NAMES.fullmatch(name):
            return True
        return file_digest(path) in self._records[name].digests if name in self._records else bool(kind_of(path))

    def recipe_of(self, name: str) -> str:
        return self._records[name].recipe if self.lists(name) else ""

    def _path(self, name: str) -> Path:
        if Path(name).anchor or ".." in Path(name).parts:
            raise StorageError(f"{self.root}: {name} lies outside this folder")
        return self.root / name

    def _install(self, draft: Path, name: str, recipe: str) -> None:
        """The ledger learns the new checksum first, so that an interruption leaves no file of ours unknown."""
        path = self._path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if _CHECKSUM_NAMES.fullmatch(name):
            return os.replace(draft, path)
        new, old = file_digest(draft), file_digest(path) if path.is_file() else ""
        if new != old:
            self.check(name)
            if old and not self.is_intact(name):
                kept = path.with_stem(f"{path.stem}.edited-{old[:6]}")
                os.replace(path, kept)
                self.progress.say(f"{path} had been edited; that version is kept as {kept.name}")
            self._note(name, _Record([new, old]))
            os.replace(draft, path)
        self._note(name, _Record([new], recipe))

    def _note(self, name: str, record: _Record) -> None:
        self._records[name] = record
        with writing_to(self.root / LEDGER), open(self.root / LEDGER, "a", encoding="ascii") as file:
            file.write("\n" + _line(name, record))

    def _unlink(self, path: Path) -> None:
        path.unlink()
        with suppress(OSError):  # a folder that still holds something stays
            for parent in path.relative_to(self.root).parents[:-1]:
                (self.root / parent).rmdir()

    def _clear_drafts(self) -> None:
        for folder in _DRAFT_FOLDERS:
            for draft in list(self.root.glob(f"{folder}/{DRAFT_PATTERN}")):
                with suppress(OSError):
                    _discard(draft)

    def _compact(self) -> None:
        """Write the ledger anew, so that it names no file that is gone."""
        lines = [_line(name, record) for name, record in self._records.items() if self.lists(name)]
        write_text(self.root / LEDGER, "\n".join(lines))


@contextmanager
def open_folder(root: str | Path, progress: Progress = SILENT) -> Iterator[Folder]:
    """Make the folder if need be, and hold its lock. A command that holds it already may open it again."""
    root, key, held = Path(root), os.path.realpath(root), vars(_held)
    if key in held:
        yield held[key]
        return
    if root.exists() and not root.is_dir():
        raise StorageError(f"{root}: the output must be a folder, and this is a file")
    with ExitStack() as stack:
        with writing_to(root):
            (root / _LOCK).parent.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(root / _LOCK, timeout=0))
            except Timeout:
                raise StorageError(f"{root}: another adsme command is writing there; wait until it ends") from None
        held[key] = folder = Folder(root, progress)
        stack.callback(held.pop, key)
        folder._clear_drafts()  # of a command that was killed
        stack.callback(folder._clear_drafts)  # of workers that this one stops
        yield folder
        folder._compact()


def edited_copies(path: Path) -> list[Path]:
    """The user's versions of a file, which were set aside when adsme wrote it again."""
    return sorted(path.parent.glob(f"{glob.escape(path.stem)}.edited-{'[0-9a-f]' * 6}{glob.escape(path.suffix)}"))


def original_of(path: Path) -> Path:
    """The file that an edited copy was made from; any other path stays as it is."""
    return path.with_name(_EDITED.sub("", path.name))


def was_edited(path: Path) -> bool:
    """Whether a folder above this file has it in its ledger with other content."""
    for root in (path := path.absolute()).parents:
        if record := _read_ledger(root).get(path.relative_to(root).as_posix()):
            return file_digest(path) not in record.digests
    return False


def _line(name: str, record: _Record) -> str:
    return json.dumps({"version": _VERSION, "name": name} | asdict(record))


def _read_ledger(root: Path) -> dict[str, _Record]:
    records = {}
    for line in (root / LEDGER).read_bytes().splitlines() if (root / LEDGER).is_file() else []:
        with suppress(ValueError, KeyError, TypeError):  # a kill or a full disk can tear a line
            fields = json.loads(line)
            check_version(root / LEDGER, fields["version"], _VERSION)
            records[fields["name"]] = _Record(fields["digests"], fields["recipe"])
    return records


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield draft_of(path)
    finally:
        _discard(draft_of(path))


def _discard(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft)
    else:
        draft.unlink(missing_ok=True)
