"""Block division (ADS-ME section 3.1.1). Blocks are numbered row by row from the picture's top left."""

import numpy as np

from adsme_tf.geometry import BLOCKS, GRID


def divide(faces: np.ndarray) -> np.ndarray:
    """(steps, side, side, ...) to (steps, 16, side / 4, side / 4, ...)."""
    steps, side, _, *rest = faces.shape
    size = side // GRID
    return faces.reshape(steps, GRID, size, GRID, size, *rest).swapaxes(2, 3).reshape(steps, BLOCKS, size, size, *rest)


def assemble(blocks: np.ndarray) -> np.ndarray:
    """The inverse of `divide`."""
    steps, _, size, _, *rest = blocks.shape
    grid = blocks.reshape(steps, GRID, GRID, size, size, *rest)
    return grid.swapaxes(2, 3).reshape(steps, GRID * size, GRID * size, *rest)


def as_float(blocks: np.ndarray) -> np.ndarray:
    """Stored blocks as a network takes them: float32, with grey levels from 0 to 1."""
    return blocks * np.float32(1 / 255) if blocks.dtype == np.uint8 else blocks.astype(np.float32)
