"""Knowing the files of one recording that a camera split: their names follow on, and so do their pictures."""

import math
import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

import av
import cv2
import numpy as np

from adsme_tf.errors import FootageError
from adsme_tf.footage.containers import open_video
from adsme_tf.progress import Progress

# Where a name counts parts. A count of one or two digits with no word before it is more often of trials or people.
_CHAPTERS = r"^g[hxp](\d\d)\d{4}$|^vts_\d\d_([1-9])$"  # GoPro and DVD, whose names leave no doubt
_PARTS = r"(?:part|pt|chapter|chunk|segment|seg|split|teil)[ _.-]?(\d+)\D*$"
_COUNTER = r"(?<!\d)(\d{3,5})$"  # a camera's, as in 00001.MTS and MVI_0042.MP4, which also counts separate takes
_NEAR = 12  # frames on each side of a seam that show how much the picture usually changes
_SIDE = 48  # pixels of a thumbnail, which averages away the noise of compression
_NOISE = 0.6  # grey levels by which a key frame may differ from the frame before it all the same


def group_parts(files: list[Path], progress: Progress) -> list[list[Path]]:
    """The files in their order, with each later part moved behind its first."""
    counted, following = {key: file for file in files if (key := _count_of(file))}, {}
    for (pattern, series, count), file in counted.items():
        if after := counted.get((pattern, series, count + 1)):
            if pattern == _CHAPTERS or _runs_on(file, after):
                following[file] = after
            elif pattern == _PARTS:
                progress.say(f"note: {after} does not run on from {file.name}, and is read apart; --join joins them")
    later = set(following.values())
    groups = [[file] for file in files if file not in later]
    for group in groups:
        while group[-1] in following:
            group.append(following[group[-1]])
    return groups


def _count_of(file: Path) -> tuple[str, str, int] | None:
    """The pattern that a file's name follows, what its siblings share, and its place among them."""
    stem = re.sub("^gopr", "gp00", file.stem.lower())  # older GoPros name the first chapter otherwise
    match = next(filter(None, (re.search(pattern, stem) for pattern in (_CHAPTERS, _PARTS, _COUNTER))), None)
    if match is None or not file.is_file():
        return None
    start, end = match.span(match.lastindex or 0)
    return (
        match.re.pattern,
        str(file.with_name(f"{stem[:start]}#{stem[end:]}{file.suffix.lower()}")),
        int(stem[start:end]),
    )


def _runs_on(first: Path, second: Path) -> bool:
    """Whether the picture changes no more across the seam than it does from frame to frame nearby."""
    with suppress(FootageError, av.FFmpegError, OSError), open_video(first) as a, open_video(second) as b:
        if len({(c.name, c.width, c.height) for c in (part.streams.video[0].codec_context for part in (a, b))}) > 1:
            return False
        after, start = _thumbnails(islice(b.decode(video=0), _NEAR)), _thumbnails(islice(a.decode(video=0), 1))
        before = _last_thumbnails(first)
        if min(len(before), len(after)) > 1:
            usual = max(_change(*pair) for run in (before, after) for pair in pairwise(run))
            seam = _change(before[-1], after[0])
            # Takes that all begin alike, as copies and loops do, are no parts; nor are ones that begin in the dark.
            return seam <= 1.5 * usual + _NOISE and seam < _change(start[0], after[0]) and after[0].std() > 4
    return False


def _last_thumbnails(path: Path) -> list[np.ndarray]:
    """Seeking by time can land after the last key frame, so it steps back until there are pictures."""
    for seconds in (1, 8, 64, math.inf):
        with open_video(path) as container:
            if (start := (container.duration or 0) - seconds * av.time_base) > 0:
                container.seek((container.start_time or 0) + int(start))
            if len(last := deque(container.decode(video=0), _NEAR)) == _NEAR or start <= 0:
                break
    return _thumbnails(last)


def _thumbnails(pictures: Iterable[av.VideoFrame]) -> list[np.ndarray]:
    greys = (picture.to_ndarray(format="gray").astype(np.float32) for picture in pictures)
    return [cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for grey in greys]


def _change(a: np.ndarray, b: np.ndarray) -> float:
    """Of the cells that changed most, since the face may be a small part of a still room."""
    return float(np.percentile(np.abs(a - b - np.mean(a - b)), 98))
