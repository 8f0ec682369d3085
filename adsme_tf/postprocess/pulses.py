"""What is known of micro-expressions, as a filter: brief, along a muscle, returning toward rest, out of calm.

Nothing here is learned. Alone it is the `flow` baseline; the default model weighs it by the latents' likelihood.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from adsme_tf.anatomy import ACTIONS
from adsme_tf.footage.blocks import divide
from adsme_tf.footage.flow import CELLS
from adsme_tf.footage.motion import RATE
from adsme_tf.footage.sequences import Signals
from adsme_tf.geometry import crop_points
from adsme_tf.series import around, either_side, highest, shifted, smooth

HALF_WIDTHS = (2, 3, 4, 6, 8, 10, 13)  # steps from the apex to each end
MARGIN = 80  # steps on each side that a step's score depends on
_MIN_FRAMES = 3.5  # a movement must span this many frame intervals to be told from a glitch
_FLANK = 20  # steps before and after a pulse that should be calm
_LEVEL, _LEVEL_STEPS = 1.1, 100  # the median score of ordinary footage, and how much footage that knowledge is worth
_LEVEL_LIMITS = 0.85, 2.0  # a frozen picture must not raise what follows it into events
_LOWER_FACE = np.array([action.muscle.region in ("mouth", "chin") for action in ACTIONS])


@dataclass(frozen=True)
class Weighing:
    """How much of each disturbance counts as noise, and what else shapes a score. Lengths are in eye spans."""

    floor: float = 0.0004
    usual: float = 0.8  # the muscle's own spread in this stretch of video
    level: float = 0.5  # the power of the stretch's median score, by which all its scores are divided
    flanks: float = 1.0  # its motion just before and after
    speech: float = 1.5  # for the lower face: the motion of all of it, a little further out
    eyes: float = 0.11  # of a blink, for the upper face
    spare: float = 0.2  # the share of that which the lower face gets
    head: float = 0.04
    rise: float = 1.2  # a pulse is as high as the mean of its rise and its fall, but at most this times the rise
    fall: float = 1.5  # and this times the fall, so that a step is none
    large: float = 0.1  # movements near this size are ordinary expressions
    likelihood: float = 0.5  # its share in the score's logarithm
    habits: np.ndarray | float = 1.0  # (actions,): each one's scores are divided by this


@dataclass(frozen=True)
class Pulses:
    """The best-fitting pulse that peaks at each step."""

    score: np.ndarray  # (steps,)
    half_width: np.ndarray  # (steps,)
    by_action: np.ndarray  # (steps, actions): each action's score at that width
    size: np.ndarray  # (steps, actions): its height in eye spans


def find_pulses(signals: Signals, frame_interval: float, surprise: np.ndarray | None, weighing: Weighing) -> Pulses:
    """`surprise` (steps, 16) is how far each block's log-likelihood falls short, in nats."""
    steps = len(signals)
    best = Pulses(np.zeros(steps, np.float32), np.zeros(steps, int), *np.zeros((2, steps, len(ACTIONS)), np.float32))
    odd = None if surprise is None else (_lone(surprise) @ action_blocks().T).astype(np.float32)
    shortest = min(_MIN_FRAMES * frame_interval * RATE / 2, HALF_WIDTHS[-1])
    from_ends = np.minimum(np.arange(steps), np.arange(steps)[::-1]).astype(np.float32)[:, None]
    for half in (half for half in HALF_WIDTHS if half >= shortest):
        size, noise = _measure(signals, half, weighing)
        scores = size / np.hypot(noise, size * size / weighing.large)
        scores *= np.minimum(from_ends / (1.5 * half), 1)  # what came before a track, or after it, is unknown
        if odd is not None:
            rarity = np.sqrt(1 + np.maximum(around(odd, half), 0))
            scores = scores ** (1 - weighing.likelihood) * rarity**weighing.likelihood
        scores /= weighing.habits
        top = scores.max(axis=1)
        better = top > best.score
        best.score[better], best.half_width[better] = top[better], half
        best.by_action[better], best.size[better] = scores[better], size[better]
    level = _level(best.score) ** weighing.level
    return replace(best, score=best.score / level, by_action=best.by_action / level)


def _level(scores: np.ndarray) -> float:
    """Footage whose ordinary moments score high has high false peaks too, whatever the cause."""
    own = np.average([np.median(scores) / _LEVEL, 1], weights=[len(scores), _LEVEL_STEPS])
    return float(np.clip(own, *_LEVEL_LIMITS))


def _lone(surprise: np.ndarray) -> np.ndarray:
    """Surprise counts for less where the rest of the face, or the same block just before and after, has it too."""
    face = np.median(surprise, axis=1, keepdims=True).clip(0)
    return surprise / (1 + face + 0.5 * either_side(around(surprise, 15), 22).clip(0))


def _measure(signals: Signals, half: int, weighing: Weighing) -> tuple[np.ndarray, np.ndarray]:
    """The height of a pulse of one width at each step and action, and the height that its surroundings explain."""
    trace = smooth(signals.actions, 0.22 * half)
    rise, fall = trace - shifted(trace, -half), trace - shifted(trace, half)
    bump = (rise + fall) / 2
    size = np.minimum(np.minimum(weighing.rise * rise, bump), weighing.fall * fall).clip(0)

    busy = around((shifted(trace, 2) - shifted(trace, -2)) ** 2, _FLANK) * (half / 16)
    lips = around(busy[:, _LOWER_FACE].mean(axis=1, keepdims=True), _FLANK)
    gap = half + _FLANK // 2 + 2
    blink = _bump(signals.eyes[:, None], half) * np.where(_LOWER_FACE, weighing.spare, 1).astype(np.float32)
    variance = (
        weighing.floor**2
        + (weighing.usual * 1.48 * np.median(np.abs(bump[::2]), axis=0)) ** 2
        + weighing.flanks**2 * either_side(busy, gap)
        + weighing.speech**2 * either_side(lips, gap + _FLANK // 2) * _LOWER_FACE
        + (weighing.eyes * blink) ** 2
        + (weighing.head * _bump(signals.head, half)) ** 2
    )
    return size, np.sqrt(variance)


def _bump(series: np.ndarray, half: int) -> np.ndarray:
    """(steps, 1): how far a disturbance strays from a straight line, at its worst nearby."""
    return highest(np.abs(series - either_side(series, half)).sum(axis=1, keepdims=True), half)


@cache
def action_blocks() -> np.ndarray:
    """(actions, 16): the share of each action's movement that falls in each block."""
    energy = divide(np.array([np.abs(action.field(crop_points(CELLS))) ** 2 for action in ACTIONS])).sum(axis=(2, 3))
    return energy / energy.sum(axis=1, keepdims=True)
