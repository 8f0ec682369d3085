"""ADS-ME's own decision rule (section 3.2.2): pool the blocks, smooth, and cut at an adaptive threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adsme_tf.series import runs, smooth


def adaptive_threshold(curve: np.ndarray) -> float:
    """Equation 14. It lies above the minimum of every curve that is not flat, so alone it always marks something."""
    return float(curve.max() - curve.mean() + curve.min() + 0.5 * curve.std())


@dataclass(frozen=True)
class Curves:
    """One video's log-likelihoods on one scale, on which the smoothed curve runs from 0 to 1."""

    blocks: np.ndarray  # (steps, 16): P_block, smoothed, each moved to the pooled mean so that one threshold fits all
    pooled: np.ndarray  # (steps,): P_video
    smoothed: np.ndarray  # (steps,): P_sv
    nats: float  # the length of that scale
    tracks: Sequence[slice]

    @property
    def threshold(self) -> float:
        return adaptive_threshold(self.smoothed)

    def intervals(self, threshold: float | None = None) -> list[tuple[int, int]]:
        """The first and last step of each stretch below the threshold."""
        below = self.smoothed < (self.threshold if threshold is None else threshold)
        return [(t.start + first, t.start + last) for t in self.tracks for first, last in runs(below[t])]

    def place(self, first: int, last: int) -> list[int]:
        """The blocks that go below the threshold within an interval, lowest first."""
        lowest = self.blocks[first : last + 1].min(axis=0)
        order = np.argsort(lowest).tolist()
        threshold = self.threshold
        return [block for block in order if lowest[block] < threshold] or order[:1]


def pool_curves(log_likelihoods: np.ndarray, sigma: float, tracks: Sequence[slice] | None = None) -> Curves:
    """Equation 13 and the Gaussian smoothing, which does not reach across a break in the track."""
    tracks = tracks or [slice(0, len(log_likelihoods))]
    centred = log_likelihoods - log_likelihoods.mean(axis=0, dtype=np.float64)
    blocks = np.concatenate([smooth(centred[track], sigma) for track in tracks])
    smoothed = blocks.mean(axis=1)
    low, nats = smoothed.min(), float(np.ptp(smoothed))
    scale = 1 / nats if nats > 1e-9 else 0.0
    return Curves((blocks - low) * scale, (centred.mean(axis=1) - low) * scale, (smoothed - low) * scale, nats, tracks)
