"""Planting movements in real footage, on the face that the tracker follows."""

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from adsme_tf.footage.frames import Frame
from adsme_tf.footage.tracking import FaceTracker
from adsme_tf.synthesis.animator import personal_fields, pixel_grid, sample
from adsme_tf.synthesis.script import Movement


def plant(frames: Iterable[Frame], movements: Sequence[Movement], seed: int = 0) -> Iterator[np.ndarray]:
    """The frames as uint8 BGR, with the movements warped in wherever there is a face."""
    field = personal_fields(np.random.default_rng(seed))
    for step in FaceTracker().follow(frames):
        image = np.ascontiguousarray(step.frames[0].colour())
        active = [(movement, strength) for movement in movements if (strength := movement.strength(step.time))]
        if step.pose and active:
            pixels = pixel_grid(image.shape)
            points = (pixels - step.pose.origin) / step.pose.axis
            shift = step.pose.axis * sum(strength * field(movement.action, points) for movement, strength in active)
            image = sample(image, pixels - shift, image.shape, cv2.INTER_CUBIC)
        yield image
