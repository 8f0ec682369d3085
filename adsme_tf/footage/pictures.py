"""Still pictures."""

import os
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from adsme_tf.errors import FootageError

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})
MAX_PIXELS = 8192 * 8192
_DEPTHS = (10, 12, 14, 16)  # laboratory cameras often fill only the low bits of a 16-bit picture
_BRIGHTEST = 99.9  # the percentile that counts as the highest value, so that hot pixels do not


class UnreadablePictureError(FootageError):
    """The file is damaged, or no picture."""


def read_image(path: Path, mode: int = cv2.IMREAD_COLOR, depth: int | None = None) -> np.ndarray:
    """A still as uint8. `depth` is the bits that a 16-bit one uses; by default its own values decide."""
    image = _decode(path, mode)
    if image.dtype == np.uint16:
        return np.minimum(image >> (depth or _depth(image)) - 8, 255).astype(np.uint8)
    return image


def depth_of(files: Iterable[Path]) -> int:
    """The bits that the brightest of some pictures uses. Unreadable ones are passed over."""
    depth = 8
    for file in files:
        try:
            image = _decode(file, cv2.IMREAD_ANYCOLOR)
        except UnreadablePictureError:
            continue
        if image.dtype == np.uint8:
            break
        depth = max(depth, _depth(image))
    return depth


def is_hidden(name: str) -> bool:
    """Whether this is the litter that file managers and spreadsheets leave."""
    return name.startswith((".", "~$", "__MACOSX")) or name.lower() in ("thumbs.db", "desktop.ini")


def visible_files(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """A folder's files of some kinds, in order."""
    with os.scandir(folder) as entries:
        found = [e for e in entries if os.path.splitext(e.name)[1].lower() in suffixes and not is_hidden(e.name)]
        return [folder / name for name in sorted(e.name for e in found if not is_folder(e))]


def is_folder(entry: os.DirEntry[str]) -> bool:
    """A link that leads in a circle is none."""
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise FootageError(f"{path}: frames of {width}x{height} are past the limit of 8192x8192")


def _decode(path: Path, mode: int) -> np.ndarray:
    """From bytes, since `cv2.imread` fails on non-ASCII paths on Windows."""
    data = np.fromfile(path, np.uint8) if path.is_file() else np.zeros(0)
    image = cv2.imdecode(data, mode | cv2.IMREAD_ANYDEPTH) if data.size else None
    if image is None or image.dtype not in (np.uint8, np.uint16):
        raise UnreadablePictureError(f"{path}: not a readable picture")
    check_size(path, *image.shape[1::-1])
    return image


def _depth(image: np.ndarray) -> int:
    highest = np.percentile(image, _BRIGHTEST)
    return next(depth for depth in _DEPTHS if highest < 2**depth)
