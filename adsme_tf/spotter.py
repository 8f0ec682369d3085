"""The object that users hold to find events: apply, calibrate, save, load and export."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from adsme_tf.config import Settings
from adsme_tf.errors import AdsmeError, StorageError
from adsme_tf.events import Clip
from adsme_tf.footage.sequences import Piece, SequenceReader, Timeline
from adsme_tf.footage.tracking import Step
from adsme_tf.model_folder import digest, opening_model, save_model
from adsme_tf.parallel import prefetched
from adsme_tf.postprocess.calibration import Calibration
from adsme_tf.postprocess.candidates import find_candidates
from adsme_tf.postprocess.mixtures import Mixtures
from adsme_tf.progress import SILENT, Progress
from adsme_tf.result import Result
from adsme_tf.scoring import BlockScorer, Weights
from adsme_tf.training.cache import CachedClip
from adsme_tf.version import __version__

if TYPE_CHECKING:
    from adsme_tf.networks.autoencoder import Autoencoder

BUNDLED = Path(__file__).parent / "bundled"
BUNDLED_MODELS = ("motion", "flow", "lbp")
_UNCALIBRATED = Calibration(np.zeros(0), np.zeros(0), 0.0)


@dataclass(frozen=True, repr=False)
class Spotter:
    """A fitted model. `train` makes one, and `Spotter.load()` gives the bundled one."""

    settings: Settings
    weights: Weights = field(default_factory=dict)
    mixtures: Mixtures | None = None
    calibration: Calibration = _UNCALIBRATED
    provenance: dict[str, Any] = field(default_factory=dict)

    def spot(
        self,
        video: str | Path | Clip,
        fps: float | None = None,
        face: int | None = None,
        watch: Callable[[Step], None] | None = None,
    ) -> Result:
        """Find the events in a video, or in a frame folder of `fps` frames a second. `watch` sees each step read."""
        clip = video if isinstance(video, Clip) else Clip(Path(video).name, Path(video), fps=fps)
        reader = SequenceReader(clip, self.settings, face, watch)
        return self._result(clip, prefetched(reader), lambda: reader.timeline)

    def spot_cached(self, cached: CachedClip) -> Result:
        return self._result(cached.clip, cached.pieces(), lambda: cached.timeline)

    def calibrated(self, clips: list[CachedClip], progress: Progress = SILENT) -> "Spotter":
        """With its gate set on the normal parts of these clips."""
        results = []
        with progress.task("Calibrating", len(clips)) as advance:
            for clip in clips:
                results.append(self.spot_cached(clip))
                advance()
        return replace(self, calibration=calibration_of(results))

    @cached_property
    def scorer(self) -> BlockScorer:
        return BlockScorer(self.settings, self.weights, self.mixtures)

    @cached_property
    def network(self) -> "Autoencoder":
        """The Keras models: `encoder`, `decoder`, `whole` and their parts."""
        if self.settings.features != "autoencoder":
            raise AdsmeError(
                f"the {self.settings.name} model has no network: its features are {self.settings.features}"
            )
        from adsme_tf.networks.autoencoder import Autoencoder

        return Autoencoder(self.settings, self.weights)

    @cached_property
    def identity(self) -> str:
        """Changes whenever the scores would."""
        return hashlib.sha256(f"{__version__} {self.settings} {digest(self._arrays())}".encode()).hexdigest()[:12]

    def export(self, folder: str | Path) -> Path:
        """Write a TensorFlow SavedModel with the signatures `encode`, `reconstruct` and `log_likelihood`."""
        network = self.network
        from adsme_tf.networks.export import export_spotter

        assert self.mixtures is not None
        return export_spotter(network, self.mixtures, self.weights.get("density"), Path(folder))

    def save(self, folder: str | Path) -> None:
        about = {"settings": asdict(self.settings), "provenance": self.provenance}
        save_model(Path(folder), "spotter", about, self._arrays())

    @staticmethod
    def load(model: "str | Path | Spotter | None" = None) -> "Spotter":
        """A model folder, or a bundled model by name: `motion` (the default), `flow` or `lbp`."""
        if isinstance(model, Spotter):
            return model
        is_bundled = model is None or (model in BUNDLED_MODELS and not Path(model, "model.json").exists())
        folder = BUNDLED / (model or "motion") if is_bundled else Path(str(model))
        with opening_model(folder, "spotter") as (about, arrays):
            try:
                settings = Settings(**about["settings"] | {"scales": tuple(about["settings"]["scales"])})
            except AdsmeError as error:
                raise StorageError(f"{folder}: {error}") from None
            scores, rates, minutes = arrays.pop("calibration")
            mixtures = Mixtures(*arrays.pop("mixtures")) if settings.learns else None
            return Spotter(settings, arrays, mixtures, Calibration(scores, rates, float(minutes)), about["provenance"])

    def __getstate__(self) -> dict[str, Any]:
        """Workers get the numbers and build their own graphs."""
        return {name: value for name, value in vars(self).items() if name not in ("scorer", "network")}

    def _arrays(self) -> dict[str, list[np.ndarray]]:
        parts = {"calibration": self.calibration, "mixtures": self.mixtures}
        return {**self.weights, **{name: list(map(np.asarray, astuple(part))) for name, part in parts.items() if part}}

    def _result(self, clip: Clip, pieces: Iterable[Piece], read: Callable[[], Timeline]) -> Result:
        signals, scores = self.scorer.score(pieces)
        timeline = read()
        found = find_candidates(signals, scores, timeline, self.settings)
        provenance = {"adsme": __version__, "model": self.settings.name, "model_id": self.identity}
        provenance["stand_in"] = self.provenance.get("stand_in", "")
        steps = signals.time, signals.track, signals.pose, scores, found.curve, found.reasons
        result = Result(clip, timeline, *steps, found.candidates, self.calibration, 0.0, provenance)
        return result.with_false_alarms(self.settings.false_alarms)


def calibration_of(results: Iterable[Result]) -> Calibration:
    """From the candidates that touch no labelled micro-expression."""
    scores: dict[str, list[float]] = defaultdict(list)
    minutes: dict[str, float] = defaultdict(float)
    for result in results:
        labels, person = result.clip.micro, result.clip.subject or result.clip.name
        scores[person] += [
            e.score for e in result.candidates if all(e.offset < x.onset or e.onset > x.offset for x in labels)
        ]
        minutes[person] += result.scored_seconds / 60
    return Calibration.of([(scores[person], minutes[person]) for person in minutes])
