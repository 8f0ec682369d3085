"""Where the facial muscles pull the skin, in the face coordinates of `geometry`. Sides are the person's own."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from adsme_tf.geometry import blob, crop_points


@dataclass(frozen=True)
class Pull:
    """A patch of skin on the person's left and the way that it moves; the right side mirrors it."""

    centre: complex
    direction: complex
    width: float
    height: float

    def field(self, points: np.ndarray, side: int) -> np.ndarray:
        """Displacement at `points`, 1 at its strongest. `side` is +1 for left and -1 for right."""
        centre, direction = (complex(side * z.real, z.imag) for z in (self.centre, self.direction))
        return blob(points, centre, self.width, self.height) * direction / abs(direction)


@dataclass(frozen=True)
class Muscle:
    """A facial action, after the action units of FACS."""

    region: str
    one_sided: str | None  # the movement in words, after "left" or "right"; None for a muscle on the midline
    two_sided: str
    pulls: tuple[Pull, ...]


_INNER_BROW, _OUTER_BROW = Pull(0.27 - 0.44j, -1j, 0.24, 0.2), Pull(0.76 - 0.42j, -1j, 0.24, 0.2)
MUSCLES = {
    "AU1": Muscle("brow", "inner brow up", "inner brows up", (_INNER_BROW,)),
    "AU2": Muscle("brow", "outer brow up", "outer brows up", (_OUTER_BROW,)),
    "AU1+2": Muscle("brow", "brow up", "brows up", (_INNER_BROW, _OUTER_BROW)),
    "AU4": Muscle("brow", "brow down", "brows down and together", (Pull(0.32 - 0.38j, -0.6 + 0.8j, 0.26, 0.19),)),
    "AU6": Muscle("cheek", "cheek up", "cheeks up", (Pull(0.65 + 0.45j, 0.2 - 1j, 0.22, 0.2),)),
    "AU9": Muscle("nose", None, "nose wrinkled", (Pull(0.24 + 0.45j, -1j, 0.18, 0.26),)),
    "AU10": Muscle("mouth", "upper lip up", "upper lip up", (Pull(0.27 + 0.85j, -1j, 0.2, 0.18),)),
    "AU12": Muscle("mouth", "lip corner up", "lip corners up", (Pull(0.48 + 0.98j, 1 - 1j, 0.24, 0.24),)),
    "AU14": Muscle("mouth", "lip corner out", "lip corners out", (Pull(0.44 + 1.06j, 1, 0.2, 0.18),)),
    "AU15": Muscle("mouth", "lip corner down", "lip corners down", (Pull(0.44 + 1.13j, 0.2 + 1j, 0.19, 0.19),)),
    "AU16": Muscle("mouth", None, "lower lip down", (Pull(0.12 + 1.25j, 1j, 0.2, 0.14),)),
    "AU17": Muscle("chin", None, "chin up", (Pull(0.12 + 1.42j, -1j, 0.24, 0.26),)),
    "AU18": Muscle("mouth", None, "lips pursed", (Pull(0.36 + 1.06j, -1, 0.2, 0.18),)),
    "AU24": Muscle(
        "mouth", None, "lips pressed", (Pull(0.12 + 0.92j, 1j, 0.22, 0.1), Pull(0.12 + 1.22j, -1j, 0.22, 0.1))
    ),
}
SIDES = {"both": (1, -1), "left": (1,), "right": (-1,)}
_REGION_CENTRES = {"brow": 0.55 - 0.45j, "eye": 0.5 + 0j, "cheek": 0.75 + 0.6j, "nose": 0.1 + 0.45j}
_REGION_CENTRES |= {"mouth": 0.3 + 1.05j, "chin": 0.15 + 1.6j}


@dataclass(frozen=True)
class Action:
    """A muscle acting on one side of the face or on both."""

    unit: str
    side: str = "both"

    @property
    def muscle(self) -> Muscle:
        return MUSCLES[self.unit]

    @property
    def words(self) -> str:
        return self.muscle.two_sided if self.side == "both" else f"{self.side} {self.muscle.one_sided}"

    @property
    def centres(self) -> list[complex]:
        pulls = self.muscle.pulls
        return [complex(side * pull.centre.real, pull.centre.imag) for side in SIDES[self.side] for pull in pulls]

    def field(self, points: np.ndarray) -> np.ndarray:
        """Displacement at `points`, scaled to 1 at its strongest."""
        total = np.sum([pull.field(points, side) for side in SIDES[self.side] for pull in self.muscle.pulls], axis=0)
        return total / np.abs(total).max()


ACTIONS = tuple(
    Action(unit, side) for unit, muscle in MUSCLES.items() for side in SIDES if side == "both" or muscle.one_sided
)


def region_at(point: complex) -> str:
    """The name of the part of the face at a point."""
    mirrored = complex(abs(point.real), point.imag)
    name = min(_REGION_CENTRES, key=lambda region: abs(_REGION_CENTRES[region] - mirrored))
    return f"{'left' if point.real > 0 else 'right'} {name}" if name in ("brow", "eye", "cheek") else name


@cache
def eye_weights(size: int) -> np.ndarray:
    """(size, size): 1 on the eyes and lids, which blinks and gaze move, fading to 0 around them."""
    points = crop_points(size)
    return np.minimum(1, 1.6 * (blob(points, 0.5 - 0.02j, 0.24, 0.12) + blob(points, -0.5 - 0.02j, 0.24, 0.12)))
