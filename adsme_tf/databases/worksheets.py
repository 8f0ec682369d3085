"""CSV files and workbooks as tables of text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from python_calamine import CalamineError, CalamineWorkbook

from adsme_tf.databases.workbook_xml import Oddities, ods_oddities, xlsx_oddities
from adsme_tf.errors import SheetError

WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})
SHEET_SUFFIXES = WORKBOOK_SUFFIXES | {".csv", ".tsv", ".txt"}
MAX_SHEET_BYTES, MAX_CELLS = 100_000_000, 20_000_000
_HEAD_BYTES = 65_536
_LAST_LINE = "\nthe end"  # stays a row of its own unless a quote is left open

Table = list[list[str]]


@dataclass(frozen=True)
class Worksheet:
    title: str  # empty for a text file
    table: Table
    separator: str = ""
    ends: tuple[int, ...] = ()  # in a text file, the line on which each row ends
    is_open: bool = False  # whether the last row runs on in a quote that is never closed

    def check_quotes(self, path: Path) -> None:
        """A stray quote makes one cell of all that follows, up to the next quote or to the end."""
        for index, (start, end) in enumerate(zip((0, *self.ends), self.ends)):
            later = [line for cell in self.table[index] for line in cell.splitlines()[1:]] if end > start + 1 else []
            if any(map(self._is_row, later)) or (self.is_open and index == len(self.ends) - 1):
                raise SheetError(f"{path}, line {start + 1}: a quote is opened and not closed; remove or double it")

    def _is_row(self, line: str) -> bool:
        cells = line.split(self.separator)
        has_values = sum(bool(re.fullmatch(r" ?\d+|.*\w\.[a-zA-Z]\w\w\w?", cell)) for cell in cells)
        return len(cells) > 2 and (has_values > 1 or (has_values == 1 and "" in cells))


def readings(path: Path, head_only: bool = False) -> Iterator[list[Worksheet]]:
    """A workbook's worksheets; or a text file as one worksheet, for each separator that it may use."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        yield read_workbook(path)
        return
    if head_only:
        with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
            text = file.read(_HEAD_BYTES)
    else:
        text = read_text(path).removeprefix("\ufeff")
    # A comma comes last: it is the decimal sign in sheets that use the others.
    for separator in (sign for sign in "\t;|," if sign == "," or sign in text[:_HEAD_BYTES]):
        lines = io.StringIO(text + _LAST_LINE, newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
        try:
            table, ends = map(list, zip(*((list(map(_text, row)), reader.line_num) for row in reader)))
        except csv.Error as error:
            cause = "a quote is opened and not closed" if "limit" in str(error) else error
            raise SheetError(f"{path}: not a readable table ({cause})") from None
        rows = len(table) - (table[-1] == [_LAST_LINE.strip()])
        if separator == "," or any(len(row) > 1 for row in table):
            yield [Worksheet("", table[:rows], separator, tuple(ends[:rows]), rows == len(table))]


def read_text(path: Path) -> str:
    try:
        return checked(path).read_bytes().decode()
    except UnicodeDecodeError:
        raise SheetError(f"{path}: not UTF-8 text; save it as 'CSV UTF-8' or as a workbook") from None


def read_workbook(path: Path) -> list[Worksheet]:
    is_ods = path.suffix.lower() == ".ods"
    try:
        with CalamineWorkbook.from_path(checked(path)) as book:
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in book.sheet_names}
            for name, sheet in sheets.items():
                if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
                    raise SheetError(f"{path}: the sheet {name!r} is past the limit of {MAX_CELLS:,} cells")
            odd = ods_oddities(path) if is_ods else xlsx_oddities(path)
            for name, sheet in sheets.items() if not is_ods else ():
                odd[name].merges += [(top, left, bottom) for (top, left), (bottom, _) in sheet.merged_cell_ranges or []]
            return [
                Worksheet(name, _table(s.to_python(skip_empty_area=False), odd[name])) for name, s in sheets.items()
            ]
    except (CalamineError, OSError, BadZipFile, ParseError) as error:
        raise SheetError(f"{path}: not a readable workbook ({error})") from None


def checked(path: Path) -> Path:
    if not path.is_file():
        raise SheetError(f"{path}: no such file")
    if path.stat().st_size > MAX_SHEET_BYTES:
        raise SheetError(f"{path}: larger than the limit of {MAX_SHEET_BYTES // 10**6} MB for a sheet")
    return path


def _table(cells: list[list], odd: Oddities) -> Table:
    """A cell that is merged down several rows, as a video's name often is, belongs to each of them."""
    table = [list(map(_text, row)) for row in cells]
    for (top, left), text in odd.cells.items():
        table += [[] for _ in range(top + 1 - len(table))]
        table[top] += [""] * (left + 1 - len(table[top]))
        table[top][left] = text
    for top, left, bottom in odd.merges:
        for row in table[top + 1 : bottom + 1]:
            row[left : left + 1] = table[top][left : left + 1]
    # Some sheets have no header, and their columns are counted from the first that is used.
    margin = min((next(left for left, cell in enumerate(row) if cell) for row in table if any(row)), default=0)
    return [row[margin:] for row in table]


def _text(cell: object) -> str:
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
    return (
        text[1:] if text[:2] in ("'=", "'+", "'-", "'@") else text
    )  # the quote that keeps a spreadsheet from running it
