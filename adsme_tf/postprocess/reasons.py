"""Marking the ordinary behaviour that makes a moment hard to judge, so that users can see why it was passed over."""

from enum import IntFlag

import numpy as np

from adsme_tf.anatomy import ACTIONS
from adsme_tf.footage.motion import RATE
from adsme_tf.footage.sequences import Signals
from adsme_tf.series import around, highest, shifted, smooth


class Reason(IntFlag):
    BLINK = 1
    SPEECH = 2
    HEAD_MOTION = 4
    SLOW_EXPRESSION = 8


_BLINK = 0.006  # eye spans that the eye region drops and returns
_HEAD = 0.3  # eye spans a second
_SPEECH = 0.035  # eye spans a second that the lips keep up
_SLOW = 0.008  # eye spans that a muscle goes in under a second, and stays for half of one
_LIPS = [index for index, action in enumerate(ACTIONS) if action.unit in ("AU14", "AU16", "AU24")]


def mark_reasons(signals: Signals) -> np.ndarray:
    """(steps,) uint8 of `Reason` flags, for one track on the motion clock."""
    lids = signals.eyes.imag
    blink = highest(np.minimum(lids - shifted(lids, -7), 2 * (lids - shifted(lids, 10))), 9) > _BLINK
    head = around(_speed(signals.head).sum(axis=1), 11) > _HEAD
    moving = (_speed(signals.actions[:, _LIPS]).max(axis=1) > _SPEECH).astype(np.float32)
    lips = smooth(signals.actions[:, _LIPS], 1.5)
    restless = around(np.abs(lips - smooth(lips, 6)).max(axis=1), RATE) > 0.0015
    speech = (highest(around(moving, RATE), RATE // 2) > 0.6) & restless
    held = smooth(signals.actions, 4)
    before = np.maximum(shifted(held, -45), shifted(held, -55))
    gone = np.minimum(shifted(held, -12), shifted(held, 12)) - np.minimum(before, shifted(held, 55))
    slow = (highest(gone.max(axis=1), RATE // 2) > 2 * _SLOW) & ~speech & ~head
    marks = {Reason.BLINK: blink, Reason.SPEECH: speech, Reason.HEAD_MOTION: head, Reason.SLOW_EXPRESSION: slow}
    return np.array(list(marks), np.uint8) @ np.stack(list(marks.values()))


def _speed(series: np.ndarray) -> np.ndarray:
    return np.abs(shifted(series, 2) - shifted(series, -2)) * (RATE / 4)
