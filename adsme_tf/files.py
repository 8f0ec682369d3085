"""Writing files so that an interruption leaves the old one whole, and opening versioned HDF5 files."""

import csv
import hashlib
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from adsme_tf.errors import StorageError, WriteError

DRAFT_PATTERN = f".draft-{'[0-9a-f]' * 16}*"
_JSON_KINDS = "scores|cache|spotter|recognizer|validation|reproduction|emotions"
_CHUNK = 2**20  # bytes


def draft_of(path: Path) -> Path:
    """A hidden name beside `path`, for this process to write under."""
    return path.with_name(f".draft-{short_hash(path.name, os.getpid())}{path.suffix}")


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn a failure to write into one line that names `path`, and not the draft that was being written for it."""
    try:
        yield
    except (OSError, WriteError) as error:
        cause = error.__cause__ if isinstance(error, WriteError) else error
        raise WriteError(f"{path}: could not be written ({getattr(cause, 'strerror', None) or cause})") from cause


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden draft to write to, which takes the place of `path` only if the block ends well."""
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft_of(path)
            os.replace(draft_of(path), path)
        finally:
            draft_of(path).unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], separator: str = ",") -> None:
    """A UTF-8 CSV file. Text that a spreadsheet would run as a formula gets a leading quote."""
    with replacing(path) as draft, open(draft, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        for row in (header, *rows):
            writer.writerow(f"'{c}" if isinstance(c, str) and c.lstrip().startswith(tuple("=+-@")) else c for c in row)


class _QuietFile(io.FileIO):
    """Keeps a failure to write from HDF5, which crashes when it closes a file that it could not flush."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        left = memoryview(data).cast("B")
        try:
            while left and not self.failure:
                left = left[super().write(left) :]
        except OSError as error:
            self.failure = error
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
            return size or 0


@contextmanager
def writing_hdf5(path: Path, kind: str, version: int) -> Iterator[h5py.File]:
    with replacing(path) as draft, _QuietFile(draft, "w+") as target:
        try:
            with h5py.File(target, "w") as file:
                file.attrs.update(kind=kind, version=version)
                yield file
        finally:
            if target.failure:  # whatever else went wrong followed from this
                raise target.failure


@contextmanager
def reading_hdf5(path: Path, kind: str, version: int) -> Iterator[h5py.File]:
    """Open a file that `writing_hdf5` made, turning whatever is wrong with it into a one-line error.

    These files never change in place, so HDF5's lock is not needed. Through a Python file it is not taken: it would
    fail on many network drives, and while a viewer has the file open.
    """
    if not path.is_file():
        raise StorageError(f"{path}: no such {kind} file")
    with open(path, "rb", buffering=0) as source:
        try:
            with h5py.File(source, "r") as file:
                if file.attrs.get("kind") != kind:
                    raise StorageError(f"{path}: not a {kind} file")
                check_version(path, int(file.attrs["version"]), version)
                yield file
        except (OSError, KeyError) as error:
            raise StorageError(f"{path}: the {kind} file is damaged ({error})") from None


def write_arrays(file: h5py.Group, name: str, arrays: Iterable[np.ndarray]) -> None:
    group = file.create_group(name)
    for index, array in enumerate(arrays):
        group[str(index)] = array


def read_arrays(group: h5py.Group) -> list[np.ndarray]:
    return [group[str(index)][()] for index in range(len(group))]


def write_json(path: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    write_text(path, json.dumps({"kind": kind, "version": version} | content, indent=1) + "\n")


@contextmanager
def reading_json(path: Path, kind: str, version: int) -> Iterator[dict[str, Any]]:
    """The content that `write_json` stored. A missing or wrong entry within the block becomes a one-line error."""
    if not path.is_file():
        raise StorageError(f"{path.parent}: not a {kind} folder; it has no {path.name}")
    try:
        content = dict(json.loads(path.read_bytes()))
        if content.pop("kind") != kind:
            raise StorageError(f"{path}: not a {kind}")
        check_version(path, content.pop("version"), version)
        yield content
    except (ValueError, KeyError, TypeError) as error:
        raise StorageError(f"{path}: the {kind} is damaged ({error!r})") from None


def kind_of(path: Path) -> str:
    """The kind of a file that `write_json` stored, even if its end is damaged; nothing for any other file."""
    if path.suffix != ".json" or not path.is_file():
        return ""
    with open(path, "rb") as file:
        head = re.match(rf'{{\s*"kind": ?"({_JSON_KINDS})",\s*"version": ?\d'.encode(), file.read(100))
    return head[1].decode() if head else ""


def fingerprint(*paths: Path) -> str:
    """Changes when a file does, or any file in a folder."""
    files = [
        file
        for path in paths
        for file in (sorted(f for f in path.iterdir() if f.name[0] != "." and f.exists()) if path.is_dir() else [path])
    ]
    facts = [(file.name, (stat := file.stat()).st_size, stat.st_mtime_ns) for file in files]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def file_digest(*files: Path, limit: int = 2**63) -> str:
    """A checksum of the files' bytes in a row, up to `limit` of them."""
    total = hashlib.sha256()
    for path in files:
        with open(path, "rb") as file:
            while chunk := file.read(min(limit, _CHUNK)):
                total.update(chunk)
                limit -= len(chunk)
    return total.hexdigest()[:24]


def checksum(files: Sequence[Path]) -> str:
    """Tells recordings apart by their size and a sample of their bytes, wherever they are and whatever their names."""
    with open(middle := files[len(files) // 2], "rb") as file:
        file.seek(middle.stat().st_size // 2)
        return short_hash(sum(path.stat().st_size for path in files), hashlib.sha256(file.read(_CHUNK)).hexdigest())


def short_hash(*facts: object) -> str:
    """A file name or key that stands for some plain values."""
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def check_version(path: Path, found: int, known: int) -> None:
    if found > known:
        raise StorageError(f"{path}: written by a newer release (format {found}, not {known}); upgrade adsme")
