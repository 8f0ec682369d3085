"""The object that users hold to find events: apply, calibrate, save, load and export."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from adsme_tf.config import Settings
from adsme_tf.errors import AdsmeError, FootageError, StorageError
from adsme_tf.events import Clip, Label, touched
from adsme_tf.files import short_hash
from adsme_tf.footage.sequences import SequenceReader
from adsme_tf.footage.tracking import Step
from adsme_tf.model_folder import digest, opening_model, save_model
from adsme_tf.parallel import prefetched
from adsme_tf.postprocess.calibration import Calibration
from adsme_tf.postprocess.candidates import Scored, find_candidates, find_reasons
from adsme_tf.postprocess.habits import fit_habits
from adsme_tf.postprocess.mixtures import Mixtures
from adsme_tf.postprocess.pulses import Weighing
from adsme_tf.progress import SILENT, Progress
from adsme_tf.result import Result
from adsme_tf.scoring import BlockScorer, Weights
from adsme_tf.training.cache import CachedClip
from adsme_tf.version import __version__

if TYPE_CHECKING:
    from adsme_tf.networks.autoencoder import Autoencoder

BUNDLED = Path(__file__).parent / "bundled"
BUNDLED_MODELS = ("motion", "flow", "lbp")
MIN_BASELINE_S = 5
_TRUSTED_S = 120  # of baseline, which then counts as much as all the footage that set the gate
_UNCALIBRATED = Calibration(np.zeros(0), np.zeros(0), 0.0)
_SCORING = ("convolutions", "input_gates", "recurrence", "density", "mixtures")
_scorers: dict[tuple[Settings, str], BlockScorer] = {}


class _LiveWeights(Mapping[str, list[np.ndarray]]):
    """A model's one set of weights: those of each Keras part once it is built, and the stored ones until then."""

    def __init__(self, weights: Weights) -> None:
        self.stored = dict(weights)
        self.network: Autoencoder | None = None

    def __getitem__(self, name: str) -> list[np.ndarray]:
        return (self.network and self.network.built_weights(name)) or self.stored[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.stored)

    def __len__(self) -> int:
        return len(self.stored)


@dataclass(frozen=True, repr=False)
class Spotter:
    """A fitted model. `train` makes one, and `Spotter.load()` gives the bundled one."""

    settings: Settings
    weights: Weights = field(default_factory=dict)
    mixtures: Mixtures | None = None
    calibration: Calibration = _UNCALIBRATED
    provenance: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", _LiveWeights(self.weights))

    def spot(
        self, video: str | Path | Clip, fps: float | None = None, watch: Callable[[Step], None] | None = None
    ) -> Result:
        """Find the events in a video, or in a frame folder of `fps` frames a second. `watch` sees each step read."""
        clip = video if isinstance(video, Clip) else Clip(Path(video).name, Path(video), fps=fps)
        return self.decide(clip, self.score(clip, watch))

    def spot_cached(self, cached: CachedClip) -> Result:
        return self.decide(cached.clip, self.score(cached))

    def score(self, clip: Clip | CachedClip, watch: Callable[[Step], None] | None = None) -> Scored:
        """The costly half of spotting: from frames, or from the cache, to each block's log-likelihood."""
        if isinstance(clip, CachedClip):
            return Scored(*self.scorer.score(clip.pieces()), clip.timeline)
        reader = SequenceReader(clip, self.settings, watch)
        return Scored(*self.scorer.score(prefetched(reader)), reader.timeline)

    def decide(self, clip: Clip, scored: Scored, weighing: Weighing | None = None) -> Result:
        """The cheap half: from those to events."""
        found, signals = find_candidates(scored, self.settings, weighing or self._weighing), scored.signals
        provenance = {"adsme": __version__, "model": self.settings.name, "model_id": self.identity}
        provenance |= {key: self.provenance.get(key, "") for key in ("stand_in", "baseline")}
        steps = signals.time, signals.track, signals.pose, scored.blocks, found.curve, find_reasons(signals)
        # The frames around a gap in a video are predicted from those that were lost, and seem to move.
        gaps = [] if clip.path.is_dir() else [Label(*frames) for frames in scored.timeline.lost]
        smeared = touched(found.candidates, gaps)
        candidates = [event for index, event in enumerate(found.candidates) if index not in smeared]
        result = Result(clip, scored.timeline, *steps, candidates, self.calibration, 0.0, provenance)
        return result.with_false_alarms(self.settings.false_alarms)

    def calibrated(self, clips: list[CachedClip], progress: Progress = SILENT) -> "Spotter":
        """With its gate set on the normal parts of these clips."""
        return replace(self, calibration=calibration_of(map(self.spot_cached, progress.each("Calibrating", clips))))

    def fitted_to(self, footage: list[tuple[Clip, Scored]]) -> "Spotter":
        """For one person, from their ordinary footage: their habits score lower, and the gate leans their way."""
        baseline, scored = zip(*footage)
        seconds = sum(self.decide(clip, part).scored_seconds for clip, part in zip(baseline, scored))
        if seconds < MIN_BASELINE_S:
            raise FootageError(
                f"{baseline[0].path}: a baseline needs {MIN_BASELINE_S} s of the face, not {seconds:.1f}"
            )
        profiles = np.concatenate([find_candidates(part, self.settings, Weighing()).profiles for part in scored])
        habits = fit_habits(profiles, seconds / 60, self.calibration.threshold(self.settings.false_alarms))
        provenance = self.provenance | {"baseline": ", ".join(clip.name for clip in baseline)}
        fitted = replace(self, weights={**self.weights, "habits": [habits]}, provenance=provenance)
        own = calibration_of(fitted.decide(replace(clip, subject="own"), part) for clip, part in zip(baseline, scored))
        return replace(fitted, calibration=self.calibration.blended(own, seconds / (seconds + _TRUSTED_S)))

    @property
    def scorer(self) -> BlockScorer:
        """Shared by every spotter with these numbers, since a worker gets a new copy of one with each video."""
        arrays = {name: members for name, members in self._arrays().items() if name in _SCORING}
        if (key := (self.settings, digest(arrays))) not in _scorers:
            _scorers.clear()
        return _scorers.setdefault(key, BlockScorer(self.settings, arrays, self.mixtures))

    @cached_property
    def network(self) -> "Autoencoder":
        """The Keras models: `encoder`, `decoder`, `whole` and their parts. Weights set on them are the spotter's."""
        if self.settings.features != "autoencoder":
            raise AdsmeError(
                f"the {self.settings.name} model has no network: its features are {self.settings.features}"
            )
        from adsme_tf.networks.autoencoder import Autoencoder

        assert isinstance(self.weights, _LiveWeights)
        self.weights.network = Autoencoder(self.settings, self.weights.stored)
        return self.weights.network

    @property
    def identity(self) -> str:
        """Changes whenever the scores would."""
        return short_hash(__version__, self.settings, digest(self._arrays()))

    def export(self, folder: str | Path, replace: bool = False) -> Path:
        """Write a TensorFlow SavedModel with the signatures `encode`, `reconstruct` and `log_likelihood`."""
        network = self.network
        from adsme_tf.networks.export import export_spotter

        assert self.mixtures is not None
        return export_spotter(network, self.mixtures, self.weights.get("density"), Path(folder), self.identity, replace)

    def save(self, folder: str | Path, replace: bool = False) -> None:
        """Another model in the folder is replaced only with `replace`."""
        about = {"settings": asdict(self.settings), "provenance": self.provenance}
        save_model(Path(folder), "spotter", about, self._arrays(), replace)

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
        return {name: value for name, value in vars(self).items() if name != "network"} | {
            "weights": _LiveWeights(self.weights)
        }

    def _arrays(self) -> dict[str, list[np.ndarray]]:
        parts = {"calibration": self.calibration, "mixtures": self.mixtures}
        return {**self.weights, **{name: list(map(np.asarray, astuple(part))) for name, part in parts.items() if part}}

    @property
    def _weighing(self) -> Weighing:
        return Weighing(habits=self.weights["habits"][0]) if "habits" in self.weights else Weighing()


def calibration_of(results: Iterable[Result]) -> Calibration:
    """From the candidates that touch no labelled micro-expression."""
    scores: dict[str, list[float]] = defaultdict(list)
    minutes: dict[str, float] = defaultdict(float)
    for result in results:
        labelled, person = touched(result.candidates, result.clip.not_normal), result.clip.person
        normal = [event.score for index, event in enumerate(result.candidates) if index not in labelled]
        scores[person] += normal or _highest_between_labels(result)
        minutes[person] += result.scored_seconds / 60
    return Calibration.of([(scores[person], minutes[person]) for person in minutes])


def _highest_between_labels(result: Result) -> list[float]:
    """The paper's intervals can be so wide that all of a short clip's touch its label. The gate must still learn."""
    away = np.ones(len(result.time), bool)
    for label in result.clip.not_normal:
        onset, offset = map(result.timeline.time_of, (label.onset, label.offset))
        away &= (result.time < onset) | (result.time > offset)
    return [float(result.curve[away].max())] if result.clip.micro and away.any() else []
