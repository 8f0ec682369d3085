"""Exporting a model of either kind."""

from pathlib import Path

from adsme_tf.model_folder import holds
from adsme_tf.recognizer import Recognizer
from adsme_tf.spotter import Spotter


def export(model: str | Path | Spotter | Recognizer, out: str | Path, replace: bool = False) -> Path:
    """Write a spotter or a recogniser as a TensorFlow SavedModel, which loads without this package.

    The export of another model in `out` is replaced only with `replace`.
    """
    if isinstance(model, Recognizer) or (not isinstance(model, Spotter) and holds(Path(model), "recognizer")):
        return Recognizer.load(model).export(out, replace)
    return Spotter.load(model).export(out, replace)
