"""Finding the header in each worksheet, and the rows under it. Whatever is passed over is told of."""

import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from adsme_tf.databases.rows import Row
from adsme_tf.databases.worksheets import Worksheet, read_text, readings
from adsme_tf.errors import SheetError

_TOTAL = re.compile(r"(grand |sub ?)?total:?|sum:?|mean:?|average:?", re.IGNORECASE)  # as a row's first cell
_FENCE = re.compile(r"`{3}\w*")
TITLE_ROWS = 100  # how far down a header is looked for

Columns = Mapping[str, Sequence[str]]  # our name for a column, and the headings that it may go by


class NoHeaderError(SheetError):
    """The sheet is not of the kind that was expected."""


@dataclass
class Sheet:
    path: Path
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # the choices that were made in reading it
    headers: list[dict[str, str]] = field(default_factory=list)  # each heading, and our name for it if it has one
    rivals: dict[str, tuple[str, str]] = field(default_factory=dict)  # two headings for one name, the first being read
    unread: list[Worksheet] = field(default_factory=list)  # those that hold something, but not the header


def read_sheet(path: Path, columns: Columns, required: Sequence[str], preferred: str = "") -> Sheet:
    """The rows under every header with the `required` columns; of the `preferred` worksheet alone, if it has one."""
    names = {key_of(heading): name for name, headings in columns.items() for heading in (name, *headings)}
    for worksheets in readings(path):
        sheet, used = Sheet(path), [worksheet for worksheet in worksheets if any(map(any, worksheet.table))]
        tops = {worksheet.title: _first_header(worksheet, names, required) for worksheet in used}
        read = [w for w in used if tops[w.title] is not None and (w.title == preferred or tops.get(preferred) is None)]
        for worksheet in read:
            worksheet.check_quotes(path)
            _add_rows(sheet, worksheet, tops[worksheet.title] or 0, names, required, len(used) > 1)
        if read:
            sheet.unread = [worksheet for worksheet in used if worksheet.title not in {w.title for w in read}]
            if len(used) > 1:
                titles, others = (", ".join(w.title for w in some) for some in (read, sheet.unread))
                sheet.notes.append(f"{path}: read the worksheets {titles}" + f", and not {others}" * bool(others))
            return sheet
    raise NoHeaderError(f"{path}: no header row with the columns {', '.join(required)}")


def rows_by_position(path: Path, worksheet: Worksheet, header: Sequence[str]) -> Iterator[Row]:
    """For a worksheet that has no header of its own."""
    for number, cells in enumerate(worksheet.table, 1):
        if any((named := {name: cell for name, cell in zip(header, cells) if name}).values()):
            yield Row(path, number, named)


def without_rows(rows: list[Row]) -> str:
    """The text of these rows' file, with every other line as it is."""
    dropped = {line for row in rows for line in row.lines}
    lines = io.StringIO(read_text(rows[0].path), newline="")
    return "".join(line for index, line in enumerate(lines) if index not in dropped)


@lru_cache(4096)
def key_of(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _names_in(cells: list[str], names: dict[str, str]) -> list[str]:
    return [names.get(key_of(cell), "") if cell and not cell[0].isdigit() else "" for cell in cells]


def _first_header(worksheet: Worksheet, names: dict[str, str], required: Sequence[str]) -> int | None:
    """A title may be the word Video alone, so a header of one column gives way to a fuller one."""
    found = [set(_names_in(cells, names)) - {""} for cells in worksheet.table[:TITLE_ROWS]]
    tops = [top for top, header in enumerate(found) if set(required) <= header]
    return next((top for top in tops if len(found[top]) > 1), min(tops, default=None))


def _add_rows(
    sheet: Sheet, worksheet: Worksheet, top: int, names: dict[str, str], required: Sequence[str], titled: bool
) -> None:
    """A later header starts a new table, whose columns may be in another order."""
    title, above, ends = worksheet.title * titled, worksheet.table[:top], (0, *worksheet.ends)
    headings: list[str] = []
    for index, cells in enumerate(worksheet.table[top:], top):
        found = _names_in(cells, names)
        if index == top or cells == headings or (set(required) <= set(found) and len(set(found) - {""}) > 1):
            headings, header = cells, found
            keys = [key_of(cell) for cell, name in zip(cells, header) if name]
            if twice := [key for key in keys if keys.count(key) > 1]:
                raise SheetError(f"{sheet.path}: two columns are called {twice[0]!r}")
            sheet.headers.append(dict(zip(headings, header)))
            continue
        named: dict[str, str] = {}
        for name, heading, cell in zip(header, headings, cells):
            if name and named.setdefault(name, cell) != cell:
                sheet.rivals.setdefault(name, (headings[header.index(name)], heading))
        # An unquoted separator in a cell shifts the rest, which matters unless it is in the last one, as a note's is.
        is_shifted = worksheet.separator and any(cells[len(header) :]) and header[-1] not in ("", "note")
        fault = f"more cells than the header has; is a {worksheet.separator!r} in one not quoted?" if is_shifted else ""
        lines = range(ends[index], ends[index + 1]) if worksheet.ends else range(0)
        row = Row(sheet.path, index + 1, named, title, lines, above, fault)
        if not any(named.values()) or _FENCE.fullmatch(first := next(filter(None, cells))):
            continue
        if _TOTAL.fullmatch(first) and _is_total(row, first, sheet.rows):
            sheet.notes.append(f"{row.place}: taken for a row of totals, and left out")
        else:
            sheet.rows.append(row)


def _is_total(row: Row, word: str, earlier: list[Row]) -> bool:
    """A person or a folder may be called Sum. A row of totals names no video: at most it counts them."""
    video = row.cells.get("video", row.cells.get("name", ""))
    if video == word:
        return not os.path.exists(row.path.parent / video)
    are_numbers = not earlier or earlier[-1].cells.get("video", "").isdigit()
    return not video or (video.isdigit() and not are_numbers)
