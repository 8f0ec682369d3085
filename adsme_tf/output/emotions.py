"""`emotions.csv`, which gathers the rows of every `recognize` into its folder."""

from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from adsme_tf.catalogue import free_name
from adsme_tf.errors import StorageError
from adsme_tf.events import Clip
from adsme_tf.files import reading_json, write_json, write_table
from adsme_tf.folders import REPLACE, Folder

EMOTIONS_FILE, _STATE_FILE, _VERSION = "emotions.csv", ".adsme/emotions.json", 1


@dataclass
class EmotionTable:
    model: str  # the recogniser's identity
    columns: list[str]
    rows: list[dict[str, Any]] = field(default_factory=list)  # each input's `content`, `face` and `cells`

    @staticmethod
    def load(folder: Folder) -> "EmotionTable | None":
        if not (folder.root / _STATE_FILE).exists():
            return None
        with reading_json(folder.root / _STATE_FILE, "emotions", _VERSION) as stored:
            return EmotionTable(**stored)

    @staticmethod
    def to_add_to(folder: Folder, model: str, columns: list[str], replace: bool) -> "EmotionTable":
        table = EmotionTable.load(folder)
        if table is None:  # a table from before the ledger has rows that are known nowhere else, so it is set aside
            folder.claim(*[EMOTIONS_FILE] * _is_ours(folder.root / EMOTIONS_FILE), edited=True)
        folder.check(EMOTIONS_FILE)
        if table and table.model != model and not replace:
            raise StorageError(f"{folder.root}: holds another recogniser's results; choose a new folder, or {REPLACE}")
        return table if table and not replace else EmotionTable(model, columns)

    def add(self, found: list[tuple[Clip, str, list[Any]]]) -> None:
        """Each is a clip, its content's checksum and the cells after its name. One that is here keeps its name."""
        earlier = {(row["content"], row["face"], row["cells"][0]) for row in self.rows}
        contents, taken = {key[:2] for key in earlier}, {key[2].lower() for key in earlier}
        for clip, content, cells in found:
            if (content, clip.face) not in contents:
                taken.add((name := free_name(clip.path, clip.name.count("/") + 1, taken)).lower())
                self.rows.append({"content": content, "face": clip.face, "cells": [name, *cells]})

    def save(self, folder: Folder) -> None:
        folder.write(_STATE_FILE, lambda path: write_json(path, "emotions", _VERSION, asdict(self)))
        folder.write(EMOTIONS_FILE, partial(write_table, header=self.columns, rows=[row["cells"] for row in self.rows]))


def remove(folder: Folder, contents: set[str]) -> None:
    if table := EmotionTable.load(folder):
        table.rows = [row for row in table.rows if row["content"] not in contents]
        table.save(folder)


def _is_ours(path: Path) -> bool:
    return path.is_file() and path.read_bytes().startswith(b"video,emotion,p_")
