"""What spotting one video gives: its events, and the scores that they were picked from."""

from dataclasses import asdict, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from adsme_tf.events import Clip, Event
from adsme_tf.footage.sequences import Timeline
from adsme_tf.geometry import Pose
from adsme_tf.postprocess.calibration import Calibration
from adsme_tf.postprocess.reasons import Reason
from adsme_tf.series import nearest, runs, track_slices

if TYPE_CHECKING:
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

    @property
    def events(self) -> list[Event]:
        return [event for event in self.candidates if event.score > self.threshold]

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
        return self.timeline.notes + ([f"not scored, for want of a face to follow: {listed}"] if gaps else [])

    def pose_at(self, time: float) -> Pose:
        return Pose(*map(complex, self.pose[nearest(self.time, time)]))

    def plot(self) -> "Figure":
        """The score with its threshold and events, above each block's log-likelihood."""
        from adsme_tf.output.plots import plot_result

        return plot_result(self)

    def to_dataframe(self) -> Any:
        """The events with the columns of `events.csv`. Needs pandas."""
        import pandas

        rows = [{"video": self.clip.name} | asdict(event) for event in self.events]
        return pandas.DataFrame(rows, columns=event_columns(self.events))

    def __repr__(self) -> str:
        lines = [f"  {e.onset_s:.2f}-{e.offset_s:.2f} s  score {e.score:.1f}  {e.movement}" for e in self.events]
        return "\n".join([f"{self.clip.name}: {len(lines)} events in {self.scored_seconds:.1f} s", *lines])

    def _repr_html_(self) -> str:
        from adsme_tf.output.pages import render

        return render("table.html", result=self, columns=event_columns(self.events)[1:])


def event_columns(events: list[Event], emotion: bool = False) -> list[str]:
    """The header of `events.csv`; `emotion` is there only if a recogniser was."""
    emotion = emotion or any(event.emotion for event in events)
    return ["video", *(column.name for column in fields(Event) if emotion or column.name != "emotion")]
