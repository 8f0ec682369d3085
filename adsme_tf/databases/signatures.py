"""Knowing a sheet or a database by what is in it, whatever it is called."""

import os
import re
from pathlib import Path

from adsme_tf.databases import boris, casme_cubed, casme_squared, manifest, samm
from adsme_tf.databases.sheets import TITLE_ROWS, key_of
from adsme_tf.databases.source import walk
from adsme_tf.databases.subjects import subject_number
from adsme_tf.databases.worksheets import readings
from adsme_tf.footage.inputs import subfolders
from adsme_tf.footage.pictures import IMAGE_SUFFIXES, visible_files

LABELS, BORIS, LIST = "labels", "boris", "list"  # tables that are no database's: with intervals, or of videos alone
# Beside Subject and Filename. The first that fits counts.
_HEADINGS = [
    ("samm", {"inducementcode", "estimatedemotion"}),
    ("samm-long", {"inducementcode"}),
    ("smic-e", {"onsetf", "offsetf", "totalvl"}),
    ("smic-e", {"onsetf", "offsetf", "onset2f"}),
    ("casme", {"onsetf", "apexf1", "offsetf"}),
    ("casme2", {"onsetframe", "apexframe", "offsetframe", "estimatedemotion"}),
]
_SAMPLE = 10  # rows under a header that are looked at
_TREE_DEPTH = 6


def kind_of_sheet(path: Path) -> str | None:
    """A database's layout; or else `LABELS`, `BORIS` or `LIST`; or nothing."""
    worksheets = [worksheet for reading in readings(path, head_only=True) for worksheet in reading]
    headers = [
        ([key_of(cell) for cell in cells], worksheet.table[top + 1 : top + 1 + _SAMPLE])
        for worksheet in worksheets
        for top, cells in enumerate(worksheet.table[:TITLE_ROWS])
    ]
    if layout := next(filter(None, (_database(path, keys, below) for keys, below in headers)), None):
        return layout
    if any(map(casme_squared.is_event_sheet, worksheets)):
        return "casme-squared"
    if any(map(samm.is_long_sheet, worksheets)):
        return "samm-long"
    tables = ((BORIS, boris.COLUMNS, boris.SIGNS), (LABELS, manifest.COLUMNS, ("video", "onset")))
    for kind, columns, wanted in (*tables, (LIST, manifest.COLUMNS, ("video",))):
        ways = [{key_of(heading) for heading in (name, *columns[name])} for name in wanted]
        if any(all(way.intersection(keys) for way in ways) for keys, _ in headers):
            return kind
    return None


def kind_of_tree(root: Path) -> str | None:
    """The layout of a database that has no sheet."""
    for folder in walk(root, _TREE_DEPTH):
        if folder.name == "micro" and subject_number(folder.resolve().parent.name) is not None:
            if {"negative", "positive", "surprise"} & {child.name for child in subfolders(folder)}:
                return "smic"
        elif re.fullmatch(r"S\d{3}/\d{3}", "/".join(folder.parts[-2:])):
            pictures = visible_files(folder, IMAGE_SUFFIXES)
            if pictures and re.fullmatch(r"S\d{3}_\d{3}_\d{8}", pictures[0].stem):
                return "ck+"
    return None


def _database(path: Path, keys: list[str], below: list[list[str]]) -> str | None:
    """A lab may copy a database's headings, but it names its files as paths, and its people in its own way."""
    if not {"subject", "filename"} <= set(keys):
        return None
    rows = [row for cells in below if (row := dict(zip(keys, cells))).get("filename")]
    names = [row["filename"] for row in rows]
    paths = [name for name in names if re.search(r"[/\\]|\.\w{2,4}$", name) or os.path.exists(path.parent / name)]
    if 2 * len(paths) >= len(names):
        return None
    if casme_cubed.SUBJECT.fullmatch(subject := rows[0].get("subject", "")):
        return "casme-cubed" if {"onset", "offset"} <= set(keys) else None
    fitting = (layout for layout, headings in _HEADINGS if headings <= set(keys))
    return next(fitting, None) if subject_number(subject.removesuffix(".0")) is not None else None
