"""SAMM Long Videos; and SAMM, which is cut to the events."""

import re
from dataclasses import replace
from pathlib import Path

from adsme_tf.databases.rows import Row
from adsme_tf.databases.sheets import NoHeaderError, read_sheet, rows_by_position
from adsme_tf.databases.source import Source, clips_by_subject, subject_of, typed_subject, walk
from adsme_tf.databases.worksheets import Worksheet, readings
from adsme_tf.events import Clip, Label

_FPS = 200
_MOVEMENT = re.compile(r"\d{3}_\d+_\d+")  # its first two parts name the video
_LONG_HEADER = ("subject", "name", "", "onset", "apex", "offset", "", "type")
_COLUMNS = {"subject": (), "name": ("Filename",), "emotion": ("Estimated Emotion",), "type": ()} | {
    point: (f"{point} Frame",) for point in ("onset", "apex", "offset")
}


def is_long_sheet(worksheet: Worksheet) -> bool:
    """The header's wording differs between releases, so the sheet is known by its rows."""
    rows = (cells for cells in worksheet.table if any(map(_MOVEMENT.fullmatch, cells)))
    return any(re.fullmatch(r"micro - 1/2|macro", cell, re.IGNORECASE) for cells in rows for cell in cells)


def read_samm_long(root: Path, sheet: Path) -> Source:
    folders = (folder for folder in walk(root) if re.fullmatch(r"\d{3}_\d+", folder.name))
    videos = {folder.name: Clip(folder.name, folder, folder.name[:3], _FPS) for folder in folders}
    source = Source("samm-long", root, list(videos.values()), is_sheet_alone=not videos)
    try:
        table = read_sheet(sheet, _COLUMNS, ("name", "onset", "offset", "type"), preferred="FACS_Movement_Only")
        rows, source.notes = table.rows, table.notes
    except NoHeaderError:
        worksheet = next((found for reading in readings(sheet) for found in reading if is_long_sheet(found)), None)
        if worksheet is None:
            raise
        worksheet.check_quotes(sheet)
        rows = list(rows_by_position(sheet, worksheet, _LONG_HEADER))
    rows = [row for row in rows if _MOVEMENT.fullmatch(row.text("name")) or row.text("onset").isdigit()]

    def clip_of(row: Row) -> Clip:
        name = row.text("name").rpartition("_")[0]
        if name not in videos and (videos or not _MOVEMENT.fullmatch(row.text("name"))):
            raise row.error(f"no folder for {name or row.text('name')}")
        return videos.get(name) or Clip(name, root, name[:3], _FPS)

    def labels_of(row: Row) -> list[Label]:
        label = row.label(micro=row.is_micro())
        return [replace(label, onset=max(label.onset, 1))]  # 0 is a movement under way at the first frame

    source.add_rows(rows, clip_of, labels_of)
    return source


def read_samm(root: Path, sheet: Path) -> Source:
    source, found = Source("samm", root, full_release="SAMM Long Videos"), clips_by_subject(root)

    def clip_of(row: Row) -> Clip:
        subject, name = subject_of(row), row.text("name")
        if (subject, name) not in found and found:
            raise row.error(f"no folder for {name}")
        return Clip(name, found.get((subject, name), [root])[0], typed_subject(row), _FPS)

    table = read_sheet(sheet, _COLUMNS, ("subject", "name", "onset"))
    source.notes, source.is_sheet_alone = table.notes, not found
    source.add_rows(table.rows, clip_of, lambda row: [row.label()])
    return source
