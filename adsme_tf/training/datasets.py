"""`tf.data` pipelines over a `WindowSampler`. They stream, so the cache may be larger than memory."""

from collections.abc import Iterator, Sequence

import numpy as np

import adsme_tf.networks  # noqa: F401  (loads TensorFlow quietly)

# isort: split
import tensorflow as tf

from adsme_tf.config import Settings
from adsme_tf.footage.blocks import as_float
from adsme_tf.footage.motion import CONTEXT
from adsme_tf.geometry import BLOCKS
from adsme_tf.training.sampling import WindowSampler

_SHUFFLE_VALUES = 30_000_000  # held for mixing the blocks of different faces


def block_windows(
    sampler: WindowSampler, settings: Settings, length: int, batch: int, steps: int, seed: Sequence[int]
) -> tf.data.Dataset:
    """`steps` batches of single blocks' windows: (batch, length, side, side, channels)."""

    def faces() -> Iterator[np.ndarray]:
        for blocks, _ in sampler.draw(-(-batch * steps // BLOCKS), length, settings.scales, seed):
            yield as_float(blocks).swapaxes(0, 1)

    shape = (length, *settings.block_shape)
    windows = tf.data.Dataset.from_generator(faces, output_signature=tf.TensorSpec((BLOCKS, *shape))).unbatch()
    held = int(np.clip(_SHUFFLE_VALUES // np.prod(shape), BLOCKS, 16 * max(batch, BLOCKS)))
    mixed = windows.shuffle(held, seed=int(np.random.default_rng(seed).integers(2**31)))
    return mixed.batch(batch, drop_remainder=True).take(steps).prefetch(2)


def face_windows(
    sampler: WindowSampler, settings: Settings, batch: int, steps: int, seed: Sequence[int]
) -> tf.data.Dataset:
    """`steps` batches of whole faces at true speed: blocks (batch, 16, window, ...) and context (batch, hop, 16, n)."""

    def batches() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        drawn = sampler.draw(batch * steps, settings.window, (1,), seed)
        for _ in range(steps):
            blocks, context = map(np.stack, zip(*(next(drawn) for _ in range(batch))))
            yield as_float(blocks).swapaxes(1, 2), as_float(context[:, -settings.hop :])

    signature = (
        tf.TensorSpec((batch, BLOCKS, settings.window, *settings.block_shape)),
        tf.TensorSpec((batch, settings.hop, BLOCKS, len(CONTEXT))),
    )
    return tf.data.Dataset.from_generator(batches, output_signature=signature).prefetch(2)
