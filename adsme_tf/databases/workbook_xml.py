"""What calamine does not tell of a workbook: formulas without a value, cells with errors, and merged cells in ODS."""

import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

NO_VALUE = "\0"  # stands for a formula that was never calculated
_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office"))


@dataclass
class Oddities:
    """Rows and columns count from 0."""

    cells: dict[tuple[int, int], str] = field(default_factory=dict)  # what to read in a cell's place
    merges: list[tuple[int, int, int]] = field(default_factory=list)  # top row, column and bottom row


def xlsx_oddities(path: Path) -> dict[str, Oddities]:
    """By worksheet. Programs that write formulas leave their values out, or store 0 and ask for a recalculation."""
    found: dict[str, Oddities] = defaultdict(Oddities)
    if not zipfile.is_zipfile(path):
        return found
    with zipfile.ZipFile(path) as archive:
        parts = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
        if not any(re.search(rb'<(\w+:)?f[ >]|t="e"', part) for part in parts):
            return found
        is_stale = any(
            b'fullCalcOnLoad="1"' in archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml")
        )
    import openpyxl

    with open(path, "rb") as one, open(path, "rb") as two:
        formulas, values = (openpyxl.load_workbook(f, read_only=True, data_only=f is two) for f in (one, two))
        for sheet in formulas.worksheets:
            for cell, stored in (pair for rows in zip(sheet.rows, values[sheet.title].rows) for pair in zip(*rows)):
                is_empty = stored.value is None and stored.data_type != "str"  # "str" is a formula that gave no text
                if cell.data_type == "f" and (is_empty or (is_stale and stored.value == 0)):
                    found[sheet.title].cells[cell.row - 1, cell.column - 1] = NO_VALUE
                elif stored.data_type == "e":
                    found[sheet.title].cells[cell.row - 1, cell.column - 1] = str(stored.value)
    return found


def ods_oddities(path: Path) -> dict[str, Oddities]:
    found: dict[str, Oddities] = defaultdict(Oddities)
    for table in ElementTree.fromstring(zipfile.Path(path, "content.xml").read_bytes()).iter(f"{_TABLE}table"):
        odd, top = found[table.get(f"{_TABLE}name", "")], 0
        for row in table.iter(f"{_TABLE}table-row"):
            left = 0
            for cell in row:
                if (rows := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    odd.merges.append((top, left, top + rows - 1))
                if f"{_TABLE}formula" in cell.attrib and f"{_OFFICE}value-type" not in cell.attrib and not len(cell):
                    odd.cells[top, left] = NO_VALUE
                left += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            top += int(row.get(f"{_TABLE}number-rows-repeated", 1))
    return found
