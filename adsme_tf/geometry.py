"""Face coordinates.

A point on the face is a complex number in *eye spans*: the origin lies between the eyes, the eye centres at -0.5 and
+0.5, and the imaginary axis points to the chin. The positive real side is the picture's right, the person's left.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np

CROP_SPAN = 2.7  # side of the square face crop
CROP_CORNER = complex(-1.35, -0.9)  # its top left corner
GRID = 4  # blocks along each side (ADS-ME section 3.1.1)
BLOCKS = GRID * GRID


@dataclass(frozen=True)
class Pose:
    """Where a face is in a picture: pixel = axis * point + origin."""

    axis: complex  # from one eye to the other, in pixels
    origin: complex

    @property
    def eye_span(self) -> float:
        return abs(self.axis)

    def to_pixels(self, point: complex) -> complex:
        return self.axis * point + self.origin

    def moved(self, stretch: complex, shift: complex) -> "Pose":
        """The pose after each point z of the face has gone to z + stretch * z + shift."""
        return Pose(self.axis * (1 + stretch), self.to_pixels(shift))

    def change_to(self, other: "Pose") -> tuple[complex, complex]:
        """The stretch and shift for which `moved` gives the other pose."""
        return other.axis / self.axis - 1, (other.origin - self.origin) / self.axis

    def distance(self, other: "Pose") -> float:
        """How far apart two poses put the nose and the edge of the face, in eye spans."""
        return (abs(self.to_pixels(0.5j) - other.to_pixels(0.5j)) + abs(self.axis - other.axis)) / self.eye_span


@cache
def crop_points(size: int) -> np.ndarray:
    """(size, size) complex: the face point at the centre of each pixel or cell of a crop."""
    steps = (np.arange(size) + 0.5) * CROP_SPAN / size
    return CROP_CORNER + steps[None, :] + 1j * steps[:, None]


@cache
def face_mask(size: int) -> np.ndarray:
    """(size, size) float32: 1 on the face, fading to 0 on hair and background."""
    points = crop_points(size)
    radius = (np.abs(points.real / 1.2) ** 2.6 + np.abs((points.imag - 0.25) / 1.6) ** 2.6) ** (1 / 2.6)
    return np.clip((1 - radius) / 0.12, 0, 1).astype(np.float32)


def blob(points: np.ndarray, centre: complex, width: float, height: float) -> np.ndarray:
    """A Gaussian bump of height 1 with the given standard deviations."""
    offset = points - centre
    return np.exp(-0.5 * ((offset.real / width) ** 2 + (offset.imag / height) ** 2))


def crop_face(images: np.ndarray | Sequence[np.ndarray], pose: Pose, size: int) -> np.ndarray:
    """The upright face as float32 of side `size`, from a picture or the mean of several. The rest is never read."""
    images = [images] if isinstance(images, np.ndarray) else images
    region, halvings, matrix = _crop_plan(pose, size, images[0].shape[:2])
    total = None
    for image in images:
        patch = image[region]
        for _ in range(halvings):
            patch = cv2.resize(patch, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        total = patch.astype(np.float32) if total is None else cv2.accumulate(patch, total)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(total, matrix, (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return crop / len(images) if len(images) > 1 else crop


@lru_cache(maxsize=8)
def _crop_plan(pose: Pose, size: int, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], int, np.ndarray]:
    """The part of the picture to take, how often to halve it, and the warp from there."""
    step = pose.axis * CROP_SPAN / size
    first = pose.to_pixels(complex(crop_points(size)[0, 0]))
    centre = first + step * complex(size - 1, size - 1) / 2
    reach = (abs(step.real) + abs(step.imag)) * (size / 2 + 2)
    # Large faces are first averaged down on a grid fixed to the frame, which cannot add motion.
    halvings = max(0, int(math.log2(abs(step) * 1.25)))
    shrink = 1 << halvings
    height, width = (side // shrink for side in shape)
    left = min(max(int((centre.real - reach) / shrink), 0), width - 1)
    top = min(max(int((centre.imag - reach) / shrink), 0), height - 1)
    right = min(max(int((centre.real + reach) / shrink) + 2, left + 1), width)
    bottom = min(max(int((centre.imag + reach) / shrink) + 2, top + 1), height)
    step, first = step / shrink, (first + 0.5 + 0.5j) / shrink - complex(left + 0.5, top + 0.5)
    matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
    return (slice(top * shrink, bottom * shrink), slice(left * shrink, right * shrink)), halvings, matrix
