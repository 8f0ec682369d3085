"""Telling the files that we wrote from those that a user has edited since, which are never overwritten."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from adsme_tf.files import replacing
from adsme_tf.progress import Progress


class Ledger:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self._path, self._progress = folder / ".written", progress
        self._digests = set(self._path.read_text("ascii").split()) if self._path.exists() else set()

    def write(self, path: Path, writer: Callable[[Path], None]) -> None:
        """Have `writer` make the file. Anything else under that name is kept beside it."""
        with replacing(path) as draft:
            writer(draft)
            if (digest := _digest(draft)) not in self._digests:
                self._digests.add(digest)
                with open(self._path, "a", encoding="ascii") as file:
                    file.write(f"\n{digest}")
            self._set_aside(path)

    def remove(self, path: Path) -> None:
        """Delete a file that is out of date, if it is as we wrote it."""
        if path.is_file() and _digest(path) in self._digests:
            path.unlink()

    def _set_aside(self, path: Path) -> None:
        if path.is_file() and (digest := _digest(path)) not in self._digests:
            kept = path.with_stem(f"{path.stem}.edited-{digest[:6]}")
            os.replace(path, kept)
            self._progress.say(f"{path} had been edited; that version is kept as {kept.name}")


def _digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]
