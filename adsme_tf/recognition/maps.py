"""From an excerpt of face pictures to the small map that a classifier takes: (side, side, channels) float32."""

import numpy as np

from adsme_tf.features import contours
from adsme_tf.footage.excerpts import VIEW_POSE, Excerpt, without_eyes
from adsme_tf.recognition.settings import RecognizerSettings

_SEARCHED = 48  # frames of an excerpt between which flow is measured to find its apex
_FAINT = 0.003  # eye spans; a smaller movement is not scaled up to full strength


def find_apex(excerpt: Excerpt) -> int:
    """The index at which the skin is furthest from where it began."""
    moved = np.abs(without_eyes(excerpt.displacement(key_frames=_SEARCHED))).reshape(len(excerpt.views), -1)
    return int(np.sort(moved, axis=1)[:, -20:].mean(axis=1).argmax())


def map_of(excerpt: Excerpt, apex: int, settings: RecognizerSettings) -> np.ndarray:
    """The excerpt begins at the onset, and `apex` is an index into it."""
    if settings.features == "motion":
        moved = without_eyes(excerpt.displacement(last=apex)[-1])
        moved /= np.hypot(np.sort(np.abs(moved), axis=None)[-20:].mean(), _FAINT)
        return np.dstack([moved.real, moved.imag]).astype(np.float32)
    # The three frames move inward where the apex is too near an end; a still counts as three equal frames.
    last = len(excerpt.views) - 1
    spacing = min(settings.spacing, last // 2)
    middle = min(max(apex, spacing), last - spacing)
    views = (excerpt.views[middle + step * spacing] for step in (-1, 0, 1))
    return contours.contour_features([contours.inner_face(view, VIEW_POSE) for view in views], settings.normalisation)


def mirrored(maps: np.ndarray, settings: RecognizerSettings) -> np.ndarray:
    """(samples, side, side, channels) as the mirror-image faces would give them."""
    return maps[:, :, ::-1] * np.array([-1, 1] if settings.features == "motion" else [1], np.float32)
