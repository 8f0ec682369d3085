"""How long jobs tell of their progress. The library prints nothing; the command line plugs in bars."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Shows nothing. Subclass it to show something."""

    @contextmanager
    def task(self, title: str, total: float | None) -> Iterator[Callable[..., None]]:
        """Gives a function to call with each amount of work done, 1 by default."""
        yield lambda amount=1: None

    def say(self, message: str) -> None:
        """Something that the user should know."""


SILENT = Progress()
