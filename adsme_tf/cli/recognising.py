"""The commands that name emotions."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import adsme_tf
from adsme_tf.cli import options
from adsme_tf.cli.console import Bars, finish, show, show_table
from adsme_tf.recognition.settings import RecognizerSettings

_DEFAULTS, _ROWS = RecognizerSettings(), 20


def train_recognizer(
    source: options.Source,
    out: options.Out,
    features: Annotated[
        str | None, Option(help="motion or contours. Default: motion, or contours for stills.", show_default=False)
    ] = None,
    classifier: Annotated[str, Option(help="svm, cnn10 or alexnet.")] = _DEFAULTS.classifier,
    classes: Annotated[
        str | None,
        Option(help="fmer3, megc3, casme5, ck6, ck7, or names with commas. Default: all.", show_default=False),
    ] = None,
    spacing: Annotated[int, Option(help="Frames between the three that contours are taken from.")] = _DEFAULTS.spacing,
    normalisation: Annotated[str, Option(help="Of the distance map: minmax or zscore.")] = _DEFAULTS.normalisation,
    weights: options.Weights = None,
    epochs: Annotated[int, Option(help="For a network.")] = _DEFAULTS.epochs,
    folds: Annotated[int, Option(help="Of people, for a network. The SVM leaves each out in turn.")] = _DEFAULTS.folds,
    validate: Annotated[bool, Option(help="Test by subject and by the paper's split first.")] = True,
    quick: options.Quick = False,
    seed: int = 0,
    cache: Annotated[
        Path | None, Option(help="A folder to keep the samples in for the next run.", show_default=False)
    ] = None,
    jobs: options.Jobs = 1,
    replace: options.Replace = False,
) -> None:
    """Learn to name emotions from labelled clips or stills."""
    from adsme_tf.evaluation.tables import as_text
    from adsme_tf.recognition.validation import PROTOCOLS

    settings = RecognizerSettings(_DEFAULTS.features, classifier, spacing, normalisation, epochs, folds, seed)
    recognizer = adsme_tf.train_recognizer(
        source,
        out,
        settings.quick() if quick else settings,
        features=features,
        classes=classes,
        protocols=PROTOCOLS if validate else (),
        weights=weights,
        cache=cache,
        jobs=jobs,
        replace=replace,
        progress=Bars(),
    )
    if validate:
        columns = [
            found.figures() | {f"recall: {name}": counts.recall for name, counts in found.confusion.by_class.items()}
            for found in recognizer.validations.values()
        ]
        rows = [[name, *(as_text(column.get(name)) for column in columns)] for name in columns[0]]
        show_table(["measure", "by subject", "paper's split (people on both sides)"], rows)
    show(f"Wrote {out}: {', '.join(recognizer.classes)}. {recognizer.provenance['stand_in']}".strip())


def recognize(
    inputs: Annotated[
        list[Path],
        Argument(metavar="INPUT...", help="Clips, frame folders or stills: one expression each.", show_default=False),
    ],
    model: Annotated[Path, Option(help="A folder that train-recognizer wrote.", show_default=False)],
    out: options.Out = Path("adsme-emotions"),
    stills: Annotated[bool, Option("--stills", help="Take each picture in a folder by itself.")] = False,
    face: options.Face = None,
    jobs: options.Jobs = 1,
    replace: options.Replace = False,
) -> None:
    """Name the emotion of each clip or still: emotions.csv."""
    recognizer = adsme_tf.Recognizer.load(model)
    found = adsme_tf.recognize(
        inputs, recognizer, out, stills=stills, face=face, jobs=jobs, replace=replace, progress=Bars()
    )
    if found.rows:
        show_table(
            ["video", "emotion", "probability"], [[*row[:2], f"{max(row[2:]):.2f}"] for row in found.rows[:_ROWS]]
        )
        show(f"Wrote {len(found.rows)} rows to {out / 'emotions.csv'}.")
        if stand_in := recognizer.provenance.get("stand_in"):
            Bars().say(f"note: The recogniser was trained on: {stand_in}")
    finish(found.failures)
