"""Filming labelled clips for a stand-in database."""

import io
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import openpyxl

from adsme_tf.anatomy import Action
from adsme_tf.events import Label
from adsme_tf.synthesis.animator import Camera, animate
from adsme_tf.synthesis.portraits import Portrait, load_portrait
from adsme_tf.synthesis.script import Movement, Script, random_script

# The actions that stand for each class. Real expressions are far less regular.
EMOTION_ACTIONS = {
    "happiness": ("AU12",),
    "surprise": ("AU1+2", "AU2"),
    "disgust": ("AU9", "AU10", "AU4"),
    "sadness": ("AU15",),
    "others": ("AU14", "AU17"),
    "anger": ("AU4",),
    "fear": ("AU1",),
    "positive": ("AU12",),
    "negative": ("AU4", "AU9", "AU10", "AU15"),
}


@dataclass(frozen=True)
class Take:
    """One clip that is ready to film. Its labels count frames from 0."""

    portrait: Portrait
    script: Script
    camera: Camera
    labels: list[Label]

    def frames(self) -> Iterator[np.ndarray]:
        return animate(self.portrait, self.script, self.camera)

    def save(self, folder: Path, name: Callable[[int], str], first: int = 1, cut: bool = False) -> list[Label]:
        """Write the frames numbered from `first`, or with `cut` those of the first event; gives labels to match."""
        folder.mkdir(parents=True, exist_ok=True)
        for index, frame in enumerate(self.frames()):
            if not cut or self.labels[0].onset <= index <= self.labels[0].offset:
                path = folder / name(first + index)
                path.write_bytes(cv2.imencode(path.suffix, frame)[1].data)
        return [label.moved(first) for label in self.labels]


@dataclass(frozen=True)
class Studio:
    root: Path
    portraits: list[Path]
    subjects: int
    clips: int
    seed: int
    advance: Callable[[], None]

    def takes(
        self, fps: float, seconds: float, emotions: Sequence[str], events: int = 1, first_subjects: Sequence[int] = ()
    ) -> Iterator[tuple[int, int, Take]]:
        """Subject, clip from 1, and take. Subjects are numbered by `first_subjects`, then by the numbers left."""
        numbers = list(dict.fromkeys([*first_subjects, *range(1, self.subjects + 1)]))[: self.subjects]
        for person, subject in enumerate(numbers):
            portrait = _portrait(self.portraits[person % len(self.portraits)])
            for clip in range(self.clips):
                seed = zlib.crc32(f"{self.seed} {subject} {clip}".encode())
                shown = [emotions[((person * self.clips + clip) * events + n) % len(emotions)] for n in range(events)]
                yield subject, clip + 1, _take(portrait, fps, seconds, shown, seed)
                self.advance()

    def workbook(self, name: str, sheets: dict[str, list[list]]) -> None:
        book = openpyxl.Workbook(write_only=True)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(packed := io.BytesIO())
        (self.root / name).write_bytes(packed.getvalue())


def label_of(movement: Movement, fps: float, emotion: str = "", micro: bool = True) -> Label:
    onset, apex, offset = (round(time * fps) for time in (movement.onset, movement.apex, movement.offset))
    return Label(onset, offset, apex, emotion, micro)


def posed(take: Take) -> Take:
    """The same action made large and held to the end, as in a posed database."""
    seconds = take.script.seconds
    movement = Movement(take.script.events[0].action, 0.3 * seconds, 0.9 * seconds, 3 * seconds, 0.14, hold=seconds)
    return replace(take, script=replace(take.script, events=[movement], expressions=[], blinks=[]))


def _take(portrait: Portrait, fps: float, seconds: float, emotions: list[str], seed: int) -> Take:
    rng = np.random.default_rng(seed)
    script = random_script(seconds, seed, len(emotions), durations=(0.2, 0.45))
    events = []
    for movement, emotion in zip(script.events, emotions):
        action = Action(str(rng.choice(EMOTION_ACTIONS[emotion])))
        side = str(rng.choice(["both", "both", "both", "left", "right"])) if action.muscle.one_sided else "both"
        events.append(replace(movement, action=replace(action, side=side)))
    labels = [label_of(movement, fps, emotion) for movement, emotion in zip(events, emotions)]
    return Take(portrait, replace(script, events=events), Camera(fps, eye_span=rng.uniform(64, 88)), labels)


_portrait = cache(load_portrait)
