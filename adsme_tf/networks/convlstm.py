"""The ConvLSTM of ADS-ME equations 4-9, with peepholes and dropout on the cell state."""

from typing import Any

import keras
from keras import ops

Shape = tuple[int | None, ...]


@keras.saving.register_keras_serializable("adsme")
class ConvLSTMCell(keras.layers.Layer):
    """One step. Its input is `a_t * W_a + b` for the gates i, f, z and o, made beforehand by `gate_convolution`.

    That convolution needs no state, so it runs on all steps at once and overlapping windows can share it.
    """

    def __init__(self, filters: int, dropout: float = 0.0, peepholes: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filters, self.dropout, self.peepholes = filters, dropout, peepholes
        self.state_size = [filters, filters]
        self.seed_generator = keras.random.SeedGenerator()

    def build(self, input_shape: Shape) -> None:
        self.state_shape = (*input_shape[-3:-1], self.filters)
        self.kernel = self.add_weight((3, 3, self.filters, 4 * self.filters), "glorot_uniform", name="kernel")
        if self.peepholes:
            self.peephole = self.add_weight((3, *self.state_shape), "zeros", name="peephole")

    def get_initial_state(self, batch_size: Any = None) -> list[Any]:
        return [ops.zeros((batch_size, *self.state_shape), self.compute_dtype)] * 2

    def call(self, inputs: Any, states: list[Any], training: bool = False) -> tuple[Any, list[Any]]:
        hidden, cell = states
        i, f, z, o = ops.split(inputs + ops.conv(hidden, self.kernel, padding="same"), 4, axis=-1)
        if self.peepholes:
            i, f = i + self.peephole[0] * cell, f + self.peephole[1] * cell
        written = ops.tanh(z) * ops.sigmoid(i)  # equations 4 and 5
        if training and self.dropout:
            # Masking the carried state instead would rescale it at every step, and it would grow without bound.
            written = keras.random.dropout(written, self.dropout, seed=self.seed_generator)
        cell = written + cell * ops.sigmoid(f)  # equations 6 and 8
        if self.peepholes:
            o = o + self.peephole[2] * cell
        hidden = ops.tanh(cell) * ops.sigmoid(o)  # equations 7 and 9
        return hidden, [hidden, cell]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"filters": self.filters, "dropout": self.dropout, "peepholes": self.peepholes}


@keras.saving.register_keras_serializable("adsme")
class ConvLSTM(keras.layers.RNN):
    """Runs a `ConvLSTMCell` over (batch, time, height, width, 4 * filters)."""

    def compute_output_shape(self, sequences_shape: Shape, initial_state_shape: Shape | None = None) -> Shape:
        return (*sequences_shape[:-1], self.cell.filters)


def gate_convolution(filters: int, name: str | None = None) -> keras.layers.Conv2D:
    """The input's share of the four gates, with the forget gate open at the start of training."""
    layer = keras.layers.Conv2D(4 * filters, 3, padding="same", name=name)
    layer.bias_initializer = keras.initializers.Constant([0.0] * filters + [1.0] * filters + [0.0] * 2 * filters)
    return layer
