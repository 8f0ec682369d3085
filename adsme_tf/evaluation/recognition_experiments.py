"""FMER's experiments: its classifiers on its features and on motion, under its own split and by subject."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from adsme_tf.databases.source import Source
from adsme_tf.errors import StorageError
from adsme_tf.evaluation import published
from adsme_tf.evaluation.tables import Table
from adsme_tf.files import reading_json, short_hash, write_json
from adsme_tf.folders import Folder
from adsme_tf.model_folder import digest
from adsme_tf.output.plots import plot_confusion, save_figure
from adsme_tf.progress import Progress
from adsme_tf.recognition.classifiers import Weights, initial_weights
from adsme_tf.recognition.samples import Samples, load_samples
from adsme_tf.recognition.settings import CLASSIFIERS, FEATURES, RecognizerSettings
from adsme_tf.recognition.validation import PROTOCOLS, Validation, validate

# The paper's own class sets, and the field's where the paper has none
_CLASS_SETS: dict[str, tuple[str | None, ...]] = {"ck+": ("ck6", "ck7"), "casme2": ("fmer3",), "samm": ("megc3",)}
_COLUMNS = ("accuracy", "UF1", "UAR", "ms a sample")


def recognition_tables(
    source: Source,
    out: Folder,
    settings: RecognizerSettings,
    classifiers: Sequence[str],
    weights: Path | None,
    progress: Progress,
) -> Iterator[Table]:
    start = (
        initial_weights(replace(settings, classifier="alexnet"), weights, progress)
        if "alexnet" in classifiers
        else None
    )
    for classes in _CLASS_SETS.get(source.layout, (None,)):
        runs: dict[tuple[str, str, str], Validation] = {}
        for features in FEATURES:
            samples = load_samples(
                source, replace(settings, features=features), classes, out.root / "samples", progress=progress
            )
            for classifier, protocol in product((c for c in CLASSIFIERS if c in classifiers), PROTOCOLS):
                chosen = replace(settings, features=features, classifier=classifier)
                given = start if classifier == "alexnet" else None
                runs[features, classifier, protocol] = _stored(samples, chosen, protocol, given, out, progress)
        yield from _tables(runs, classes or "all", published.FMER_ACCURACY.get(source.layout), out)


def _stored(
    samples: Samples,
    settings: RecognizerSettings,
    protocol: str,
    start: Weights | None,
    out: Folder,
    progress: Progress,
) -> Validation:
    content = digest({"maps": [samples.maps], "start": start or []})
    path = (
        out.root / "validations" / f"{short_hash(settings, protocol, content, samples.emotions, samples.people)}.json"
    )
    with suppress(StorageError), reading_json(path, "validation", 1) as stored:
        return Validation(**stored)
    validation = validate(samples, settings, protocol, start, progress)
    write_json(path, "validation", 1, vars(validation))
    return validation


def _tables(
    runs: dict[tuple[str, str, str], Validation], classes: str, theirs: float | None, out: Folder
) -> Iterator[Table]:
    rows = [
        [*key, *(run.figures()[column] for column in _COLUMNS), theirs if key[::2] == ("contours", "paper") else None]
        for key, run in runs.items()
    ]
    note = (
        "Only the subject-wise rows say how a new person would fare; the paper's split puts one person on both sides."
    )
    header = ["features", "classifier", "split", *_COLUMNS, "published accuracy"]
    yield Table(f"recognition-{classes}", f"Recognition, {classes} classes", header, rows, note)

    names, pictures = sorted({name for run in runs.values() for name in run.truth}), []
    for features, classifier in dict.fromkeys(key[:2] for key in runs):
        panels = {
            f"{features}, {classifier}: {split} split": runs[features, classifier, split].confusion
            for split in PROTOCOLS
        }
        pictures.append(f"confusion-{classes}-{features}-{classifier}.png")
        out.write(pictures[-1], partial(save_figure, plot_confusion(panels)))
    rates = {key: {name: counts.recall for name, counts in run.confusion.by_class.items()} for key, run in runs.items()}
    rows = [[*key, *(by_class.get(name) for name in names)] for key, by_class in rates.items()]
    note = "\n\n".join(f"![]({picture})" for picture in pictures)
    yield Table(
        f"rates-{classes}",
        f"Recall by class, {classes} classes",
        ["features", "classifier", "split", *names],
        rows,
        note,
    )
