"""Choosing devices and number formats for training."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import adsme_tf.networks  # noqa: F401  (loads TensorFlow quietly)

# isort: split
import keras
import tensorflow as tf

from adsme_tf.config import Settings
from adsme_tf.errors import AdsmeError

_POLICIES = {"float32": "float32", "bfloat16": "mixed_bfloat16", "float16": "mixed_float16"}
_WIDE = 64  # filters; narrower networks spend more on casts than they save


def default_strategy() -> tf.distribute.Strategy:
    """Every visible GPU; with one or none, TensorFlow's own placement."""
    several = len(tf.config.list_logical_devices("GPU")) > 1
    return tf.distribute.MirroredStrategy() if several else tf.distribute.get_strategy()


def choose_precision(precision: str, settings: Settings) -> str:
    """`auto` is bfloat16 for a wide network on hardware that computes in it, and float32 otherwise."""
    if precision in _POLICIES:
        return precision
    if precision != "auto":
        raise AdsmeError(f"no precision is called {precision!r}; choose from auto, {', '.join(_POLICIES)}")
    if gpus := tf.config.get_visible_devices("GPU"):
        details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
        capable = all(gpu.get("compute_capability", (0, 0)) >= (8, 0) for gpu in details)
    else:
        processor = Path("/proc/cpuinfo")
        capable = processor.exists() and b"_bf16" in processor.read_bytes()
    return "bfloat16" if capable and settings.filters >= _WIDE else "float32"


@contextmanager
def computing_in(precision: str) -> Iterator[None]:
    """Layers made within compute in this format. Their weights stay float32."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(_POLICIES[precision])
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
