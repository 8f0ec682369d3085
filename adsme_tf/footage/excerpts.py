"""Short runs of steadied face pictures: what the review page shows and what a recogniser looks at."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from adsme_tf.anatomy import eye_weights
from adsme_tf.footage import flow
from adsme_tf.footage.tracking import Step
from adsme_tf.geometry import CROP_CORNER, CROP_SPAN, Pose, crop_face

CELL, BORDER = 7, 2  # a view's pixels to a flow cell, and its cells of room around the face crop
VIEW_SIZE = CELL * (flow.CELLS + 2 * BORDER)
VIEW_POSE = Pose(  # where the face is in a view
    CELL * flow.CELLS / CROP_SPAN, complex(1, 1) * (CELL * BORDER - 0.5) - CROP_CORNER * CELL * flow.CELLS / CROP_SPAN
)
_FILM_BYTES = 500_000_000


def view_of(grey: np.ndarray, pose: Pose) -> np.ndarray:
    """(VIEW_SIZE, VIEW_SIZE) uint8: the upright face with a little room around it."""
    room = 2 * BORDER / flow.CELLS
    wider = pose.moved(room, -room * (CROP_CORNER + CROP_SPAN * (0.5 + 0.5j)))
    return cv2.convertScaleAbs(crop_face(grey, wider, VIEW_SIZE))


@dataclass(frozen=True)
class Excerpt:
    numbers: list[int]  # frame numbers
    views: Sequence[np.ndarray]  # one `view_of` for each

    def index_of(self, number: int) -> int:
        return int(np.abs(np.subtract(self.numbers, number)).argmin())

    def displacement(self, last: int | None = None, key_frames: int = 12) -> np.ndarray:
        """(frames, CELLS, CELLS) complex: how far the skin has moved since the first frame, in eye spans.

        Flow is measured between evenly spaced key frames up to the index `last`, and interpolated between them.
        """
        count = len(self.views) if last is None else last + 1
        keys = np.linspace(0, count - 1, min(count, key_frames)).round().astype(int)
        textures = [flow.texture(crop_face(self.views[key], VIEW_POSE, flow.CROP_SIZE)) for key in keys]
        steps = [flow.measure(before, after).skin for before, after in zip(textures, textures[1:])]
        at_keys = np.cumsum([np.zeros((flow.CELLS, flow.CELLS), np.complex64), *steps], axis=0)
        place = np.interp(np.arange(count), keys, np.arange(len(keys)))
        below, share = place.astype(int), (place % 1).astype(np.float32)[:, None, None]
        return at_keys[below] * (1 - share) + at_keys.take(below + 1, axis=0, mode="clip") * share


def without_eyes(displacement: np.ndarray) -> np.ndarray:
    """Blinks and gaze move far more than an expression does."""
    return displacement * np.clip(1 - 1.5 * eye_weights(flow.CELLS), 0, 1).astype(np.float32)


class Film:
    """Keeps views in a nameless file while a video is read, which spares a short video a second decoding."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._slots: dict[int, int] = {}
        self._room = _FILM_BYTES

    def record(self, step: Step) -> None:
        """What the limit or a full disk leaves no room for is read from the video again."""
        if not step.pose or len(self._slots) * VIEW_SIZE**2 >= self._room:
            return
        for frame in step.frames:
            written = 0
            with suppress(OSError):
                written = self._file.write(view_of(frame.grey, step.pose).data)
            if written < VIEW_SIZE**2:
                self._room = 0
                return
            self._slots[frame.number] = len(self._slots)

    def __contains__(self, number: int) -> bool:
        return number in self._slots

    def __getitem__(self, number: int) -> np.ndarray:
        self._file.seek(self._slots[number] * VIEW_SIZE**2)
        return np.frombuffer(self._file.read(VIEW_SIZE**2), np.uint8).reshape(VIEW_SIZE, VIEW_SIZE)

    def close(self) -> None:
        self._file.close()


def gather(views: Iterable[tuple[int, np.ndarray]], wanted: Sequence[list[int]]) -> Iterator[tuple[int, Excerpt]]:
    """From numbered views in rising order, each wanted run with its index. Only the unfinished runs are held."""
    waiting = sorted(range(len(wanted)), key=lambda index: -wanted[index][0])
    begun: dict[int, dict[int, np.ndarray]] = {}

    def finished(upto: float) -> Iterator[tuple[int, Excerpt]]:
        for index in [index for index in begun if wanted[index][-1] <= upto]:
            held = begun.pop(index)
            if numbers := [number for number in wanted[index] if number in held]:
                yield index, Excerpt(numbers, [held[number] for number in numbers])

    for number, view in views:
        while waiting and wanted[waiting[-1]][0] <= number:
            begun[waiting.pop()] = {}
        for held in begun.values():
            held[number] = view
        yield from finished(number)
    yield from finished(np.inf)
