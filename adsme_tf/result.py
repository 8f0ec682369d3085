"""What spotting one video gives: its events, and the scores that they were picked from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from adsme_tf.decisions import Decision, judged
from adsme_tf.events import REJECTED, Clip, Event, Label
from adsme_tf.files import fingerprint
from adsme_tf.footage.excerpts import Excerpt, Film, gather, view_of
from adsme_tf.footage.seeking import frames_at
from adsme_tf.footage.timeline import Timeline
from adsme_tf.geometry import Pose
from adsme_tf.postprocess.calibration import Calibration, check_threshold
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
    reviewed: list[Event] | None = None  # the accepted and the undecided events, where there is a review
    rejected: list[Event] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)

    @property
    def events(self) -> list[Event]:
        return self.above(self.threshold) if self.reviewed is None else self.reviewed

    @property
    def face(self) -> int:
        """The face that was followed, from 1 at the picture's left."""
        return self.timeline.face

    @property
    def status(self) -> str:
        """`ok`, or `partial` if some of the recording could not be read."""
        return "partial" if self.timeline.damage else "ok"

    def above(self, threshold: float) -> list[Event]:
        return [event for event in self.candidates if event.score > threshold]

    def with_threshold(self, threshold: float) -> "Result":
        """The same scores under a threshold of one's own."""
        check_threshold(threshold)
        return self._under(threshold, None)

    def with_false_alarms(self, per_minute: float) -> "Result":
        """The same scores under the threshold that normal footage passes this often."""
        return self._under(self.calibration.threshold(per_minute), per_minute)

    def _under(self, threshold: float, false_alarms: float | None) -> "Result":
        """Verdicts stay; the undecided events are those that pass the new threshold."""
        result = replace(self, threshold=threshold, provenance=self.provenance | {"false_alarms": false_alarms})
        return result if self.reviewed is None else result.with_decisions(self.decisions)

    def with_decisions(self, decisions: list[Decision]) -> "Result":
        """The same scores under a review: every event is then accepted or undecided, or else is in `rejected`."""
        events = judged(self.candidates, self.threshold, decisions, self._corrected)
        kept, rejected = ([e for e in events if (e.decision == REJECTED) == wanted] for wanted in (False, True))
        return replace(self, reviewed=kept, rejected=rejected, decisions=decisions)

    def _corrected(self, found: Event | None, label: Label) -> Event:
        """A candidate at a reviewer's frames; or an event of their own, placed at the nose."""
        onset, apex, offset = label.onset, label.apex, label.offset
        if apex is None:
            apex = found.apex if found and onset <= found.apex <= offset else (onset + offset) // 2
        onset_s, apex_s, offset_s = (round(self.timeline.time_of(frame), 4) for frame in (onset, apex, offset))
        if found is None:
            nose, score = self.pose_at(apex_s).to_pixels(0.5j), float(self.curve[nearest(self.time, apex_s)])
            found = Event(0, 0, 0, 0, 0, 0, round(score, 3), "", round(nose.real, 1), round(nose.imag, 1), "")
        return replace(found, onset=onset, apex=apex, offset=offset, onset_s=onset_s, apex_s=apex_s, offset_s=offset_s)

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
        unscored = f"not scored, since no face was tracked: {listed}" if gaps else ""
        return [note for note in (self.timeline.damage, *self.timeline.notes, unscored) if note]

    @property
    def caveats(self) -> list[str]:
        """Which of the models learned from made-up data."""
        sources = {"spotter": self.provenance.get("stand_in"), "recogniser": self.provenance.get("recognizer_stand_in")}
        return [f"The {model} was trained on: {stand_in}" for model, stand_in in sources.items() if stand_in]

    def intervals(self, gap: float = 0.0, rejected: bool = False) -> list[tuple[float, float, Event]]:
        """Each event on a player's clock, to the end of its last frame but `gap` seconds clear of the next event."""
        events, timeline = self.rejected if rejected else self.events, self.timeline
        starts = [timeline.played(event.onset_s) for event in events]
        ends = [timeline.played(timeline.time_of(event.offset + 1)) for event in events]
        limits = [*(start - gap for start in starts[1:]), np.inf]
        return list(zip(starts, map(min, ends, limits), events))

    @property
    def has_its_footage(self) -> bool:
        """Whether the recording is still where it was, and as it was, when it was scored into a study."""
        paths = self.clip.paths
        return all(path.exists() for path in paths) and fingerprint(*paths) == self.provenance["source"]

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

    def to_dataframe(self) -> "pandas.DataFrame":
        import pandas

        columns, rows = table_of([self])
        return pandas.DataFrame(rows, columns=columns)

    def __repr__(self) -> str:
        lines = [
            f"  {e.onset_s:.2f}-{e.offset_s:.2f} s  score {e.score:.1f}  {e.movement}  {e.decision}".rstrip()
            for e in self.events
        ]
        return "\n".join([f"{self.clip.name}: {len(lines)} events in {self.scored_seconds:.1f} s", *lines])

    def _repr_html_(self) -> str:
        from adsme_tf.output.pages import render_table

        return render_table([self])


def table_of(results: Iterable[Result]) -> tuple[list[str], list[list[Any]]]:
    """The columns of `events.csv` and a row for each event.

    `emotion` is there only if a recogniser or a review was, and `decision` and `note` only after a review.
    """
    records, optional = [], dict.fromkeys(("emotion", "decision", "note"), False)
    for result in results:
        records += [vars(event) | {"video": result.clip.name, "face": result.face} for event in result.events]
        optional["emotion"] |= bool(result.provenance.get("recognizer_id"))
        if result.reviewed is not None:
            optional = dict.fromkeys(optional, True)
    measured = [column.name for column in fields(Event) if column.name not in optional]
    columns = [name for name in ("video", *measured, "emotion", "face", "decision", "note") if optional.get(name, True)]
    return columns, [[record[column] for column in columns] for record in records]
