"""The gate: how high a score must be for normal footage to reach it only so often."""

from dataclasses import dataclass

import numpy as np

from adsme_tf.errors import AdsmeError

KEPT = 2000  # highest scores that are stored
_TAIL = 20  # of the highest scores, from which rarer ones are extrapolated
_USUAL_SLOPE = 0.25


def check_rate(false_alarms: float) -> None:
    if not 0 < false_alarms < np.inf:
        raise AdsmeError(f"false alarms must be a number of events a minute above 0, not {false_alarms:g}")


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold < np.inf:
        raise AdsmeError(f"the threshold must be a score from 0 up, not {threshold:g}")


@dataclass(frozen=True)
class Calibration:
    """The candidates that some normal footage gave."""

    scores: np.ndarray  # highest first
    rates: np.ndarray  # how many a minute reached each
    minutes: float  # of footage

    @staticmethod
    def of(people: list[tuple[list[float], float]]) -> "Calibration":
        """From each person's candidate scores and minutes. Everyone counts alike, up to a minute of footage each."""
        shares = np.array([min(minutes, 1.0) ** 0.5 for _, minutes in people])
        weights = [[share / shares.sum() / minutes] * len(scores) for share, (scores, minutes) in zip(shares, people)]
        scores = np.concatenate([scores for scores, _ in people])
        return _ranked(scores, np.concatenate(weights), sum(minutes for _, minutes in people))

    def blended(self, other: "Calibration", share: float) -> "Calibration":
        """As if `share` of all normal footage were like the other's."""
        parts = [(1 - share) * np.diff(self.rates, prepend=0), share * np.diff(other.rates, prepend=0)]
        return _ranked(np.concatenate([self.scores, other.scores]), np.concatenate(parts), self.minutes + other.minutes)

    def rate(self, threshold: float) -> float:
        """How many candidates a minute passed a score."""
        return float(np.append(0, self.rates)[np.sum(self.scores > threshold)])

    def threshold(self, false_alarms: float) -> float:
        """The score that normal footage passes `false_alarms` times a minute."""
        check_rate(false_alarms)
        scores = self.scores[self.scores > 0]
        if not len(scores):
            return 0.0
        # Among the few highest scores chance rules, so a power law through them stands in, and goes on beyond them.
        anchor = min(_TAIL, len(scores)) - 1
        if false_alarms >= self.rates[anchor]:
            return float(np.interp(false_alarms, self.rates[: len(scores)], scores))
        slope = np.log(scores[:anchor] / scores[anchor]).mean() if anchor else _USUAL_SLOPE
        # A few seconds of footage can give any slope, so the law may not climb away from the highest score itself.
        ceiling = scores[0] * max(1, self.rates[0] / false_alarms) ** _USUAL_SLOPE
        return float(min(scores[anchor] * (self.rates[anchor] / false_alarms) ** slope, ceiling))


def _ranked(scores: np.ndarray, weights: np.ndarray, minutes: float) -> Calibration:
    order = np.argsort(-scores)[:KEPT]
    return Calibration(scores[order], np.cumsum(weights[order]), minutes)
