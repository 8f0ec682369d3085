"""Still pictures, and the numbered ones in a folder."""

import os
import re
from pathlib import Path

import cv2
import numpy as np

from adsme_tf.errors import FootageError

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})
MAX_PIXELS = 8192 * 8192


def read_image(path: Path, mode: int = cv2.IMREAD_COLOR) -> np.ndarray:
    """Decode a still; `cv2.imread` fails on non-ASCII paths on Windows."""
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, mode | cv2.IMREAD_ANYDEPTH) if data.size else None
    if image is None or image.dtype not in (np.uint8, np.uint16):
        raise FootageError(f"{path}: not a readable picture")
    check_size(path, *image.shape[1::-1])
    if image.dtype == np.uint16:  # laboratory cameras often fill only the low 10 or 12 bits
        return np.right_shift(image, 4 if image.max() < 2**12 else 8).astype(np.uint8)
    return image


def visible_files(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """A folder's files of some kinds, without the litter that file managers leave."""
    names = (name for name in os.listdir(folder) if os.path.splitext(name)[1].lower() in suffixes)
    return [folder / name for name in sorted(names) if not name.startswith((".", "~$"))]


def numbered_images(folder: Path) -> dict[int, Path]:
    """A folder's frames in order, keyed by the last digits in each name."""
    found: dict[int, Path] = {}
    for file in visible_files(folder, IMAGE_SUFFIXES):
        if (digits := re.findall(r"\d+", file.stem)) and (twin := found.setdefault(int(digits[-1]), file)) != file:
            raise FootageError(f"{folder}: {twin.name} and {file.name} have the same frame number")
    return dict(sorted(found.items()))


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise FootageError(f"{path}: frames of {width}x{height} are past the limit of 8192x8192")
