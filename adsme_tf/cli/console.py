"""What the commands print: results on stdout, and progress, notes and errors on stderr."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box, progress
from rich.console import Console
from rich.table import Table

from adsme_tf.progress import Progress

# Without markup, a file called "[red]" stays a name.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(stderr=True, markup=False, highlight=False, emoji=False)


class Bars(Progress):
    """Progress bars on a terminal, and nothing but the messages in a log."""

    @contextmanager
    def task(self, title: str, total: float | None) -> Iterator[Callable[..., None]]:
        columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
        timing = progress.TaskProgressColumn(), progress.TimeRemainingColumn()
        with progress.Progress(*columns, *timing, console=err, transient=True, disable=not err.is_terminal) as bars:
            task = bars.add_task(printable(title), total=total)
            yield lambda amount=1: bars.advance(task, amount)

    def say(self, message: str) -> None:
        err.print(printable(message), soft_wrap=True)


def show(line: str) -> None:
    out.print(printable(line), soft_wrap=True)


def show_error(message: object) -> None:
    err.print(printable(f"error: {message}"), style="red", soft_wrap=True)


def finish(failures: Sequence[str]) -> None:
    """End a batch that has done what it could."""
    for failure in failures:
        show_error(failure)
    if failures:
        raise SystemExit(1)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    out.print(table)


def printable(text: str) -> str:
    """One line, without the control characters by which a file's name could steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
