"""A row of a sheet, and its cells as names, numbers and labels, however people have typed them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from adsme_tf.databases.workbook_xml import NO_VALUE
from adsme_tf.errors import SheetError
from adsme_tf.events import Label

_SIGNS = frozenset({"", "/", "\\", "-", "–", "—", "?", "n/a", "#n/a"})  # for "unknown"
UNKNOWN = _SIGNS | {"na", "nan", "null", "none", "missing"}  # these words may also be a person's code
# Thousands that cannot be decimals: parted by spaces, followed by the other sign, or more than one group.
_GROUPED = re.compile(r"\d{1,3}(?:( )\d{3})+(?:[.,]\d+)?|\d{1,3}([.,])\d{3}(?:(?:\2\d{3})*(?!\2)[.,]\d+|(?:\2\d{3})+)")


class RowError(SheetError):
    """One row cannot be used; the others can."""


@dataclass(frozen=True)
class Row:
    path: Path
    number: int  # from 1, as a spreadsheet shows it
    cells: dict[str, str]
    worksheet: str = ""  # named only where there are several
    lines: range = range(0)  # in a text file, from 0
    above: Sequence[list[str]] = ()  # the rows over the header
    fault: str = ""  # why none of its cells can be trusted

    @property
    def place(self) -> str:
        return f"{self.path}, {f'worksheet {self.worksheet}, ' * bool(self.worksheet)}row {self.number}"

    def error(self, cause: str) -> RowError:
        return RowError(f"{self.place}: {cause}")

    def typed(self, column: str) -> str:
        """A cell as it is, or nothing where it is absent."""
        if (text := self.cells.get(column, "")) == NO_VALUE:
            raise SheetError(f"{self.place}: {column} is a formula with no stored value; open the workbook and save it")
        return text

    def text(self, column: str) -> str:
        """A cell, or nothing where it is absent or says "unknown"."""
        text = self.typed(column)
        return "" if text.lower() in UNKNOWN else text

    @property
    def subject(self) -> str:
        """As typed, but for the decimal that pandas gives a whole number."""
        text = self.typed("subject")
        return "" if text.lower() in _SIGNS else re.sub(r"^(\d+)[.,]0$", r"\1", text)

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

    def whole(self, column: str, signed: bool = False) -> int | None:
        text = self.text(column)
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
            raise self.error(f"{column} is {text!r}, which may be thousands or decimals; write the digits alone")
        value = self.decimal(column, signed)
        if value is not None and not value.is_integer():
            raise self.error(f"{column} is {text!r}, not a whole number")
        return None if value is None else int(value)

    def is_micro(self) -> bool:
        """For a database that labels both kinds of expression."""
        kind = self.text("type").lower()
        if not kind.startswith(("micro", "macro")):
            raise self.error(f"the type is {kind!r}, neither micro nor macro")
        return kind.startswith("micro")

    def label(self, onset: str = "onset", offset: str = "offset", micro: bool = True, signed: bool = False) -> Label:
        """The row's interval. An offset of 0 or -1 is unknown, and the apex stands in; a stray apex, such as -1, is
        dropped. A `signed` onset may lie before the first frame, as spotters' do."""
        if self.fault:
            raise self.error(self.fault)
        first, apex, last = self.whole(onset, signed), self.whole("apex", True), self.whole(offset, True)
        if last is None or (last in (0, -1) and first is not None and last < first):
            last = apex if apex is not None and apex >= 0 else None
        if first is None or last is None:
            raise self.error(f"the {'onset' if first is None else 'offset'} is missing")
        if last < first:
            raise self.error(f"the offset {last} comes before the onset {first}")
        apex = apex if apex is not None and max(first, 0) <= apex <= last else None
        return Label(first, last, apex, self.text("emotion"), micro)
