"""FMER's features: the Euclidean distance map of three frames' Canny contours."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from adsme_tf.geometry import Pose, crop_face

FACE_SIZE, MAP_SIZE = 144, 72  # contours are found on the first, and their distances averaged down to the second
# Canny's sigma and thresholds, for a face of the standard contrast: sharp lines such as the lips', and soft folds
_SCALES = ((1.5, 25, 50), (3.0, 8, 16))
_CELLS, _DIRECTIONS = 24, 12
_CONTRAST = 40  # grey levels


def inner_face(grey: np.ndarray, pose: Pose) -> np.ndarray:
    """The crop that contours are found on, with little of the hair and the ears."""
    return crop_face(grey, pose.moved(-0.15, 0.15 * 0.55j), FACE_SIZE)


def contours(face: np.ndarray, sigma: float, low: float, high: float) -> np.ndarray:
    """A grey face crop's edges. Its contrast is evened out first, so one pair of thresholds serves dark and light."""
    middle = face[FACE_SIZE // 6 : -FACE_SIZE // 6, FACE_SIZE // 6 : -FACE_SIZE // 6]
    even = cv2.GaussianBlur(face.astype(np.float32), (0, 0), sigma) * (_CONTRAST / (middle.std() + 1))
    # Canny takes whole numbers, and whole grey levels would be too coarse for a fold.
    dx, dy = ((16 * cv2.Sobel(even, -1, *order)).astype(np.int16) for order in ((1, 0), (0, 1)))
    return cv2.Canny(dx, dy, 16 * low, 16 * high, L2gradient=True) > 0


def distance_map(edges: Sequence[np.ndarray]) -> np.ndarray:
    """From each pixel of the middle frame to the nearest edge in any of the three, a frame counting as one pixel."""
    before, middle, after = edges
    nearest = [
        np.hypot(cv2.distanceTransform((~frame).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE), np.float32(away))
        for away, frame in ((0, middle), (1, before | after))
        if frame.any()
    ]
    return np.min(nearest, axis=0) if nearest else np.zeros(middle.shape, np.float32)


def normalised(values: np.ndarray, normalisation: str) -> np.ndarray:
    """The paper's two: to the range 0 to 1, or to mean 0 and standard deviation 1."""
    level, spread = (values.min(), np.ptp(values)) if normalisation == "minmax" else (values.mean(), values.std())
    return (values - level) / (spread or 1)


def contour_features(faces: Sequence[np.ndarray], normalisation: str) -> np.ndarray:
    """Three `inner_face` crops to (MAP_SIZE, MAP_SIZE, 2) float32: the maps of the sharp and of the soft contours."""
    maps = (distance_map([contours(face, *scale) for face in faces]) for scale in _SCALES)
    small = (cv2.resize(distances, (MAP_SIZE, MAP_SIZE), interpolation=cv2.INTER_AREA) for distances in maps)
    return np.dstack([normalised(distances, normalisation) for distances in small])


def directions(maps: np.ndarray) -> np.ndarray:
    """(samples, side, side, scales) to (samples, 24, 24, 12): how much of each place slopes in each direction.

    A distance map slopes away from the nearest contour. That direction stays the same where a line lies a few pixels
    off, as it does from one face to the next, while the distances all change.
    """
    return np.array([np.mean([_slopes(scale) for scale in sample.transpose(2, 0, 1)], axis=0) for sample in maps])


def _slopes(distances: np.ndarray) -> np.ndarray:
    down, right = np.gradient(distances)
    steepness, turn = np.hypot(down, right).ravel(), np.arctan2(down, right).ravel() * (_DIRECTIONS / np.pi)
    below, pixels = np.floor(turn).astype(int), np.arange(distances.size)
    votes = np.zeros((distances.size, _DIRECTIONS), np.float32)
    votes[pixels, below % _DIRECTIONS] = steepness * (below + 1 - turn)
    votes[pixels, (below + 1) % _DIRECTIONS] = steepness * (turn - below)
    pooling = _pooling(len(distances))
    pooled = pooling @ (pooling @ votes.reshape(len(distances), -1)).reshape(_CELLS, -1, _DIRECTIONS)
    return np.sqrt(pooled / (steepness.mean() + 1e-9))


@cache
def _pooling(side: int) -> np.ndarray:
    """(cells, side): Gaussian weights of the pixels around each cell."""
    away = (np.arange(side) + 0.5) * _CELLS / side - (np.arange(_CELLS)[:, None] + 0.5)
    weights = np.exp(-0.5 * (away / 0.6) ** 2) * (np.abs(away) < 3)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
