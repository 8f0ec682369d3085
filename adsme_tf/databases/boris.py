"""BORIS's exports of tabular or aggregated events, as labels."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import av

from adsme_tf.databases.exported import verdict_in
from adsme_tf.databases.rows import Row
from adsme_tf.databases.sheets import read_sheet
from adsme_tf.databases.source import Source
from adsme_tf.databases.subjects import person_key
from adsme_tf.databases.timed import Span, find_video, known_by_file_name, timed_clip
from adsme_tf.footage.containers import open_video

SIGNS = ("behavior", "media")
COLUMNS = {
    "observation": ("Observation id",),
    "source": (),
    "time offset": ("Time offset (s)",),
    "lengths": ("Media duration (s)",),
    "total length": (),
    "behavior": (),
    "media": ("Media file name", "Media file path", "Media file"),
    "subject": (),
    "modifier": ("Modifier #1", "Modifiers"),
    "status": ("Behavior type",),
    "time": (),
    "start": ("Start (s)",),
    "stop": ("Stop (s)",),
    "fps": ("FPS (frame/s)",),
    "comment": ("Comment start",),
}
_NOBODY = "No focal subject"
_ROUNDING = 0.0005  # seconds; BORIS keeps milliseconds
_SLACK_S = 0.25  # by which its length of a video may differ from ours


@dataclass(frozen=True)
class _Playlist:
    """An observation's videos. Its clock runs on from one to the next."""

    videos: list[str]
    lengths: list[float]  # of all but the last, at least
    rates: list[float | None]
    offset: float

    @property
    def starts(self) -> list[float]:
        return list(accumulate(self.lengths[: len(self.videos) - 1], initial=self.offset))


def read_boris(path: Path, fps: float | None = None) -> Source:
    """State events are labels. If some behaviours have "micro" in their name, only those are, with the modifier as
    the emotion; otherwise each behaviour's name is the emotion."""
    sheet = read_sheet(path, COLUMNS, SIGNS)
    observations: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in sheet.rows:
        observations[row.worksheet, row.text("observation"), "" if _is_version_7(row) else _media(row)].append(row)
    only_micro = any(map(_is_micro, sheet.rows))
    source = Source("boris", path, notes=sheet.notes)
    coded: set[str] = set()
    for own in observations.values():
        first = own[0]
        playlist = _playlist_of_version_7(own, source.notes) if _is_version_7(first) else _playlist(first)
        videos, starts = playlist.videos, playlist.starts
        if twice := coded.intersection(videos):
            raise first.error(f"{min(twice)} is in more than one observation; export one at a time")
        coded.update(videos)
        states = list(_states([row for row in own if _is_micro(row) or not only_micro], source.problems))
        subjects = {person_key(row.subject): row.subject for row, *_ in states if row.subject not in ("", _NOBODY)}
        if len(subjects) > 1:
            raise first.error(f"{videos[0]} has events of {len(subjects)} subjects; export one at a time")
        spans: list[list[Span]] = [[] for _ in videos]
        for row, start, end in states:
            if (index := bisect(starts, start + _ROUNDING) - 1) < 0:
                raise row.error(f"the event at {start:g} s comes before the time offset of {starts[0]:g} s")
            emotion, verdict = row.text("modifier" if only_micro else "behavior"), verdict_in(row.text("comment"))
            spans[index].append(Span(start - starts[index], end - starts[index], emotion, verdict))
        for video, own_spans, rate in zip(videos, spans, playlist.rates):
            source.clips.append(
                timed_clip(path, [path.parent / video], own_spans, fps or rate, "".join(subjects.values()))
            )
    return replace(source, clips=known_by_file_name(source.clips), is_review=any(c.undecided for c in source.clips))


def _media(row: Row) -> str:
    """The first player's files. BORIS's own column for an event's file is wrong where there is a time offset."""
    listed = re.match(r"player #1:(.*?)(\|player #|$)", row.text("source"))
    return (listed[1] if listed else row.text("media")).replace("\\", "/")


def _playlist(row: Row) -> _Playlist:
    if not (media := _media(row)):
        raise row.error("no media file is named")
    videos = media.split(";") if ";" in row.text("lengths").split("|")[0] else [media]
    lengths = [length for length in _of_each(row, "lengths", len(videos) - 1) if length]
    if len(lengths) < len(videos) - 1:
        raise row.error("a media duration is missing")
    return _Playlist(videos, lengths, _of_each(row, "fps", len(videos)), row.decimal("time offset", signed=True) or 0.0)


def _playlist_of_version_7(rows: list[Row], notes: list[str]) -> _Playlist:
    """That version gives no video's length, and lists the videos only above a table of tabular events."""
    first, total = rows[0], max(row.decimal("total length") or 0.0 for row in rows)
    above = [(cells[0].lower(), cells[1]) for cells in first.above if cells[1:]]
    offset = replace(first, cells={"offset": dict(above).get("time offset (s)", "")}).decimal("offset", signed=True)
    in_order = sorted(rows, key=lambda row: row.decimal("time", True) or row.decimal("start", True) or 0)
    rates = {_media(row): row.decimal("fps") for row in in_order}
    listed = [name.replace("\\", "/") for heading, name in above if heading == "player #1"]
    if not all(videos := listed or list(rates)):
        raise first.error("no media file is named")
    lengths = [_length(first.path, video) for video in videos]
    known = [length for length in lengths if length is not None]
    # One video that is not at hand has the rest of the observation's length.
    lengths = [
        total - sum(known) if length is None and total and len(known) == len(videos) - 1 else length
        for length in lengths
    ]
    if None in lengths[:-1]:
        raise first.error(f"one clock runs through {len(videos)} videos; put them beside this file, for their lengths")
    if not listed and len(known) == len(videos) and total - sum(known) > _SLACK_S * len(videos):
        raise first.error("the observation has a video without events, which is not named; export tabular events")
    if not (listed or known):
        notes.append(f"{first.path}: {videos[0]} is not at hand, and is taken for its observation's only video")
    usual = next(iter(rates.values()))
    return _Playlist(
        videos, [length or 0.0 for length in lengths], [rates.get(v, usual) for v in videos], offset or 0.0
    )


def _length(sheet: Path, video: str) -> float | None:
    if (path := find_video(sheet, [sheet.parent / video])) is None:
        return None
    with open_video(path) as container:
        return round((container.duration or 0) / av.time_base, 2)  # as FFmpeg prints it, which is what BORIS reads


def _of_each(row: Row, column: str, count: int) -> list[float | None]:
    """The numbers in a cell that has one for each of the first player's videos."""
    parts = row.text(column).split("|")[0].split(";") + [""] * count
    return [replace(row, cells={column: part}).decimal(column) for part in parts[:count]]


def _is_version_7(row: Row) -> bool:
    return "total length" in row.cells and not row.text("source")


def _is_micro(row: Row) -> bool:
    return "micro" in row.text("behavior").lower()


def _states(rows: list[Row], problems: list[str]) -> Iterator[tuple[Row, float, float]]:
    begun: dict[tuple[str, ...], tuple[Row, float]] = {}
    for row in rows:
        status, key = row.text("status").upper(), tuple(map(row.text, ("subject", "behavior", "modifier")))
        time, start, stop = (row.decimal(column, signed=True) for column in ("time", "start", "stop"))
        if status == "POINT":
            problems.append(str(row.error("a point event has no onset and offset")))
        elif start is not None and stop is not None:
            yield row, start, stop
        elif time is not None and status == "START" and key not in begun:
            begun[key] = row, time
        elif time is not None and status == "STOP" and key in begun:
            yield *begun.pop(key), time
        else:
            problems.append(str(row.error("not the start or the stop of a state event")))
    problems += [str(row.error("the event starts and never stops")) for row, _ in begun.values()]
