"""Find micro-expressions in face video. It finds brief facial movements; it does not detect lies.

    import adsme_tf
    result = adsme_tf.spot("interview.mp4")

Names load on first use, so importing the package is instant.
"""

from importlib import import_module
from typing import Any

from adsme_tf.version import __version__

_HOMES = {
    "AdsmeError": "errors",
    "Event": "events",
    "Recognizer": "recognizer",
    "RecognizerSettings": "recognition.settings",
    "Result": "result",
    "Results": "output.store",
    "Settings": "config",
    "Spotter": "spotter",
    "demo": "demonstration",
    "evaluate": "evaluation.held_out",
    "export": "exporting",
    "forget": "output.forgetting",
    "load_results": "output.store",
    "open_cache": "training.cache",
    "prepare": "training.cache",
    "preset": "config",
    "recognize": "recognition.labelling",
    "report": "output.publishing",
    "reproduce": "evaluation.reproduction",
    "score": "evaluation.challenge",
    "spot": "batch",
    "spot_all": "batch",
    "synthesize": "synthesis.stand_in",
    "train": "training.fitting",
    "train_recognizer": "recognition.training",
}
__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
