"""The decisions that the review page saves, and the events that they leave."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os.path import commonprefix
from pathlib import Path

from adsme_tf.databases.manifest import COLUMNS, decision_of, has_frames
from adsme_tf.databases.sheets import read_rows
from adsme_tf.databases.video_names import VideoNames
from adsme_tf.errors import SheetError
from adsme_tf.events import Event, Label, shared_frames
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
        self._path = path
        # By recording, which may be unknown, and then by video.
        self._decisions: dict[str, dict[str, list[Decision]]] = defaultdict(lambda: defaultdict(list))
        rows = list(filter(has_frames, read_rows(path, COLUMNS, ("video", "onset", "offset")))) if path else []
        known = {row.text("video"): row.text("recording") for row in rows if row.text("recording")}
        for row in rows:
            video = row.text("video")
            recording = row.text("recording") or known.get(video, "")  # a row added by hand has none
            decision = Decision(row.label(), decision_of(row), row.cells.get("note", ""), row.subject)
            self._decisions[recording.lower()][video].append(decision)

    def share_out(self, results: Iterable[Result]) -> tuple[dict[str, list[Decision]], list[str]]:
        """The decisions on each result by its clip's name, and a message for each video that fits no result.

        A path is not enough, since it may now hold another recording. Nor is it needed, since studies are moved.
        """
        if not self._decisions:
            return {}, []
        names = {key: VideoNames((video, "") for video in videos) for key, videos in self._decisions.items()}
        clips = [(result.clip, result.provenance["recording"]) for result in results]
        owners: dict[str, tuple[str, str]] = {}
        for clip, recording in clips:
            for key in (key for key in ("", recording) if key in names):
                try:
                    if (index := names[key].find(str(clip.path))) is not None:
                        owners[clip.name] = key, list(self._decisions[key])[index]
                except LookupError as error:
                    raise SheetError(f"{self._path}: {error}") from None
        messages, taken = [], set(owners.values())
        for key, video in (
            (key, v) for key, videos in self._decisions.items() for v in videos if (key, v) not in taken
        ):
            moved = [clip for clip, recording in clips if recording == key and clip.name not in owners]
            if moved:  # of identical copies, the one whose path ends most alike
                closest = max(moved, key=lambda clip: len(commonprefix([clip.path.as_posix()[::-1], video[::-1]])))
                owners[closest.name] = key, video
            else:
                messages.append(f"{self._path}: left out {video}, since no video here is that recording and face")
        return {name: self._decisions[key][video] for name, (key, video) in owners.items()}, messages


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
