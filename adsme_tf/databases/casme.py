"""CASME and CASME II: one short clip for each row of the coding sheet."""

import re
from pathlib import Path

from adsme_tf.databases.rows import Row
from adsme_tf.databases.sheets import read_sheet
from adsme_tf.databases.source import Source, clips_by_subject, subject_of, typed_subject
from adsme_tf.events import Clip, Label

_COLUMNS = {
    "subject": (),
    "name": ("Filename",),
    "onset": ("OnsetF", "OnsetFrame"),
    "apex": ("ApexF1", "ApexFrame"),
    "offset": ("OffsetF", "OffsetFrame"),
    "emotion": ("Estimated Emotion",),
}


def read_casme(root: Path, sheet: Path) -> Source:
    return _read(Source("casme", root), sheet, 60, "the raw CASME frames")


def read_casme2(root: Path, sheet: Path) -> Source:
    return _read(Source("casme2", root), sheet, 200, "CASME2_RAW")


def _read(source: Source, sheet: Path, fps: float, full_release: str) -> Source:
    found = clips_by_subject(source.path)

    def is_cut(path: Path) -> bool:
        trees = Path(source.path.resolve().name, path.relative_to(source.path)).as_posix()
        return bool(re.search("selected|cropped", trees, re.IGNORECASE))

    # The trees are never mixed. Whole frame folders serve best, then videos, then clips cut to the event.
    def rank(path: Path) -> tuple[bool, bool, bool]:
        return is_cut(path), not path.is_dir(), "cropped" in path.as_posix().lower()

    best = min((rank(path) for paths in found.values() for path in paths), default=(False, False, False))
    source.full_release = full_release if best[0] else ""

    def clip_of(row: Row) -> Clip:
        subject, name = subject_of(row), row.text("name")
        path = next((path for path in found.get((subject, name.lower()), []) if rank(path) == best), None)
        if path is None and found:
            raise row.error(f"no frames or video for sub{subject:02}/{name}")
        return Clip(f"sub{subject:02}/{name}", path or source.path, typed_subject(row), fps)

    def labels_of(row: Row) -> list[Label]:
        label = row.label()
        return [label.moved(-1) if best[1] else label]  # sheets count from 1, videos from 0

    table = read_sheet(sheet, _COLUMNS, ("subject", "name", "onset", "offset"))
    source.notes, source.is_sheet_alone = table.notes, not found
    source.add_rows(table.rows, clip_of, labels_of)
    return source
