"""A lab's own table of videos and labels; also any tool's table of events."""

import os
from pathlib import Path

from adsme_tf.databases.sheets import Row, read_rows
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
}


def read_manifest(path: Path, required: tuple[str, ...] = ("video",)) -> Source:
    """Paths are relative to the manifest. A row without frames names a video in which nothing is labelled."""

    def clip_of(row: Row) -> Clip:
        video = row.cells.get("video", "").replace("\\", "/")
        if not video:
            raise row.error("no video is named")
        name = Path(os.path.normpath(video)).as_posix()
        subject = row.text("subject")
        subject = str(int(subject)) if subject.isdecimal() else subject  # spreadsheets drop the 0 of 01 at will
        whole_clip = "" if _has_frames(row) else row.text("emotion").lower()
        return Clip(name, path.parent / name, subject, row.decimal("fps"), emotion=whole_clip)

    source = Source("manifest", path)
    source.add_rows(read_rows(path, COLUMNS, required), clip_of, _labels)
    return source


def _has_frames(row: Row) -> bool:
    return any(row.text(column) for column in ("onset", "apex", "offset"))


def _labels(row: Row) -> list[Label]:
    decision = row.text("decision").lower()
    if decision not in ("", "accepted", "rejected"):
        raise row.error(f"the decision is {decision!r}, not accepted or rejected")
    if decision == "rejected" or not _has_frames(row):
        return []
    return [row.label(micro=not row.text("type").lower().startswith(("macro", "mae")))]
