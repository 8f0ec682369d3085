"""The mixture density network that ADS-ME's conclusion proposes: how likely is a latent, given its context?"""

import math
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from adsme_tf.footage.motion import CONTEXT
from adsme_tf.geometry import BLOCKS
from adsme_tf.postprocess.mixtures import Mixtures

_COMPONENTS, _HIDDEN = 3, 48
_LEAST_SPREAD = 0.02  # of a latent's overall spread; without it, joint training could shrink the latents to a point


class DensityNetwork(keras.Model):
    """Latents (steps, 16, dimensions) and context (steps, 16, n) to their log-likelihood, and to its expected value.

    The context sets a mixture of diagonal Gaussians along each block's principal axes. It also sets the spread, so a
    busy context makes every latent less likely: only the gap between the two outputs says that something is odd.
    """

    def __init__(self, mixtures: Mixtures, weights: list[np.ndarray] | None = None) -> None:
        super().__init__(dtype="float32")
        self.centre = mixtures.centre.astype(np.float32)
        self.whitener = (mixtures.axes / mixtures.spread[:, None]).astype(np.float32)
        self.axes = self.whitener.shape[-1]
        self.by_block = layers.EinsumDense("nbc,bch->nbh", (BLOCKS, _HIDDEN), "silu", "bh", dtype="float32")
        self.shared = layers.Dense(_HIDDEN, "silu", dtype="float32")
        self.head = layers.Dense(_COMPONENTS * (1 + 2 * self.axes), dtype="float32")
        self.by_block.build((None, BLOCKS, len(CONTEXT)))
        self.shared.build((None, BLOCKS, _HIDDEN))
        self.head.build((None, BLOCKS, _HIDDEN))
        self.built = True
        if weights:
            self.set_weights(weights)

    def relative_log_likelihood(self, latents: Any, context: Any) -> Any:
        """The block score: about 0 for what the context leads one to expect, and far below for what it does not."""
        likelihood, expected = self(latents, context)
        return likelihood - expected

    def call(self, latents: Any, context: Any) -> tuple[Any, Any]:
        white = ops.einsum("nbd,bda->nba", latents - self.centre, self.whitener)
        outputs = ops.reshape(
            self.head(self.shared(self.by_block(context))), (-1, BLOCKS, _COMPONENTS, 1 + 2 * self.axes)
        )
        log_weights, means = ops.log_softmax(outputs[..., 0]), outputs[..., 1 : 1 + self.axes]
        spreads = _LEAST_SPREAD + ops.exp(ops.minimum(outputs[..., 1 + self.axes :], 4.0))
        peaks = -ops.sum(ops.log(spreads), axis=-1) - 0.5 * self.axes * math.log(2 * math.pi)
        distances = ops.sum(ops.square((white[:, :, None] - means) / spreads), axis=-1)
        expected = ops.sum(ops.exp(log_weights) * (log_weights + peaks - 0.5 * self.axes), axis=-1)
        return ops.logsumexp(log_weights + peaks - 0.5 * distances, axis=-1), expected
