"""Labels that other tools give in seconds, as frames of the video that they belong to."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adsme_tf.errors import SheetError
from adsme_tf.events import Clip, Label
from adsme_tf.footage.frames import Footage
from adsme_tf.footage.sequences import Timeline
from adsme_tf.series import nearest


class Span(NamedTuple):
    start: float  # seconds, as a player shows them
    end: float
    emotion: str


def timed_clip(
    sheet: Path, places: Sequence[Path], spans: Sequence[Span], fps: float | None, subject: str = ""
) -> Clip:
    """The video is looked for at each of `places`, then beside the sheet. Without it, `fps` is taken for its rate."""
    video = next((path for path in (*places, sheet.with_name(places[0].name)) if path.exists()), None)
    if video:
        fps = fps if video.is_dir() else None
        footage = Footage(video, fps)
        numbers, times = np.transpose([(frame.number, frame.time) for frame in footage])
        timeline = Timeline(numbers.astype(int), times + footage.lead)
    elif fps:
        frames = np.arange(int(max((span.end for span in spans), default=0) * fps) + 2)
        timeline = Timeline(frames, frames / fps)
    else:
        raise SheetError(
            f"{sheet}: its times become frames only with the video {places[0].name} beside it, or with --fps"
        )
    edges, labels = np.append(timeline.times, timeline.seconds), []
    for start, end, emotion in spans:
        if start >= timeline.seconds:
            raise SheetError(f"{sheet}: a label begins at {start:g} s, after the end of {places[0].name}")
        # A label runs from the start of its first frame to the end of its last.
        first = min(int(nearest(edges, start)), len(timeline.times) - 1)
        onset, offset = timeline.numbers[[first, max(first, int(nearest(edges, end)) - 1)]].tolist()
        labels.append(Label(onset, offset, emotion=emotion.strip().lower()))
    path = video or places[0]
    return Clip((path.resolve() if video else Path(path.name)).as_posix(), path, subject, fps, tuple(labels))
