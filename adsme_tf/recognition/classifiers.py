"""The three classifiers behind one interface. TensorFlow is loaded only for the two networks."""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from adsme_tf.errors import AdsmeError
from adsme_tf.features.contours import directions
from adsme_tf.progress import Progress
from adsme_tf.recognition.maps import mirrored
from adsme_tf.recognition.samples import Samples
from adsme_tf.recognition.settings import RecognizerSettings
from adsme_tf.recognition.svm import Svm, fit_svm

Weights = list[np.ndarray]
_Reading = Callable[[np.ndarray], np.ndarray]
_SVM_READS: dict[str, _Reading] = {"contours": directions, "motion": np.asarray}


class Classifier(Protocol):
    def probabilities(self, maps: np.ndarray) -> np.ndarray:
        """(samples, side, side, channels) to (samples, classes)."""

    def get_weights(self) -> Weights: ...


@dataclass(frozen=True)
class _SvmClassifier:
    svm: Svm
    read: _Reading

    def probabilities(self, maps: np.ndarray) -> np.ndarray:
        return self.svm.probabilities(self.read(maps))

    def get_weights(self) -> Weights:
        return list(astuple(self.svm))


def fit_classifier(
    samples: Samples, classes: list[str], settings: RecognizerSettings, start: Weights | None, progress: Progress
) -> Classifier:
    """Every sample also counts as its mirror image. `start` is from `initial_weights`."""
    maps = np.concatenate([samples.maps, mirrored(samples.maps, settings)])
    targets = np.tile([classes.index(emotion) for emotion in samples.emotions], 2)
    if settings.classifier == "svm":
        read = _SVM_READS[settings.features]
        return _SvmClassifier(fit_svm(read(maps), targets, len(classes), np.tile(samples.people, 2)), read)
    from adsme_tf.networks.classifier import NetworkClassifier

    return NetworkClassifier(settings, maps.shape[1:], len(classes)).fit(maps, targets, start, progress)


def restore_classifier(
    settings: RecognizerSettings, shape: tuple[int, ...], classes: int, weights: Weights
) -> Classifier:
    if settings.classifier == "svm":
        return _SvmClassifier(Svm(*weights), _SVM_READS[settings.features])
    from adsme_tf.networks.classifier import NetworkClassifier

    network = NetworkClassifier(settings, shape, classes)
    network.model.set_weights(weights)
    return network


def initial_weights(settings: RecognizerSettings, file: Path | None, progress: Progress) -> Weights | None:
    """What AlexNet starts from, for transfer learning."""
    if settings.classifier != "alexnet":
        if file:
            raise AdsmeError(f"{file}: only alexnet starts from a weights file")
        return None
    if file is None:
        progress.say("no --weights file is named, so AlexNet trains from scratch")
        return None
    from adsme_tf.networks.alexnet import read_onnx

    return read_onnx(file)
