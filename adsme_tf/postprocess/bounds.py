"""Onset, apex and offset, from the rise-and-fall shape that best fits a trace."""

from functools import cache
from itertools import product

import numpy as np


def fit_bounds(trace: np.ndarray, peak: int, half: int) -> tuple[float, float, float]:
    """In steps, for a pulse near `peak` that is about `2 * half` long. It may sit on a slope and not fully return."""
    offsets, shapes, bounds = _shapes(half)
    best = np.argmax(shapes @ trace.take(peak + offsets, mode="clip"))
    onset, apex, offset = np.clip(peak + bounds[best], 0, len(trace) - 1).tolist()
    return onset, apex, offset


@cache
def _shapes(half: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A window's offsets, unit shapes on it with their level and slope taken out, and each shape's three times."""
    reach = round(1.6 * half) + 4
    offsets = np.arange(-reach, reach + 1)
    lengths = half * np.geomspace(0.35, 1.7, 12)
    choices = np.array(list(product(np.linspace(-0.5, 0.5, 9) * half, lengths, lengths, (0, 0.2, 0.4))))
    apex, rise, fall, remainder = choices[np.abs(np.log(choices[:, 2] / choices[:, 1]) - 0.2) < 1].T[..., None]
    phase = np.clip((offsets - apex) / np.where(offsets < apex, rise, fall), -1, 1)
    shapes = np.cos(np.pi / 2 * phase) ** 2
    shapes += np.where(phase > 0, remainder * (1 - shapes), 0)
    level, _ = np.linalg.qr(np.vander(offsets, 2))
    shapes -= shapes @ level @ level.T
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    return offsets, shapes.astype(np.float32), np.hstack([apex - rise, apex, apex + fall])
