"""CAS(ME)²: long videos, and a workbook without headers whose other sheets translate its names."""

import re
from itertools import dropwhile
from pathlib import Path

from adsme_tf.databases.sheets import Row, read_workbook, rows_of
from adsme_tf.databases.source import Source, clips_by_subject, subject_number, subject_of
from adsme_tf.errors import SheetError
from adsme_tf.events import Clip

_FPS = 30
_FOLDER = re.compile(r"s\d+", re.IGNORECASE)
_SHEETS = {
    "CASFEcode_final": ("subject", "name", "onset", "apex", "offset", "", "emotion", "type"),
    "naming rule1": ("folder", "subject"),
    "naming rule2": ("code", "name"),
}


def read_casme_squared(root: Path, sheet: Path) -> Source:
    book = read_workbook(sheet)
    if missing := [name for name in _SHEETS if name not in book]:
        raise SheetError(f"{sheet}: the sheet {missing[0]!r} is missing")
    # This sheet's first column may be empty, so its columns are counted from a person's folder, such as s15.
    book["naming rule1"] = [
        list(dropwhile(lambda cell: not _FOLDER.fullmatch(cell), row)) for row in book["naming rule1"]
    ]
    events, people, stimuli = (list(rows_of(sheet, book[name], header)) for name, header in _SHEETS.items())
    subjects = {subject_number(row.text("folder")): subject_number(row.subject) for row in people}
    codes = {row.text("name"): row.text("code").zfill(4) for row in stimuli}

    # Every video counts, labelled or not. Folders are matched on the code, since one name is misspelt.
    videos = {}
    for (folder, name), paths in clips_by_subject(root).items():
        whole = [path for path in paths if path.is_dir() and "rawpic" in path.resolve().parts]
        if whole and folder in subjects:
            subject, code = subjects[folder], name.partition("_")[2][:4]
            videos[subject, code] = Clip(f"s{folder}/{whole[0].name}", whole[0], str(subject), _FPS)

    def clip_of(row: Row) -> Clip:
        key = subject_of(row), codes.get(row.text("name").rpartition("_")[0], "")
        if key not in videos:
            raise row.error(f"no folder in rawpic for subject {key[0]}, {row.text('name')}")
        return videos[key]

    source = Source("casme-squared", root, list(videos.values()))
    source.add_rows(events, clip_of, lambda row: [row.label(micro=row.is_micro())])
    return source
