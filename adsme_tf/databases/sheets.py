"""CSV files and workbooks as rows of named cells, however people have saved them."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from python_calamine import CalamineError, CalamineWorkbook

from adsme_tf.errors import SheetError
from adsme_tf.events import Label

WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})
SHEET_SUFFIXES = WORKBOOK_SUFFIXES | {".csv", ".tsv", ".txt"}
MAX_SHEET_BYTES, MAX_CELLS = 100_000_000, 20_000_000
_BLANKS = frozenset({"", "/", "\\", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none", "missing"})
# Thousands that cannot be decimals: parted by spaces, followed by the other sign, or more than one group.
_GROUPED = re.compile(r"\d{1,3}(?:( )\d{3})+(?:[.,]\d+)?|\d{1,3}([.,])\d{3}(?:(?:\2\d{3})*(?!\2)[.,]\d+|(?:\2\d{3})+)")
_NOT_DATA = re.compile(r"(grand )?total:?|sum:?|mean:?|average:?|`{3}\w*", re.IGNORECASE)  # as a row's first cell
_ODS_MERGE = re.compile(rb'number-rows-spanned="(?!1")')
_TITLE_ROWS = 50  # how far down a header is looked for

Table = list[list[str]]
Columns = Mapping[str, Sequence[str]]  # our name for a column, and the headings that it may go by


class NoHeaderError(SheetError):
    """The sheet is not of the kind that was expected."""


class RowError(SheetError):
    """One row cannot be used; the others can."""


@dataclass(frozen=True)
class Row:
    path: Path
    number: int  # from 1, as a spreadsheet shows it
    cells: dict[str, str]

    def error(self, cause: str) -> RowError:
        return RowError(f"{self.path}, row {self.number}: {cause}")

    def text(self, column: str) -> str:
        """A cell, or nothing where it is absent or holds a sign for "unknown"."""
        text = self.cells.get(column, "")
        return "" if text.lower() in _BLANKS else text

    @property
    def subject(self) -> str:
        """Spreadsheets turn 01 into 1 or 1.0 at will."""
        number = re.fullmatch(r"(\d+)([.,]0+)?", self.text("subject"))
        return str(int(number[1])) if number else self.text("subject")

    def decimal(self, column: str, signed: bool = False) -> float | None:
        text = normalize("NFKC", self.text(column)).lstrip("'")
        if not text:
            return None
        sign = -1 if signed and text[0] in "-−" else 1
        text = text[sign < 0 :]
        if grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1] or grouped[2], "")
        if not re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", text):
            raise self.error(f"{column} is {text!r}, not a number{'' if signed else ' from 0 up'}")
        return sign * float(text.replace(",", "."))

    def whole(self, column: str) -> int | None:
        text = self.text(column)
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
            raise self.error(f"{column} is {text!r}, which may be thousands or decimals; write the digits alone")
        value = self.decimal(column)
        if value is not None and not value.is_integer():
            raise self.error(f"{column} is {text!r}, not a whole number")
        return None if value is None else int(value)

    def is_micro(self) -> bool:
        """For a database that labels both kinds of expression."""
        kind = self.text("type").lower()
        if not kind.startswith(("micro", "macro")):
            raise self.error(f"the type is {kind!r}, neither micro nor macro")
        return kind.startswith("micro")

    def label(self, onset: str = "onset", offset: str = "offset", micro: bool = True) -> Label:
        """The row's interval. An offset of 0 means unknown, and the apex stands in; a stray apex is dropped."""
        first, apex, last = self.whole(onset), self.whole("apex"), self.whole(offset)
        if not last and not first == last == 0:
            last = apex
        if first is None or last is None:
            raise self.error(f"the {'onset' if first is None else 'offset'} is missing")
        if last < first:
            raise self.error(f"the offset {last} comes before the onset {first}")
        apex = apex if apex is not None and first <= apex <= last else None
        return Label(first, last, apex, self.text("emotion").lower(), micro)


def read_rows(path: Path, columns: Columns, required: Sequence[str]) -> list[Row]:
    """The rows under the first header that has the `required` columns, on whichever sheet that is."""
    names = {_key(heading): name for name, headings in columns.items() for heading in (name, *headings)}
    for table in _tables(path):
        for top, cells in enumerate(table[:_TITLE_ROWS]):
            header = [names.get(_key(cell), "") for cell in cells]
            if set(required) <= set(header):
                keys = [_key(cell) for cell, name in zip(cells, header) if name]
                if twice := [key for key in keys if keys.count(key) > 1]:
                    raise SheetError(f"{path}: two columns are called {twice[0]!r}")
                return [row for row in rows_of(path, table, header, top + 1) if table[row.number - 1] != cells]
    raise NoHeaderError(f"{path}: no header row with the columns {', '.join(required)}")


def rows_of(path: Path, table: Table, header: Sequence[str], start: int = 0) -> Iterator[Row]:
    """A table's rows from `start`, but for blanks and totals. Where two columns have one name, the first counts."""
    for number, cells in enumerate(table[start:], start + 1):
        named = {name: cell for name, cell in reversed(list(zip(header, cells))) if name}
        if any(named.values()) and not _NOT_DATA.fullmatch(next(filter(None, cells))):
            yield Row(path, number, named)


def read_workbook(path: Path) -> dict[str, Table]:
    try:
        with CalamineWorkbook.from_path(checked(path)) as book:
            if _is_ods(path) and _ODS_MERGE.search(zipfile.Path(path, "content.xml").read_bytes()):
                raise SheetError(f"{path}: cells that are merged down rows cannot be read from ODS; save it as XLSX")
            return {name: _table(path, book, name) for name in book.sheet_names}
    except (CalamineError, OSError) as error:
        raise SheetError(f"{path}: not a readable workbook ({error})") from None


def _table(path: Path, book: CalamineWorkbook, name: str) -> Table:
    """A cell that is merged down several rows, as a video's name often is, belongs to each of them."""
    merges = not _is_ods(path)  # calamine cannot list an ODS file's
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
        raise SheetError(f"{path}: the sheet {name!r} is past the limit of {MAX_CELLS:,} cells")
    table = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in (merges and sheet.merged_cell_ranges) or []:
        for row in table[top + 1 : bottom + 1]:
            row[left : left + 1] = table[top][left : left + 1]
    # Some sheets have no header, and their columns are counted from the first that is used.
    margin = next((left for left, column in enumerate(zip(*table)) if any(column)), 0)
    return [row[margin:] for row in table]


def _is_ods(path: Path) -> bool:
    return path.suffix.lower() == ".ods"


def _tables(path: Path) -> Iterator[Table]:
    """A workbook's sheets, or a text file split by each of the usual separators."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        yield from read_workbook(path).values()
        return
    try:
        text = checked(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SheetError(f"{path}: not UTF-8 text; save it as 'CSV UTF-8' or as a workbook") from None
    # A comma comes last: it is the decimal sign in sheets that use the others.
    for separator in "\t;|,":
        try:
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=separator != "\t")
            table = [[_text(cell) for cell in row] for row in reader]
        except csv.Error as error:
            raise SheetError(f"{path}: not a readable table ({error})") from None
        if separator == "," or any(len(row) > 1 for row in table[:_TITLE_ROWS]):
            yield table


def checked(path: Path) -> Path:
    if not path.is_file():
        raise SheetError(f"{path}: no such file")
    if path.stat().st_size > MAX_SHEET_BYTES:
        raise SheetError(f"{path}: larger than the limit of {MAX_SHEET_BYTES // 10**6} MB for a sheet")
    return path


def _text(cell: object) -> str:
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
    return text[1:] if re.match(r"'[=+\-@]", text) else text  # the quote that keeps a spreadsheet from running it


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())
