"""Portraits to animate: the two that dependencies ship, or a folder of the user's."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from adsme_tf.errors import FootageError
from adsme_tf.footage.detection import find_faces
from adsme_tf.footage.pictures import IMAGE_SUFFIXES, read_image, visible_files
from adsme_tf.geometry import Pose


@dataclass(frozen=True)
class Portrait:
    name: str
    image: np.ndarray  # (height, width, 3) uint8 BGR
    pose: Pose


def load_portrait(path: Path) -> Portrait:
    image = read_image(path)
    faces = find_faces(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
    if not faces:
        raise FootageError(f"{path}: no face found")
    return Portrait(path.stem, image, faces[0])


def portrait_files(folder: Path | None = None) -> list[Path]:
    """The pictures in `folder` or its `neutral` folder; with none, two public-domain portraits."""
    if folder is None:
        import matplotlib
        import skimage.data

        samples = Path(matplotlib.get_data_path()) / "sample_data"
        return [Path(skimage.data.__file__).parent / "astronaut.png", samples / "grace_hopper.jpg"]
    if not folder.is_dir():
        raise FootageError(f"{folder}: no such folder")
    files = visible_files(folder / "neutral" if (folder / "neutral").is_dir() else folder, IMAGE_SUFFIXES)
    if not files:
        raise FootageError(f"{folder}: the folder holds no pictures")
    return files
