"""A model on disk: `model.json` for settings and provenance, HDF5 for numbers. Loading runs no pickle and no code."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from adsme_tf.errors import StorageError
from adsme_tf.files import clear_drafts, read_arrays, reading_hdf5, reading_json, write_arrays, write_json, writing_hdf5

VERSION = 1
MODEL_FILE = "model.json"
Arrays = Mapping[str, Sequence[np.ndarray]]


def holds(folder: Path, kind: str) -> bool:
    """Whether a model of this kind was saved here, whole or not."""
    return (folder / MODEL_FILE).is_file() and f'"kind": "{kind}"'.encode() in (folder / MODEL_FILE).read_bytes()


def check_model_folder(folder: Path, kind: str) -> None:
    """Fail before hours of training, not after them; and never write over another program's `model.json`."""
    folder.mkdir(parents=True, exist_ok=True)
    clear_drafts(folder)
    if (folder / MODEL_FILE).exists() and not holds(folder, kind):
        raise StorageError(f"{folder}: holds a model that is not a {kind}; choose another folder")


def save_model(folder: Path, kind: str, about: dict[str, Any], arrays: Arrays) -> None:
    """The numbers go under a name made from their content and the JSON goes last, so an old model stays whole."""
    name = f"weights-{digest(arrays)}.h5"
    with writing_hdf5(folder / name, "weights", VERSION) as file:
        for group, members in arrays.items():
            write_arrays(file, group, members)
    write_json(folder / MODEL_FILE, kind, VERSION, about | {"weights": name})
    for old in folder.glob("weights-" + "[0-9a-f]" * 12 + ".h5"):
        if old.name != name:
            old.unlink()


@contextmanager
def opening_model(folder: Path, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, list[np.ndarray]]]]:
    with reading_json(folder / MODEL_FILE, kind, VERSION) as about:
        path = folder / Path(about["weights"]).name
        with reading_hdf5(path, "weights", VERSION) as file:
            arrays = {group: read_arrays(file[group]) for group in file}
        if path.name != f"weights-{digest(arrays)}.h5":
            raise StorageError(f"{path}: the weights file is damaged (its checksum differs)")
        yield about, arrays


def digest(arrays: Arrays) -> str:
    total = hashlib.sha256()
    for group in sorted(arrays):
        for array in arrays[group]:
            total.update(np.asarray(array).tobytes())
    return total.hexdigest()[:12]
