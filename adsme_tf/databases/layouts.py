"""Telling what kind of source a path is, and reading it."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from adsme_tf.catalogue import EVENTS_FILE, EXPORTS, REVIEW_FILE, VIDEOS_FILE
from adsme_tf.databases import casme, casme_cubed, casme_squared, ck, exported, samm, smic
from adsme_tf.databases.boris import read_boris
from adsme_tf.databases.elan import read_elan
from adsme_tf.databases.manifest import read_intervals, read_manifest
from adsme_tf.databases.signatures import BORIS, LABELS, LIST, kind_of_sheet, kind_of_tree
from adsme_tf.databases.source import STAND_IN_FILE, Source, walk
from adsme_tf.databases.subjects import with_one_spelling
from adsme_tf.databases.worksheets import SHEET_SUFFIXES, WORKBOOK_SUFFIXES
from adsme_tf.errors import SheetError
from adsme_tf.folders import original_of
from adsme_tf.footage.inputs import find_clips, is_output_folder
from adsme_tf.footage.pictures import visible_files
from adsme_tf.progress import Notes

_ReadTable = Callable[[Path], Source]


@dataclass(frozen=True)
class Layout:
    title: str
    read: Callable[[Path, Path], Source]  # from its folder and its sheet


LAYOUTS = {
    "casme2": Layout("CASME II", casme.read_casme2),
    "casme": Layout("CASME", casme.read_casme),
    "smic-e": Layout("SMIC-E HS", smic.read_smic_e),
    "casme-squared": Layout("CAS(ME)²", casme_squared.read_casme_squared),
    "casme-cubed": Layout("CAS(ME)³", casme_cubed.read_casme_cubed),
    "samm-long": Layout("SAMM Long Videos", samm.read_samm_long),
    "samm": Layout("SAMM", samm.read_samm),
    "smic": Layout("SMIC", smic.read_smic),
    "ck+": Layout("CK+", ck.read_ck),
    "manifest": Layout("a manifest", lambda _, sheet: read_manifest(sheet)),
}
_SHEET_DEPTH = 2  # of folders, within which a database's sheet is looked for
_BORIS_ADVICE = "a BORIS project; in BORIS, choose Observations > Export events, and give that file"


def read_source(path: str | Path, fps: float | None = None) -> Source:
    """A database, a manifest, ELAN or BORIS labels, or plain videos. `fps` is for what has no rate of its own."""
    source = _read(Path(path), fps, read_manifest)
    source.fill_rate(fps)
    if source.is_sheet_alone:
        raise SheetError(f"{path}: none of the frames of {LAYOUTS[source.layout].title} lie beside its sheet, or below")
    if not source.clips:
        raise SheetError(source.problems[0] if source.problems else f"{path}: no clips found")
    return source


def read_labels(path: Path, fps: float | None = None, signed: bool = False) -> Source:
    """For scoring: any source that has intervals. Its videos need not exist, and a table may be empty."""
    source = _read(path, fps, partial(read_intervals, signed=signed))
    if source.layout == "videos":
        raise SheetError(f"{path}: not a table of intervals, an ELAN file or a database")
    return source


def sheet_above(path: Path, layout: str) -> Path | None:
    """A database's sheet, in one of the nearest folders that hold `path`."""
    for sheet in (file for folder in path.parents[: 2 + _SHEET_DEPTH] for file in _sheets_in(folder)):
        with suppress(SheetError):
            if kind_of_sheet(sheet) == layout:
                return sheet
    return None


def _read(path: Path, fps: float | None, read_table: _ReadTable) -> Source:
    if not path.exists():
        raise SheetError(f"{path}: no such file or folder")
    source, sheet = _read_folder(path, fps, read_table) if path.is_dir() else (_read_file(path, fps, read_table), path)
    source.clips, notes = with_one_spelling(source.clips)
    source.notes += notes
    for folder in (path, sheet.parent):
        if (folder / STAND_IN_FILE).is_file():
            source.stand_in = (folder / STAND_IN_FILE).read_text(encoding="utf-8").strip()
    return source


def _read_file(path: Path, fps: float | None, read_table: _ReadTable) -> Source:
    suffix = path.suffix.lower()
    if suffix == ".boris":
        raise SheetError(f"{path}: {_BORIS_ADVICE}")
    if suffix == ".eaf":
        return read_elan([path], path, fps)
    if suffix == ".json":
        return exported.read_events_json(path)
    if suffix in (".srt", ".vtt"):
        return exported.read_subtitles(path, fps)
    if suffix not in SHEET_SUFFIXES:
        return Source("videos", path, find_clips(path))
    if (kind := kind_of_sheet(path)) in LAYOUTS:
        return LAYOUTS[kind].read(path.parent, path)
    if kind is None and original_of(path).name.endswith(exported.BORIS_SUFFIX):
        return exported.read_boris_workbook(path, fps)
    return read_boris(path, fps) if kind == BORIS else read_table(path)


def _read_folder(root: Path, fps: float | None, read_table: _ReadTable) -> tuple[Source, Path]:
    """Also gives the sheet that was read. Labels that are there are never passed over for the videos alone."""
    kinds: dict[str | None, list[Path]] = defaultdict(list)
    unreadable = []
    for sheet in (file for folder in _own_folders(root, _SHEET_DEPTH) for file in _sheets_in(folder)):
        try:
            is_manifest = re.fullmatch(r"manifest\.(csv|xlsx?)", sheet.name, re.IGNORECASE)
            kinds["manifest" if is_manifest else kind_of_sheet(sheet)].append(sheet)
        except SheetError as error:
            unreadable.append(error)
    layouts = [layout for layout in LAYOUTS if layout in kinds]
    if len(layouts) > 1:
        titles = " and ".join(LAYOUTS[name].title for name in layouts)
        raise SheetError(f"{root}: holds both {titles}; name the folder or the sheet of one")
    annotated = [file for folder in _own_folders(root) for file in visible_files(folder, frozenset({".eaf"}))]
    tables, sheet = kinds[LABELS] + kinds[BORIS], root / STAND_IN_FILE
    if layouts:
        sheet = _latest(rivals := kinds[layouts[0]])
        source = (
            _read_file(sheet, fps, read_table) if layouts == ["manifest"] else LAYOUTS[layouts[0]].read(root, sheet)
        )
        others = ", ".join(str(other.relative_to(root)) for other in rivals + tables if other != sheet)
        source.notes += [f"{root}: read {sheet.relative_to(root)}, and not {others}"] * bool(others)
    elif unreadable:
        raise unreadable[0]
    elif annotated:
        source = read_elan(annotated, root, fps)
        source.notes += [f"{root}: read the ELAN files, and not {table.relative_to(root)}" for table in tables]
    elif tables[1:]:
        raise SheetError(f"{root}: both {tables[0].name} and {tables[1].name} hold labels; name one of them")
    elif tables:
        source = _read_file(sheet := tables[0], fps, read_table)
        source.notes.append(f"{root}: read the videos and labels that {sheet.relative_to(root)} lists")
    elif layout := kind_of_tree(root):
        source = LAYOUTS[layout].read(root, root)
        sheet = next((file for folder in walk(root, _SHEET_DEPTH) if (file := folder / STAND_IN_FILE).is_file()), sheet)
    elif projects := visible_files(root, frozenset({".boris"})):
        raise SheetError(f"{projects[0]}: {_BORIS_ADVICE}")
    else:
        source = Source("videos", root, find_clips(root, progress=(notes := Notes())), notes=notes.said)
        source.notes += [f"{root}: read the videos alone; name {file} to read it" for file in kinds[LIST]]
        source.notes += [f"{root}: no subject is given, so each clip counts as a person"] * (len(source.clips) > 1)
    return source, sheet


def _own_folders(root: Path, *depth: int) -> list[Path]:
    """Without the exports of a study below `root`, which are a spotter's events and not the user's labels."""
    folders = list(walk(root, *depth))
    studies = [folder / EXPORTS for folder in folders if folder.name != EXPORTS and is_output_folder(folder)]
    if is_output_folder(root) and find_clips(root)[0].path == root:  # it holds nothing but the study
        studies.remove(root / EXPORTS)
    return [folder for folder in folders if not any(map(folder.is_relative_to, studies))]


def _sheets_in(folder: Path) -> list[Path]:
    """Without a study's own tables."""
    if folder.name == EXPORTS and is_output_folder(folder.absolute().parent):
        return []
    own = (EVENTS_FILE, VIDEOS_FILE, REVIEW_FILE) if is_output_folder(folder) else ()
    files = visible_files(folder, WORKBOOK_SUFFIXES | {".csv", ".tsv"})
    return [file for file in files if file.is_file() and original_of(file).name not in own]


def _latest(sheets: list[Path]) -> Path:
    """Of a sheet's releases, the highest in the tree, then the later name; never one of macro-expressions alone."""
    return max(sheets, key=lambda sheet: (not re.search("MaE|(?i:macro)", sheet.name), -len(sheet.parts), sheet.name))
