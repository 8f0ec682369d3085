"""What is known of micro-expressions, as a filter: brief, along a muscle, returning toward rest, out of calm.

Nothing here is learned. Alone it is the `flow` baseline; the default model weighs it by the latents' likelihood.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from adsme_tf.anatomy import ACTIONS
from adsme_tf.footage.blocks import divide
from adsme_tf.footage.flow import CELLS
from adsme_tf.footage.motion import RATE
from adsme_tf.footage.sequences import Signals
from adsme_tf.geometry import crop_points
from adsme_tf.series import around, highest, shifted, smooth

HALF_WIDTHS = (2, 3, 4, 6, 8, 10, 13)  # steps from the apex to each end
MARGIN = 60  # steps on each side that a step's score depends on
_MIN_FRAMES = 3.5  # a movement must span this many frame intervals to be told from a glitch


@dataclass(frozen=True)
class Tuning:
    """How much of each disturbance counts as noise. Lengths are in eye spans."""

    floor: float = 0.0002
    usual: float = 1.5  # the muscle's own spread in this stretch of video
    flanks: float = 1.0  # its motion just before and after
    flank_steps: int = 20
    eyes: float = 0.07  # of a blink, for the upper face
    spare: float = 0.3  # the share of that which the lower face gets
    head: float = 0.04
    fall: float = 1.5  # the return may be this much smaller than the rise
    large: float = 0.1  # movements near this size are ordinary expressions
    surprise: float = 0.5  # the likelihood's share in the score's logarithm
    base: float = 1.0


TUNING = Tuning()


@dataclass(frozen=True)
class Pulses:
    """The best-fitting pulse that peaks at each step."""

    score: np.ndarray  # (steps,)
    half_width: np.ndarray  # (steps,)
    by_action: np.ndarray  # (steps, actions): each action's score at that width
    size: np.ndarray  # (steps, actions): its height in eye spans


def find_pulses(
    signals: Signals, frame_interval: float, surprise: np.ndarray | None = None, tuning: Tuning = TUNING
) -> Pulses:
    """`surprise` (steps, 16) is how far each block's log-likelihood falls short, in nats."""
    steps = len(signals)
    best = Pulses(np.zeros(steps, np.float32), np.zeros(steps, int), *np.zeros((2, steps, len(ACTIONS)), np.float32))
    odd = None if surprise is None else (surprise @ action_blocks().T).astype(np.float32)
    shortest = min(_MIN_FRAMES * frame_interval * RATE / 2, HALF_WIDTHS[-1])
    for half in (half for half in HALF_WIDTHS if half >= shortest):
        size, noise = _measure(signals, half, tuning)
        scores = size / np.hypot(noise, size * size / tuning.large)
        if odd is not None:
            rarity = np.sqrt(tuning.base + np.maximum(around(odd, half), 0))
            scores = scores ** (1 - tuning.surprise) * rarity**tuning.surprise
        top = scores.max(axis=1)
        better = top > best.score
        best.score[better], best.half_width[better] = top[better], half
        best.by_action[better], best.size[better] = scores[better], size[better]
    return best


def _measure(signals: Signals, half: int, tuning: Tuning) -> tuple[np.ndarray, np.ndarray]:
    """The height of a pulse of one width at each step and action, and the height that its surroundings would explain."""
    trace = smooth(signals.actions, 0.22 * half)
    rise, fall = trace - shifted(trace, -half), trace - shifted(trace, half)
    bump = (rise + fall) / 2
    size = np.clip(tuning.fall * np.minimum(rise, fall), 0, np.maximum(bump, 0))

    usual = 1.48 * np.median(np.abs(bump[::2]), axis=0)
    busy = around((shifted(trace, 2) - shifted(trace, -2)) ** 2, tuning.flank_steps) * (half / 16)
    gap = half + tuning.flank_steps // 2 + 2
    flanks = (shifted(busy, -gap) + shifted(busy, gap)) / 2
    eyes = _bump(signals.eyes[:, None], half) * np.where(_upper_face(), 1, tuning.spare).astype(np.float32)
    variance = tuning.floor**2 + (tuning.usual * usual) ** 2 + tuning.flanks**2 * flanks
    return size, np.sqrt(variance + (tuning.eyes * eyes) ** 2 + (tuning.head * _bump(signals.head, half)) ** 2)


def _bump(series: np.ndarray, half: int) -> np.ndarray:
    """(steps, 1): how far a disturbance strays from a straight line, at its worst nearby."""
    away = np.abs(series - (shifted(series, -half) + shifted(series, half)) / 2)
    return highest(away.sum(axis=1, keepdims=True), half)


@cache
def action_blocks() -> np.ndarray:
    """(actions, 16): the share of each action's movement that falls in each block."""
    energy = divide(np.array([np.abs(action.field(crop_points(CELLS))) ** 2 for action in ACTIONS])).sum(axis=(2, 3))
    return energy / energy.sum(axis=1, keepdims=True)


@cache
def _upper_face() -> np.ndarray:
    return np.array([action.muscle.region in ("brow", "cheek", "nose") for action in ACTIONS])
