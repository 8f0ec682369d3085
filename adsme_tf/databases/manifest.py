"""A lab's own table of videos and labels; also any tool's table of events."""

import os
from collections import defaultdict
from pathlib import Path

from adsme_tf.databases.sheets import Row, RowError, read_rows
from adsme_tf.databases.source import Source
from adsme_tf.events import Clip, Label

COLUMNS = {
    "video": ("vid", "video name", "file", "filename", "path", "clip"),
    "subject": ("person", "participant"),
    "onset": ("onset frame", "onsetf", "pred onset"),
    "apex": ("apex frame", "apexf"),
    "offset": ("offset frame", "offsetf", "pred offset"),
    "emotion": ("estimated emotion",),
    "fps": ("frame rate",),
    "type": (),
    "decision": (),
    "note": (),
    "face": (),
    "recording": (),
}


def read_manifest(path: Path) -> Source:
    """Paths are relative to the manifest. A row without frames names a video in which nothing is labelled."""
    source = Source("manifest", path)
    source.add_rows(read_rows(path, COLUMNS, ("video",)), _clip_of, labels_of)
    return source


def read_intervals(path: Path) -> Source:
    """As a manifest, but two subjects may have videos of one name, and a row that is given twice counts twice."""
    source = Source("manifest", path)
    labels: dict[tuple[str, str], list[Label]] = defaultdict(list)
    for row in read_rows(path, COLUMNS, ("video", "onset", "offset")):
        try:
            clip = _clip_of(row)
            labels[clip.name, clip.subject] += labels_of(row)
        except RowError as error:
            source.problems.append(str(error))
    subjects: dict[str, list[str]] = defaultdict(list)
    for name, subject in labels:
        subjects[name] += [subject] if subject else []
    for name, [subject, *others] in ((name, named) for name, named in subjects.items() if named):
        if not others:  # the subject may be written on a video's first row alone
            labels[name, subject] += labels.pop((name, ""), [])
    source.clips = [
        Clip(name, path.parent / name, subject, labels=tuple(own)) for (name, subject), own in labels.items()
    ]
    return source


def _clip_of(row: Row) -> Clip:
    video = row.cells.get("video", "").replace("\\", "/")
    if not video:
        raise row.error("no video is named")
    name, subject = Path(os.path.normpath(video)).as_posix(), row.subject
    whole_clip = row.text("emotion").lower() if not has_frames(row) and decision_of(row) == "accepted" else ""
    return Clip(name, row.path.parent / name, subject, row.decimal("fps"), (), whole_clip, row.whole("face") or None)


def has_frames(row: Row) -> bool:
    return any(row.text(column) for column in ("onset", "apex", "offset"))


def decision_of(row: Row) -> str:
    """A row that no review has marked is accepted."""
    decision = row.text("decision").lower() or "accepted"
    if decision not in ("accepted", "rejected", "undecided"):
        raise row.error(f"the decision is {decision!r}, not accepted, rejected or undecided")
    return decision


def labels_of(row: Row) -> list[Label]:
    if decision_of(row) != "accepted" or not has_frames(row):
        return []
    return [row.label(micro=not row.text("type").lower().startswith(("macro", "mae")))]
