"""A model on disk: `model.json` for settings and provenance, HDF5 for numbers. Loading runs no pickle and no code."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from adsme_tf.errors import StorageError
from adsme_tf.files import kind_of, read_arrays, reading_hdf5, reading_json, write_arrays, write_json, writing_hdf5
from adsme_tf.folders import REPLACE, Folder, open_folder

VERSION = 1
MODEL_FILE = "model.json"
Arrays = Mapping[str, Sequence[np.ndarray]]


def holds(folder: Path, kind: str) -> bool:
    """Whether a model of this kind was saved here, whole or not."""
    return kind_of(folder / MODEL_FILE) == kind


def check_model_folder(folder: Folder, kind: str, replace: bool) -> None:
    """Fail before hours of training, not after them. A finished model is replaced only on request."""
    folder.check(MODEL_FILE)
    if (folder.root / MODEL_FILE).exists():
        if not holds(folder.root, kind):
            raise StorageError(f"{folder.root}: holds a model that is not a {kind}; choose another folder")
        if not replace:
            raise StorageError(f"{folder.root}: holds another finished model; choose a new folder, or {REPLACE}")


def save_model(root: Path, kind: str, about: dict[str, Any], arrays: Arrays, replace: bool) -> None:
    """The numbers go under a name made from their content and the JSON goes last, so an old model stays whole."""
    name, old = f"weights-{digest(arrays)}.h5", {}

    def write_weights(path: Path) -> None:
        with writing_hdf5(path, "weights", VERSION) as file:
            for group, members in arrays.items():
                write_arrays(file, group, members)

    with open_folder(root) as folder:
        with suppress(StorageError), reading_json(root / MODEL_FILE, kind, VERSION) as stored:
            old = stored
        is_this_one = old.get("weights") == name and old.get("settings") == json.loads(json.dumps(about["settings"]))
        check_model_folder(folder, kind, replace or is_this_one)
        folder.write(name, write_weights)
        folder.write(MODEL_FILE, lambda path: write_json(path, kind, VERSION, about | {"weights": name}))
        if old.get("weights", name) != name:
            folder.remove(Path(old["weights"]).name)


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
