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
_NOSE = 0.5j
# Where the head's normal equations lie among the sums of 5 moments times 9 products
_SUMS = np.arange(45).reshape(5, 3, 3)
_NORMAL, _RIGHT_SIDE = np.block([[_SUMS[0], _SUMS[1]], [_SUMS[1], _SUMS[2]]]), _SUMS[3:, 0].reshape(6, 1)
_RIDGE = 1e-9 * np.eye(6)


@dataclass(frozen=True)
class Flow:
    """The motion from one crop to the next, in eye spans."""

    stretch: complex  # the head's turn and change of size, as in `Pose.moved`
    shift: complex
    skin: np.ndarray  # (CELLS, CELLS) complex64: what is left when the head's motion is taken out

    @property
    def head(self) -> float:
        return abs(self.shift + _NOSE * self.stretch) + abs(self.stretch)


def texture(crop: np.ndarray) -> np.ndarray:
    """Fine detail relative to the local brightness, which lighting and flicker leave alone."""
    light = cv2.blur(crop, (11, 11))
    return cv2.divide(cv2.GaussianBlur(crop, (5, 5), 1.0) - light, light + (0.25 * cv2.mean(light)[0] + 1.0))


def measure(before: np.ndarray, after: np.ndarray) -> Flow:
    """The flow between two `texture` images that are at most a pixel or two apart. Vectors are complex numbers."""
    moments = _moments(before, after)
    xx, xy, yy, xt, yt = moments
    mask, points, products, rigid, firm = _head_model()
    energy, skew, push = xx + yy, xx - yy + 2j * xy, xt + 1j * yt
    damping = _DAMPING * float(energy @ mask) / float(mask.sum()) + 1e-9
    # Each cell's damped 2x2 system, solved for what is left once the head's motion h is taken out:
    # skin = free - along * h - across * conj(h).
    inverse = 1 / ((xx + damping) * (yy + damping) - xy * xy)
    direct, crossed = (0.5 * energy + damping) * inverse, (0.5 * inverse) * skew
    free, along, across = direct * push - crossed * push.conj(), 1 - damping * direct, damping * crossed

    # The head is an affine motion, fitted again with less weight on the cells that disagree with it.
    trust = weight = rigid * damping / (energy + 20 * damping)
    for rounds_left in (2, 1, 0):
        sums = (moments * trust @ products).ravel().astype(np.float64)
        solution = cv2.solve(sums[_NORMAL] + _RIDGE, sums[_RIGHT_SIDE], flags=cv2.DECOMP_CHOLESKY)[1]
        tx, ux, uy, ty, vx, vy = solution.ravel().tolist()
        stretch = complex(ux + vy, vx - uy) / 2
        head = complex(tx, ty) + stretch * points + complex(ux - vy, vx + uy) / 2 * points.conj()
        skin = free - along * head - across * head.conj()
        if rounds_left:
            misfit = np.abs(skin) ** 2
            typical = 4 * float(np.partition(misfit[firm], 80)[80]) + 1e-8
            trust = weight * typical / (misfit + typical)
    stretch, skin = stretch * _PIXEL, (skin * (mask * _PIXEL)).reshape(CELLS, CELLS)
    return Flow(stretch, complex(tx, ty) * _PIXEL - _NOSE * stretch, skin)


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
    a, b = (image[margin:-margin, margin:-margin] for image in (before, after))
    aa, bb = cv2.norm(a, cv2.NORM_L2SQR), cv2.norm(b, cv2.NORM_L2SQR)
    return (aa + bb - cv2.norm(a, b, cv2.NORM_L2SQR)) / (2 * (aa * bb) ** 0.5 + 1e-6)


def _moments(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """(5, cells): the products xx, xy, yy, xt and yt of the gradients, averaged over and around each cell."""
    both = before + after
    gx, gy = cv2.Sobel(both, -1, 1, 0, ksize=1, scale=0.25), cv2.Sobel(both, -1, 0, 1, ksize=1, scale=0.25)
    x, y, t = (image.reshape(CELLS, -1, CROP_SIZE) for image in (gx, gy, before - after))
    rows = np.empty((5, CELLS, CROP_SIZE), np.float32)
    for row, a, b in zip(rows, (x, x, y, x, y), (x, y, y, t, t)):
        np.einsum("rkc,rkc->rc", a, b, out=row)
    down, sideways = _pooling()
    return (down @ (rows @ sideways)).reshape(5, -1)


@cache
def _pooling() -> tuple[np.ndarray, np.ndarray]:
    """Matrices that blur rows of cells, and that sum columns of pixels into blurred cells."""
    blur, side = cv2.GaussianBlur(np.eye(CELLS, dtype=np.float32), (1, 3), 0, sigmaY=0.7), CROP_SIZE // CELLS
    return blur, blur.T.repeat(side, axis=0) / side**2


@cache
def _head_model() -> tuple[np.ndarray, ...]:
    """For each cell: the face mask, its place about the nose, products of (1, x, y) and rigidity; the firm cells."""
    mask, points = face_mask(CELLS).ravel(), crop_points(CELLS).ravel()
    # The eyes, brows, lips and jaw move by themselves. Their strong texture would draw the fit after them.
    brows = blob(points, 0.5 - 0.45j, 0.35, 0.22) + blob(points, -0.5 - 0.45j, 0.35, 0.22)
    rigid = mask * (1 - 0.8 * eye_weights(CELLS).ravel()) * (1 - 0.6 * blob(points, 1.4j, 0.5, 0.4))
    firm = np.flatnonzero(rigid > 0.5)
    rigid *= (1 - 0.75 * np.minimum(1, 1.5 * brows)) * (1 - 0.6 * np.minimum(1, 1.5 * blob(points, 1.1j, 0.45, 0.25)))
    points = (points - _NOSE).astype(np.complex64)
    basis = np.stack([np.ones_like(mask), points.real, points.imag])
    products = np.einsum("ic,jc->cij", basis, basis).reshape(-1, 9)
    return mask, points, products, rigid.astype(np.float32), firm
