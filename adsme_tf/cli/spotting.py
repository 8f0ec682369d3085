"""The commands that find events and show them."""

import os
from collections import Counter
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
    from adsme_tf.databases.layouts import read_labels
    from adsme_tf.evaluation.metrics import Counts

    results = adsme_tf.demo(out, recognize, Bars())
    _summarise(results, page=True)
    finish(results.failures)
    [planted] = read_labels(out / "planted.csv").clips
    counts = Counts.of_events(planted.micro, results[0].events)
    show(f"Planted movements found: {counts.hits} of {counts.hits + counts.missed}. Other events: {counts.false}.")


def spot(
    inputs: options.Inputs,
    out: Annotated[
        Path | None, Option("--out", "-o", help="The folder to add to. Default: NAME-adsme.", show_default=False)
    ] = None,
    model: options.Model = "motion",
    fps: options.Fps = None,
    shot_at: Annotated[
        float | None,
        Option(
            metavar="FPS",
            help="The true frame rate of the named videos, which play in slow motion.",
            show_default=False,
        ),
    ] = None,
    face: options.Face = None,
    join: Annotated[
        bool | None,
        Option(
            "--join/--no-join",
            help="Read the videos as the parts of one recording. Default: those that a camera split.",
            show_default=False,
        ),
    ] = None,
    false_alarms: options.FalseAlarms = None,
    baseline: Annotated[
        list[Path] | None, Option(help="Ordinary footage, for the videos of the person in it.", show_default=False)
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
        out or Path(f"{Path(os.path.realpath(inputs[0])).stem}-adsme"),
        model,
        fps=fps,
        shot_at=shot_at,
        face=face,
        join=join,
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
        list[Path] | None,
        Option(help="A saved review to add to the folder's decisions, beside its review.csv.", show_default=False),
    ] = None,
) -> None:
    """Apply a new threshold, review or format to stored scores."""
    results = adsme_tf.report(folder, false_alarms, threshold, formats or (), page, review, Bars())
    _summarise(results, page)
    finish(results.failures)


def forget(
    videos: Annotated[
        list[Path],
        Argument(metavar="VIDEO...", help="Names from videos.csv, or videos, or their folders.", show_default=False),
    ],
    folder: Annotated[Path, Option("--from", help="A folder that spot wrote.", show_default=False)],
    face: Annotated[int | None, Option(help="Only this face. Default: all.", show_default=False)] = None,
) -> None:
    """Remove every trace of recordings from an output folder."""
    forgotten = adsme_tf.forget(videos, folder, face, Bars())
    show(f"Removed from {folder}: {', '.join(forgotten.names)}. The videos themselves are untouched.")
    for file in forgotten.remains:
        Bars().say(f"note: {file} is yours and still tells of what was removed; see to it yourself")


def _summarise(results: "Results", page: bool) -> None:
    if not results:
        return
    events, seconds, notes, rejected = [], 0.0, [], 0
    names = Counter(results.videos)
    for result in results:
        name = result.clip.name + f", face {result.face}" * (names[result.clip.name] > 1)
        events += [(name, event) for event in result.events]
        seconds, rejected = seconds + result.scored_seconds, rejected + len(result.rejected)
        told = [failure for failure in results.failures if result.timeline.damage]
        notes += [f"{name}: {note}" for note in result.notes if not any(failure.endswith(note) for failure in told)]
        notes += result.caveats
        if (device := result.provenance.get("device", "CPU")) != "CPU":
            notes.append(f"scored on the {device}")
    least = sorted((event.score for _, event in events), reverse=True)[:_ROWS]
    shown = [(name, event) for name, event in events if event.score >= least[-1]][:_ROWS]
    extra = [column for column in ("emotion", "decision") if any(getattr(event, column) for _, event in events)]
    rows = [
        [name, f"{e.onset_s:.2f}-{e.offset_s:.2f}", f"{e.onset}-{e.offset}", f"{e.score:.1f}", e.movement]
        + [getattr(e, column) for column in extra]
        for name, e in shown
    ]
    if rows:
        show_table(["video", "seconds", "frames", "score", "movement", *extra], rows)
    for note in dict.fromkeys(notes):
        Bars().say(f"note: {note}")
    some = f"; the {len(rows)} strongest are shown" if len(rows) < len(events) else ""
    show(f"{len(events)} event{'s' * (len(events) != 1)} in {seconds:.1f} s of face{some}.")
    if results.is_reviewed:
        accepted = sum(event.decision == "accepted" for _, event in events)
        show(f"Review: {accepted} accepted, {len(events) - accepted} undecided, and {rejected} rejected and left out.")
    if (total := len({entry.name for entry in results.catalogue.entries})) > len(names):
        show(f"The folder holds {total} videos, which videos.csv lists.")
    show(
        f"Wrote {results.folder / 'events.csv'}"
        + (f"; open {results.folder / 'report.html'} to review." if page else "")
    )
