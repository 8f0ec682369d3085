"""A lab's own table of videos and labels; also a saved review, and any tool's table of events."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

from adsme_tf.databases.rows import UNKNOWN, Row
from adsme_tf.databases.sheets import TITLE_ROWS, NoHeaderError, Sheet, key_of, read_sheet
from adsme_tf.databases.source import Source
from adsme_tf.databases.studies import Studies
from adsme_tf.databases.subjects import person_key
from adsme_tf.databases.worksheets import Worksheet
from adsme_tf.errors import SheetError
from adsme_tf.events import ACCEPTED, VERDICTS, Clip, Label
from adsme_tf.footage.containers import VIDEO_SUFFIXES

COLUMNS = {
    "video": ("vid", "video name", "video file", "video id", "file", "filename", "path", "clip"),
    "subject": ("person", "participant", "subject id", "participant id", "person id"),
    "onset": ("onset frame", "onsetf", "pred onset", "start frame"),
    "apex": ("apex frame", "apexf"),
    "offset": ("offset frame", "offsetf", "pred offset", "end frame"),
    "emotion": ("estimated emotion",),
    "fps": ("frame rate",),
    "coder": ("rater", "annotator", "observer"),
} | dict.fromkeys(("type", "decision", "note", "face", "recording", "untouched"), ())
_FRAMES = ("onset", "apex", "offset")
_STARTS, _ENDS = re.compile(r".*onset|start|begin|from$|first"), re.compile(r".*offset|end|stop|to$|last|duration")
_MICRO, _MACRO = ("micro", "me"), ("macro", "mae")


def read_manifest(path: Path) -> Source:
    """Paths are relative to the manifest. A row without frames names a video in which nothing is labelled."""
    sheet, studies = read_table(path, ("video",)), Studies(path)
    source, place_of = _source(sheet), cache(os.path.realpath)
    clip_of = _clip_reader(sheet)

    def located(row: Row) -> Clip:
        """A review holds no path, so its videos are found through the study that it came from."""
        clip = clip_of(row)
        if entry := clip.recording and studies.entry_of(clip):
            return replace(clip, path=entry.clip.path, later_parts=entry.clip.later_parts)
        if clip.recording and not clip.path.exists():
            raise row.error(f"{clip.name} is not here; put the review in the output folder that it came from")
        return clip

    source.add_rows(sheet.rows, located, _labels_of, decision_of, lambda clip: (place_of(clip.path), clip.face))
    return source


def read_intervals(path: Path, signed: bool = False) -> Source:
    """As a manifest, but two subjects may have videos of one name, and a row that is given twice counts twice."""
    sheet = read_table(path, ("video", "onset", "offset"))
    source, subjects = _source(sheet), _agreed(sheet, lambda row: "" if row.subject.lower() in UNKNOWN else row.subject)
    clip_of = _clip_reader(sheet)

    def key_of_clip(clip: Clip) -> tuple[str, str, int | None]:
        """The subject may be written on a video's first row alone."""
        only = subjects.get(clip.name, "") if clip.subject.lower() in UNKNOWN else ""
        return clip.name, person_key(only or clip.subject), clip.face

    source.add_rows(sheet.rows, clip_of, partial(_labels_of, signed=signed), decision_of, key_of_clip, repeats=True)
    return source


def read_table(path: Path, required: tuple[str, ...]) -> Sheet:
    """A table of labels, refused if it can be read in two ways or may hold labels that would go unread."""
    sheet = read_sheet(path, COLUMNS, required)
    for name, (first, second) in sheet.rivals.items():
        if name in _FRAMES:
            raise SheetError(f"{path}: both {first!r} and {second!r} may be the {name}'s frame; rename one")
        sheet.notes.append(f"{path}: the {name} is read from the column {first!r}, and not from {second!r}")
    for header in sheet.headers:
        others = [heading for heading, name in header.items() if not name]
        if further := [
            heading for heading in others if re.fullmatch(r"(onset|offset)(frame|f)?\d+f?", key_of(heading))
        ]:
            raise SheetError(f"{path}: the column {further[0]!r} may hold labels; give each label a row of its own")
        if not {"onset", "offset"} & set(header.values()) and (pair := _time_headings(others)):
            raise NoHeaderError(f"{path}: {pair} may hold labels; call the columns onset and offset, in frames")
    for worksheet in filter(_may_hold_labels, sheet.unread):
        raise SheetError(f"{path}: the worksheet {worksheet.title} may hold labels, but lacks video, onset or offset")
    _check_one_coder(sheet)
    return sheet


def has_frames(row: Row) -> bool:
    return any(row.text(column) for column in _FRAMES)


def decision_of(row: Row) -> str:
    """A row that no review has marked is accepted."""
    decision = row.text("decision").lower() or ACCEPTED
    if decision not in VERDICTS:
        raise row.error(f"the decision is {decision!r}, not accepted, rejected or undecided")
    return decision


def _source(sheet: Sheet) -> Source:
    notes = list(sheet.notes)
    if kinds := sorted(
        {kind for row in sheet.rows if not (kind := row.text("type")).lower().startswith(_MICRO + _MACRO)} - {""}
    ):
        notes.append(f"{sheet.path}: rows of the type {', '.join(kinds[:5])} count as micro-expressions")
    return Source("manifest", sheet.path, notes=notes, is_review=any(row.text("decision") for row in sheet.rows))


@lru_cache(1024)
def _name(video: str) -> str:
    return Path(os.path.normpath(video.replace("\\", "/"))).as_posix() if video else ""


def _agreed(sheet: Sheet, read: Callable[[Row], str]) -> dict[str, str]:
    """For each video, what its rows say where all that say anything agree."""
    said: dict[str, dict[str, str]] = defaultdict(dict)
    for row in sheet.rows:
        if value := read(row):
            said[_name(row.typed("video"))].setdefault(person_key(value), value)
    return {name: next(iter(values.values())) for name, values in said.items() if len(values) == 1}


def _clip_reader(sheet: Sheet) -> Callable[[Row], Clip]:
    """A row without a face or a recording has those of its video's other rows."""
    faces, recordings = (_agreed(sheet, partial(Row.text, column=column)) for column in ("face", "recording"))
    path_of = cache(sheet.path.parent.joinpath)

    def clip_of(row: Row) -> Clip:
        if not (name := _name(row.typed("video"))):
            raise row.error("no video is named")
        face, recording = row.whole("face"), row.text("recording")
        if not (face or recording) and faces.get(name, "").isdecimal():
            face = int(faces[name])
        emotion = row.text("emotion") if not has_frames(row) and decision_of(row) == ACCEPTED else ""
        clip = Clip(name, path_of(name), row.subject, row.decimal("fps"), (), emotion, face or None)
        return replace(clip, recording=known.lower()) if (known := recording or recordings.get(name)) else clip

    return clip_of


def _labels_of(row: Row, signed: bool = False) -> list[Label]:
    decision_of(row)
    return [row.label(micro=not _is_macro(row), signed=signed)] if has_frames(row) or row.fault else []


def _is_macro(row: Row) -> bool:
    return (row.text("type") or row.worksheet * row.worksheet.lower().startswith("macro")).lower().startswith(_MACRO)


def _time_headings(headings: list[str]) -> str:
    """Headings that look like the two ends of an interval, in words; nothing if there are none."""
    starts, ends = ([h for h in headings if pattern.match(key_of(h))] for pattern in (_STARTS, _ENDS))
    is_sure = any("onset" in key_of(heading) for heading in starts)
    return " and ".join(map(repr, starts[:1] + ends[:1])) if is_sure or (starts and ends) else ""


def _may_hold_labels(worksheet: Worksheet) -> bool:
    """It has headings for an interval over numbers; or it has no header, and begins with a video and two numbers."""
    rows = [cells for cells in worksheet.table[:TITLE_ROWS] if any(cells)]
    numbered = [sum(cell.replace(".", "", 1).isdigit() for cell in cells) > 1 for cells in rows]
    if numbered[:1] == [True] and any(Path(cell).suffix.lower() in VIDEO_SUFFIXES for cell in rows[0]):
        return True
    return any(below and _time_headings(cells) for cells, below in zip(rows, numbered[1:]))


def _check_one_coder(sheet: Sheet) -> None:
    """Two coders' labels of one video would count each movement twice. A worksheet may be a coder's."""
    first: dict[tuple[object, ...], Row] = {}
    for row in filter(has_frames, sheet.rows):
        video = _name(row.typed("video")), person_key(row.subject), row.text("face")
        if row.text("coder") and person_key((other := first.setdefault(video, row)).text("coder")) != person_key(
            row.text("coder")
        ):
            coders = f"{other.text('coder')} and {row.text('coder')}"
            raise SheetError(f"{row.place}: {video[0]} has labels of the coders {coders}; give one coder's rows")
        if row.worksheet != (other := first.setdefault((*video, _is_macro(row)), row)).worksheet:
            raise SheetError(
                f"{row.place}: {video[0]} has labels on the worksheet {other.worksheet} too, perhaps another coder's "
                "or person's; give each video one worksheet, or its own path or subject"
            )
