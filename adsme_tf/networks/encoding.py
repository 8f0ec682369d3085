"""The autoencoder as a sliding encoder: each frame is convolved once, however many windows it is in."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from keras import ops

from adsme_tf.config import Settings
from adsme_tf.footage.blocks import as_float
from adsme_tf.geometry import BLOCKS
from adsme_tf.networks.autoencoder import Autoencoder

_BATCH_VALUES = 8_000_000  # in a batch's largest tensor: enough to keep the cores busy, little enough to stay cached


class LatentEncoder:
    """See `features.sliding.Encoder`."""

    def __init__(self, network: Autoencoder) -> None:
        self.settings = settings = network.settings
        convolutions, input_gates, recurrence = network.convolutions, network.input_gates, network.recurrence
        gates = input_gates.output.shape[1:]

        def per_step(blocks: Any) -> Any:
            frames = tf.reshape(blocks, (-1, *settings.block_shape))
            return tf.reshape(input_gates(convolutions(frames)), (-1, BLOCKS, *gates))

        def per_window(steps: Any) -> Any:
            starts = tf.range(0, tf.shape(steps)[0] - settings.window + 1, settings.hop)
            rows = (starts[:, None, None] + tf.range(settings.window)) * BLOCKS + tf.range(BLOCKS)[:, None]
            windows = tf.gather(tf.reshape(steps, (-1, *gates)), tf.reshape(rows, (-1, settings.window)))
            return scored_latents(recurrence(windows), settings)

        self.step_graph, self.window_graph = per_step, per_window  # on tensors, for an export
        self._per_step = compiled(per_step, (BLOCKS, *settings.block_shape))
        self._per_window = compiled(per_window, (BLOCKS, *gates))
        self._step_batch = max(1, _BATCH_VALUES // (BLOCKS * settings.block_size**2 * settings.filters))
        self._window_batch = max(1, 2 * _BATCH_VALUES // (BLOCKS * settings.window * int(np.prod(gates))))

    def per_step(self, blocks: np.ndarray) -> np.ndarray:
        starts = range(0, len(blocks), self._step_batch)
        return np.concatenate([self._per_step(as_float(blocks[start : start + self._step_batch])) for start in starts])

    def per_window(self, steps: np.ndarray) -> np.ndarray:
        lead, size = self.settings.window - self.settings.hop, self._window_batch * self.settings.hop
        return np.concatenate([self._per_window(steps[i : i + lead + size]) for i in range(0, len(steps) - lead, size)])


def scored_latents(latents: Any, settings: Settings) -> Any:
    """(faces * 16, window, ...) to the latents of the last `hop` steps: (faces * hop, 16, dimensions)."""
    dimensions = settings.latent_side**2 * settings.filters
    last = ops.reshape(latents[:, -settings.hop :], (-1, BLOCKS, settings.hop, dimensions))
    return ops.reshape(ops.transpose(last, (0, 2, 1, 3)), (-1, BLOCKS, dimensions))


def compiled(function: Callable[..., Any], *shapes: tuple[int, ...]) -> Callable[..., np.ndarray]:
    """A function of float32 batches as one graph, traced once for every batch size."""
    graph = tf.function(function, input_signature=[tf.TensorSpec((None, *shape)) for shape in shapes], autograph=False)
    return lambda *batches: graph(*batches).numpy()
