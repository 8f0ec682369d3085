"""CAS(ME)³ part A: long videos, each as a folder of colour frames beside one of depth."""

import re
from pathlib import Path

from adsme_tf.databases.rows import Row
from adsme_tf.databases.sheets import read_sheet
from adsme_tf.databases.source import Source, walk
from adsme_tf.databases.subjects import person_key
from adsme_tf.events import Clip

SUBJECT = re.compile(r"spNO\.\d+", re.IGNORECASE)
_FPS = 30
_COLUMNS = {"name": ("Filename",)} | dict.fromkeys(("subject", "onset", "apex", "offset", "emotion"), ())


def read_casme_cubed(root: Path, sheet: Path) -> Source:
    def clip(subject: str, video: str, path: Path) -> Clip:
        return Clip(f"{subject}/{video}/color", path, subject, _FPS, aliases=(video, f"{subject}_{video}"))

    folders = [path for path in walk(root) if path.name == "color" and SUBJECT.fullmatch(path.parent.parent.name)]
    videos = {(person_key(p.parts[-3]), p.parent.name.lower()): clip(p.parts[-3], p.parent.name, p) for p in folders}

    def clip_of(row: Row) -> Clip:
        subject, video = row.subject, row.typed("name").lower()  # the sheet's may be in upper case
        if (key := (person_key(subject), video)) not in videos and folders:
            raise row.error(f"no folder for {subject}/{video}")
        return videos.get(key) or clip(subject, video, root)

    table = read_sheet(sheet, _COLUMNS, ("subject", "name", "onset", "offset"), preferred="label")
    source = Source("casme-cubed", root, list(videos.values()), notes=table.notes, is_sheet_alone=not folders)
    source.add_rows(table.rows, clip_of, lambda row: [row.label()])
    return source
