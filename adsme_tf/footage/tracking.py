"""Following one face through a video: detect rarely, and register each step to the one before."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from adsme_tf.footage import flow
from adsme_tf.footage.detection import MIN_LIKENESS, find_faces, is_face, is_sure, refine
from adsme_tf.footage.frames import Frame
from adsme_tf.footage.people import ELSEWHERE, People
from adsme_tf.geometry import Pose, crop_face

_MIN_MATCH = 0.6  # correlation between steps below which the picture has been cut, covered or relit
_MAX_GAP_S = 0.25  # a longer wait between frames breaks the track
_CHECK_EVERY_S = 1.0  # how often the track is compared with the mean face
_MAX_DRIFT = 0.08  # eye spans that the track may stray before it is put back
_KNOWN_AFTER_S = 0.15  # a first face that goes sooner was only something like one
_SEARCH_EVERY_S = 0.2  # while there is no face; the wait grows to a second
_EAGER_SEARCHES = 16  # of which every second is thorough; after them, every fourth
_SCAN_EVERY_S = 20.0  # how often the rest of the frame is searched for other people
_ALIVE = 0.3  # eye spans that no pattern on a wall moves
_SLACK = 0.04  # eye spans that the face may move within its crop; until then one crop serves two steps
_SETTLED = 0.008  # head motion, in eye spans, that one Lucas-Kanade step measures well enough


@dataclass(frozen=True)
class Step:
    """One measurement: a frame, or the mean of a few from a fast camera."""

    frames: list[Frame]
    pose: Pose | None  # None where there is no face
    motion: flow.Flow | None  # since the step before; None at the first step of a track

    @property
    def time(self) -> float:
        return (self.frames[0].time + self.frames[-1].time) / 2


class FaceTracker:
    """Follows the largest face, or face number `face` counted from 1 at the picture's left."""

    def __init__(self, face: int | None = None) -> None:
        self.people = People(face)
        self._pose: Pose | None = None  # kept while the face is lost, to know it again
        self._before: tuple[list[Frame], Pose, np.ndarray] | None = None  # the last step, its crop's pose and texture
        self._doubtful: Pose | None = None  # where the face was first seen, while it may be only a pattern
        self._velocity = 0j
        self._mend = 0j, 0j  # the stretch and shift to make up before the next check
        self._searches = self._doubts = 0
        self._next_search = self._next_check = self._next_scan = self._first_seen = 0.0

    def follow(self, frames: Iterable[Frame], max_rate: float | None = None) -> Iterator[Step]:
        """One step for each frame, or for each group of frames that keeps the steps at or under `max_rate` Hz."""
        group: list[Frame] = []
        for frame in frames:
            if group and (max_rate is None or frame.time - group[0].time >= 0.99 / max_rate):
                yield self._step(group)
                group = []
            group.append(frame)
        if group:
            yield self._step(group)

    def _step(self, frames: list[Frame]) -> Step:
        if self._before is not None and (motion := self._register(frames)) is not None:
            step = Step(frames, self._pose, motion)
            self._check(frames)
            return step
        if self._before is not None:
            if self._doubtful or self._before[0][-1].time - self._first_seen < _KNOWN_AFTER_S:
                self._pose, self.people = None, self.people.anew()
            self._before, self._searches, self._next_search = None, 0, 0.0
        found = frames[0].time >= self._next_search and self._search(frames)
        return Step(frames, self._pose if found else None, None)

    def _register(self, frames: list[Frame]) -> flow.Flow | None:
        assert self._before is not None and self._pose is not None
        earlier, start, before = self._before
        wait = frames[0].time - earlier[-1].time
        if wait > _MAX_GAP_S or frames[0].grey.shape != earlier[0].grey.shape:
            return None
        reached = start.moved(0, self._velocity)
        for attempt in range(4):
            window, after = reached, _texture(frames, reached)
            match = flow.correlation(before, after)
            if attempt == 0 and match < 0.75:
                window = window.moved(0, flow.coarse_shift(before, after))
                after = _texture(frames, window)
                match = flow.correlation(before, after)
            motion = flow.measure(before, after)
            reached = window.moved(motion.stretch, motion.shift)
            if motion.head < _SETTLED:
                break
        if match < _MIN_MATCH:
            return None
        stretch, shift = start.change_to(reached)
        self._velocity = shift if abs(shift) > _SETTLED / 2 else 0j
        # Drift is mended little by little, so that the pose never jumps.
        share = (frames[0].time - earlier[0].time) / _CHECK_EVERY_S
        self._pose = reached.moved(*start.change_to(self._pose)).moved(*(share * part for part in self._mend))
        if window.distance(self._pose) < _SLACK:
            self._before = frames, window, after
        else:
            self._anchor(frames, self._pose)
        return flow.Flow(stretch, shift, motion.skin)

    def _anchor(self, frames: list[Frame], pose: Pose) -> None:
        """Crop the next step at `pose`. Both of its crops then share it, so a change of pose is no motion."""
        self._pose, self._before = pose, (frames, pose, _texture(frames, pose))

    def _check(self, frames: list[Frame]) -> None:
        assert self._pose is not None
        frame = frames[0]
        if frame.time < self._next_check:
            return
        self._next_check = frame.time + _CHECK_EVERY_S
        pose, likeness = refine(frame.grey, self._pose)
        self._doubts = 0 if likeness >= MIN_LIKENESS else self._doubts + 1
        if self._doubts >= 2:
            self._before = None
        if self._doubtful and (self._doubtful.distance(self._pose) > _ALIVE or is_sure(frame.grey, pose)):
            self._doubtful = None
        if self._doubtful and self._outdone(frame, pose):
            self.people = self.people.anew(frame.time)
            self._pose = self._before = None
            self._searches, self._next_search = 0, 0.0
            return
        if not self._doubts and frame.time >= self._next_scan:
            self._next_scan = frame.time + _SCAN_EVERY_S
            faces = find_faces(frame.grey, thorough=False)
            self.people.see(frame.grey, pose, [face for face in faces if pose.distance(face) > ELSEWHERE])
        elif not self._doubts and self.people.wants_a_look:
            self.people.see(frame.grey, pose, [])
        # A turned or bowed head registers badly to the mean face, and would draw a good track away.
        astray = not self._doubts and pose.distance(self._pose) > _MAX_DRIFT and is_face(frame.grey, pose)
        self._mend = self._pose.change_to(pose) if astray else (0j, 0j)

    def _outdone(self, frame: Frame, pose: Pose) -> bool:
        """A doubtful face gives way to a sure one, or a pattern in an empty room would be followed for good."""
        faces = [] if self.people.face else find_faces(frame.grey, thorough=False)
        return bool(faces) and all(pose.distance(face) > ELSEWHERE for face in faces)

    def _search(self, frames: list[Frame]) -> bool:
        frame = frames[0]
        self._searches += 1
        self._next_search = frame.time + min(1.0, _SEARCH_EVERY_S * (1 + self._searches // 5))
        faces = find_faces(frame.grey, thorough=self._searches % (2 if self._searches < _EAGER_SEARCHES else 4) == 1)
        pose = self.people.choose(frame.grey, frame.time, faces, self._pose)
        if pose is None:
            return False
        if self._pose is None:
            self._first_seen, self._doubtful = frame.time, None if is_sure(frame.grey, pose) else pose
        self._anchor(frames, pose)
        self._velocity, self._mend, self._doubts = 0j, (0j, 0j), 0
        self._next_check, self._next_scan = frame.time + _CHECK_EVERY_S, frame.time + _SCAN_EVERY_S
        return True


def _texture(frames: list[Frame], pose: Pose) -> np.ndarray:
    return flow.texture(crop_face([frame.grey for frame in frames], pose, flow.CROP_SIZE))
