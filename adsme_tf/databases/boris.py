"""BORIS's exports of tabular or aggregated events, as labels."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from adsme_tf.databases.sheets import Row, read_rows
from adsme_tf.databases.source import Source
from adsme_tf.databases.timed import Span, timed_clip

SIGNS = ("behavior", "media")
COLUMNS = {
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


def read_boris(path: Path, fps: float | None = None) -> Source:
    """State events are labels. If some behaviours have "micro" in their name, only those are, with the modifier as
    the emotion; otherwise each behaviour's name is the emotion."""
    rows = read_rows(path, COLUMNS, SIGNS)
    by_video: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        by_video[row.text("media").replace("\\", "/")].append(row)
    only_micro = any(_is_micro(row) for row in rows)
    source = Source("boris", path)
    for video, own in by_video.items():
        if not video:
            raise own[0].error("no media file is named")
        states = list(_states([row for row in own if _is_micro(row) or not only_micro], source.problems))
        spans = [Span(start, end, row.text("modifier" if only_micro else "behavior")) for row, start, end in states]
        subjects = {row.subject for row, *_ in states} - {"", _NOBODY}
        if len(subjects) > 1:
            raise own[0].error(f"{video} has events of {len(subjects)} subjects; export one at a time")
        rate = fps or own[0].decimal("fps")
        source.clips.append(timed_clip(path, [path.parent / video], spans, rate, "".join(subjects)))
    return source


def _is_micro(row: Row) -> bool:
    return "micro" in row.text("behavior").lower()


def _states(rows: list[Row], problems: list[str]) -> Iterator[tuple[Row, float, float]]:
    begun: dict[tuple[str, ...], tuple[Row, float]] = {}
    for row in rows:
        status, key = row.text("status").upper(), tuple(map(row.text, ("subject", "behavior", "modifier")))
        time, start, stop = map(row.decimal, ("time", "start", "stop"))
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
