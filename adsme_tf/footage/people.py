"""Who is who in one video: knowing the followed person again after a gap, by their looks and by where they were."""

from collections import deque
from typing import NamedTuple

import numpy as np

from adsme_tf.footage.detection import is_sure
from adsme_tf.footage.looks import look_at
from adsme_tf.geometry import Pose

_SAME = 0.72  # correlation of looks: between the most that 99% of strangers reach and the least of one person's takes
_LOOKS, _FIRST_LOOKS = 16, 3  # that are remembered; and that a face gets to show whose it is
ELSEWHERE = 1.5  # eye spans from a face at which another begins
_PLACE = 0.01  # of correlation for each eye span, so that place decides between twins


class _Face(NamedTuple):
    pose: Pose
    look: np.ndarray


class People:
    """The person to follow is the largest face, or face number `face` counted from 1 at the picture's left."""

    def __init__(self, face: int | None) -> None:
        self.face = face
        self.most = 0  # faces seen at one time
        self.followed = 0  # that person's number among them
        self.changes: list[float] = []  # when a lone face came back looking like someone else
        self._looks: deque[np.ndarray] = deque(maxlen=_LOOKS)
        self._others: list[_Face] = []
        self._unsure: tuple[float, list[np.ndarray]] | None = None  # since when, and the looks since then

    def anew(self, change: float | None = None) -> "People":
        """With nobody known, since what was followed was no sure face. `change` is when, if any of it was scored."""
        people = People(self.face)
        people.changes = self.changes if change is None else [*self.changes, change]
        return people

    @property
    def wants_a_look(self) -> bool:
        return self._unsure is not None or len(self._looks) < _FIRST_LOOKS

    def choose(self, grey: np.ndarray, time: float, poses: list[Pose], last: Pose | None) -> Pose | None:
        """Which of the faces, if any, is the person who was `last` seen there; or at first, the one to follow."""
        if last is None:
            self.most = max(self.most, len(poses))
            own = pick_face(poses, self.face)
        else:
            claims = {pose: self._claim(grey, pose, last) for pose in poses}
            own = max((pose for pose in poses if claims[pose] > -np.inf), key=claims.__getitem__, default=None)
        if own is not None:
            self._unsure = None if last is None else (time, [])
            self.see(grey, own, [pose for pose in poses if pose is not own])
        return own

    def see(self, grey: np.ndarray, own: Pose, others: list[Pose]) -> None:
        """Take a look at the followed person, and at any others in the picture."""
        self._others = [_Face(pose, look_at(grey, pose)) for pose in others] or self._others
        if len(others) + 1 > self.most or not self.followed:
            self.most = max(self.most, len(others) + 1)
            self.followed = 1 + sum(other.origin.real < own.origin.real for other in others)
        look = look_at(grey, own)
        if self._unsure is None or self._likeness(look) >= _SAME:
            self._unsure = None
            self._looks.append(look)
            return
        since, looks = self._unsure
        looks.append(look)
        if len(looks) == _FIRST_LOOKS:
            self.changes.append(since)
            self._looks, self._unsure = deque(looks, _LOOKS), None

    def _claim(self, grey: np.ndarray, pose: Pose, last: Pose) -> float:
        """How well a face fits our person; minus infinity where it fits another better, or may be only a pattern."""
        look = look_at(grey, pose)
        if self._likeness(look) < _SAME and last.distance(pose) > ELSEWHERE and not is_sure(grey, pose):
            return -np.inf

        def fit(likeness: float, place: Pose) -> float:
            # Short of the same person, a likeness says little: the head may be turned or half covered.
            return (likeness if likeness >= _SAME else 0) - _PLACE * pose.distance(place)

        own = fit(self._likeness(look), last)
        return own if all(own > fit(float(look @ other.look), other.pose) for other in self._others) else -np.inf

    def _likeness(self, look: np.ndarray) -> float:
        return max(float(look @ known) for known in self._looks)


def pick_face(faces: list[Pose], face: int | None) -> Pose | None:
    """Of faces that come largest first: the largest, or number `face` from the left."""
    if len(faces) < (face or 1):
        return None
    return sorted(faces, key=lambda pose: pose.origin.real)[face - 1] if face else faces[0]
