"""What spotting one video gives: its events, and the scores that they were picked from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from adsme_tf.errors import AdsmeError
from adsme_tf.events import Clip, Event
from adsme_tf.footage.excerpts import Excerpt, Film, gather, view_of
from adsme_tf.footage.seeking import frames_at
from adsme_tf.footage.sequences import Timeline
from adsme_tf.geometry import Pose
from adsme_tf.postprocess.calibration import Calibration
from adsme_tf.postprocess.reasons import Reason
from adsme_tf.series import nearest, runs, track_slices

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

_NOTICEABLE_S = 0.25  # shorter gaps in the scores are rounding at the ends of a track


@dataclass(frozen=True, repr=False)
class Result:
    """Arrays have one row for each step at which the face was followed."""

    clip: Clip
    timeline: Timeline
    time: np.ndarray  # (steps,) seconds
    track: np.ndarray  # (steps,) rises each time the face is lost and found again
    pose: np.ndarray  # (steps, 2) complex: `Pose.axis` and `Pose.origin`
    log_likelihood: np.ndarray  # (steps, 16) for each block; lower is less normal
    curve: np.ndarray  # (steps,) the score that an event peaking here would get
    reasons: np.ndarray  # (steps,) `Reason` flags
    candidates: list[Event]  # the events and the weaker peaks, in order of time
    calibration: Calibration
    threshold: float
    provenance: dict[str, Any] = field(default_factory=dict)
    reviewed: list[Event] | None = None  # the events as a review left them

    @property
    def events(self) -> list[Event]:
        return self.above(self.threshold) if self.reviewed is None else self.reviewed

    def above(self, threshold: float) -> list[Event]:
        return [event for event in self.candidates if event.score > threshold]

    def with_threshold(self, threshold: float) -> "Result":
        """The same scores under a threshold of one's own."""
        if not 0 <= threshold < np.inf:
            raise AdsmeError(f"the threshold must be a score from 0 up, not {threshold:g}")
        return replace(self, threshold=threshold, provenance=self.provenance | {"false_alarms": None})

    def with_false_alarms(self, per_minute: float) -> "Result":
        """The same scores under the threshold that normal footage passes this often."""
        provenance = self.provenance | {"false_alarms": per_minute}
        return replace(self, threshold=self.calibration.threshold(per_minute), provenance=provenance)

    @property
    def tracks(self) -> list[slice]:
        return track_slices(self.track)

    @property
    def scored_seconds(self) -> float:
        return float(sum(self.time[track.stop - 1] - self.time[track.start] for track in self.tracks))

    @property
    def spans(self) -> dict[str, list[tuple[float, float]]]:
        """In seconds: when there was a blink, speech, head motion or a slow expression, and what went unscored."""
        spans = {
            str(reason.name).lower().replace("_", " "): [
                (float(self.time[track][first]), float(self.time[track][last]))
                for track in self.tracks
                for first, last in runs(self.reasons[track] & reason.value > 0)
            ]
            for reason in Reason
        }
        ends = [0.0, *(self.time[step] for t in self.tracks for step in (t.start, t.stop - 1)), self.timeline.times[-1]]
        gaps = [(float(start), float(end)) for start, end in zip(ends[::2], ends[1::2])]
        last = len(gaps) - 1
        return spans | {"unscored": [g for i, g in enumerate(gaps) if 0 < i < last or g[1] - g[0] > _NOTICEABLE_S]}

    @property
    def notes(self) -> list[str]:
        """What the user should know before trusting the events."""
        gaps = self.spans["unscored"]
        listed = ", ".join(f"{start:.1f}-{end:.1f} s" for start, end in gaps[:5]) + (", ..." if gaps[5:] else "")
        unscored = f"not scored, for want of a face to follow: {listed}" if gaps else ""
        return [note for note in (self.timeline.damage, *self.timeline.notes, unscored) if note]

    @property
    def caveats(self) -> list[str]:
        """Which of the models learned from made-up data."""
        sources = {"spotter": self.provenance.get("stand_in"), "recogniser": self.provenance.get("recognizer_stand_in")}
        return [f"The {model} was trained on: {stand_in}" for model, stand_in in sources.items() if stand_in]

    def intervals(self, gap: float = 0.0) -> list[tuple[float, float, Event]]:
        """Each event on a player's clock, to the end of its last frame but `gap` seconds clear of the next event."""
        events, timeline = self.events, self.timeline
        starts = [timeline.played(event.onset_s) for event in events]
        ends = [timeline.played(timeline.time_of(event.offset + 1)) for event in events]
        limits = [*(start - gap for start in starts[1:]), np.inf]
        return list(zip(starts, map(min, ends, limits), events))

    def pose_at(self, time: float) -> Pose:
        return Pose(*map(complex, self.pose[nearest(self.time, time)]))

    def frames_of(self, event: Event, margin: int = 0) -> list[int]:
        """An event's frame numbers, and up to `margin` more on each side in which the face was followed."""
        numbers, track = self.timeline.numbers, self.track[nearest(self.time, event.apex_s)]
        start, stop = np.searchsorted(self.track, [track, track + 1])
        earliest, latest = (self.timeline.index_at(self.time[step]) for step in (start, stop - 1))
        onset, offset = np.searchsorted(numbers, [event.onset, event.offset])
        first, last = min(onset, max(onset - margin, earliest)), max(offset, min(offset + margin, latest))
        return numbers[first : last + 1].tolist()

    def excerpts(self, wanted: Sequence[list[int]], film: Film | None = None) -> Iterator[tuple[int, Excerpt]]:
        """The face in each run of frame numbers, with the run's index: from `film`, or else from the video."""
        missing = []
        for index, numbers in enumerate(wanted):
            if film and all(number in film for number in numbers):
                yield index, Excerpt(numbers, [film[number] for number in numbers])
            else:
                missing.append(index)
        frames = frames_at(self.clip, {number for index in missing for number in wanted[index]}, self.timeline)
        views = ((frame.number, view_of(frame.grey, self.pose_at(frame.time))) for frame in frames)
        for nth, excerpt in gather(views, [wanted[index] for index in missing]):
            yield missing[nth], excerpt

    def plot(self) -> "Figure":
        """The score with its threshold and events, above each block's log-likelihood."""
        from adsme_tf.output.plots import plot_result

        return plot_result(self)

    @property
    def columns(self) -> list[str]:
        """The header of `events.csv`; `emotion` is there only if a recogniser was."""
        hidden = ("note",) if self.provenance.get("recognizer_id") else ("note", "emotion")
        return ["video", *(column.name for column in fields(Event) if column.name not in hidden)]

    @property
    def rows(self) -> list[list[Any]]:
        """The events under `columns`."""
        columns = self.columns[1:]
        return [[self.clip.name, *(getattr(event, column) for column in columns)] for event in self.events]

    def to_dataframe(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.rows, columns=self.columns)

    def __repr__(self) -> str:
        lines = [f"  {e.onset_s:.2f}-{e.offset_s:.2f} s  score {e.score:.1f}  {e.movement}" for e in self.events]
        return "\n".join([f"{self.clip.name}: {len(lines)} events in {self.scored_seconds:.1f} s", *lines])

    def _repr_html_(self) -> str:
        from adsme_tf.output.pages import render

        return render("table.html", results=[self])
