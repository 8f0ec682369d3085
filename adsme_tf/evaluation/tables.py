"""Tables of figures, as Markdown to read and as CSV to work on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from adsme_tf.files import write_table
from adsme_tf.folders import Folder


@dataclass(frozen=True)
class Table:
    name: str  # of its file
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""

    def cells(self) -> list[list[str]]:
        return [[as_text(cell) for cell in row] for row in self.rows]

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.cells()]
        table = "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)
        return "\n\n".join(filter(None, [f"## {self.title}", table, self.note])) + "\n"

    def save(self, folder: Folder) -> None:
        folder.write(f"{self.name}.csv", partial(write_table, header=self.header, rows=self.rows))

    def _repr_markdown_(self) -> str:
        return self.markdown()


def as_text(cell: object) -> str:
    if isinstance(cell, tuple):
        return " to ".join(map(as_text, cell))
    if isinstance(cell, float):
        return f"{cell:.3f}" if abs(cell) <= 1 else f"{cell:.2f}" if abs(cell) < 10 else f"{cell:.1f}"
    return "–" if cell is None else str(cell)
