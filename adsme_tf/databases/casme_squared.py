"""CAS(ME)²: long videos, and a workbook without headers whose other sheets translate its names."""

import re
from pathlib import Path

from adsme_tf.databases.rows import Row
from adsme_tf.databases.sheets import rows_by_position
from adsme_tf.databases.source import Source, clips_by_subject, subject_of
from adsme_tf.databases.worksheets import Worksheet, readings
from adsme_tf.errors import SheetError
from adsme_tf.events import Clip

_FPS = 30
_HEADER = ("subject", "name", "onset", "apex", "offset", "", "emotion", "type")
_EVENT = re.compile(r"\d+\|[a-z]+\d+_\d+\|([^|]*\|){5}m[ia]cro-expression", re.IGNORECASE)
_PERSON = re.compile(r"(?:^|\|)s(\d+)\|(\d+)(?:\||$)", re.IGNORECASE)  # a folder such as s15, and its subject
_STIMULUS = re.compile(r"(\d{3,4})\|([a-z]+\d+)(?:\||$)", re.IGNORECASE)  # a code such as 0101, and its name


def is_event_sheet(worksheet: Worksheet) -> bool:
    return any(_EVENT.match("|".join(cells)) for cells in worksheet.table)


def sheet_names(sheet: Path) -> dict[tuple[int, str], tuple[str, str]]:
    """For each folder's number and video's code, the subject and the name that the sheet gives them."""
    lines = ["|".join(cells) for worksheet in next(readings(sheet)) for cells in worksheet.table]
    people = {int(match[1]): str(int(match[2])) for match in map(_PERSON.search, lines) if match}
    stimuli = {match[1].zfill(4): match[2] for match in map(_STIMULUS.match, lines) if match}
    return {(folder, code): (subject, name) for folder, subject in people.items() for code, name in stimuli.items()}


def read_casme_squared(root: Path, sheet: Path) -> Source:
    names = sheet_names(sheet)
    # Every video counts, labelled or not. Folders are matched on the code, since one name is misspelt.
    folders = {
        (folder, name.partition("_")[2][:4]): path
        for (folder, name), paths in clips_by_subject(root).items()
        for path in paths
        if path.is_dir() and "rawpic" in path.resolve().parts
    }
    if folders and not names:
        raise SheetError(f"{sheet}: the two worksheets of naming rules are missing")
    videos = {}
    for (folder, code), (subject, name) in names.items():
        if (folder, code) in folders or not folders:
            path = folders.get((folder, code), root / f"{folder}_{code}")
            videos[subject, name] = Clip(f"s{folder}/{path.name}", path, subject, _FPS, aliases=(name,))

    def clip_of(row: Row) -> Clip:
        key = subject, name = str(subject_of(row)), row.text("name").rpartition("_")[0]
        if key not in videos and folders:
            raise row.error(f"no folder in rawpic for subject {subject}, {row.text('name')}")
        return videos.get(key) or Clip(f"{subject}/{name}", root, subject, _FPS)

    events = next(filter(is_event_sheet, (worksheet for reading in readings(sheet) for worksheet in reading)))
    events.check_quotes(sheet)
    rows = [row for row in rows_by_position(sheet, events, _HEADER) if any(map(str.isdigit, row.cells.values()))]
    source = Source("casme-squared", root, list(videos.values()), is_sheet_alone=not folders)
    source.add_rows(rows, clip_of, lambda row: [row.label(micro=row.is_micro())])
    return source
