"""BORIS's exports of tabular or aggregated events, as labels."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from adsme_tf.databases.sheets import Row, read_rows
from adsme_tf.databases.source import Source
from adsme_tf.databases.timed import Span, timed_clip

SIGNS = ("behavior", "media")
COLUMNS = {
    "observation": ("Observation id",),
    "source": (),
    "time offset": ("Time offset (s)",),
    "lengths": ("Media duration (s)",),
    "behavior": (),
    "media": ("Media file name", "Media file path", "Media file"),
    "subject": (),
    "modifier": ("Modifier #1", "Modifiers"),
    "status": ("Behavior type",),
    "time": (),
    "start": ("Start (s)",),
    "stop": ("Stop (s)",),
    "fps": ("FPS (frame/s)",),
}
_NOBODY = "No focal subject"
_ROUNDING = 0.0005  # seconds; BORIS keeps milliseconds


def read_boris(path: Path, fps: float | None = None) -> Source:
    """State events are labels. If some behaviours have "micro" in their name, only those are, with the modifier as
    the emotion; otherwise each behaviour's name is the emotion."""
    rows = read_rows(path, COLUMNS, SIGNS)
    observations: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        observations[row.text("observation"), _media(row)].append(row)
    only_micro = any(_is_micro(row) for row in rows)
    source = Source("boris", path)
    coded: set[str] = set()
    for own in observations.values():
        first = own[0]
        videos, starts = _playlist(first)
        if twice := coded.intersection(videos):
            raise first.error(f"{min(twice)} is in more than one observation; export one at a time")
        coded.update(videos)
        states = list(_states([row for row in own if _is_micro(row) or not only_micro], source.problems))
        subjects = {row.subject for row, *_ in states} - {"", _NOBODY}
        if len(subjects) > 1:
            raise first.error(f"{videos[0]} has events of {len(subjects)} subjects; export one at a time")
        spans: list[list[Span]] = [[] for _ in videos]
        for row, start, end in states:
            if (index := bisect(starts, start + _ROUNDING) - 1) < 0:
                raise row.error(f"the event at {start:g} s comes before the time offset of {starts[0]:g} s")
            emotion = row.text("modifier" if only_micro else "behavior")
            spans[index].append(Span(start - starts[index], end - starts[index], emotion))
        for video, own_spans, rate in zip(videos, spans, _of_each(first, "fps", len(videos))):
            source.clips.append(timed_clip(path, [path.parent / video], own_spans, fps or rate, "".join(subjects)))
    return source


def _media(row: Row) -> str:
    """The first player's files. BORIS's own column for an event's file is wrong where there is a time offset."""
    listed = re.match(r"player #1:(.*?)(\|player #|$)", row.text("source"))
    return (listed[1] if listed else row.text("media")).replace("\\", "/")


def _playlist(row: Row) -> tuple[list[str], list[float]]:
    """An observation's videos, and when each starts on its clock, which runs on from one video to the next."""
    if not (media := _media(row)):
        raise row.error("no media file is named")
    videos = media.split(";") if ";" in row.text("lengths").split("|")[0] else [media]
    lengths = [length for length in _of_each(row, "lengths", len(videos) - 1) if length]
    if len(lengths) < len(videos) - 1:
        raise row.error("a media duration is missing")
    return videos, list(accumulate(lengths, initial=row.decimal("time offset", signed=True) or 0.0))


def _of_each(row: Row, column: str, count: int) -> list[float | None]:
    """The numbers in a cell that has one for each of the first player's videos."""
    parts = row.text(column).split("|")[0].split(";") + [""] * count
    return [replace(row, cells={column: part}).decimal(column) for part in parts[:count]]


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
