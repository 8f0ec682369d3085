"""Rendering a script on a portrait."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import cv2
import numpy as np

from adsme_tf.anatomy import Action
from adsme_tf.geometry import Pose, blob
from adsme_tf.synthesis.portraits import Portrait
from adsme_tf.synthesis.script import Script


@dataclass(frozen=True)
class Camera:
    fps: float = 30
    eye_span: float = 80  # pixels; the frame is 4 by 4.5 eye spans
    tilt: float = 0  # degrees
    brightness: float = 1

    @property
    def shape(self) -> tuple[int, int]:
        return 4 * round(self.eye_span * 4.5 / 4), 4 * round(self.eye_span)

    @property
    def pose(self) -> Pose:
        """Where the face is at rest."""
        height, width = self.shape
        return Pose(self.eye_span * complex(np.exp(1j * np.radians(self.tilt))), complex(0.5 * width, 0.42 * height))


def animate(portrait: Portrait, script: Script, camera: Camera) -> Iterator[np.ndarray]:
    """The clip's frames, as uint8 BGR."""
    rng = np.random.default_rng(script.seed)
    height, width = camera.shape
    scale = min(1.0, 1.5 * camera.eye_span / portrait.pose.eye_span)
    source = cv2.resize(portrait.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    source_pose = Pose(portrait.pose.axis * scale, portrait.pose.origin * scale)
    points = ((pixel_grid(camera.shape) - camera.pose.origin) / camera.pose.axis).astype(np.complex64)
    field = cache(partial(personal_fields(rng), points=points))
    eyes = sum(blob(points, side - 0.01j, 0.11, 0.06) for side in (-0.5, 0.5))
    lids = sum(blob(points, side + 0.03j, 0.2, 0.1) for side in (-0.5, 0.5))
    depth = blob(points, 0.5j, 0.9, 1.3) + 0.35 * blob(points, 0.55j, 0.2, 0.3)  # a turn moves the nose furthest
    brow_follows = rng.uniform(0, 0.008) * field(Action("AU4"))
    rates, phases = rng.uniform(0.4, 4.0, (7, 4)), rng.uniform(0, 2 * np.pi, (7, 4))
    grain = rng.normal(0, script.noise, (2 * height, 2 * width, 1)).repeat(3, axis=2).round().astype(np.int16)

    for time in np.arange(round(script.seconds * camera.fps)) / camera.fps:
        x, y, zoom, roll, yaw, pitch, light = (np.sin(rates * time + phases) / np.sqrt(1 + rates**2)).sum(axis=1)
        closed = script.eyes_closed(time)
        shift = script.gaze(time) * eyes + closed * (0.16j * lids + brow_follows)
        shift += script.sway * 0.5 * complex(yaw, pitch) * depth
        for movement in script.events + script.expressions:
            if strength := movement.strength(time):
                shift += strength * field(movement.action)
        head = source_pose.moved(script.sway * complex(0.1 * zoom, 0.3 * roll), script.sway * complex(x, y))
        frame = sample(source, head.axis * (points - shift) + head.origin, camera.shape)
        top, left = rng.integers(height), rng.integers(width)
        gain = camera.brightness * (1 + script.flicker * (light + rng.normal(0, 0.3)))
        yield cv2.addWeighted(frame, gain, grain[top : top + height, left : left + width], 1, 0, dtype=cv2.CV_8U)


def personal_fields(rng: np.random.Generator) -> Callable[..., np.ndarray]:
    """How one face moves: its muscles lie a little off the mean face's, and pull a little askew."""
    offset, skew = complex(*rng.normal(0, 0.03, 2)), complex(np.exp(1j * rng.normal(0, 0.15)))
    return lambda action, points: (action.field(points - offset) * skew).astype(np.complex64)


def pixel_grid(shape: tuple[int, ...]) -> np.ndarray:
    """Complex pixel positions at half the resolution: displacement is smooth, so that is enough."""
    rows, columns = ((np.arange(side // 2) + 0.5) * side / (side // 2) - 0.5 for side in shape[:2])
    return columns + 1j * rows[:, None]


def sample(image: np.ndarray, where: np.ndarray, shape: tuple[int, ...], mode: int = cv2.INTER_LINEAR) -> np.ndarray:
    """A picture of `shape` that shows, at each point of its `pixel_grid`, the image at `where`."""
    pairs = where.astype(np.complex64).view(np.float32).reshape(*where.shape, 2)
    return cv2.remap(image, cv2.resize(pairs, shape[1::-1]), None, mode, borderMode=cv2.BORDER_REPLICATE)
