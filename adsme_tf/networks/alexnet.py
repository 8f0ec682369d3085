"""AlexNet as Caffe's BVLC model has it, and the import of that model's weights from the ONNX Model Zoo's file."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from adsme_tf.errors import AdsmeError, StorageError

SIDE = 224
PIXEL_SCALE = 57.0  # the spread of the photographs that the published weights learned from; ours is about 1
# The layers that are taken over, with the shapes of their kernels in the file
_SHAPES = {
    "conv1": (96, 3, 11, 11),
    "conv2": (256, 48, 5, 5),
    "conv3": (384, 256, 3, 3),
    "conv4": (384, 192, 3, 3),
    "conv5": (256, 192, 3, 3),
    "fc6": (4096, 9216),
    "fc7": (4096, 4096),
}
_IN_HALVES = ("conv2", "conv4", "conv5")


def alexnet(shape: tuple[int, ...], classes: int) -> keras.Model:
    """A map is enlarged to 224 pixels, and its channels are repeated to make three."""
    maps = keras.Input(shape)
    x = ops.take(layers.Resizing(SIDE, SIDE)(maps), np.arange(3) % shape[-1], axis=-1)
    x = layers.MaxPooling2D(3, 2)(_LocalResponse()(_convolution("conv1", x)))
    x = layers.MaxPooling2D(3, 2)(_LocalResponse()(_convolution("conv2", x)))
    for name in ("conv3", "conv4", "conv5"):
        x = _convolution(name, x)
    x = layers.Flatten()(layers.MaxPooling2D(3, 2, "same")(x))
    for name in ("fc6", "fc7"):
        x = layers.Dropout(0.5)(layers.Dense(4096, "relu", name=name)(x))
    return keras.Model(maps, layers.Dense(classes, "softmax", kernel_initializer="zeros")(x), name="alexnet")


def read_onnx(path: Path) -> list[np.ndarray]:
    """The weights of every layer but the last, in the order and layout of `alexnet`'s."""
    try:
        import onnx
        from google.protobuf.message import DecodeError
    except ImportError:
        raise AdsmeError(f"{path}: reading it needs ONNX; install this package with the extra [alexnet]") from None
    try:
        stored = onnx.load(path, "protobuf", load_external_data=False).graph.initializer
    except (OSError, DecodeError) as error:
        raise StorageError(f"{path}: not a readable ONNX file ({error})") from None
    tensors = {
        t.name: onnx.numpy_helper.to_array(t) for t in stored if not onnx.external_data_helper.uses_external_data(t)
    }
    weights = []
    for name, shape in _SHAPES.items():
        kernel, bias = tensors.get(f"{name}_w_0"), tensors.get(f"{name}_b_0")
        if kernel is None or bias is None or kernel.shape != shape:
            raise StorageError(f"{path}: not the ONNX Model Zoo's bvlcalexnet; it has no {name}_w_0 of shape {shape}")
        if name == "fc6":  # its inputs are flattened with the channels first, and ours with them last
            kernel = kernel.reshape(4096, 256, 6, 6).transpose(0, 2, 3, 1).reshape(shape)
        kernel = kernel.transpose(2, 3, 1, 0) if kernel.ndim == 4 else kernel.T
        kernel = kernel * PIXEL_SCALE if name == "conv1" else kernel
        parts = 2 if name in _IN_HALVES else 1
        weights += [array for pair in zip(np.split(kernel, parts, axis=-1), np.split(bias, parts)) for array in pair]
    return weights


def _convolution(name: str, x: Any) -> Any:
    """Three of the layers are two halves that do not see each other's channels."""
    filters, _, size, _ = _SHAPES[name]
    stride, padding = (4, "valid") if name == "conv1" else (1, "same")
    parts = ops.split(x, 2, axis=-1) if name in _IN_HALVES else [x]
    options = {"activation": "relu", "kernel_initializer": "he_normal"}
    made = [
        layers.Conv2D(filters // len(parts), size, stride, padding, name=f"{name}_{nth}", **options)(part)
        for nth, part in enumerate(parts)
    ]
    return ops.concatenate(made, axis=-1)


@keras.saving.register_keras_serializable("adsme")
class _LocalResponse(layers.Layer):
    """Divides each value by a power of the energy in the five nearest channels."""

    def call(self, x: Any) -> Any:
        channels = np.arange(x.shape[-1])
        nearest = (np.abs(channels[:, None] - channels) <= 2).astype(np.float32)
        root = ops.rsqrt(1 + ops.matmul(ops.square(x), nearest * (1e-4 / 5)))
        return x * root * ops.sqrt(root)  # the power -0.75
