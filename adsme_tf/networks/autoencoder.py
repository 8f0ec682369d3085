"""The recurrent convolutional autoencoder (ADS-ME section 3.1.3), as Keras functional models that share layers."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from adsme_tf.config import Settings
from adsme_tf.networks.convlstm import ConvLSTM, ConvLSTMCell, gate_convolution


class Autoencoder:
    """A window is (batch, time, side, side, channels); a frame lacks the time axis.

    Each part is built on first use, so that scoring never pays for the decoder.
    """

    PARTS = ("convolutions", "input_gates", "recurrence", "recurrent_decoder", "deconvolutions")

    def __init__(self, settings: Settings, weights: Mapping[str, list[np.ndarray]] | None = None) -> None:
        self.settings, self._weights = settings, weights
        self._map = (settings.latent_side, settings.latent_side)

    @cached_property
    def convolutions(self) -> keras.Model:
        """Frame to feature map (equation 2)."""
        frame = x = keras.Input(self.settings.block_shape)
        for depth in range(1, self.settings.conv_layers + 1):
            x = layers.Conv2D(self.settings.filters, 3, 2, "same", activation="relu", name=f"conv{depth}")(x)
            x = _layer_norm(x)
        return self._part("convolutions", frame, x)

    @cached_property
    def input_gates(self) -> keras.Model:
        """Feature map to the first ConvLSTM's gate inputs: the last step that does not depend on the window."""
        features = keras.Input((*self._map, self.settings.filters))
        return self._part("input_gates", features, gate_convolution(self.settings.lstm_filters)(features))

    @cached_property
    def recurrence(self) -> keras.Model:
        """A window of gate inputs to its latents: the outputs of ConvLSTM-1 and ConvLSTM-2, side by side."""
        gates = keras.Input((self.settings.window, *self._map, 4 * self.settings.lstm_filters))
        return self._part("recurrence", gates, self._two_lstms(gates))

    @cached_property
    def recurrent_decoder(self) -> keras.Model:
        """Latents to feature maps, through ConvLSTM-3 and ConvLSTM-4."""
        latents = keras.Input((self.settings.window, *self._map, self.settings.filters))
        outputs = self._two_lstms(self._each_step(gate_convolution(self.settings.lstm_filters), latents))
        return self._part("recurrent_decoder", latents, self._each_step(_layer_norm, outputs))

    @cached_property
    def deconvolutions(self) -> keras.Model:
        """Feature map to frame."""
        side, _, channels = self.settings.block_shape
        features = x = keras.Input((*self._map, self.settings.filters))
        for _ in range(self.settings.conv_layers):
            x = _layer_norm(layers.Conv2DTranspose(self.settings.filters, 3, 2, "same", activation="relu")(x))
        x = _resized(x, side)
        x = layers.Conv2D(channels, 3, padding="same", kernel_initializer=keras.initializers.RandomNormal(0, 0.003))(x)
        return self._part("deconvolutions", features, x)

    @cached_property
    def encoder(self) -> keras.Model:
        """Window to latents."""
        window = keras.Input((self.settings.window, *self.settings.block_shape))
        gates = self._each_step(lambda frames: self.input_gates(self.convolutions(frames)), window)
        return keras.Model(window, self.recurrence(gates), name="encoder")

    @cached_property
    def decoder(self) -> keras.Model:
        """Latents to window."""
        latents = keras.Input((self.settings.window, *self._map, self.settings.filters))
        window = self._each_step(self.deconvolutions, self.recurrent_decoder(latents))
        return keras.Model(latents, window, name="decoder")

    @cached_property
    def whole(self) -> keras.Model:
        """Window to its reconstruction."""
        return keras.Model(self.encoder.input, self.decoder(self.encoder.output), name="autoencoder")

    @cached_property
    def convolutional(self) -> keras.Model:
        """Frame to its reconstruction, without the ConvLSTMs: the first stage of layer-wise training."""
        return keras.Model(self.convolutions.input, self.deconvolutions(self.convolutions.output))

    @cached_property
    def recurrent(self) -> keras.Model:
        """A window of feature maps to its reconstruction, by the ConvLSTMs alone: the second stage."""
        features = keras.Input((self.settings.window, *self._map, self.settings.filters))
        latents = self.recurrence(self._each_step(self.input_gates, features))
        return keras.Model(features, self.recurrent_decoder(latents))

    def get_weights(self) -> dict[str, list[np.ndarray]]:
        return {name: getattr(self, name).get_weights() for name in self.PARTS}

    def built_weights(self, name: str) -> list[np.ndarray] | None:
        """A part's weights as they are now, if it has been built."""
        return getattr(self, name).get_weights() if name in self.PARTS and name in vars(self) else None

    def _part(self, name: str, inputs: Any, outputs: Any) -> keras.Model:
        model = keras.Model(inputs, outputs, name=name)
        if self._weights:
            model.set_weights(self._weights[name])
        return model

    def _two_lstms(self, gates: Any) -> Any:
        first = self._lstm(gates)
        gates = self._each_step(lambda x: gate_convolution(self.settings.lstm_filters)(_layer_norm(x)), first)
        return layers.Concatenate()([first, self._lstm(gates)])

    def _lstm(self, gates: Any) -> Any:
        cell = ConvLSTMCell(self.settings.lstm_filters, self.settings.dropout)
        # Inside a JAX loop, dropout could not move its seed on from step to step.
        return ConvLSTM(cell, return_sequences=True, unroll=keras.backend.backend() == "jax")(gates)

    def _each_step(self, apply: Callable[[Any], Any], windows: Any) -> Any:
        """Fold time into the batch; `TimeDistributed` would unroll it."""
        frames = apply(ops.reshape(windows, (-1, *windows.shape[2:])))
        return ops.reshape(frames, (-1, self.settings.window, *frames.shape[1:]))


def _resized(x: Any, side: int) -> Any:
    """Nearest-neighbour resizing by picking rows and columns, since XLA has no gradient for `Resizing`'s own."""
    picks = ((np.arange(side) + 0.5) * x.shape[1] / side).astype("int32")
    return ops.take(ops.take(x, picks, axis=1), picks, axis=2)


def _layer_norm(x: Any) -> Any:
    """Normalise over all of one frame's units, with a gain and a bias for each filter."""
    return layers.GroupNormalization(groups=1)(x)
