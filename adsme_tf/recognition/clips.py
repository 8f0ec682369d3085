"""The maps of a clip's labelled intervals, or of a whole clip, frame folder or still."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import cv2
import numpy as np

from adsme_tf.errors import FootageError
from adsme_tf.events import Clip, Label
from adsme_tf.footage.detection import find_faces
from adsme_tf.footage.excerpts import Excerpt, gather, view_of
from adsme_tf.footage.frame_folders import numbered_images
from adsme_tf.footage.frames import Footage, Frame
from adsme_tf.footage.inputs import lacks_rate
from adsme_tf.footage.people import pick_face
from adsme_tf.footage.pictures import IMAGE_SUFFIXES, read_image
from adsme_tf.footage.seeking import frames_at
from adsme_tf.footage.tracking import FaceTracker
from adsme_tf.recognition.maps import find_apex, map_of
from adsme_tf.recognition.settings import RecognizerSettings

MAX_FRAMES = 3000  # in one expression
_ANY_RATE = 100.0  # a frame folder's rate matters to nothing here


def is_still(clip: Clip) -> bool:
    return clip.path.suffix.lower() in IMAGE_SUFFIXES and not clip.path.is_dir()


def whole_map(clip: Clip, settings: RecognizerSettings, posed: bool = False, neutral: bool = False) -> np.ndarray:
    """The clip is one expression. A `posed` one peaks at its end, and its first three frames are `neutral`."""
    if is_still(clip):
        return map_of(_still(clip, settings), 0, settings)
    footage = Footage.of(_timed(clip))
    views = list(islice(_views(footage, clip), 3 if neutral else MAX_FRAMES + 1))
    if footage.damage:
        raise FootageError(f"{clip.path}: {footage.damage}")
    if len(views) > MAX_FRAMES:
        raise FootageError(f"{clip.path}: over {MAX_FRAMES} frames is not one expression; use spot with --recognizer")
    if not views:
        raise FootageError(f"{clip.path}: no face found")
    if len(views) < 2 and settings.features == "motion":
        raise FootageError(f"{clip.path}: the face shows in one frame only, which has no movement")
    excerpt = Excerpt([number for number, _ in views], [view for _, view in views])
    return map_of(excerpt, len(views) - 1 if posed else find_apex(excerpt), settings)


def label_maps(clip: Clip, labels: list[Label], settings: RecognizerSettings) -> list[np.ndarray]:
    numbers: Sequence[int] = list(numbered_images(clip.path)) if clip.path.is_dir() and labels else range(2**62)
    runs = [numbers[bisect_left(numbers, label.onset) : bisect_right(numbers, label.offset)] for label in labels]
    for label, run in zip(labels, runs):
        if len(run) > MAX_FRAMES:
            raise FootageError(f"{clip.path}: the label {label.onset}-{label.offset} is over {MAX_FRAMES} frames long")
    wanted = [list(run) or [label.onset] for label, run in zip(labels, runs)]
    excerpts = gather(_views(frames_at(_timed(clip), set(chain(*wanted))), clip), wanted)
    maps = {
        index: map_of(
            excerpt, find_apex(excerpt) if (apex := labels[index].apex) is None else excerpt.index_of(apex), settings
        )
        for index, excerpt in excerpts
    }
    if lacking := [label for index, label in enumerate(labels) if index not in maps]:
        raise FootageError(f"{clip.path}: no face in frames {lacking[0].onset}-{lacking[0].offset}, or no such frames")
    return [maps[index] for index in range(len(labels))]


def _timed(clip: Clip) -> Clip:
    return replace(clip, fps=_ANY_RATE) if lacks_rate(clip.path) else clip


def _views(frames: Iterable[Frame], clip: Clip) -> Iterator[tuple[int, np.ndarray]]:
    steps = FaceTracker(clip.face).follow(frames)
    return ((step.frames[0].number, view_of(step.frames[0].grey, step.pose)) for step in steps if step.pose)


def _still(clip: Clip, settings: RecognizerSettings) -> Excerpt:
    if not clip.path.exists():
        raise FootageError(f"{clip.path}: no such file")
    if settings.features == "motion":
        raise FootageError(f"{clip.path}: a still has no movement; it needs a recogniser with --features contours")
    grey = read_image(clip.path, cv2.IMREAD_GRAYSCALE)
    if (pose := pick_face(find_faces(grey), clip.face)) is None:
        raise FootageError(f"{clip.path}: no face found")
    return Excerpt([0], [view_of(grey, pose)])
