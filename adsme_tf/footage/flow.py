"""Optical flow between two face crops: one Lucas-Kanade step on pooled gradients, split into head and skin."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from adsme_tf.anatomy import eye_weights
from adsme_tf.geometry import CROP_SPAN, blob, crop_points, face_mask

CROP_SIZE = 120  # pixels along the side of the crop that flow is measured on
CELLS = 24  # flow vectors along that side
_PIXEL = CROP_SPAN / CROP_SIZE  # in eye spans
_DAMPING = 0.05  # of the face's mean texture: plain skin reports less motion instead of noise


@dataclass(frozen=True)
class Flow:
    """The motion from one crop to the next, in eye spans."""

    stretch: complex  # the head's turn and change of size, as in `Pose.moved`
    shift: complex
    skin: np.ndarray  # (CELLS, CELLS) complex64: what is left when the head's motion is taken out
    match: float  # correlation of the two crops

    @property
    def head(self) -> float:
        return abs(self.shift + 0.5j * self.stretch) + abs(self.stretch)


def texture(crop: np.ndarray) -> np.ndarray:
    """Fine detail relative to the local brightness, which lighting and flicker leave alone."""
    light = cv2.blur(crop, (11, 11))
    return cv2.divide(cv2.GaussianBlur(crop, (5, 5), 1.0) - light, light + (0.25 * cv2.mean(light)[0] + 1.0))


def measure(before: np.ndarray, after: np.ndarray) -> Flow:
    """The flow between two `texture` images that are at most a pixel or two apart."""
    both, change = before + after, before - after
    gx, gy = cv2.Sobel(both, -1, 1, 0, ksize=1, scale=0.25), cv2.Sobel(both, -1, 0, 1, ksize=1, scale=0.25)
    pairs = ((gx, gx), (gx, gy), (gy, gy), (gx, change), (gy, change))
    xx, xy, yy, xt, yt = (_pool(a * b) for a, b in pairs)
    mask = face_mask(CELLS).ravel()
    damping = _DAMPING * float((xx + yy) @ mask / mask.sum()) + 1e-9
    inverse = 1 / ((xx + damping) * (yy + damping) - xy * xy)

    def solve(bx: np.ndarray, by: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return ((yy + damping) * bx - xy * by) * inverse, ((xx + damping) * by - xy * bx) * inverse

    # The head is an affine motion, fitted again with less weight on the cells that disagree with it.
    basis, products, rigid = _head_model()
    weight = rigid * damping / (xx + yy + 20 * damping)
    trust = weight
    for _ in range(3):
        a, b, c = (np.stack([xx, xy, yy]) * trust @ products).reshape(3, 3, 3)
        normal = np.concatenate([np.concatenate([a, b], 1), np.concatenate([b, c], 1)]) + _RIDGE
        affine = np.linalg.solve(normal, (np.stack([xt, yt]) * trust @ basis.T).ravel()).reshape(2, 3)
        hx, hy = affine.astype(np.float32) @ basis
        u, v = solve(xt - xx * hx - xy * hy, yt - xy * hx - yy * hy)
        misfit = u * u + v * v
        trust = weight / (1 + misfit / (4 * np.partition(misfit[rigid > 0.5], 80)[80] + 1e-8))
    (tx, ux, uy), (ty, vx, vy) = affine * _PIXEL
    stretch = complex(ux + vy, vx - uy) / 2
    skin = ((u + 1j * v) * (mask * _PIXEL)).reshape(CELLS, CELLS)
    return Flow(stretch, complex(tx, ty) - 0.5j * stretch, skin, correlation(before, after))


def coarse_shift(before: np.ndarray, after: np.ndarray) -> complex:
    """The shift between two `texture` images that are too far apart for `measure`, in eye spans."""
    before, after = (cv2.pyrDown(image) for image in (before, after))
    margin = CROP_SIZE // 8
    fits = cv2.matchTemplate(after, before[margin:-margin, margin:-margin], cv2.TM_CCORR_NORMED)
    x, y = cv2.minMaxLoc(fits)[3]
    return 2 * _PIXEL * complex(x - margin, y - margin)


def correlation(before: np.ndarray, after: np.ndarray) -> float:
    """How alike the middles of two `texture` images are, from -1 to 1."""
    margin = CROP_SIZE // 6
    a, b = (image[margin:-margin, margin:-margin].ravel() for image in (before, after))
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) + 1e-6))


def _pool(product: np.ndarray) -> np.ndarray:
    cells = cv2.resize(product, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(cells, (3, 3), 0.7).ravel()


_RIDGE = 1e-9 * np.eye(6)


@cache
def _head_model() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The affine basis about the nose (3, cells), its pairwise products (cells, 9), and how rigid each cell is."""
    points = crop_points(CELLS).ravel()
    basis = np.stack([np.ones(points.size), points.real, points.imag - 0.5]).astype(np.float32)
    eyes = eye_weights(CELLS).ravel()
    rigid = face_mask(CELLS).ravel() * (1 - 0.8 * eyes) * (1 - 0.6 * blob(points, 1.4j, 0.5, 0.4))
    return basis, np.einsum("ic,jc->cij", basis, basis).reshape(-1, 9), rigid.astype(np.float32)
