"""SavedModels that need nothing but TensorFlow. `docs/export.md` lists their signatures."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from adsme_tf.errors import StorageError
from adsme_tf.folders import REPLACE, Folder, open_folder
from adsme_tf.footage.motion import CONTEXT
from adsme_tf.geometry import BLOCKS
from adsme_tf.networks.autoencoder import Autoencoder
from adsme_tf.networks.encoding import LatentEncoder, scored_latents
from adsme_tf.networks.mdn import DensityNetwork
from adsme_tf.postprocess.mixtures import Mixtures

Signature = tuple[Callable[..., dict[str, Any]], dict[str, tuple[int, ...]]]  # a function, and its inputs' shapes
_GRAPH = "saved_model.pb"
_FILES = ["variables/variables.data-00000-of-00001", "variables/variables.index", "fingerprint.pb", _GRAPH]


def export_spotter(
    network: Autoencoder,
    mixtures: Mixtures,
    density_weights: list[np.ndarray] | None,
    folder: Path,
    identity: str,
    replace: bool,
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
    return _save([network.whole, *filter(None, [density])], signatures, folder, identity, replace)


def export_classifier(model: keras.Model, classes: list[str], folder: Path, identity: str, replace: bool) -> Path:
    def classify(maps: Any) -> dict[str, Any]:
        shares = model(maps)
        return {
            "probabilities": shares,
            "emotion": tf.gather(classes, tf.argmax(shares, 1)),
            "classes": tf.constant(classes),
        }

    return _save([model], {"classify": (classify, {"maps": model.input.shape[1:]})}, folder, identity, replace)


def _save(
    models: list[keras.Model], signatures: dict[str, Signature], root: Path, identity: str, replace: bool
) -> Path:
    with open_folder(root) as folder:
        if folder.recipe_of(_GRAPH) == identity and all(map(folder.is_intact, _FILES)):
            return root
        _check(folder, identity, replace)
        module, graphs = tf.Module(), {}
        module.weights = [variable.value for model in models for variable in model.variables]
        for name, (function, shapes) in signatures.items():
            inputs = [tf.TensorSpec((None, *shape), name=key) for key, shape in shapes.items()]
            graphs[name] = tf.function(function, input_signature=inputs, autograph=False)
            setattr(module, name, graphs[name])
        with folder.drafting() as drafts:
            try:
                tf.saved_model.save(module, str(drafts), graphs)
            except tf.errors.OpError as error:
                raise OSError(error.message.rpartition("; ")[2].splitlines()[0]) from None
            folder.remove(_GRAPH)  # it goes first and comes last, so that it never lies beside another model's weights
            folder.install(drafts, _FILES, identity)
    return root


def _check(folder: Folder, identity: str, replace: bool) -> None:
    graph = folder.root / _GRAPH
    if not folder.lists(_GRAPH) and graph.is_file() and _is_ours(graph.read_bytes()):  # from before the ledger
        folder.claim(*_FILES, edited=False)
    folder.check(*_FILES)
    if graph.exists() and folder.recipe_of(_GRAPH) != identity and not replace:
        raise StorageError(f"{folder.root}: holds another finished export; choose a new folder, or {REPLACE}")
    if any(folder.root.glob("[!.]*")) and not any(map(folder.lists, _FILES)):
        raise StorageError(f"{folder.root}: holds other things than a SavedModel; choose a new folder")


def _is_ours(graph: bytes) -> bool:
    signs = (b"score_sequence", b"reconstruct"), (b"classify", b"emotion", b"maps")
    return any(all(word in graph for word in words) for words in signs)
