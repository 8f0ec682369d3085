"""A clip as a stream of block sequences, with the few signals that are kept for the whole of it."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from itertools import groupby
from typing import NamedTuple

import numpy as np

from adsme_tf.config import Settings
from adsme_tf.errors import FootageError
from adsme_tf.events import Clip
from adsme_tf.footage import motion
from adsme_tf.footage.blocks import divide
from adsme_tf.footage.flow import CELLS
from adsme_tf.footage.frames import Footage
from adsme_tf.footage.timeline import Timeline
from adsme_tf.footage.tracking import FaceTracker, Step
from adsme_tf.geometry import BLOCKS, GRID, crop_face
from adsme_tf.series import overlapping, track_slices

MIN_FRAMES = 10
SMALL_FACE = 40  # pixels between the eyes, under which faint movements are a fraction of a pixel
MAX_MEASURE_RATE = 70  # Hz; faster cameras have their frames averaged, which costs less and is less noisy
_MOTION_PIECE, _PIXEL_PIECE = 20 * motion.RATE, 64  # steps


@dataclass(frozen=True)
class Signals:
    """One row for each step at which the face was followed."""

    time: np.ndarray  # (steps,) seconds from the first frame
    track: np.ndarray  # (steps,) rises each time the face is lost and found again
    pose: np.ndarray  # (steps, 2) complex: `Pose.axis` and `Pose.origin`
    head: np.ndarray  # (steps, 2) complex: the head's summed shift and stretch, in eye spans
    eyes: np.ndarray  # (steps,) complex: see `motion.eye_trace`
    actions: np.ndarray  # (steps, len(ACTIONS)): see `motion.action_traces`

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, steps: slice) -> "Signals":
        return Signals(*(getattr(self, column.name)[steps] for column in fields(self)))

    def tracks(self) -> list[slice]:
        return track_slices(self.track)

    @staticmethod
    def join(parts: list["Signals"]) -> "Signals":
        return Signals(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(Signals)))


@dataclass(frozen=True)
class Piece:
    """Consecutive steps of one track."""

    signals: Signals
    blocks: np.ndarray  # (steps, 16, side, side, channels): uint8 grey levels or float16 motion
    context: np.ndarray  # (steps, 16, len(motion.CONTEXT)); the last axis is empty for pixels


class _Row(NamedTuple):
    time: float
    state: np.ndarray  # complex64: pose (2), head (2), displacement (CELLS * CELLS)
    face: np.ndarray | None


class SequenceReader:
    """Iterate for a clip's pieces, in constant memory; `timeline` is complete afterwards."""

    timeline: Timeline

    def __init__(self, clip: Clip, settings: Settings, watch: Callable[[Step], None] | None = None) -> None:
        self.clip, self.settings, self._watch = clip, settings, watch
        self._tracker = FaceTracker(clip.face)
        self._numbers, self._times = array("q"), array("d")
        self._track = 0

    def __iter__(self) -> Iterator[Piece]:
        footage, is_motion = Footage.of(self.clip), self.settings.input == "motion"
        size, margin = (_MOTION_PIECE, motion.MARGIN) if is_motion else (_PIXEL_PIECE, 0)
        eye_spans = []
        steps = self._tracker.follow(footage, MAX_MEASURE_RATE if is_motion else None)
        for track, members in groupby(steps, self._note_step):
            rows = self._rows(members) if track else iter(())
            for held, own in overlapping(_on_clock(rows) if is_motion else rows, size, margin):
                if len(held) >= MIN_FRAMES:
                    piece = self._piece(track, held, own)
                    eye_spans.append(np.abs(piece.signals.pose[:, 0]).mean())
                    yield piece
        self._finish(footage, eye_spans)

    def _note_step(self, step: Step) -> int:
        """Record a step's frames, and give its track's number or 0 for none."""
        self._numbers.extend(frame.number for frame in step.frames)
        self._times.extend(frame.time for frame in step.frames)
        if self._watch:
            self._watch(step)
        if step.pose is None:
            return 0
        self._track += step.motion is None
        return self._track

    def _rows(self, steps: Iterable[Step]) -> Iterator[_Row]:
        state = np.zeros(4 + CELLS * CELLS, np.complex64)
        for step in steps:
            assert step.pose is not None
            state = state.copy()
            state[:2] = step.pose.axis, step.pose.origin
            if step.motion:
                state[2:4] += step.motion.shift, step.motion.stretch
                state[4:] += step.motion.skin.ravel()
            face = None
            if self.settings.input == "pixels":
                face = crop_face(step.frames[0].grey, step.pose, GRID * self.settings.block_size)
                face = face.round().astype(np.uint8)
            yield _Row(step.time, state, face)

    def _piece(self, track: int, rows: list[_Row], own: slice) -> Piece:
        times, states, faces = zip(*rows)
        table = np.stack(states)
        pose, head = table[:, :2].copy(), table[:, 2:4].copy()
        displacement = table[:, 4:].reshape(-1, CELLS, CELLS).copy()
        traces = motion.eye_trace(displacement), motion.action_traces(displacement)
        signals = Signals(np.array(times), np.full(len(rows), track, np.int32), pose, head, *traces)
        if self.settings.input == "motion":
            blocks, context = motion.motion_blocks(displacement, head)
        else:
            blocks, context = divide(np.stack(faces)[..., None]), np.zeros((len(rows), BLOCKS, 0), np.float16)
        return Piece(signals[own], blocks[own], context[own])

    def _finish(self, footage: Footage, eye_spans: list[float]) -> None:
        people, path, notes = self._tracker.people, self.clip.path, footage.notes
        if len(self._times) < MIN_FRAMES:
            short = f"only {len(self._times)} frames; at least {MIN_FRAMES} are needed"
            raise FootageError(f"{path}: {footage.damage or short}")
        if not eye_spans:
            if people.face and people.most:
                raise FootageError(f"{path}: there is no face {people.face}; {people.most} found")
            raise FootageError(f"{path}: no face found; it must look roughly at the camera")
        if people.most > 1:
            notes.append(
                f"{people.most} faces seen; followed face {people.followed} from the left; --face picks another"
            )
        if changes := people.changes:
            again = f", and changes {len(changes) - 1} more times" if len(changes) > 1 else ""
            notes.append(f"the face at {changes[0]:.1f} s seems to be another person's{again}; all were scored")
        if (span := round(np.median(eye_spans))) < SMALL_FACE:
            notes.append(f"the face is too small to measure well: {span} pixels between the eyes")
        self.timeline = Timeline.of(footage, np.array(self._numbers), np.array(self._times))
        self.timeline.face = people.face or people.followed or 1
        if (rate := 1 / self.timeline.interval) < 20:
            notes.append(f"at {rate:.0f} frames a second, brief movements can fall between frames")


def _on_clock(rows: Iterator[_Row]) -> Iterator[_Row]:
    """Interpolate to `motion.RATE`, so that every frame rate, steady or not, looks the same from here on."""
    before = next(rows, None)
    if before is None:
        return
    tick = int(np.ceil(before.time * motion.RATE - 1e-6))
    for row in rows:
        while (time := tick / motion.RATE) <= row.time + 1e-6:
            share = (time - before.time) / (row.time - before.time)
            yield _Row(time, before.state + np.float32(share) * (row.state - before.state), None)
            tick += 1
        before = row
