"""The commands that measure."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import adsme_tf
from adsme_tf.cli import options
from adsme_tf.cli.console import Bars, show, show_table

AsJson = Annotated[bool, Option("--json", help="Print the figures as JSON.")]


def evaluate(
    cache: options.CacheFolder,
    model: options.Model = "motion",
    subjects: Annotated[
        list[str] | None, Option(help="Default: everyone whom the model has not seen.", show_default=False)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Precision, recall, AUC, MAS, MAD and the challenge's F1, on held-out people."""
    from adsme_tf.evaluation.metrics import CONVENTION

    found = adsme_tf.evaluate(cache, model, options.listed(subjects) or None, Bars())
    _print({**found.figures(), "subjects": ", ".join(found.people), "convention": CONVENTION}, as_json)
    Bars().say(f"Precision, recall and AUC count frames; F1 counts events. {found.stand_in}".strip())


def score(
    labels: Annotated[
        Path, Argument(help="A table, a saved review, an ELAN file, a BORIS export or a database.", show_default=False)
    ],
    events: Annotated[Path, Argument(help="Any tool's table with video, onset and offset.", show_default=False)],
    fps: Annotated[
        float | None, Option(help="For ELAN and BORIS labels whose video is not at hand.", show_default=False)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score events against labels: F1, and STRS if both name emotions."""
    found = adsme_tf.score(labels, events, fps)
    _print(found.figures(), as_json)
    for note in found.notes:
        Bars().say(f"note: {note}")


def reproduce(
    source: options.Source,
    out: options.Out,
    only: Annotated[
        list[str] | None,
        Option(help="Some of: main, features, components, grid, svm, cnn10, alexnet.", show_default=False),
    ] = None,
    quick: options.Quick = False,
    loso: Annotated[
        bool, Option("--loso", help="Leave each subject out in turn, instead of the paper's split.")
    ] = False,
    changes: options.Changes = None,
    weights: options.Weights = None,
    fps: options.Fps = None,
    jobs: options.Jobs = 1,
    replace: options.Replace = False,
) -> None:
    """The papers' tables and figures from a database. An interrupted run goes on where it stopped."""
    paper = adsme_tf.preset("paper")
    settings = (paper.quick() if quick else paper).changed(changes) if changes else None
    result = adsme_tf.reproduce(
        source, out, options.listed(only), quick, loso, settings, weights, fps, jobs, Bars(), replace
    )
    for line in result.markdown().splitlines():
        show(line)
    show(f"Wrote {out / 'results.md'}")


def _print(figures: dict[str, object], as_json: bool) -> None:
    from adsme_tf.evaluation.tables import as_text

    if as_json:
        print(json.dumps(figures))
    else:
        show_table(["measure", "value"], [[name, as_text(value)] for name, value in figures.items()])
