"""adsme's own exports, read back: events.json, the workbook for BORIS, and subtitles."""

import re
from dataclasses import replace
from pathlib import Path

from adsme_tf.databases.sheets import read_sheet
from adsme_tf.databases.source import Source, judged_clip
from adsme_tf.databases.studies import exported_entry
from adsme_tf.databases.timed import Span, timed_clip
from adsme_tf.databases.worksheets import checked, read_text
from adsme_tf.errors import SheetError
from adsme_tf.events import ACCEPTED, UNDECIDED, Clip, Label
from adsme_tf.files import reading_json
from adsme_tf.folders import original_of
from adsme_tf.footage.containers import VIDEO_SUFFIXES
from adsme_tf.footage.pictures import visible_files

JSON_KIND, JSON_VERSION = "adsme events", 2
BORIS_BEHAVIOUR, BORIS_SUFFIX = "micro-expression", ".boris.xlsx"
_CUE = re.compile(r"([\d:.,]+) --> ([\d:.,]+)[^\n]*\n([^\n]*)")


def read_events_json(path: Path) -> Source:
    """Until the study has a review, its events are simply the spotter's."""
    with reading_json(checked(path), JSON_KIND, JSON_VERSION) as stored:
        events = [[*video["events"], *video.get("rejected", [])] for video in stored["videos"]]
        is_review = any(event.get("decision", UNDECIDED) != UNDECIDED for own in events for event in own)
        source = Source("manifest", path, is_review=is_review)
        for video, own in zip(stored["videos"], events):
            clip = Clip(video["video"], path.parent / video["video"], video.get("subject", ""), face=video.get("face"))
            labels = [
                (e["decision"] if is_review else ACCEPTED, Label(e["onset"], e["offset"], e["apex"], e["emotion"]))
                for e in own
            ]
            source.clips.append(judged_clip(replace(clip, recording=video["provenance"]["recording"]), labels))
        return source


def read_boris_workbook(path: Path, fps: float | None) -> Source:
    rows = read_sheet(path, dict.fromkeys(("time", "code", "modifier", "comment"), ()), ("time", "code")).rows
    if len(rows) % 2:
        raise rows[-1].error("the event starts and never stops")
    spans = [
        Span(
            start.decimal("time") or 0,
            stop.decimal("time") or 0,
            start.text("modifier"),
            verdict_in(start.text("comment")),
        )
        for start, stop in zip(rows[::2], rows[1::2])
    ]
    return _of_its_video(path, BORIS_SUFFIX, spans, fps)


def read_subtitles(path: Path, fps: float | None) -> Source:
    def seconds(clock: str) -> float:
        return sum(float(part) * 60**nth for nth, part in enumerate(reversed(clock.replace(",", ".").split(":"))))

    cues = _CUE.findall(read_text(path))
    if not all("(score " in text for *_, text in cues):
        raise SheetError(f"{path}: these subtitles are not adsme's events")
    return _of_its_video(
        path, path.suffix, [Span(seconds(a), seconds(b), "", verdict_in(text)) for a, b, text in cues], fps
    )


def verdict_in(caption: str) -> str:
    """Exports that have no place for a decision give it after the score."""
    return UNDECIDED if re.search(rf"score [\d.]+[;,] {UNDECIDED}", caption) else ACCEPTED


def _of_its_video(path: Path, suffix: str, spans: list[Span], fps: float | None) -> Source:
    """These files do not name their video. Their study does; elsewhere it is the one that they are named after."""
    original = original_of(path)
    if entry := exported_entry(original, suffix):
        first, *later = entry.clip.paths
        clip = timed_clip(path, [first], spans, entry.fps or fps, entry.subject, later)
        clip = replace(clip, fps=entry.fps, face=entry.face, recording=entry.recording)
    else:
        stem = original.name.removesuffix(suffix)
        beside = [video for video in visible_files(path.parent, VIDEO_SUFFIXES) if stem in (video.stem, video.name)]
        clip = timed_clip(path, [*beside, path.with_name(stem)], spans, fps)
    return Source("manifest", path, [clip], is_review=bool(clip.undecided))
