"""The two baselines' block scores, which need no training. Like a log-likelihood, lower is less normal."""

from collections.abc import Iterable, Iterator
from itertools import chain

import cv2
import numpy as np

from adsme_tf.features.handcrafted import lbp_counts
from adsme_tf.footage.blocks import as_float, assemble, divide
from adsme_tf.footage.sequences import Piece
from adsme_tf.series import either_side, overlapping

_HALF_S = 0.16  # half of a typical micro-expression


def flow_scores(track: Iterable[Piece]) -> Iterator[np.ndarray]:
    for piece in track:
        yield -np.square(as_float(piece.blocks)).sum(axis=-1).mean(axis=(2, 3))


def lbp_difference_scores(track: Iterable[Piece]) -> Iterator[np.ndarray]:
    """Minus the chi-square distance from each block's LBP histogram to the mean of those before and after it."""
    pieces = iter(track)
    first = next(pieces)
    half = max(1, round(_HALF_S / np.median(np.diff(first.signals.time))))
    rows = (row for piece in chain([first], pieces) for row in lbp_counts(_denoised(piece.blocks[..., 0])))
    for held, own in overlapping(rows, 512, half):
        shares = np.array(held) / held[0].sum(axis=-1, keepdims=True)
        usual = either_side(shares, half)
        yield -((shares - usual) ** 2 / (shares + usual + 1e-9)).sum(axis=-1)[own]


def _denoised(blocks: np.ndarray) -> np.ndarray:
    """On plain skin, sensor noise would otherwise set the patterns."""
    faces = np.stack([cv2.GaussianBlur(face, (0, 0), 1.5) for face in assemble(blocks).astype(np.float32)])
    return divide(faces)
