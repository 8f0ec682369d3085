"""Testing a recogniser by subject, and by FMER's own split."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from adsme_tf.databases.splits import shuffled
from adsme_tf.errors import AdsmeError
from adsme_tf.evaluation.metrics import Confusion
from adsme_tf.progress import SILENT, Progress
from adsme_tf.recognition.classifiers import Weights, fit_classifier
from adsme_tf.recognition.samples import Samples
from adsme_tf.recognition.settings import RecognizerSettings

PROTOCOLS = ("subject", "paper")
_MOST_FOLDS = 100  # beyond this many people, the SVM too leaves out groups of them


@dataclass(frozen=True)
class Validation:
    """The test samples of all folds, pooled."""

    truth: list[str]
    recognised: list[str]
    seconds: float  # spent classifying their maps

    @property
    def confusion(self) -> Confusion:
        return Confusion.of(self.truth, self.recognised)

    def figures(self) -> dict[str, float]:
        confusion, count = self.confusion, len(self.truth)
        rates = {"accuracy": confusion.accuracy, "UF1": confusion.uf1, "UAR": confusion.uar}
        return {"samples": count, **rates, "ms a sample": 1000 * self.seconds / count}


def validate(
    samples: Samples,
    settings: RecognizerSettings,
    protocol: str = "subject",
    start: Weights | None = None,
    progress: Progress = SILENT,
) -> Validation:
    classes, truth, recognised, seconds = samples.classes, [], [], 0.0
    for held in folds(samples, settings, protocol):
        classifier = fit_classifier(samples.only(np.flatnonzero(~held)), classes, settings, start, progress)
        test = samples.only(np.flatnonzero(held))
        classifier.probabilities(test.maps[:1])  # a network's graph is traced once, and that is not timed
        began = time.perf_counter()
        recognised += [classes[index] for index in classifier.probabilities(test.maps).argmax(axis=1)]
        seconds += time.perf_counter() - began
        truth += test.emotions
    return Validation(truth, recognised, seconds)


def folds(samples: Samples, settings: RecognizerSettings, protocol: str) -> Iterator[np.ndarray]:
    """For each fold, which samples it tests."""
    if protocol == "subject":
        people = shuffled(samples.people)
        count = min(len(people), _MOST_FOLDS if settings.classifier == "svm" else settings.folds)
        yield from (np.isin(samples.people, people[fold::count]) for fold in range(count))
    elif protocol == "paper":
        # A quarter of each class for CK and a third otherwise, drawn without regard to who is in them.
        share, rng = 4 if samples.layout == "ck+" else 3, np.random.default_rng(settings.seed)
        order = np.lexsort((rng.random(len(samples.emotions)), np.array(samples.emotions)))
        yield np.isin(np.arange(len(order)), order[::share])
    else:
        raise AdsmeError(f"no protocol is called {protocol!r}; choose from {', '.join(PROTOCOLS)}")
