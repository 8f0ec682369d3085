"""SavedModels that need nothing but TensorFlow. `docs/export.md` lists their signatures."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from adsme_tf.errors import StorageError
from adsme_tf.footage.motion import CONTEXT
from adsme_tf.geometry import BLOCKS
from adsme_tf.networks.autoencoder import Autoencoder
from adsme_tf.networks.encoding import LatentEncoder, scored_latents
from adsme_tf.networks.mdn import DensityNetwork
from adsme_tf.postprocess.mixtures import Mixtures

Signature = tuple[Callable[..., dict[str, Any]], dict[str, tuple[int, ...]]]  # a function, and its inputs' shapes
_PARTS = {"saved_model.pb", "fingerprint.pb", "variables", "assets"}


def export_spotter(
    network: Autoencoder, mixtures: Mixtures, density_weights: list[np.ndarray] | None, folder: Path
) -> Path:
    settings, sliding = network.settings, LatentEncoder(network)
    density = DensityNetwork(mixtures, density_weights) if density_weights else None
    window = (settings.window, *settings.block_shape)

    def likelihood(latents: Any, context: Any) -> Any:
        if density:
            return density.relative_log_likelihood(latents, tf.reshape(context, (-1, BLOCKS, len(CONTEXT))))
        return tf.cast(
            mixtures.log_likelihood(tf.cast(latents, tf.float64), tf.einsum, tf.reduce_logsumexp), tf.float32
        )

    def of_windows(faces: Any, context: Any = None) -> dict[str, Any]:
        latents = scored_latents(network.encoder(tf.reshape(faces, (-1, *window))), settings)
        return {"log_likelihood": tf.reshape(likelihood(latents, context), (-1, settings.hop, BLOCKS))}

    def of_sequence(blocks: Any, context: Any = None) -> dict[str, Any]:
        """As `Slider` does, the first and last steps fill up the windows at the ends."""
        count, steps = tf.shape(blocks)[0], sliding.step_graph(blocks)
        padded = tf.clip_by_value(tf.range(settings.hop - settings.window, count + -count % settings.hop), 0, count - 1)
        return {"log_likelihood": likelihood(sliding.window_graph(tf.gather(steps, padded))[:count], context)}

    def with_context(*shape: int) -> dict[str, tuple[int, ...]]:
        return {"context": (*shape, BLOCKS, len(CONTEXT))} if density else {}

    signatures: dict[str, Signature] = {
        "encode": (lambda windows: {"latents": network.encoder(windows)}, {"windows": window}),
        "reconstruct": (lambda windows: {"reconstruction": network.whole(windows)}, {"windows": window}),
        "log_likelihood": (of_windows, {"faces": (BLOCKS, *window)} | with_context(settings.hop)),
        "score_sequence": (of_sequence, {"blocks": (BLOCKS, *settings.block_shape)} | with_context()),
    }
    return _save([network.whole, *filter(None, [density])], signatures, folder)


def export_classifier(model: keras.Model, classes: list[str], folder: Path) -> Path:
    def classify(maps: Any) -> dict[str, Any]:
        shares = model(maps)
        return {
            "probabilities": shares,
            "emotion": tf.gather(classes, tf.argmax(shares, 1)),
            "classes": tf.constant(classes),
        }

    return _save([model], {"classify": (classify, {"maps": model.input.shape[1:]})}, folder)


def _save(models: list[keras.Model], signatures: dict[str, Signature], folder: Path) -> Path:
    if folder.exists() and not {entry.name for entry in folder.iterdir()} <= _PARTS:
        raise StorageError(f"{folder}: holds other things than a SavedModel; choose a new folder")
    module, graphs = tf.Module(), {}
    module.weights = [variable.value for model in models for variable in model.variables]
    for name, (function, shapes) in signatures.items():
        inputs = [tf.TensorSpec((None, *shape), name=key) for key, shape in shapes.items()]
        graphs[name] = tf.function(function, input_signature=inputs, autograph=False)
        setattr(module, name, graphs[name])
    folder.resolve().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.resolve().parent, prefix=".export-") as scratch:
        tf.saved_model.save(module, f"{scratch}/new", graphs)
        if folder.exists():
            shutil.move(folder, f"{scratch}/old")
        shutil.move(f"{scratch}/new", folder)
    return folder
