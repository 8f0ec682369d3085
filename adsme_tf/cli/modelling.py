"""The commands that make data and models, and export them."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import adsme_tf
from adsme_tf.cli import options
from adsme_tf.cli.console import Bars, finish, show

_NOTES = 20  # that are shown


def synthesize(
    out: options.Out,
    layout: Annotated[
        str, Option(help="casme, casme2, smic-e, casme-squared, casme-cubed, samm-long, samm, smic, ck+ or manifest.")
    ] = "casme2",
    portraits: Annotated[
        Path | None, Option(help="A folder of faces. Default: two public-domain portraits.", show_default=False)
    ] = None,
    subjects: Annotated[int, Option(help="How many people.")] = 6,
    clips: Annotated[int, Option(help="How many clips of each.")] = 3,
    seed: int = 0,
) -> None:
    """Write a stand-in database of animated portraits, laid out as the real one is."""
    from adsme_tf.databases.source import STAND_IN_FILE

    adsme_tf.synthesize(out, layout, portraits, subjects, clips, seed, Bars())
    show(f"Wrote {out}. {(out / STAND_IN_FILE).read_text('utf-8').strip()}")


def prepare(
    source: options.Source,
    out: options.Out,
    preset: Annotated[str, Option(help="motion or paper.")] = "motion",
    changes: options.Changes = None,
    fps: options.Fps = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Turn videos, a manifest or a database into the cache that train reads."""
    cache = adsme_tf.prepare(source, out, adsme_tf.preset(preset).changed(changes or []), fps, jobs, scheduler, Bars())
    rows = len(cache.problems) - cache.unreadable
    for problem in cache.problems[:rows]:
        Bars().say(f"unusable: {problem}")
    for note in cache.notes[:_NOTES]:
        Bars().say(f"note: {note}")
    if more := len(cache.notes[_NOTES:]):
        Bars().say(f"note: {more} more are in {out / 'unusable.txt'}")
    show(f"Wrote {out}: {len(cache.clips)} clips of {len(cache.people)} people. {cache.stand_in}".strip())
    finish(cache.problems[rows:])


def train(
    cache: options.CacheFolder,
    out: options.Out,
    preset: Annotated[str | None, Option(help="motion or paper. Default: the cache's.", show_default=False)] = None,
    quick: options.Quick = False,
    changes: options.Changes = None,
    test_subjects: Annotated[
        list[str] | None, Option(help="People to hold out. Default: the paper's split, or a fifth.", show_default=False)
    ] = None,
    precision: Annotated[str, Option(help="auto, float32, bfloat16 or float16.")] = "auto",
    replace: options.Replace = False,
) -> None:
    """Learn normal facial behaviour from a cache. An interrupted run goes on where it stopped."""
    from adsme_tf.databases.splits import holding_out

    opened = adsme_tf.open_cache(cache)
    settings = adsme_tf.preset(preset or opened.preset)
    settings = (settings.quick() if quick else settings).changed(changes or [])
    split = holding_out(opened.people, options.listed(test_subjects)) if test_subjects else None
    spotter = adsme_tf.train(opened, out, settings, split, precision, progress=Bars(), replace=replace)
    gate = f"The gate rests on {spotter.calibration.minutes:.1f} minutes of footage."
    people = ", ".join(f"{len(names)} for {part}" for part, names in spotter.provenance["people"].items())
    show(f"Wrote {out}. People: {people}. {gate} {opened.stand_in}".strip())


def export(
    model: Annotated[
        str, Argument(help="A spotter's or a recogniser's folder, or motion for the bundled model.", show_default=False)
    ],
    out: options.Out,
    replace: options.Replace = False,
) -> None:
    """Write a model as a TensorFlow SavedModel."""
    show(f"Wrote {adsme_tf.export(model, out, replace)}")
