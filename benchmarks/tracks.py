"""Benchmark tracks: the four that are given, and more that are made from them to guard against tuning.

A track is a folder with videos/, videos.csv and labels.csv.
"""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from adsme_tf.anatomy import ACTIONS, Action
from adsme_tf.files import write_table
from adsme_tf.footage.detection import find_faces
from adsme_tf.footage.frames import Footage
from adsme_tf.footage.tracking import FaceTracker
from adsme_tf.footage.writing import write_video
from adsme_tf.geometry import Pose
from adsme_tf.synthesis.animator import Camera, animate
from adsme_tf.synthesis.planting import plant
from adsme_tf.synthesis.portraits import Portrait
from adsme_tf.synthesis.script import Movement, random_script
from adsme_tf.synthesis.studio import label_of

GIVEN = ("still", "active", "portraits", "fast")
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Track:
    folder: Path
    videos: Rows  # video, source, fps, frames
    labels: Rows  # video, onset, offset, size, and in the given tracks action, eye_span and centres

    @staticmethod
    def read(folder: Path) -> "Track":
        videos, labels = ((folder / name).read_text("utf-8").splitlines() for name in ("videos.csv", "labels.csv"))
        return Track(folder, list(csv.DictReader(videos)), list(csv.DictReader(labels)))

    def path(self, video: dict[str, Any]) -> Path:
        return self.folder / "videos" / video["video"]

    def labels_of(self, video: dict[str, Any]) -> Rows:
        return [label for label in self.labels if label["video"] == video["video"]]


def made_once(folder: Path, make: Callable[[Path], tuple[Rows, Rows]]) -> Track:
    if not (folder / "labels.csv").exists():
        for name, rows in zip(("videos.csv", "labels.csv"), make(folder / "videos")):
            header = list(dict.fromkeys(column for row in rows for column in row))
            write_table(folder / name, header, ([row.get(column, "") for column in header] for row in rows))
    return Track.read(folder)


def own_movement(rng: np.random.Generator, middle: float, shape: str) -> Movement:
    """Shapes and timings that the given tracks lack."""
    actions = [action for action in ACTIONS if (action.side != "both") == (shape == "one-sided")]
    rise, hold, fall, remainder = {
        "one-sided": (rng.uniform(0.08, 0.2), 0, rng.uniform(0.12, 0.28), 0),
        "longer": (rng.uniform(0.2, 0.28), 0, rng.uniform(0.28, 0.34), 0),
        "held": (rng.uniform(0.07, 0.12), rng.uniform(0.1, 0.2), rng.uniform(0.1, 0.16), 0),
        "slowly fading": (rng.uniform(0.07, 0.14), 0, rng.uniform(0.28, 0.38), rng.uniform(0.3, 0.55)),
    }[shape]
    onset, size = middle - (rise + hold + fall) / 2, float(np.exp(rng.uniform(*np.log([0.012, 0.045]))))
    action: Action = actions[rng.integers(len(actions))]
    return Movement(action, onset, onset + rise, onset + rise + hold + fall, size, hold, remainder)


SHAPES = ("one-sided", "longer", "held", "slowly fading")


def _own_events(video: str, fps: float, middles: list[float], seed: int) -> tuple[list[Movement], Rows]:
    rng = np.random.default_rng(seed)
    shapes = [SHAPES[(seed + nth) % len(SHAPES)] for nth in range(len(middles))]
    movements = [own_movement(rng, middle, shape) for middle, shape in zip(middles, shapes)]
    labels = [label_of(movement, fps) for movement in movements]
    return movements, [
        {"video": video, "onset": label.onset, "offset": label.offset, "size": movement.size, "shape": shape}
        | {"action": movement.action.unit}
        for movement, label, shape in zip(movements, labels, shapes)
    ]


def own_portraits(given: Track, folder: Path) -> Track:
    """Our animator on the first frame of each of a track's people, at other sizes and rates."""

    def make(out: Path) -> tuple[Rows, Rows]:
        videos, labels = [], []
        for seed, video in enumerate(given.videos, 1000):
            frame, rng = next(iter(Footage(given.path(video)))), np.random.default_rng(seed)
            portrait = Portrait(video["source"], frame.colour(), find_faces(frame.grey)[0])
            camera, name = Camera((24, 30, 30, 60)[seed % 4], rng.uniform(45, 90)), f"{portrait.name}.mp4"
            events, rows = _own_events(name, camera.fps, [1.5 + 2.6 * nth + rng.random() for nth in range(6)], seed)
            script = replace(random_script(17, seed), events=events)
            write_video(out / name, animate(portrait, script, camera), camera.fps, quality=22)
            videos.append({"video": name, "source": portrait.name, "fps": camera.fps, "frames": 17 * camera.fps})
            labels += rows
        return videos, labels

    return made_once(folder, make)


def own_events(given: Track, folder: Path) -> Track:
    """A track of real footage with our events planted between its own, wherever there is room: calm or not."""

    def make(out: Path) -> tuple[Rows, Rows]:
        labels = list(given.labels)
        for seed, video in enumerate(given.videos, 2000):
            fps, middles = float(video["fps"]), []
            taken = [(int(label["onset"]) + int(label["offset"])) / 2 / fps for label in given.labels_of(video)]
            for middle in np.random.default_rng(seed).uniform(0.8, int(video["frames"]) / fps - 0.8, 200).tolist():
                if all(abs(middle - other) > 1.6 for other in taken):
                    middles.append(middle)
                    taken.append(middle)
            events, rows = _own_events(video["video"], fps, middles, seed)
            write_video(out / video["video"], plant(Footage(given.path(video)), events, seed), fps)
            labels += rows
        return given.videos, labels

    return made_once(folder, make)


def _tilted(image: np.ndarray, _: Pose) -> np.ndarray:
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 15, 1)
    return cv2.warpAffine(image, turn, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _halved(image: np.ndarray, _: Pose) -> np.ndarray:
    return cv2.resize(image, (image.shape[1] // 4 * 2, image.shape[0] // 4 * 2), interpolation=cv2.INTER_AREA)


def _with_glasses(image: np.ndarray, pose: Pose) -> np.ndarray:
    """Thick dark rims that go with the head and not with the skin."""
    points = (np.arange(image.shape[1]) + 1j * np.arange(image.shape[0])[:, None] - pose.origin) / pose.axis
    radius = np.hypot(((np.abs(points.real) - 0.5) / 0.44) ** 2, ((points.imag - 0.04) / 0.27) ** 2) ** 0.5
    rim = np.clip((0.13 - np.abs(radius - 1)) / 0.05, 0, 1)[..., None]
    return (image * (1 - rim) + 15 * rim).astype(np.uint8)


# Each change of a frame, and the CRF at which the video is then saved
CHANGES: dict[str, tuple[Callable[[np.ndarray, Pose], np.ndarray], int]] = {
    "saved again": (lambda image, _: image, 14),
    "half brightness": (lambda image, _: cv2.convertScaleAbs(image, alpha=0.5), 14),
    "tilted 15 degrees": (_tilted, 14),
    "half resolution": (_halved, 14),
    "drawn glasses": (_with_glasses, 14),
    "compressed to CRF 28": (lambda image, _: image, 28),
}


def changed(given: Track, change: str, folder: Path) -> Track:
    """The videos of a track that have a large face and an ordinary rate, altered in one way."""
    alter, quality = CHANGES[change]

    def frames(video: dict[str, Any]) -> Iterator[np.ndarray]:
        for step in FaceTracker().follow(Footage(given.path(video))):
            assert step.pose, f"{video['video']} lost its face"
            yield alter(step.frames[0].colour(), step.pose)

    def make(out: Path) -> tuple[Rows, Rows]:
        large = {label["video"] for label in given.labels if float(label["eye_span"]) > 90}
        videos = [video for video in given.videos if video["video"] in large and float(video["fps"]) <= 30]
        for video in videos:
            write_video(out / video["video"], frames(video), float(video["fps"]), quality)
        return videos, [label for video in videos for label in given.labels_of(video)]

    return made_once(folder, make)
