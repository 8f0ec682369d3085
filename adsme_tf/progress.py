"""How long jobs tell of their progress. The library prints nothing; the command line plugs in bars."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from operator import length_hint
from typing import TypeVar

Item = TypeVar("Item")


class Progress:
    """Shows nothing. Subclass it to show something."""

    @contextmanager
    def task(self, title: str, total: float | None) -> Iterator[Callable[..., None]]:
        """Gives a function to call with each amount of work done, 1 by default."""
        yield lambda amount=1: None

    def each(self, title: str, items: Iterable[Item], total: int | None = None) -> Iterator[Item]:
        """The items, as a task that advances with each."""
        with self.task(title, total or length_hint(items) or None) as advance:
            for item in items:
                yield item
                advance()

    def say(self, message: str) -> None:
        """Something that the user should know."""


class Notes(Progress):
    """Keeps the notes that it is told."""

    def __init__(self) -> None:
        self.said: list[str] = []

    def say(self, message: str) -> None:
        self.said.append(message.removeprefix("note: "))


SILENT = Progress()
