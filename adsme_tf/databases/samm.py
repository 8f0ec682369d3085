"""SAMM Long Videos; and SAMM, which is cut to the events."""

import re
from dataclasses import replace
from pathlib import Path

from adsme_tf.databases.sheets import Row, read_rows, read_workbook, rows_of
from adsme_tf.databases.source import Source, clips_by_subject, subject_of, walk
from adsme_tf.errors import SheetError
from adsme_tf.events import Clip, Label

_FPS = 200
_LONG_HEADER = ("subject", "name", "", "onset", "apex", "offset", "", "type")
_COLUMNS = {"subject": (), "name": ("Filename",), "emotion": ("Estimated Emotion",)} | {
    point: (f"{point} Frame",) for point in ("onset", "apex", "offset")
}


def read_samm_long(root: Path, sheet: Path) -> Source:
    folders = (folder for folder in walk(root) if re.fullmatch(r"\d{3}_\d+", folder.name))
    videos = {folder.name: Clip(folder.name, folder, str(int(folder.name[:3])), _FPS) for folder in folders}
    book = read_workbook(sheet)
    table = book.get("FACS_Movement_Only") or next(iter(book.values()))
    # The header's wording differs between releases, so the data is known by its names, such as 006_1_2.
    rows = [row for row in rows_of(sheet, table, _LONG_HEADER) if re.fullmatch(r"\d{3}_\d+_\d+", row.text("name"))]
    if not rows:
        raise SheetError(f"{sheet}: no row has a name such as 006_1_2 in its second column")

    def clip_of(row: Row) -> Clip:
        name = row.text("name").rpartition("_")[0]
        if name not in videos:
            raise row.error(f"no folder for {name}")
        return videos[name]

    def labels_of(row: Row) -> list[Label]:
        label = row.label(micro=row.is_micro())
        return [replace(label, onset=max(label.onset, 1))]  # 0 is a movement under way at the first frame

    source = Source("samm-long", root, list(videos.values()))
    source.add_rows(rows, clip_of, labels_of)
    return source


def read_samm(root: Path, sheet: Path) -> Source:
    source, found = Source("samm", root, full_release="SAMM Long Videos"), clips_by_subject(root)

    def clip_of(row: Row) -> Clip:
        subject, name = subject_of(row), row.text("name")
        if (subject, name) not in found:
            raise row.error(f"no folder for {name}")
        return Clip(name, found[subject, name][0], str(subject), _FPS)

    source.add_rows(read_rows(sheet, _COLUMNS, ("subject", "name", "onset")), clip_of, lambda row: [row.label()])
    return source
