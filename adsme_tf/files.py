"""Writing files so that an interruption leaves the old one whole, and opening versioned HDF5 files."""

import csv
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from adsme_tf.errors import StorageError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden draft to write to, which takes the place of `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{short_hash(path.name, os.getpid())}{path.suffix}")
    try:
        yield draft
        os.replace(draft, path)
    except OSError as error:
        raise StorageError(f"{path}: could not be written ({error.strerror or error})") from None
    finally:
        draft.unlink(missing_ok=True)


def clear_drafts(folder: Path, *within: str) -> None:
    """Remove what a killed run left half written in a folder, and in its subfolders that match the patterns."""
    for pattern in (".", *within):
        for draft in folder.glob(f"{pattern}/.draft-{'[0-9a-f]' * 16}*"):
            draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], separator: str = ",") -> None:
    """A UTF-8 CSV file. Text that a spreadsheet would run as a formula gets a leading quote."""
    with replacing(path) as draft, open(draft, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        for row in (header, *rows):
            writer.writerow(f"'{c}" if isinstance(c, str) and c.lstrip().startswith(tuple("=+-@")) else c for c in row)


@contextmanager
def writing_hdf5(path: Path, kind: str, version: int) -> Iterator[h5py.File]:
    with replacing(path) as draft, h5py.File(draft, "w") as file:
        file.attrs.update(kind=kind, version=version)
        yield file


@contextmanager
def reading_hdf5(path: Path, kind: str, version: int) -> Iterator[h5py.File]:
    """Open a file that `writing_hdf5` made, turning whatever is wrong with it into a one-line error."""
    if not path.is_file():
        raise StorageError(f"{path}: no such {kind} file")
    try:
        with h5py.File(path, "r") as file:
            if file.attrs.get("kind") != kind:
                raise StorageError(f"{path}: not a {kind} file")
            _check_version(path, int(file.attrs["version"]), version)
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
        _check_version(path, content.pop("version"), version)
        yield content
    except (ValueError, KeyError, TypeError) as error:
        raise StorageError(f"{path}: the {kind} is damaged ({error!r})") from None


def fingerprint(path: Path) -> str:
    """Changes when a file does, or any file in a folder."""
    files = sorted(file for file in path.iterdir() if not file.name.startswith(".")) if path.is_dir() else [path]
    facts = [(file.name, (stat := file.stat()).st_size, stat.st_mtime_ns) for file in files]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def checksum(files: Sequence[Path]) -> str:
    """Tells recordings apart by their size and a sample of their bytes, wherever they are and whatever their names."""
    with open(middle := files[len(files) // 2], "rb") as file:
        file.seek(middle.stat().st_size // 2)
        return short_hash(sum(path.stat().st_size for path in files), hashlib.sha256(file.read(2**20)).hexdigest())


def short_hash(*facts: object) -> str:
    """A file name or key that stands for some plain values."""
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def _check_version(path: Path, found: int, known: int) -> None:
    if found > known:
        raise StorageError(f"{path}: written by a newer release (format {found}, not {known}); upgrade adsme")
