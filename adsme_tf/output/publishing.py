"""From a study's stored scores to its tables, page and exports, which describe all of it."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from adsme_tf.catalogue import EVENTS_FILE, VIDEOS_FILE, Entry
from adsme_tf.errors import AdsmeError, StorageError, WriteError
from adsme_tf.files import short_hash, write_table
from adsme_tf.footage.inputs import Paths, as_paths
from adsme_tf.output import exports, inventory, pages
from adsme_tf.output.review import Review
from adsme_tf.output.store import Gate, Results, result_of
from adsme_tf.output.study import Study, open_study
from adsme_tf.progress import SILENT, Progress
from adsme_tf.result import Result, table_of


def report(
    folder: str | Path,
    false_alarms: float | None = None,
    threshold: float | None = None,
    formats: str | Iterable[str] = (),
    page: bool = True,
    review: Paths | None = None,
    progress: Progress = SILENT,
) -> Results:
    """New tables, page and exports from a folder's stored scores. A video is read only for pictures that are lacking.

    The folder remembers the threshold, and the decisions in its review.csv and in each `review`. The results follow
    them, and their `failures` are the stored scores and exports that could not be read or written.
    """
    gate, formats = Gate(false_alarms, threshold), exports.parse_formats(formats)
    reviews = list(map(Review, as_paths(review))) if review else []
    with open_study(Path(folder), progress) as study:
        study.folder.check(*[pages.PAGE_FILE] * page)
        if gate != Gate():
            study.catalogue.gate = asdict(gate)
        study.settle(*reviews)
        results = publish(study, formats, page)
        for entry in study.catalogue.entries:
            if not study.catalogue.is_scored(entry):
                progress.say(f"note: {entry.name}: {study.catalogue.trouble(entry)}")
        return results


def publish(study: Study, formats: list[str], page: bool) -> Results:
    """`events.csv` is always the model's own word; the page and the exports follow the review.

    `formats` are written afresh. Any other format that has a file in the folder is brought up to date.
    """
    folder, catalogue = study.folder, study.catalogue
    everything = Results.of(catalogue, catalogue.entries, [])
    rows, videos, homes, readable, failures = [], [], set(), [], []
    for entry in folder.progress.each("Writing the report", catalogue.entries):
        cause = catalogue.trouble(entry)
        if catalogue.is_scored(entry):
            try:
                result = result_of(catalogue, entry)
            except StorageError as error:
                failures.append(f"{error}; spot {entry.name} again")
                cause = "its stored scores cannot be read; spot it again"
            else:
                readable.append(entry)
                homes.add(pages.home_of(result))
                videos += [pages.add_video(result, folder.root, entry)] if page else []
                rows.append(inventory.scored_row(entry, result.with_decisions(entry.decisions)))
                continue
        rows.append(inventory.failed_row(entry, cause))
    results, failed = replace(everything, entries=readable), [row for row in rows if row["status"] == "failed"]

    columns, events = table_of(replace(results, is_reviewed=False))
    folder.write(EVENTS_FILE, partial(write_table, header=columns, rows=events))
    cells = [[row.get(column) for column in inventory.COLUMNS] for row in rows]
    folder.write(VIDEOS_FILE, partial(write_table, header=inventory.COLUMNS, rows=cells))
    if page:
        folder.write(pages.PAGE_FILE, partial(pages.write_page, videos=videos, failed=failed))
    else:
        folder.remove(pages.PAGE_FILE)
    pages.drop_other_pictures(folder, homes)
    return replace(results, failures=failures + _export(study, results, failed, formats))


def _export(study: Study, results: Results, failed: list[inventory.Row], named: list[str]) -> list[str]:
    """Gives the failures of the formats that were named; those of the others are notes."""
    folder, failures = study.folder, []

    def attempt(kind: str, name: str, writer: Callable[[Path], None], recipe: str = "") -> bool:
        try:
            folder.check(name)
            folder.write(name, writer, recipe)
            return True
        except WriteError:
            raise
        except AdsmeError as error:
            if kind in named:
                failures.append(str(error))
            else:
                folder.progress.say(f"note: {name} is not up to date: {error}")
            return False

    for kind, (name, write_all) in exports.FOR_THE_STUDY.items():
        if (kind in named or folder.lists(name)) and not attempt(kind, name, partial(write_all, results, failed)):
            folder.remove(name)  # it may tell of a recording that is gone
    kinds = [kind for kind in exports.FOR_EACH_VIDEO if kind in named or _is_kept(study, kind)]
    for entry, result in zip(results.entries, folder.progress.each("Exporting", results)) if kinds else ():
        for kind in kinds:
            name, recipe = exports.file_of(entry, kind), _recipe(entry, result)
            is_current = folder.recipe_of(name) == recipe and (kind not in named or folder.is_intact(name))
            if not is_current:
                attempt(kind, name, partial(exports.FOR_EACH_VIDEO[kind][1], result), recipe)
    return failures


def _is_kept(study: Study, kind: str) -> bool:
    return any(study.folder.lists(exports.file_of(entry, kind)) for entry in study.catalogue.entries if entry.stem)


def _recipe(entry: Entry, result: Result) -> str:
    """Changes whenever an export of this result would."""
    return short_hash(
        result.provenance["recipe"], result.threshold, result.events, result.rejected, entry.paths, entry.subject
    )
