"""Running the stages epoch by epoch, with validation and a checkpoint after each."""

import json
import zlib
from typing import Any

from adsme_tf.training.hardware import choose_precision, computing_in, default_strategy

# isort: split
import keras
import numpy as np
import tensorflow as tf

from adsme_tf.config import Settings
from adsme_tf.errors import AdsmeError, StorageError
from adsme_tf.files import read_arrays, reading_hdf5, write_arrays, writing_hdf5
from adsme_tf.folders import CHECKPOINTS, Folder
from adsme_tf.networks.autoencoder import Autoencoder
from adsme_tf.networks.devices import device_in_use
from adsme_tf.networks.mdn import DensityNetwork
from adsme_tf.postprocess.mixtures import Mixtures
from adsme_tf.progress import Progress
from adsme_tf.training.sampling import WindowSampler
from adsme_tf.training.stages import Stage, autoencoder_stages, density_stages

Weights = dict[str, list[np.ndarray]]
_VERSION = 1


class Trainer:
    """A stage's checkpoint is taken up again only if it has the same `recipe`, and then gives the same weights."""

    def __init__(
        self,
        settings: Settings,
        samplers: tuple[WindowSampler, WindowSampler],  # training and validation
        folder: Folder | None,  # for the checkpoints
        recipe: str,
        precision: str,
        strategy: tf.distribute.Strategy | None,
        jit_compile: bool | str,
        progress: Progress,
    ) -> None:
        self.settings, self.samplers, self.folder, self.progress = settings, samplers, folder, progress
        self.jit_compile = jit_compile
        self.strategy, self.precision = strategy or default_strategy(), choose_precision(precision, settings)
        self.recipe = f"{recipe} {self.precision} {self.strategy.num_replicas_in_sync}"
        self.history: list[dict[str, Any]] = []
        self.network = Autoencoder(settings)
        progress.say(f"training in {self.precision} on the {device_in_use()}")

    def fit_autoencoder(self) -> Weights:
        keras.utils.set_random_seed(self.settings.seed)
        with self.strategy.scope(), computing_in(self.precision):
            stages = autoencoder_stages(self.network, self.strategy.num_replicas_in_sync)
        for stage in stages:
            self._run(stage)
        return self.network.get_weights()

    def fit_density(self, mixtures: Mixtures) -> Weights:
        keras.utils.set_random_seed(self.settings.seed)
        with self.strategy.scope():
            density = DensityNetwork(mixtures)
            stages = density_stages(self.network, density, self.strategy.num_replicas_in_sync)
        for stage in stages:
            self._run(stage)
        return self.network.get_weights() | {"density": density.get_weights()}

    def _run(self, stage: Stage) -> None:
        if not stage.epochs:
            return
        model, steps = stage.objective, self.settings.steps
        with self.strategy.scope():
            rate, total = self.settings.learning_rate * stage.pace, stage.epochs * steps
            warm = total // 20
            schedule = keras.optimizers.schedules.CosineDecay(rate / 10, total - warm, 0.02, "rate", rate, warm)
            optimizer = keras.optimizers.Adam(schedule, global_clipnorm=1.0)
            if self.precision == "float16":
                optimizer = keras.optimizers.LossScaleOptimizer(optimizer)
            model.compile(optimizer, lambda _, losses: losses, jit_compile=self.jit_compile, auto_scale_loss=False)
            optimizer.build(model.trainable_variables)
        variables = [*model.variables, *optimizer.variables]
        history = self._restore(stage, variables)

        def batches(part: int, count: int, epoch: int) -> tf.data.Dataset:
            data = stage.batches(
                self.samplers[part], count, [self.settings.seed, zlib.crc32(stage.name.encode()), epoch]
            )
            # `fit` wants a target for each sample; the objective needs none.
            return data.map(lambda *batch: (batch if batch[1:] else batch[0], tf.zeros(tf.shape(batch[0])[0])))

        with self.progress.task(f"Training: {stage.name}", total) as advance:
            advance(len(history) * steps)
            tick, checks = (
                keras.callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: advance()),
                max(2, steps // 10),
            )
            for epoch in range(len(history) + 1, stage.epochs + 1):
                fitted = model.fit(
                    batches(0, steps, epoch), steps_per_epoch=steps, shuffle=False, verbose=0, callbacks=[tick]
                )
                loss, validation = (
                    fitted.history["loss"][0],
                    model.evaluate(batches(1, checks, 0), steps=checks, verbose=0),
                )
                if not np.isfinite(loss):
                    raise AdsmeError(f"training diverged in the {stage.name} stage; lower the learning_rate setting")
                history.append({"stage": stage.name, "epoch": epoch, "loss": loss, "validation": validation})
                self._save(stage, variables, history)
                self.progress.say(f"{stage.name} {epoch}/{stage.epochs}: loss {loss:.4g}, validation {validation:.4g}")
        self.history += history

    def _save(self, stage: Stage, variables: list[Any], history: list[dict[str, Any]]) -> None:
        if self.folder:
            with writing_hdf5(self.folder.root / CHECKPOINTS / f"{stage.name}.h5", "checkpoint", _VERSION) as file:
                file.attrs.update(recipe=self.recipe, history=json.dumps(history))
                write_arrays(file, "variables", [variable.numpy() for variable in variables])

    def _restore(self, stage: Stage, variables: list[Any]) -> list[dict[str, Any]]:
        if not self.folder:
            return []
        try:
            with reading_hdf5(self.folder.root / CHECKPOINTS / f"{stage.name}.h5", "checkpoint", _VERSION) as file:
                if file.attrs["recipe"] != self.recipe:
                    return []
                values, history = read_arrays(file["variables"]), json.loads(file.attrs["history"])
        except StorageError:
            return []
        for variable, value in zip(variables, values, strict=True):
            variable.assign(value)
        self.progress.say(f"{stage.name}: resuming after epoch {len(history)}")
        return history
