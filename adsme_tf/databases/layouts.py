"""Telling what kind of source a path is, and reading it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from adsme_tf.databases import casme, casme_squared, ck, samm, smic
from adsme_tf.databases.boris import read_boris
from adsme_tf.databases.elan import read_elan
from adsme_tf.databases.manifest import read_intervals, read_manifest
from adsme_tf.databases.sheets import SHEET_SUFFIXES, WORKBOOK_SUFFIXES, NoHeaderError
from adsme_tf.databases.source import STAND_IN_FILE, Source, walk
from adsme_tf.errors import SheetError
from adsme_tf.footage.inputs import find_clips
from adsme_tf.footage.pictures import visible_files


@dataclass(frozen=True)
class Layout:
    title: str
    sign: str  # a pattern for the name of its workbook, or of a folder where it has none
    read: Callable[[Path, Path], Source]


LAYOUTS = {
    "casme2": Layout("CASME II", r"casme.?(2|ii).?coding.*\.xlsx?", casme.read_casme2),
    "casme": Layout("CASME", r"casme[-_ ]?(1|i)?[-_ ]?coding.*\.xlsx?|casme\.xlsx?", casme.read_casme),
    "smic-e": Layout("SMIC-E HS", r"smic.hs.e.*\.xlsx?", smic.read_smic_e),
    "casme-squared": Layout("CAS(ME)²", r"cas\(me\).*code.*\.xlsx?", casme_squared.read_casme_squared),
    "samm-long": Layout("SAMM Long Videos", r"samm.longvideos.*\.xlsx?", samm.read_samm_long),
    "samm": Layout("SAMM", r"samm.micro.*\.xlsx?", samm.read_samm),
    "smic": Layout("SMIC", r"smic_all_(cropped|raw)", smic.read_smic),
    "ck+": Layout("CK+", r"cohn-kanade-images", ck.read_ck),
    "manifest": Layout("a manifest", r"manifest\.(csv|xlsx?)", lambda _, sheet: read_manifest(sheet)),
}
_ELAN = frozenset({".eaf"})


def read_source(path: str | Path, fps: float | None = None) -> Source:
    """A database, a manifest, ELAN or BORIS labels, or plain videos. `fps` is for what has no rate of its own."""
    source = _read(Path(path), fps, read_manifest)
    source.fill_rate(fps)
    if not source.clips:
        raise SheetError(source.problems[0] if source.problems else f"{path}: no clips found")
    return source


def read_labels(path: Path, fps: float | None = None) -> Source:
    """For scoring: any source that has intervals. A table's videos need not exist, and it may be empty."""
    source = _read(path, fps, read_intervals)
    if source.layout == "videos":
        raise SheetError(f"{path}: not a table of intervals, an ELAN file or a database")
    return source


def _read(path: Path, fps: float | None, read_table: Callable[[Path], Source]) -> Source:
    if not path.exists():
        raise SheetError(f"{path}: no such file or folder")
    is_sheet = path.is_file() and path.suffix.lower() in SHEET_SUFFIXES
    root = path.parent if path.is_file() else path
    found = _signs([path] if is_sheet else _entries(path) if path.is_dir() else [])
    if len(found) > 1:
        titles = " and ".join(LAYOUTS[name].title for name in found)
        raise SheetError(f"{path}: holds both {titles}; name the folder or the sheet of one")
    annotated = visible_files(path, _ELAN) if path.is_dir() else [path] * (path.suffix.lower() in _ELAN)
    if found and "manifest" not in found:
        [(name, sign)] = found.items()
        source = LAYOUTS[name].read(root, sign)
    elif found or is_sheet:
        source = _read_sheet(found.get("manifest", path), fps, read_table)
    else:
        source = read_elan(annotated, fps) if annotated else Source("videos", path, find_clips(path))
    for folder in (root, *(above for sign in found.values() for above in sign.parents[: 1 + sign.is_dir()])):
        if (folder / STAND_IN_FILE).is_file():
            source.stand_in = (folder / STAND_IN_FILE).read_text(encoding="utf-8").strip()
    return source


def _read_sheet(path: Path, fps: float | None, read_table: Callable[[Path], Source]) -> Source:
    try:
        return read_table(path)
    except NoHeaderError:
        with suppress(NoHeaderError):
            return read_boris(path, fps)
        raise


def _entries(root: Path) -> list[Path]:
    sheets = WORKBOOK_SUFFIXES | {".csv"}
    return [entry for folder in walk(root, 2) for entry in (folder.resolve(), *visible_files(folder, sheets))]


def _signs(entries: list[Path]) -> dict[str, Path]:
    """Each layout that shows, with its sign. Of two releases of one sheet, the later name wins."""
    return {
        name: entry
        for entry in sorted(entries, key=lambda entry: (-len(entry.parts), entry.name))
        for name, layout in LAYOUTS.items()
        if re.fullmatch(layout.sign, entry.name, re.IGNORECASE)
    }
