"""LBP-TOP and 3D-HOG, which ADS-ME's Table 3 puts in the autoencoder's place, and plain LBP."""

from abc import ABC, abstractmethod
from functools import cache

import numpy as np

from adsme_tf.config import Settings

LBP_BINS = 59
_RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))
_TIME, _ROWS, _COLUMNS = 0, 2, 3  # axes of (steps, blocks, side, side)


class _Histograms(ABC):
    """An encoder that counts something at each inner frame of a window. See `sliding.Encoder`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def counts(self, grey: np.ndarray) -> np.ndarray:
        """(steps, blocks, side, side) to (steps - 2, blocks, bins)."""

    def per_step(self, blocks: np.ndarray) -> np.ndarray:
        return blocks[..., 0]

    def per_window(self, steps: np.ndarray) -> np.ndarray:
        inner, hop = self.settings.window - 2, self.settings.hop
        counts = np.concatenate([self.counts(steps[start : start + 10]) for start in range(0, len(steps) - 2, 8)])
        windows = np.lib.stride_tricks.sliding_window_view(counts, inner, axis=0)[::hop].sum(axis=-1)
        # Square roots of shares: their noise is about the same in every bin, which suits a Gaussian.
        return np.sqrt(windows / (windows.sum(axis=-1, keepdims=True) + 1e-9)).astype(np.float32).repeat(hop, axis=0)


class LbpTop(_Histograms):
    """Uniform local binary patterns of 8 neighbours, on the XY, XT and YT planes."""

    def counts(self, grey: np.ndarray) -> np.ndarray:
        planes = ((_ROWS, _COLUMNS), (_TIME, _COLUMNS), (_TIME, _ROWS))
        return np.concatenate([lbp_counts(grey, plane, (_TIME, _ROWS, _COLUMNS)) for plane in planes], axis=-1)


class Hog3d(_Histograms):
    """Gradients in space and time, summed by the nearest of an icosahedron's 20 faces, in 2x2 cells."""

    def counts(self, grey: np.ndarray) -> np.ndarray:
        volume, trim = grey.astype(np.float32), (_TIME, _ROWS, _COLUMNS)
        gradient = np.stack([_moved(volume, {axis: 1}, trim) - _moved(volume, {axis: -1}, trim) for axis in trim], -1)
        face = (gradient.reshape(-1, 3) @ icosahedron().T).argmax(axis=1).reshape(gradient.shape[:-1])
        half = np.arange(face.shape[-1]) * 2 // face.shape[-1]
        strength = np.sqrt(np.einsum("...i,...i", gradient, gradient))
        return _histograms(face + 20 * (2 * half[:, None] + half), 80, strength)


def lbp_counts(
    grey: np.ndarray, plane: tuple[int, int] = (_ROWS, _COLUMNS), trim: tuple[int, ...] = (_ROWS, _COLUMNS)
) -> np.ndarray:
    """(steps, blocks, 59): how often each uniform pattern, or any other, shows within the borders that `trim` drops."""
    centre = _moved(grey, {}, trim)
    codes = np.zeros(centre.shape, np.uint8)
    for offsets in _RING:
        codes += codes
        codes += _moved(grey, dict(zip(plane, offsets)), trim) >= centre
    return _histograms(codes, 256) @ _uniform_bins()


@cache
def icosahedron() -> np.ndarray:
    """(20, 3): the unit normals of its faces."""
    golden = (1 + 5**0.5) / 2
    corners = [(x, y, z) for x in (1, -1) for y in (1, -1) for z in (1, -1)]
    edges = [np.roll((0, a / golden, b * golden), turn) for a in (1, -1) for b in (1, -1) for turn in range(3)]
    return (np.array(corners + edges) / 3**0.5).astype(np.float32)


def _moved(volume: np.ndarray, offsets: dict[int, int], trim: tuple[int, ...]) -> np.ndarray:
    """The volume without its borders along `trim`, seen from a neighbour at `offsets`."""
    index = [slice(None)] * volume.ndim
    for axis in trim:
        index[axis] = slice(1 + offsets.get(axis, 0), volume.shape[axis] - 1 + offsets.get(axis, 0))
    return volume[tuple(index)]


def _histograms(codes: np.ndarray, bins: int, weights: np.ndarray | None = None) -> np.ndarray:
    steps, blocks = codes.shape[:2]
    flat = codes.reshape(steps * blocks, -1) + bins * np.arange(steps * blocks)[:, None]
    counts = np.bincount(flat.ravel(), None if weights is None else weights.ravel(), steps * blocks * bins)
    return counts.reshape(steps, blocks, bins).astype(np.float32)


@cache
def _uniform_bins() -> np.ndarray:
    """(256, 59): a bin for each code whose ring changes at most twice, and one for all the rest."""
    uniform = np.array([(code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2 for code in range(256)])
    return np.eye(LBP_BINS, dtype=np.float32)[np.where(uniform, uniform.cumsum() - 1, LBP_BINS - 1)]
