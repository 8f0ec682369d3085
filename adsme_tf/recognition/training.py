"""Training a recogniser from a labelled source."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace as changed
from pathlib import Path
from typing import Any

from adsme_tf.databases.layouts import read_source
from adsme_tf.databases.source import Source
from adsme_tf.errors import StorageError
from adsme_tf.files import kind_of, short_hash
from adsme_tf.folders import open_folder
from adsme_tf.model_folder import check_model_folder, digest
from adsme_tf.progress import SILENT, Progress
from adsme_tf.recognition.classifiers import fit_classifier, initial_weights
from adsme_tf.recognition.clips import is_still
from adsme_tf.recognition.samples import load_samples
from adsme_tf.recognition.settings import RecognizerSettings
from adsme_tf.recognition.validation import PROTOCOLS, validate
from adsme_tf.recognizer import Recognizer
from adsme_tf.training.cache import INDEX_FILE, open_cache
from adsme_tf.version import __version__


def train_recognizer(
    source: str | Path | Source,
    out: str | Path | None = None,
    settings: RecognizerSettings | None = None,
    *,
    features: str | None = None,
    classifier: str | None = None,
    classes: str | Sequence[str] | None = None,
    protocols: Sequence[str] = PROTOCOLS,
    weights: str | Path | None = None,
    cache: str | Path | None = None,
    jobs: int = 1,
    replace: bool = False,
    progress: Progress = SILENT,
) -> Recognizer:
    """Validate under each of `protocols`, then learn from every sample and save the model in `out`.

    `features` defaults to motion, or to contours if there are stills. `classes` names a set in `CLASS_SETS`, or lists
    the emotions to keep. `weights` is an ONNX file for AlexNet to start from, and `cache` a folder for the samples.
    Another finished model in `out` is replaced only with `replace`.
    """
    source = source if isinstance(source, Source) else _read(Path(source))
    settings = settings or RecognizerSettings()
    features = features or ("contours" if any(map(is_still, source.clips)) else settings.features)
    settings = changed(settings, features=features, classifier=classifier or settings.classifier)
    samples = load_samples(source, settings, classes, cache, jobs, progress)
    start = initial_weights(settings, Path(weights) if weights else None, progress)
    content = digest({"maps": [samples.maps], "start": start or []})
    recipe = short_hash(__version__, settings, content, samples.emotions, samples.people, tuple(protocols))
    with open_folder(out, progress) if out else nullcontext() as folder:
        if folder:
            with suppress(StorageError):
                if (done := Recognizer.load(folder.root)).provenance.get("recipe") == recipe and not replace:
                    return done
            check_model_folder(folder, "recognizer", replace)
        if settings.classifier != "svm":
            from adsme_tf.networks.devices import device_in_use

            progress.say(f"training on the {device_in_use()}")
        validations = {protocol: vars(validate(samples, settings, protocol, start, progress)) for protocol in protocols}
        fitted = fit_classifier(samples, samples.classes, settings, start, progress)
        provenance: dict[str, Any] = {
            "adsme": __version__,
            "recipe": recipe,
            "layout": source.layout,
            "stand_in": source.stand_in,
        }
        provenance |= {
            "transfer": bool(start),
            "samples": Counter(samples.emotions),
            "people": len(set(samples.people)),
        }
        provenance |= {"validations": validations}
        recognizer = Recognizer(settings, samples.classes, samples.maps.shape[1:], fitted.get_weights(), provenance)
        if folder:
            recognizer.save(folder.root, replace)
        return recognizer


def _read(path: Path) -> Source:
    if kind_of(path / INDEX_FILE) != "cache":
        return read_source(path)
    cache = open_cache(path)
    return Source(cache.layout, path, [cached.clip for cached in cache.clips], stand_in=cache.stand_in)
