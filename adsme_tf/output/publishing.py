"""From stored scores to everything else in an output folder."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from adsme_tf.errors import AdsmeError, FootageError, SheetError
from adsme_tf.files import write_table
from adsme_tf.output import exports, pages
from adsme_tf.output.ledger import Ledger
from adsme_tf.output.review import REVIEW_FILE, Review, reviewed
from adsme_tf.output.store import Gate, Results, load_results
from adsme_tf.progress import SILENT, Progress
from adsme_tf.result import Result

EVENTS_FILE = "events.csv"


def report(
    folder: str | Path,
    false_alarms: float | None = None,
    threshold: float | None = None,
    formats: str | Iterable[str] = (),
    page: bool = True,
    review: str | Path | None = None,
    progress: Progress = SILENT,
) -> Results:
    """New events, page and exports from a folder's stored scores. A video is read only for pictures that are lacking.

    With neither `false_alarms` nor `threshold`, the last threshold stays. `review` defaults to the folder's review.csv.
    """
    if false_alarms is not None and threshold is not None:
        raise AdsmeError("give false alarms or a threshold, not both")
    results = load_results(folder)
    if (gate := Gate(false_alarms, threshold)) != Gate():
        results = replace(results, gate=gate)
    saved = open_review(Path(folder), review)
    if review and not saved.share_out(results)[0]:
        raise SheetError(f"{review}: holds no decision on a recording in {folder}")
    return publish(results, exports.parse_formats(formats), page, saved, progress)


def open_review(folder: Path, review: str | Path | None = None) -> Review:
    saved = folder / REVIEW_FILE
    return Review(Path(review) if review else saved if saved.exists() else None)


def publish(results: Results, formats: list[str], page: bool, review: Review, progress: Progress) -> Results:
    """`events.csv` is always the model's own word. The exports follow the review, where there is one."""
    folder, failures = results.folder, list(results.failures)
    ledger = Ledger(folder, progress)
    decisions, strays = review.share_out(results)
    for message in strays:
        progress.say(f"note: {message}")
    header, rows = results[0].columns, [row for result in results for row in result.rows]
    results.save()
    ledger.write(folder / EVENTS_FILE, lambda path: write_table(path, header, rows))

    def as_reviewed() -> Iterator[Result]:
        return (reviewed(result, decisions.get(result.clip.name, [])) for result in results)

    if page:
        videos = [
            pages.add_video(result, folder, decisions.get(result.clip.name, []))
            for result in progress.each("Writing the report", results)
        ]
        ledger.write(folder / pages.PAGE_FILE, lambda path: pages.write_page(path, videos, results.failures))
        pages.drop_other_pictures(folder, videos)
    else:
        ledger.remove(folder / pages.PAGE_FILE)

    for name, write_all in (exports.FOR_THE_RUN[kind] for kind in formats if kind in exports.FOR_THE_RUN):
        ledger.write(folder / exports.EXPORTS / name, partial(write_all, as_reviewed()))
    if writers := [exports.FOR_EACH_VIDEO[kind] for kind in formats if kind in exports.FOR_EACH_VIDEO]:
        stems = exports.file_stems([name for name, _ in results.videos])
        for result, stem in zip(progress.each("Exporting", as_reviewed(), len(results)), stems):
            for suffix, write in writers:
                try:
                    ledger.write(folder / exports.EXPORTS / f"{stem}{suffix}", partial(write, result))
                except FootageError as error:
                    failures.append(str(error))
    return replace(results, failures=failures)
