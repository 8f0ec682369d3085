"""The commands that find events and show them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import adsme_tf
from adsme_tf.cli import options
from adsme_tf.cli.console import Bars, finish, show, show_table

if TYPE_CHECKING:
    from adsme_tf.output.store import Results

_ROWS = 15


def demo(
    out: options.Out = Path("adsme-demo"),
    recognize: Annotated[
        bool, Option("--recognize", help="Also train a recogniser on a stand-in, and label the events.")
    ] = False,
) -> None:
    """Animate a portrait with three planted movements, and spot them."""
    results = adsme_tf.demo(out, recognize, Bars())
    _summarise(results, page=True)
    finish(results.failures)
    counts = adsme_tf.score(out / "planted.csv", out / "events.csv").counts
    show(f"Planted movements found: {counts.hits} of {counts.hits + counts.missed}. Other events: {counts.false}.")


def spot(
    inputs: options.Inputs,
    out: Annotated[
        Path | None, Option("--out", "-o", help="The folder to write to. Default: NAME-adsme.", show_default=False)
    ] = None,
    model: options.Model = "motion",
    fps: options.Fps = None,
    shot_at: Annotated[
        float | None,
        Option(metavar="FPS", help="The true frame rate of videos that were saved in slow motion.", show_default=False),
    ] = None,
    face: options.Face = None,
    false_alarms: options.FalseAlarms = None,
    baseline: Annotated[
        list[Path] | None, Option(help="Ordinary footage of the same person.", show_default=False)
    ] = None,
    recognizer: Annotated[Path | None, Option(help="A folder that train-recognizer wrote.", show_default=False)] = None,
    formats: options.Formats = None,
    page: options.Page = True,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Find brief facial movements in videos: events.csv and report.html."""
    results = adsme_tf.spot_all(
        inputs,
        out or Path(f"{inputs[0].resolve().stem}-adsme"),
        model,
        fps=fps,
        shot_at=shot_at,
        face=face,
        false_alarms=false_alarms,
        baseline=baseline,
        recognizer=recognizer,
        formats=formats or (),
        page=page,
        jobs=jobs,
        scheduler=scheduler,
        progress=Bars(),
    )
    _summarise(results, page)
    finish(results.failures)


def report(
    folder: Annotated[Path, Argument(help="A folder that spot wrote.", show_default=False)],
    false_alarms: options.FalseAlarms = None,
    threshold: Annotated[float | None, Option(help="The threshold, as a score.", show_default=False)] = None,
    formats: options.Formats = None,
    page: options.Page = True,
    review: Annotated[
        Path | None,
        Option(help="A saved review for the exports to follow. Default: the folder's review.csv.", show_default=False),
    ] = None,
) -> None:
    """Apply a new threshold or format to stored scores."""
    results = adsme_tf.report(folder, false_alarms, threshold, formats or (), page, review, Bars())
    _summarise(results, page)
    finish(results.failures)


def _summarise(results: "Results", page: bool) -> None:
    if not results:
        return
    events, seconds, notes = [], 0.0, []
    for result in results:
        events += [(result.clip.name, event) for event in result.events]
        seconds += result.scored_seconds
        own = [f"{result.clip.name}: {note}" for note in result.notes if note not in results.failures]
        notes += own + result.caveats
    least = sorted((event.score for _, event in events), reverse=True)[:_ROWS]
    rows = [
        [name, f"{e.onset_s:.2f}-{e.offset_s:.2f}", f"{e.onset}-{e.offset}", f"{e.score:.1f}", e.movement, e.emotion]
        for name, e in events
        if e.score >= least[-1]
    ][:_ROWS]
    header = ["video", "seconds", "frames", "score", "movement", "emotion"][
        : 6 if any(e.emotion for _, e in events) else 5
    ]
    if rows:
        show_table(header, [row[: len(header)] for row in rows])
    for note in dict.fromkeys(notes):
        Bars().say(f"note: {note}")
    shown = f"; the {len(rows)} strongest are shown" if len(rows) < len(events) else ""
    show(f"{len(events)} event{'s' * (len(events) != 1)} in {seconds:.1f} s of face{shown}.")
    show(
        f"Wrote {results.folder / 'events.csv'}"
        + (f"; open {results.folder / 'report.html'} to review." if page else "")
    )
