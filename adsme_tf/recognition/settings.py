"""The settings of a recogniser."""

from dataclasses import dataclass, replace

from adsme_tf.errors import AdsmeError

FEATURES = ("motion", "contours")
CLASSIFIERS = ("svm", "cnn10", "alexnet")
NORMALISATIONS = ("minmax", "zscore")


@dataclass(frozen=True)
class RecognizerSettings:
    features: str = "motion"
    classifier: str = "svm"
    spacing: int = 1  # frames between the three that contours are taken from
    normalisation: str = "zscore"  # of each distance map
    epochs: int = 30  # of a network; fixed, so that nothing is chosen on a test person
    folds: int = 5  # of people, for a network; the SVM leaves each person out in turn
    seed: int = 0

    def __post_init__(self) -> None:
        for name, choices in (("features", FEATURES), ("classifier", CLASSIFIERS), ("normalisation", NORMALISATIONS)):
            if getattr(self, name) not in choices:
                raise AdsmeError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}")
        for name, least in (("spacing", 1), ("epochs", 1), ("folds", 2)):
            if getattr(self, name) < least:
                raise AdsmeError(f"{name} must be at least {least}, not {getattr(self, name)}")

    @property
    def of_features(self) -> tuple[object, ...]:
        """What a sample's map depends on."""
        return (self.features,) if self.features == "motion" else (self.features, self.spacing, self.normalisation)

    def quick(self) -> "RecognizerSettings":
        return replace(self, epochs=3, folds=2)
