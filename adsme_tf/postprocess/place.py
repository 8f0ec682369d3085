"""Where on the face a candidate lies, and its movement in words."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from adsme_tf.anatomy import ACTIONS, SIDES, Action, region_at
from adsme_tf.footage.flow import CELLS
from adsme_tf.geometry import GRID, crop_points
from adsme_tf.postprocess.pulses import action_blocks

_ALSO = 0.7  # of the best score and movement, for another part of the face to be named too
_OTHER_SIDE = 0.27


@dataclass(frozen=True)
class Place:
    point: complex  # in face coordinates
    regions: str
    movement: str


def place_by_muscles(scores: np.ndarray, sizes: np.ndarray) -> Place:
    """Of the actions that score about as well as the best, the one that accounts for the most movement leads."""
    explained = np.where(scores >= _ALSO * scores.max(), sizes * _lengths(), 0)
    named: dict[str, Action] = {}
    for index in np.argsort(-explained):
        if explained[index] >= _ALSO * explained.max():
            named.setdefault(ACTIONS[index].muscle.region, _sided(ACTIONS[index], sizes))
    regions = [name for action in named.values() for name in _regions(action, sizes)]
    lead = next(iter(named.values()))
    return Place(_centre(lead, sizes), ", ".join(regions), lead.words)


def place_by_blocks(blocks: list[int], traces: np.ndarray) -> Place:
    """From blocks, strongest first, and the muscle traces (steps, actions) over the event."""
    centres = crop_points(GRID).ravel()[blocks]
    sizes = (traces - np.linspace(traces[0], traces[-1], len(traces))).max(axis=0)
    action = ACTIONS[int(np.argmax(sizes * _lengths() * np.sqrt(action_blocks()[:, blocks[0]] + 0.01)))]
    return Place(complex(centres[0]), ", ".join(dict.fromkeys(map(region_at, centres[:3]))), action.words)


def _sided(action: Action, sizes: np.ndarray) -> Action:
    """Light and texture make one side easier to measure, so an action is one-sided only if the other hardly moved."""
    if not action.muscle.one_sided:
        return action
    left, right = (sizes[ACTIONS.index(Action(action.unit, side))] for side in ("left", "right"))
    both = min(left, right) >= _OTHER_SIDE * max(left, right)
    return Action(action.unit, "both" if both else "left" if left > right else "right")


def _sides(action: Action, sizes: np.ndarray) -> list[str]:
    """The sides that moved, the stronger first; none for a muscle on the midline."""
    if not action.muscle.one_sided:
        return []
    sides = ["left", "right"] if action.side == "both" else [action.side]
    return sorted(sides, key=lambda side: -sizes[ACTIONS.index(Action(action.unit, side))])


def _regions(action: Action, sizes: np.ndarray) -> list[str]:
    region = action.muscle.region
    return [f"{side} {region}" for side in _sides(action, sizes)] if region in ("brow", "cheek") else [region]


def _centre(action: Action, sizes: np.ndarray) -> complex:
    centre, sides = complex(np.mean([pull.centre for pull in action.muscle.pulls])), _sides(action, sizes)
    return complex(centre.real * SIDES[sides[0]][0] if sides else 0, centre.imag)


@cache
def _lengths() -> np.ndarray:
    return np.array([np.linalg.norm(action.field(crop_points(CELLS))) for action in ACTIONS])
