"""An output folder, open for writing: its catalogue, and the files that belong to each entry."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from adsme_tf.catalogue import (
    EVENTS_FILE,
    INDEX_FILE,
    REVIEW_FILE,
    SCORES,
    VIDEOS_FILE,
    Catalogue,
    without_suffix,
)
from adsme_tf.decisions import merged
from adsme_tf.errors import StorageError
from adsme_tf.folders import Folder, open_folder
from adsme_tf.output import exports, pages
from adsme_tf.output.review import Review
from adsme_tf.output.store import load_result
from adsme_tf.progress import Progress
from adsme_tf.result import Result
from adsme_tf.series import nearest


@dataclass(frozen=True)
class Study:
    folder: Folder
    catalogue: Catalogue

    def save(self) -> None:
        self.catalogue.save(self.folder)

    def own_review(self) -> Review | None:
        path = self.folder.root / REVIEW_FILE
        return Review(path) if path.exists() else None

    def settle(self, *reviews: Review) -> None:
        """Bring the catalogue up to date with the stored scores, the folder's review.csv and then `reviews`."""
        superseded = self._merge_faces()
        self._name_exports()
        if review := self.own_review():
            review.add_to(self.catalogue.entries, self.folder.progress, is_the_folder_s=True)
        for review in reviews:
            review.add_to(self.catalogue.entries, self.folder.progress)
        self.save()
        for file in superseded:
            self.folder.remove(f"{SCORES}/{file}")

    def _merge_faces(self) -> list[str]:
        """The default face may also have been asked for by its number. It counts once, with the later scores."""
        recordings, superseded = defaultdict(list), []
        for entry in filter(self.catalogue.is_scored, self.catalogue.entries):
            recordings[entry.name].append(entry)
        for first, later in ((a, b) for faces in recordings.values() for n, b in enumerate(faces) for a in faces[:n]):
            files = [self.catalogue.scores_of(entry) for entry in (first, later)]
            with suppress(StorageError):
                if None in (first.face, later.face) and _is_same_face(*map(load_result, files)):
                    superseded.append(first.scores)
                    first.face, first.fps, first.scores, first.failure = (
                        later.face,
                        later.fps,
                        later.scores,
                        later.failure,
                    )
                    first.decisions, _ = merged(first.decisions, later.decisions)
                    self.catalogue.entries.remove(later)
        return superseded

    def _name_exports(self) -> None:
        """An entry keeps the stem that it gets here: its name without the extension, if that is still free."""
        entries = self.catalogue.entries
        taken, names = {entry.stem.lower() for entry in entries}, {entry.name for entry in entries if entry.stem}
        for entry in (entry for entry in entries if not entry.stem and self.catalogue.is_scored(entry)):
            bare = without_suffix(entry.name)
            wanted = [f"{bare}.face{entry.face or ''}"] if entry.name in names else [bare, entry.name]
            counted = (f"{wanted[-1]} ({number})" for number in count(2))
            entry.stem = next(stem for stems in (wanted, counted) for stem in stems if stem.lower() not in taken)
            taken.add(entry.stem.lower())
            names.add(entry.name)


@contextmanager
def open_study(root: Path, progress: Progress, create: bool = False) -> Iterator[Study]:
    if not create:
        Catalogue.load(root)  # a wrong folder gets no lock file
    with open_folder(root, progress) as folder:
        folder.check(INDEX_FILE)
        catalogue = Catalogue.load(root) if (root / INDEX_FILE).exists() else Catalogue.recovered(root)
        if catalogue.entries and not folder.lists(INDEX_FILE):  # from version 1, or copied without its hidden files
            folder.claim(EVENTS_FILE, pages.PAGE_FILE, *exports.files_of_study(catalogue.entries))
            folder.claim(*[VIDEOS_FILE] * any(entry.content for entry in catalogue.entries))
        folder.check(EVENTS_FILE, VIDEOS_FILE)
        yield Study(folder, catalogue)


def _is_same_face(a: Result, b: Result) -> bool:
    axis, origin = a.pose.T
    apart = np.abs(b.pose[nearest(b.time * b.timeline.slowing, a.time * a.timeline.slowing), 1] - origin) / np.abs(axis)
    return a.face == b.face and bool(np.median(apart) < 1)
