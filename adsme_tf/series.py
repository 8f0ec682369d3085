"""Small operations on time series. Time is the first axis, and the ends are held."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TypeVar

import cv2
import numpy as np

Item = TypeVar("Item")


def shifted(series: np.ndarray, steps: int) -> np.ndarray:
    """The value `steps` later."""
    return series.take(np.arange(len(series)) + steps, axis=0, mode="clip")


def either_side(series: np.ndarray, steps: int) -> np.ndarray:
    """The mean of the values `steps` earlier and `steps` later."""
    return (shifted(series, -steps) + shifted(series, steps)) / 2


def smooth(series: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian filter cut off at four sigma."""
    return _filter(series, cv2.getGaussianKernel(2 * int(4 * sigma + 0.5) + 1, sigma))


def around(series: np.ndarray, steps: int) -> np.ndarray:
    """The mean of the nearest `steps` values."""
    return _filter(series, np.full(steps | 1, 1 / (steps | 1)))


def highest(series: np.ndarray, steps: int) -> np.ndarray:
    """The largest of the nearest `steps` values."""
    table = np.ascontiguousarray(series).reshape(len(series), -1)
    return cv2.dilate(table, np.ones((steps | 1, 1), np.uint8)).reshape(series.shape)


def runs(mask: np.ndarray) -> list[tuple[int, int]]:
    """The first and last index of each stretch of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), (edges[1::2] - 1).tolist()))


def track_slices(track: np.ndarray) -> list[slice]:
    """The stretches over which a number stays the same."""
    edges = [0, *(np.flatnonzero(np.diff(track)) + 1).tolist(), len(track)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def nearest(times: np.ndarray, wanted: np.ndarray | float) -> np.ndarray:
    """The indices of the rising `times` that lie closest to `wanted`."""
    after = np.searchsorted(times, wanted).clip(max=len(times) - 1)
    before = np.maximum(after - 1, 0)
    return np.where(wanted - times[before] < times[after] - wanted, before, after)


def overlapping(items: Iterable[Item], size: int, margin: int) -> Iterator[tuple[list[Item], slice]]:
    """Cut a stream into pieces of `size`, each with `margin` items around it and the slice that drops those again.

    The last piece takes in the remainder, so it is short only if the whole stream is.
    """
    held: list[Item] = []
    lead = 0
    for item in items:
        held.append(item)
        if len(held) == lead + size + max(margin, size // 2) + 1:
            yield held[: lead + size + margin], slice(lead, lead + size)
            held, lead = held[max(0, lead + size - margin) :], min(margin, lead + size)
    if held:
        yield held, slice(lead, len(held))


def _filter(series: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    table = np.ascontiguousarray(series).reshape(len(series), -1)
    real = table.view(table.real.dtype)
    filtered = cv2.sepFilter2D(real, -1, np.ones(1), kernel, borderType=cv2.BORDER_REPLICATE)
    return filtered.view(series.dtype).reshape(series.shape)
