"""Support vector machines with a Gaussian kernel, one for each class against the rest, stored as plain arrays."""

from dataclasses import dataclass, replace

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


def fit_svm(maps: np.ndarray, targets: np.ndarray, classes: int, people: np.ndarray) -> Svm:
    """Classes weigh alike however many samples they have. Probabilities are scaled on people who were left out."""
    svm, folds = _machines(maps, targets, classes), np.unique(people, return_inverse=True)[1] % _FOLDS
    if not folds.any():
        return svm
    margins = np.zeros((len(maps), classes))
    for held in (folds == fold for fold in np.unique(folds)):
        margins[held] = _machines(maps[~held], targets[~held], classes).margins(maps[held])
    # As in Platt's method, the targets stop short of certainty by what the number of samples warrants.
    doubt = classes / (len(maps) + classes)
    wanted = np.eye(classes)[targets] * (1 - doubt) + doubt / classes
    best = max(np.geomspace(0.1, 20, 60), key=lambda scale: np.sum(wanted * np.log(_softmax(scale * margins) + 1e-12)))
    return replace(svm, sharpness=np.array(best))


def _machines(maps: np.ndarray, targets: np.ndarray, classes: int) -> Svm:
    from sklearn.svm import SVC

    emphasis = _emphasis(maps, targets)
    points = _flat(maps * emphasis)
    gamma = 1 / max(float(points.var(axis=0).sum()), 1e-9) / 2
    kernel = np.exp(-gamma * _squared_distances(points, points), dtype=np.float64)
    duals, intercepts = np.zeros((len(targets), classes)), np.zeros(classes)
    for index in range(classes):
        members = targets == index
        if members.all() or not members.any():
            intercepts[index] = 1 if members.any() else -1
            continue
        machine = SVC(C=PENALTY, kernel="precomputed", class_weight="balanced").fit(kernel, members)
        duals[machine.support_, index], intercepts[index] = machine.dual_coef_[0], machine.intercept_[0]
    used = duals.any(axis=1)
    return Svm(emphasis, points[used], duals[used], intercepts, np.array(gamma), np.array(2.0))


def _emphasis(maps: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """High where the classes differ. Elsewhere faces differ by who they are, which would rule the distances."""
    present, counts = np.unique(targets, return_counts=True)
    spread = maps.var(axis=0) + 0.05 * maps.var() + 1e-9
    between = np.var([maps[targets == target].mean(axis=0) for target in present], axis=0)
    differences = cv2.GaussianBlur(between / spread, (0, 0), 1.0).reshape(spread.shape)
    # A rare class differs by chance, so nothing counts for less than chance would give it.
    emphasis = np.maximum(differences, float(np.mean(1 / counts)) / 2) / np.sqrt(spread)
    return np.sqrt(emphasis / emphasis.max())


def _flat(maps: np.ndarray) -> np.ndarray:
    return maps.reshape(len(maps), -1)


def _squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.maximum(np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b) - 2 * (a @ b.T), 0)


def _softmax(values: np.ndarray) -> np.ndarray:
    return np.exp(values - np.logaddexp.reduce(values, axis=1, keepdims=True))
