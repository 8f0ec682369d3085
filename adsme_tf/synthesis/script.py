"""What an animated face does and when: planted events amid ordinary behaviour."""

from dataclasses import dataclass, field

import numpy as np

from adsme_tf.anatomy import ACTIONS, Action


@dataclass(frozen=True)
class Movement:
    """A rise to an apex and a fall. Times are seconds, and `size` is the skin's largest shift in eye spans."""

    action: Action
    onset: float
    apex: float
    offset: float
    size: float
    hold: float = 0.0  # seconds spent at the apex
    remainder: float = 0.0  # share of the movement left at the offset, which then fades slowly

    def strength(self, time: float) -> float:
        if time <= self.apex:
            return self.size * _ease((time - self.onset) / (self.apex - self.onset))
        fall = _ease((time - self.apex - self.hold) / (self.offset - self.apex - self.hold))
        return self.size * (1 - fall * (1 - self.remainder)) * (1 - _ease((time - self.offset) / 1.5))


@dataclass(frozen=True)
class Script:
    """One clip. The defaults give a photograph filmed with sensor noise."""

    seconds: float
    events: list[Movement] = field(default_factory=list)  # the planted micro-expressions
    expressions: list[Movement] = field(default_factory=list)  # slow ones, and speech: normal behaviour
    blinks: list[tuple[float, float]] = field(default_factory=list)  # start and length
    glances: list[tuple[float, complex]] = field(default_factory=list)  # when the eyes jump, and to where
    sway: float = 0.0  # head motion in eye spans
    flicker: float = 0.0  # share of the brightness
    noise: float = 2.0  # grey levels
    seed: int = 0

    def eyes_closed(self, time: float) -> float:
        """From 0 to 1. Lids fall faster than they rise."""
        phases = [(time - start) / length for start, length in self.blinks]
        return max((min(_ease(phase / 0.35), _ease((1 - phase) / 0.6)) for phase in phases), default=0.0)

    def gaze(self, time: float) -> complex:
        gaze = 0j
        for start, target in self.glances:
            gaze += (target - gaze) * _ease((time - start) / 0.06)
        return gaze


def random_script(
    seconds: float,
    seed: int,
    events: int = 0,
    durations: tuple[float, float] = (0.2, 0.5),
    sizes: tuple[float, float] = (0.015, 0.045),
    actions: tuple[Action, ...] = ACTIONS,
    speech: bool = False,
) -> Script:
    """Sway, blinks, gaze and slow expressions, with `events` brief movements spread over the clip."""
    rng = np.random.default_rng(seed)
    planted = []
    for slot in range(events):
        length = rng.uniform(*durations)
        onset = (slot + rng.uniform(0.3, 0.7)) * seconds / events - length / 2
        apex, remainder = onset + length * rng.uniform(0.3, 0.55), rng.choice([0, 0, rng.uniform(0.1, 0.4)])
        action = actions[rng.integers(len(actions))]
        planted.append(Movement(action, onset, apex, onset + length, rng.uniform(*sizes), remainder=remainder))
    expressions = []
    for start in _moments(rng, seconds, 7.0):
        rise, hold, fall = rng.uniform([0.45, 0.3, 0.6], [1.0, 1.5, 1.4])
        action, size = ACTIONS[rng.integers(len(ACTIONS))], rng.uniform(0.02, 0.1)
        expressions.append(Movement(action, start, start + rise, start + rise + hold + fall, size, hold))
    for start in _moments(rng, seconds, 5.0) if speech else []:
        for syllable in start + np.cumsum(rng.uniform(0.12, 0.3, rng.integers(4, 12))):
            action, length = Action(str(rng.choice(["AU16", "AU16", "AU18", "AU14", "AU24"]))), rng.uniform(0.18, 0.35)
            expressions.append(
                Movement(action, syllable, syllable + length / 2, syllable + length, rng.uniform(0.02, 0.09))
            )
    return Script(
        seconds,
        planted,
        expressions,
        blinks=[(start, rng.uniform(0.15, 0.4)) for start in _moments(rng, seconds, 3.5)],
        glances=[(start, complex(*rng.normal(0, [0.035, 0.012]))) for start in _moments(rng, seconds, 2.0)],
        sway=rng.uniform(0.01, 0.06),
        flicker=rng.uniform(0, 0.015),
        noise=rng.uniform(1, 3.5),
        seed=seed,
    )


def _moments(rng: np.random.Generator, seconds: float, mean_gap: float) -> list[float]:
    times = np.cumsum(mean_gap * rng.uniform(0.25, 1.75, int(4 * seconds / mean_gap) + 2)) - mean_gap * rng.random()
    return times[times < seconds].tolist()


def _ease(phase: float) -> float:
    phase = min(max(phase, 0.0), 1.0)
    return phase * phase * (3 - 2 * phase)
