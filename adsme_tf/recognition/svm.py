"""Support vector machines with a Gaussian kernel, one for each class against the rest, stored as plain arrays."""

from dataclasses import astuple, dataclass, replace

import cv2
import numpy as np

PENALTY = 10.0
_FOLDS = 4


@dataclass(frozen=True)
class Svm:
    emphasis: np.ndarray  # of each value in a map
    vectors: np.ndarray  # (support vectors, dimensions)
    duals: np.ndarray  # (support vectors, classes)
    intercepts: np.ndarray  # (classes,)
    gamma: np.ndarray  # the kernel's scale
    sharpness: np.ndarray  # turns margins into probabilities

    def margins(self, maps: np.ndarray) -> np.ndarray:
        return (
            np.exp(-self.gamma * _squared_distances(_flat(maps * self.emphasis), self.vectors)) @ self.duals
            + self.intercepts
        )

    def probabilities(self, maps: np.ndarray) -> np.ndarray:
        return _softmax(self.sharpness * self.margins(maps))

    def get_weights(self) -> list[np.ndarray]:
        return list(astuple(self))


def fit_svm(maps: np.ndarray, targets: np.ndarray, classes: int, people: np.ndarray) -> Svm:
    """Classes weigh alike however many samples they have. Probabilities are scaled on people who were left out."""
    emphasis = _emphasis(maps, targets)
    points = _flat(maps * emphasis)
    gamma = 1 / max(float(points.var(axis=0).sum()), 1e-9) / 2
    kernel = np.exp(-gamma * _squared_distances(points, points), dtype=np.float64)
    duals, intercepts = _machines(kernel, targets, classes)
    used = duals.any(axis=1)
    svm = Svm(emphasis, points[used], duals[used], intercepts, np.array(gamma), np.array(2.0))
    folds = np.unique(people, return_inverse=True)[1] % _FOLDS
    if not folds.any():
        return svm
    margins = np.zeros((len(points), classes))
    for held in (folds == fold for fold in np.unique(folds)):
        duals, intercepts = _machines(kernel[np.ix_(~held, ~held)], targets[~held], classes)
        margins[held] = kernel[np.ix_(held, ~held)] @ duals + intercepts
    # As in Platt's method, the targets stop short of certainty by what the number of samples warrants.
    doubt = classes / (len(points) + classes)
    wanted = np.eye(classes)[targets] * (1 - doubt) + doubt / classes
    best = max(np.geomspace(0.1, 20, 60), key=lambda scale: np.sum(wanted * np.log(_softmax(scale * margins) + 1e-12)))
    return replace(svm, sharpness=np.array(best))


def _emphasis(maps: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """High where the classes differ. Elsewhere faces differ by who they are, which would rule the distances."""
    spread = maps.var(axis=0) + 0.05 * maps.var() + 1e-9
    between = np.var([maps[targets == target].mean(axis=0) for target in np.unique(targets)], axis=0)
    emphasis = cv2.GaussianBlur(between / spread, (0, 0), maps.shape[1] / 32).reshape(spread.shape) / np.sqrt(spread)
    return emphasis / (emphasis.max() + 1e-9)


def _machines(kernel: np.ndarray, targets: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.svm import SVC

    duals, intercepts = np.zeros((len(targets), classes)), np.zeros(classes)
    for index in range(classes):
        members = targets == index
        if members.all() or not members.any():
            intercepts[index] = 1 if members.any() else -1
            continue
        machine = SVC(C=PENALTY, kernel="precomputed", class_weight="balanced").fit(kernel, members)
        duals[machine.support_, index], intercepts[index] = machine.dual_coef_[0], machine.intercept_[0]
    return duals, intercepts


def _flat(maps: np.ndarray) -> np.ndarray:
    return maps.reshape(len(maps), -1)


def _squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.maximum(np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b) - 2 * (a @ b.T), 0)


def _softmax(values: np.ndarray) -> np.ndarray:
    return np.exp(values - np.logaddexp.reduce(values, axis=1, keepdims=True))
