"""Saying which device TensorFlow computes on, and when a GPU is there that it cannot use."""

import os
import shutil
import sys

import tensorflow as tf

CPU = "CPU"


def device_in_use() -> str:
    if gpus := tf.config.get_visible_devices("GPU"):
        names = (tf.config.experimental.get_device_details(gpu).get("device_name", gpu.name) for gpu in gpus)
        return f"GPU ({', '.join(names)})"
    if not shutil.which("nvidia-smi") or tf.config.list_physical_devices("GPU") or _is_hidden():
        return CPU
    if sys.platform == "win32":
        return f"{CPU}, since TensorFlow uses an NVIDIA GPU on Windows only under WSL 2"
    return (
        f"{CPU}, since TensorFlow could not load CUDA for the NVIDIA GPU; install the extra [gpu], "
        "or set TF_CPP_MIN_LOG_LEVEL=0 to see why"
    )


def _is_hidden() -> bool:
    return os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
