"""From block sequences to a score for each block and step, by whichever features and density the settings name."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby

import numpy as np

from adsme_tf.config import Settings
from adsme_tf.features.difference import flow_scores, lbp_difference_scores
from adsme_tf.features.handcrafted import Hog3d, LbpTop
from adsme_tf.features.sliding import Encoder, Slider
from adsme_tf.footage.blocks import as_float
from adsme_tf.footage.motion import CONTEXT
from adsme_tf.footage.sequences import Piece, Signals
from adsme_tf.geometry import BLOCKS
from adsme_tf.postprocess.mixtures import Mixtures

Weights = Mapping[str, list[np.ndarray]]


def make_encoder(settings: Settings, weights: Weights) -> Encoder:
    if settings.features != "autoencoder":
        return {"lbp-top": LbpTop, "3d-hog": Hog3d}[settings.features](settings)
    from adsme_tf.networks.autoencoder import Autoencoder
    from adsme_tf.networks.encoding import LatentEncoder

    return LatentEncoder(Autoencoder(settings, weights))


class BlockScorer:
    """TensorFlow is loaded only when the first piece needs it, so that a bad file is refused at once."""

    def __init__(self, settings: Settings, weights: Weights, mixtures: Mixtures | None) -> None:
        self.settings, self.weights, self.mixtures = settings, weights, mixtures

    def score(self, pieces: Iterable[Piece]) -> tuple[Signals, np.ndarray]:
        """A clip's signals and its block scores (steps, 16)."""
        signals: list[Signals] = []

        def track_of(piece: Piece) -> int:
            signals.append(piece.signals)
            return int(piece.signals.track[0])

        baselines = {"flow": flow_scores, "lbp-difference": lbp_difference_scores}
        of_track = baselines.get(self.settings.features, self._log_likelihoods)
        scores = [part.astype(np.float32) for _, track in groupby(pieces, track_of) for part in of_track(track)]
        return Signals.join(signals), np.concatenate(scores)

    @cached_property
    def encoder(self) -> Encoder:
        return make_encoder(self.settings, self.weights)

    def _log_likelihoods(self, track: Iterable[Piece]) -> Iterator[np.ndarray]:
        assert self.mixtures is not None
        slider = Slider(self.encoder)
        for piece in track:
            latents = slider.latents(piece.blocks)
            if self.settings.density == "mdn":
                yield self._given_context(latents, as_float(piece.context))
            else:
                yield self.mixtures.log_likelihood(latents)

    @cached_property
    def _given_context(self) -> Callable[..., np.ndarray]:
        from adsme_tf.networks.encoding import compiled
        from adsme_tf.networks.mdn import DensityNetwork

        assert self.mixtures is not None
        density = DensityNetwork(self.mixtures, self.weights["density"])
        return compiled(density.relative_log_likelihood, self.mixtures.centre.shape, (BLOCKS, len(CONTEXT)))
