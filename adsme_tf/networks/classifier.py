"""Training and running FMER's two networks."""

from functools import cached_property
from typing import Any

import keras
import numpy as np

from adsme_tf.networks.alexnet import alexnet
from adsme_tf.networks.cnn10 import cnn10
from adsme_tf.networks.encoding import compiled
from adsme_tf.progress import Progress
from adsme_tf.recognition.settings import RecognizerSettings

_NETWORKS = {"cnn10": (cnn10, 1e-3), "alexnet": (alexnet, 1e-4)}  # each with its learning rate
_BATCH, _SCORING_BATCH = 16, 64
_JITTER = 0.04  # of a map's side: how far a face may lie from where the mean face puts it


class NetworkClassifier:
    """See `recognition.classifiers.Classifier`."""

    def __init__(self, settings: RecognizerSettings, shape: tuple[int, ...], classes: int) -> None:
        keras.utils.set_random_seed(settings.seed)
        build, self._rate = _NETWORKS[settings.classifier]
        self.settings, self.model = settings, build(shape, classes)

    def fit(
        self, maps: np.ndarray, targets: np.ndarray, start: list[np.ndarray] | None, progress: Progress
    ) -> "NetworkClassifier":
        """Classes are drawn equally often, however many samples they have. `start` replaces all but the last layer."""
        if start:
            self.model.set_weights([*start, *self.model.get_weights()[len(start) :]])
        steps = self.settings.epochs * -(-len(maps) // _BATCH)
        rate = self._rate / (10 if start else 1)
        schedule = keras.optimizers.schedules.CosineDecay(rate / 10, steps, 0.0, "rate", rate, steps // 10)
        self.model.compile(keras.optimizers.Adam(schedule), keras.losses.CategoricalCrossentropy(label_smoothing=0.05))
        rng, chances = np.random.default_rng(self.settings.seed), 1 / np.bincount(targets)[targets]
        side, one_hot = maps.shape[1], np.eye(self.model.output.shape[-1], dtype=np.float32)
        reach = round(_JITTER * side)
        padded = np.pad(maps, [(0, 0), (reach, reach), (reach, reach), (0, 0)], "edge")
        for _ in progress.each(f"Training {self.settings.classifier}", range(steps)):
            drawn = rng.choice(len(maps), _BATCH, p=chances / chances.sum())
            corners = rng.integers(2 * reach + 1, size=(_BATCH, 2))
            batch = np.stack(
                [padded[i, top : top + side, left : left + side] for i, (top, left) in zip(drawn, corners)]
            )
            self.model.train_on_batch(batch, one_hot[targets[drawn]])
        return self

    def probabilities(self, maps: np.ndarray) -> np.ndarray:
        return np.concatenate([self._graph(maps[i : i + _SCORING_BATCH]) for i in range(0, len(maps), _SCORING_BATCH)])

    def get_weights(self) -> list[np.ndarray]:
        return self.model.get_weights()

    @cached_property
    def _graph(self) -> Any:
        return compiled(self.model, self.model.input.shape[1:])
