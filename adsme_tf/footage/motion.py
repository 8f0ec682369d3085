"""From the skin's displacement to what the `motion` preset's networks see, and to muscle traces.

`displacement` is (steps, CELLS, CELLS) complex64 in eye spans: head-compensated flow summed since the track began.
"""

from functools import cache

import cv2
import numpy as np

from adsme_tf.anatomy import ACTIONS, eye_weights
from adsme_tf.footage.blocks import divide
from adsme_tf.footage.flow import CELLS
from adsme_tf.geometry import crop_points, face_mask
from adsme_tf.series import around, either_side, shifted, smooth

RATE = 50  # steps a second, whatever the camera's rate
MARGIN = 80  # steps on each side that a step's blocks and context depend on
CONTEXT = ("before", "after", "wide", "noise", "eyes", "lids", "mouth", "head", "head wide", "whole face")
_REST = 0.2 * RATE  # sigma of the running mean that counts as rest
_FLOOR = 1.5e-4  # eye spans; less noise than this is not believed
_MOUTH = [9, 10, 13, 14]


def motion_blocks(displacement: np.ndarray, head: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Blocks (steps, 16, 6, 6, 2) and their context (steps, 16, len(CONTEXT)), both float16.

    A block holds the skin's distance from rest, in units of that spot's usual distance in this stretch of video and
    with large values compressed. So a faint twitch on a calm face stands out as much as a large one on a busy face.
    """
    steady = smooth(displacement, 1.0)
    away = steady - smooth(steady, _REST)
    distance = np.abs(away)
    usual = _usual(distance)
    away *= np.arcsinh(distance / (2 * usual)) / (distance + 1e-9)
    blocks = divide(away.view(np.float32).reshape(*away.shape, 2))
    return blocks.astype(np.float16), _context(steady, usual, head).astype(np.float16)


def action_traces(displacement: np.ndarray) -> np.ndarray:
    """(steps, len(ACTIONS)): how far the skin has gone along each muscle, in eye spans."""
    return displacement.view(np.float32).reshape(len(displacement), -1) @ _action_filters().T


def eye_trace(displacement: np.ndarray) -> np.ndarray:
    """(steps,) complex: the mean displacement of the eyes and lids. A blink is a pulse in the imaginary part."""
    weights = eye_weights(CELLS).ravel().astype(np.float32)
    return displacement.reshape(len(displacement), -1) @ (weights / weights.sum())


def _usual(distance: np.ndarray) -> np.ndarray:
    """Each cell's median over time, evened out with its neighbours'."""
    return np.hypot(cv2.GaussianBlur(np.median(distance[::4], axis=0), (3, 3), 0.8), np.float32(_FLOOR))


def _context(steady: np.ndarray, usual: np.ndarray, head: np.ndarray) -> np.ndarray:
    """What else is going on, as logarithms. A block's own motion within 0.3 s is left out: that is what is judged."""
    speed = np.abs(shifted(steady, 1) - shifted(steady, -1))
    own = divide((speed / _usual(speed)) ** 2).mean(axis=(2, 3)) + 0.05
    near, wide = around(own, 20), around(own, 60)
    flanks = shifted(near, -25), shifted(near, 25), either_side(wide, 45)
    mouth = divide(speed**2)[:, _MOUTH].mean(axis=(1, 2, 3))
    eyes = eye_trace(steady)
    head_speed = np.abs(shifted(head, 1) - shifted(head, -1)).sum(axis=1) ** 2
    shared = [
        around(np.abs(shifted(eyes, 1) - shifted(eyes, -1)) ** 2, 15) / 1e-6,
        around((eyes - smooth(eyes, _REST)).imag ** 2, 7) / 1e-5,
        either_side(around(mouth, 30), 30) / 5e-7,
        around(head_speed, 11) / 1e-5,
        around(head_speed, 51) / 1e-5,
        around(np.partition(own, 6, axis=1)[:, 6], 7),
    ]
    noise = divide(usual[None] ** 2).mean(axis=(2, 3)) / 1e-6
    columns = [*flanks, noise, *(column[:, None] for column in shared)]
    return 0.5 * np.log(np.stack(np.broadcast_arrays(*columns), axis=-1).clip(0) + 0.02)


@cache
def _action_filters() -> np.ndarray:
    """(len(ACTIONS), 2 * cells): least-squares weights for each action's field, blind to the eyes."""
    fields = np.array([action.field(crop_points(CELLS)) for action in ACTIONS])
    weights = fields * (1 - eye_weights(CELLS)) * face_mask(CELLS)
    weights /= (weights * fields.conj()).real.sum(axis=(1, 2), keepdims=True)
    return weights.astype(np.complex64).view(np.float32).reshape(len(ACTIONS), -1)
