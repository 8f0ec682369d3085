"""A face's looks, as histograms of gradients. They tell people apart before one camera, and are never stored."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from adsme_tf.footage.detection import refine
from adsme_tf.geometry import Pose, crop_face

MEAN_LOOK_FILE = Path(__file__).parent.parent / "bundled" / "mean_look.npy"
SAME_PERSON = 0.69  # likeness of two recordings; docs/figures.md gives how often it errs
_EVERY_S, _SLOWING = 0.25, 1.05  # the first wait between looks, and how each grows, so that an hour takes few


def look_at(grey: np.ndarray, pose: Pose) -> np.ndarray:
    """A unit vector, so that the product of two is their correlation."""
    crop = cv2.GaussianBlur(crop_face(grey, pose, 96), (0, 0), 1.2)[:, 8:-8]
    describer = cv2.HOGDescriptor((80, 96), (16, 16), (8, 8), (8, 8), 9)
    look = np.asarray(describer.compute(cv2.normalize(crop, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)))
    look -= look.mean()
    return look / (np.linalg.norm(look) + 1e-9)


class Looks:
    """How a person differs from the average face, over a whole recording."""

    def __init__(self) -> None:
        self._sum = np.zeros_like(_mean_look())
        self._next, self._wait = 0.0, _EVERY_S

    def take(self, grey: np.ndarray, time: float, pose: Pose | None) -> None:
        if pose and time >= self._next:
            self._sum += look_at(grey, refine(grey, pose)[0]) - _mean_look()
            self._next, self._wait = time + self._wait, self._wait * _SLOWING

    def add(self, other: "Looks") -> None:
        self._sum += other._sum

    def likeness(self, other: "Looks") -> float:
        """A correlation: about 0 between strangers."""
        return float(self._sum @ other._sum / (np.linalg.norm(self._sum) * np.linalg.norm(other._sum) + 1e-9))


@cache
def _mean_look() -> np.ndarray:
    return np.load(MEAN_LOOK_FILE)
