"""Layer-wise training (ADS-ME section 3.1.3): what each stage minimises, and on which batches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from adsme_tf.networks.autoencoder import Autoencoder  # first, since it loads TensorFlow quietly

# isort: split
import keras
import tensorflow as tf
from keras import ops

from adsme_tf.geometry import BLOCKS
from adsme_tf.networks.encoding import scored_latents
from adsme_tf.networks.mdn import DensityNetwork
from adsme_tf.training.datasets import block_windows, face_windows
from adsme_tf.training.sampling import WindowSampler

_DENSITY_WEIGHT = 0.002  # of a nat against the squared error, in joint training


class Objective(keras.Model):
    """Maps a batch to each sample's loss, and trains `parts` alone."""

    def __init__(self, parts: list[keras.Model], loss: Callable[[Any, bool], Any]) -> None:
        super().__init__(dtype="float32")
        self.parts, self.loss_of = parts, loss
        self.built = True

    def call(self, batch: Any, training: bool = False) -> Any:
        return self.loss_of(batch, training)


@dataclass(frozen=True)
class Stage:
    name: str
    epochs: int
    objective: Objective
    batches: Callable[[WindowSampler, int, Sequence[int]], tf.data.Dataset]  # from a sampler, a count and a seed
    pace: float = 1.0  # of the learning rate


def autoencoder_stages(network: Autoencoder, replicas: int) -> list[Stage]:
    """The convolutions alone, then the ConvLSTMs between them, then the whole."""
    settings = network.settings
    convolutional, recurrent, whole = network.convolutional, network.recurrent, network.whole

    def frames(windows: Any, training: bool) -> Any:
        return _squared_error(windows[:, 0], convolutional(windows[:, 0], training=training))

    def feature_maps(windows: Any, training: bool) -> Any:
        maps = network.convolutions(ops.reshape(windows, (-1, *settings.block_shape)))
        maps = ops.stop_gradient(ops.reshape(maps, (-1, settings.window, *maps.shape[1:])))
        return _squared_error(maps, recurrent(maps, training=training))

    def batches(length: int, size: int) -> Callable[[WindowSampler, int, Sequence[int]], tf.data.Dataset]:
        return lambda sampler, steps, seed: block_windows(sampler, settings, length, size * replicas, steps, seed)

    windows = batches(settings.window, settings.batch)
    single_frames = batches(1, settings.batch * max(1, settings.window // 2))
    everything = Objective([whole], lambda batch, training: _squared_error(batch, whole(batch, training=training)))
    return [
        Stage("convolutional", settings.conv_epochs, Objective([convolutional], frames), single_frames),
        Stage("recurrent", settings.recurrent_epochs, Objective([recurrent], feature_maps), windows, pace=2),
        Stage("whole", settings.whole_epochs, everything, windows, pace=0.3),
    ]


def density_stages(network: Autoencoder, density: DensityNetwork, replicas: int) -> list[Stage]:
    """The density network on fixed latents, then both networks together."""
    settings, encoder, decoder = network.settings, network.encoder, network.decoder

    def loss(batch: Any, training: bool, jointly: bool = False) -> Any:
        windows = ops.reshape(batch[0], (-1, settings.window, *settings.block_shape))
        latents = encoder(windows, training=False)  # without dropout, as when scoring
        scored = ops.cast(scored_latents(latents, settings), "float32")
        context = ops.reshape(batch[1], (-1, *batch[1].shape[2:]))
        likelihood, _ = density(scored if jointly else ops.stop_gradient(scored), context)
        nats = -ops.mean(ops.reshape(likelihood, (-1, settings.hop * BLOCKS)), axis=1)
        if not jointly:
            return nats
        errors = ops.reshape(_squared_error(windows, decoder(latents, training=training)), (-1, BLOCKS))
        return ops.mean(errors, axis=1) + _DENSITY_WEIGHT * nats

    def faces(sampler: WindowSampler, steps: int, seed: Sequence[int]) -> tf.data.Dataset:
        return face_windows(sampler, settings, max(1, settings.batch // 4) * replicas, steps, seed)

    together = Objective([density, encoder, decoder], lambda batch, training: loss(batch, training, jointly=True))
    return [
        Stage("density", settings.mdn_epochs, Objective([density], loss), faces, pace=2),
        Stage("joint", settings.joint_epochs, together, faces, pace=0.2),
    ]


def _squared_error(wanted: Any, made: Any) -> Any:
    """Equation 1, as a mean over each sample's values."""
    errors = ops.square(ops.cast(made, "float32") - ops.cast(wanted, "float32"))
    return ops.mean(errors, axis=tuple(range(1, len(errors.shape))))
