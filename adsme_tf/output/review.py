"""The decisions that the review page saves, and the events that they leave."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from adsme_tf.databases.manifest import COLUMNS, decision_of, has_frames
from adsme_tf.databases.sheets import read_rows
from adsme_tf.databases.video_names import VideoNames
from adsme_tf.errors import SheetError
from adsme_tf.events import Clip, Event, Label, shared_frames
from adsme_tf.result import Result
from adsme_tf.series import nearest

REVIEW_FILE = "review.csv"


@dataclass(frozen=True)
class Decision:
    label: Label
    verdict: str  # accepted, rejected or undecided
    note: str
    subject: str


class Review:
    """The decisions in a saved review, or none without a file."""

    def __init__(self, path: Path | None = None) -> None:
        by_video: dict[str, list[Decision]] = defaultdict(list)
        for row in read_rows(path, COLUMNS, ("video", "onset", "offset")) if path else []:
            if has_frames(row):
                decision = Decision(row.label(), decision_of(row), row.cells.get("note", ""), row.subject)
                by_video[row.cells.get("video", "")].append(decision)
        self._path, self._decisions = path, list(by_video.values())
        self._names = VideoNames((video, "") for video in by_video)

    def on(self, clip: Clip) -> list[Decision]:
        try:
            index = self._names.find(str(clip.path))
        except LookupError as error:
            raise SheetError(f"{self._path}: {error}") from None
        return [] if index is None else self._decisions[index]


def reviewed(result: Result, decisions: list[Decision]) -> Result:
    """Without the rejected events, and with the accepted ones however weak, at their corrected frames."""
    if not decisions:
        return result
    events = [event for event in result.events if not any(shared_frames(event, d.label) > 1 for d in decisions)]
    for decision in decisions:
        found = max(result.candidates, key=lambda event: shared_frames(event, decision.label), default=None)
        found = found if found and shared_frames(found, decision.label) else None
        stays = decision.verdict == "undecided" and found and found.score > result.threshold
        if decision.verdict == "accepted" or stays:
            events.append(_corrected(result, found, decision))
    return replace(result, reviewed=sorted(events, key=lambda event: event.onset))


def _corrected(result: Result, found: Event | None, decision: Decision) -> Event:
    onset, apex, offset = decision.label.onset, decision.label.apex, decision.label.offset
    apex = (onset + offset) // 2 if apex is None else apex
    onset_s, apex_s, offset_s = (round(result.timeline.time_of(frame), 4) for frame in (onset, apex, offset))
    if found is None:
        nose, score = result.pose_at(apex_s).to_pixels(0.5j), float(result.curve[nearest(result.time, apex_s)])
        found = Event(0, 0, 0, 0, 0, 0, round(score, 3), "", round(nose.real, 1), round(nose.imag, 1), "")
    found = replace(found, onset=onset, apex=apex, offset=offset, onset_s=onset_s, apex_s=apex_s, offset_s=offset_s)
    return replace(found, emotion=decision.label.emotion or found.emotion, note=decision.note)
