"""Writing files so that an interruption leaves the old one whole, and opening versioned HDF5 files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py

from adsme_tf.errors import StorageError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden draft to write to, which takes the place of `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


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
            check_version(path, int(file.attrs["version"]), version)
            yield file
    except (OSError, KeyError) as error:
        raise StorageError(f"{path}: the {kind} file is damaged ({error})") from None


def check_version(path: Path, found: int, known: int) -> None:
    if found > known:
        raise StorageError(f"{path}: written by a newer release (format {found}, not {known}); upgrade adsme")
