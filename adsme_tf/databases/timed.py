"""Labels that other tools give in seconds, as frames of the video that they belong to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adsme_tf.databases.source import judged_clip
from adsme_tf.errors import SheetError
from adsme_tf.events import ACCEPTED, Clip, Label
from adsme_tf.footage.frames import Footage
from adsme_tf.footage.inputs import lacks_rate
from adsme_tf.footage.timeline import Timeline
from adsme_tf.series import nearest


class Span(NamedTuple):
    start: float  # seconds, as a player shows them
    end: float
    emotion: str
    verdict: str = ACCEPTED


def find_video(sheet: Path, places: Sequence[Path]) -> Path | None:
    """At each of `places`, and then beside the sheet."""
    return next((path for path in (*places, sheet.with_name(places[0].name)) if path.exists()), None)


def timed_clip(
    sheet: Path,
    places: Sequence[Path],
    spans: Sequence[Span],
    fps: float | None,
    subject: str = "",
    later_parts: Sequence[Path] = (),
) -> Clip:
    """Without the video, `fps` is taken for its rate. `later_parts` are relative to the video's folder."""
    if video := find_video(sheet, places):
        parts = tuple(video.parent / part for part in later_parts)
        clip = Clip(video.resolve().as_posix(), video, subject, fps if lacks_rate(video) else None, later_parts=parts)
        footage = Footage.of(clip)
        numbers, times = zip(*((frame.number, frame.time) for frame in footage))
        timeline = Timeline(np.array(numbers), footage.lead + footage.slowing * np.array(times))
    elif fps:
        # The folders stay in its name, since two people's videos may be called alike.
        clip = Clip(_known_part(places[0], sheet), places[0], subject, fps)
        frames = np.arange(int(max((span.end for span in spans), default=0) * fps) + 2)
        timeline = Timeline(frames, frames / fps)
    else:
        raise SheetError(
            f"{sheet}: its times become frames only with the video {places[0].name} beside it, or with --fps"
        )
    edges, labels = np.append(timeline.times, timeline.seconds), []
    for start, end, emotion, verdict in spans:
        if start >= timeline.seconds:
            raise SheetError(f"{sheet}: a label begins at {start:g} s, after the end of {places[0].name}")
        # A label runs from the start of its first frame to the end of its last.
        first = min(int(nearest(edges, start)), len(timeline.times) - 1)
        onset, offset = timeline.numbers[[first, max(first, int(nearest(edges, end)) - 1)]].tolist()
        labels.append((verdict, Label(onset, offset, emotion=emotion.strip())))
    return judged_clip(clip, labels)


def known_by_file_name(clips: list[Clip]) -> list[Clip]:
    """A video that is not at hand was in another machine's folders, so its file name will do if no other has it."""
    counts = Counter(clip.path.name.lower() for clip in clips)
    return [
        replace(c, aliases=(c.path.name,)) if counts[c.path.name.lower()] == 1 and not c.path.exists() else c
        for c in clips
    ]


def _known_part(video: Path, sheet: Path) -> str:
    return (video.relative_to(sheet.parent) if video.is_relative_to(sheet.parent) else video).as_posix()
