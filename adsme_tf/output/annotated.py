"""A copy of a video with its events marked on the frames that they cover."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

from adsme_tf.errors import FootageError
from adsme_tf.footage.containers import open_video
from adsme_tf.footage.frames import Footage
from adsme_tf.footage.sound import sound_of
from adsme_tf.footage.writing import write_video
from adsme_tf.result import Result

_MARK = (0, 170, 255)  # BGR


def write_annotated(result: Result, path: Path) -> None:
    """Upright, with the video's own timing and sound."""
    clip = result.clip
    if not result.has_its_footage:
        raise FootageError(f"{clip.path}: gone or changed since it was scored, so it cannot be annotated")
    with ExitStack() as stack:
        sound = None if clip.path.is_dir() else sound_of([stack.enter_context(open_video(part)) for part in clip.paths])
        timeline = result.timeline
        rate, times = 1 / (timeline.slowing * timeline.interval), timeline.slowing * timeline.times
        write_video(path, _marked(result), rate, 20, times.tolist(), sound)


def _marked(result: Result) -> Iterator[np.ndarray]:
    during = {number: event for event in result.events for number in result.frames_of(event)}
    for frame in Footage.of(result.clip):
        image = np.ascontiguousarray(frame.colour())
        if event := during.get(frame.number):
            scale = min(image.shape[:2]) / 640
            line, radius = max(1, round(2 * scale)), round(0.4 * result.pose_at(event.apex_s).eye_span)
            cv2.circle(image, (round(event.x), round(event.y)), radius, _MARK, line, cv2.LINE_AA)
            cv2.rectangle(image, (0, 0), (image.shape[1], round(44 * scale)), (0, 0, 0), cv2.FILLED)
            corner = round(12 * scale), round(31 * scale)
            cv2.putText(image, event.caption, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.8 * scale, _MARK, line, cv2.LINE_AA)
        yield image
