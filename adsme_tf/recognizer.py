"""The object that users hold to name emotions: apply, save, load and export."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from adsme_tf.errors import AdsmeError, StorageError
from adsme_tf.files import short_hash
from adsme_tf.footage.excerpts import Film
from adsme_tf.model_folder import digest, opening_model, save_model
from adsme_tf.recognition.classifiers import Classifier, Weights, restore_classifier
from adsme_tf.recognition.maps import map_of
from adsme_tf.recognition.settings import RecognizerSettings
from adsme_tf.recognition.validation import Validation
from adsme_tf.result import Result


@dataclass(frozen=True, repr=False)
class Recognizer:
    """A fitted classifier of expressions. `train_recognizer` makes one; none is bundled."""

    settings: RecognizerSettings
    classes: list[str]
    shape: tuple[int, ...]  # of a map
    weights: Weights
    provenance: dict[str, Any] = field(default_factory=dict)

    def probabilities(self, maps: np.ndarray) -> np.ndarray:
        """(samples, *shape) to (samples, classes)."""
        return self._classifier.probabilities(maps)

    def label(self, result: Result, film: Film | None = None) -> Result:
        """With an emotion on every candidate, so that a lower threshold later needs no second pass."""
        events = list(result.candidates)
        for index, excerpt in result.excerpts([result.frames_of(event) for event in events], film):
            [shares] = self.probabilities(map_of(excerpt, excerpt.index_of(events[index].apex), self.settings)[None])
            events[index] = replace(events[index], emotion=self.classes[shares.argmax()])
        provenance = {"recognizer_id": self.identity, "recognizer_stand_in": self.provenance.get("stand_in", "")}
        return replace(result, candidates=events, provenance=result.provenance | provenance)

    @property
    def validations(self) -> dict[str, Validation]:
        """How it did in training, by protocol."""
        return {name: Validation(**stored) for name, stored in self.provenance.get("validations", {}).items()}

    @cached_property
    def identity(self) -> str:
        return short_hash(self.settings, self.classes, digest({"classifier": self.weights}))

    def export(self, folder: str | Path, replace: bool = False) -> Path:
        """Write a TensorFlow SavedModel with the signature `classify`."""
        if self.settings.classifier == "svm":
            raise AdsmeError("an SVM is not a network; only cnn10 and alexnet export as SavedModels")
        from adsme_tf.networks.export import export_classifier

        return export_classifier(self._classifier.model, self.classes, Path(folder), self.identity, replace)  # type: ignore[attr-defined]

    def save(self, folder: str | Path, replace: bool = False) -> None:
        """Another model in the folder is replaced only with `replace`."""
        about = {"settings": asdict(self.settings), "classes": self.classes, "shape": self.shape}
        save_model(
            Path(folder), "recognizer", about | {"provenance": self.provenance}, {"classifier": self.weights}, replace
        )

    @staticmethod
    def load(model: "str | Path | Recognizer") -> "Recognizer":
        if isinstance(model, Recognizer):
            return model
        with opening_model(Path(model), "recognizer") as (about, arrays):
            try:
                settings = RecognizerSettings(**about["settings"])
            except AdsmeError as error:
                raise StorageError(f"{model}: {error}") from None
            return Recognizer(
                settings, about["classes"], tuple(about["shape"]), arrays["classifier"], about["provenance"]
            )

    def __getstate__(self) -> dict[str, Any]:
        """Workers get the numbers and build their own graphs."""
        return {name: value for name, value in vars(self).items() if name != "_classifier"}

    @cached_property
    def _classifier(self) -> Classifier:
        return restore_classifier(self.settings, self.shape, len(self.classes), self.weights)
