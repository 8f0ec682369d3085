"""FMER's features: the Euclidean distance map of three frames' Canny contours."""

from collections.abc import Sequence

import cv2
import numpy as np

from adsme_tf.geometry import Pose, crop_face

FACE_SIZE, MAP_SIZE = 144, 48  # contours are found on the first, and their distances averaged down to the second
_SIGMA, _THRESHOLDS = 2.2, (10, 25)  # for a face of the standard contrast: low enough to keep the folds of a smile
_CONTRAST = 40  # grey levels


def inner_face(grey: np.ndarray, pose: Pose) -> np.ndarray:
    """The crop that contours are found on, with little of the hair and the ears."""
    return crop_face(grey, pose.moved(-0.15, 0.15 * 0.55j), FACE_SIZE)


def contours(face: np.ndarray) -> np.ndarray:
    """A grey face crop's edges. Its contrast is evened out first, so one pair of thresholds serves dark and light."""
    middle = face[FACE_SIZE // 6 : -FACE_SIZE // 6, FACE_SIZE // 6 : -FACE_SIZE // 6]
    even = (cv2.GaussianBlur(face.astype(np.float32), (0, 0), _SIGMA) - middle.mean()) * (
        _CONTRAST / (middle.std() + 1)
    )
    return cv2.Canny((even + 128).clip(0, 255).astype(np.uint8), *_THRESHOLDS, L2gradient=True) > 0


def distance_map(edges: Sequence[np.ndarray]) -> np.ndarray:
    """From each pixel of the middle frame to the nearest edge in any of the three, a frame counting as one pixel."""
    nearest = [
        np.hypot(cv2.distanceTransform((~frame).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE), np.float32(away))
        for away, frame in zip((1, 0, 1), edges, strict=True)
        if frame.any()
    ]
    return np.min(nearest, axis=0) if nearest else np.zeros(edges[0].shape, np.float32)


def normalised(values: np.ndarray, normalisation: str) -> np.ndarray:
    """The paper's two: to the range 0 to 1, or to mean 0 and standard deviation 1."""
    level, spread = (values.min(), np.ptp(values)) if normalisation == "minmax" else (values.mean(), values.std())
    return (values - level) / (spread or 1)


def contour_features(faces: Sequence[np.ndarray], normalisation: str) -> np.ndarray:
    """Three `inner_face` crops to (MAP_SIZE, MAP_SIZE, 1) float32."""
    distances = distance_map([contours(face) for face in faces])
    return normalised(cv2.resize(distances, (MAP_SIZE, MAP_SIZE), interpolation=cv2.INTER_AREA), normalisation)[
        ..., None
    ]
