"""One Gaussian mixture for each block (ADS-ME equations 10-12)."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from adsme_tf.errors import AdsmeError

_RIDGE = 1e-6  # added to every variance, as in scikit-learn


@dataclass(frozen=True)
class Mixtures:
    """Full covariances along each block's principal axes, and one shared variance for the directions left over.

    Full covariances of the paper's 4608 dimensions would fill 13.6 GB and need more samples than a database has.
    With as many axes as dimensions, this is the ordinary mixture.
    """

    centre: np.ndarray  # (blocks, dimensions)
    axes: np.ndarray  # (blocks, dimensions, axes)
    spread: np.ndarray  # (blocks, axes): the standard deviation along each
    residual: np.ndarray  # (blocks,): the variance in each other direction
    weights: np.ndarray  # (blocks, components)
    means: np.ndarray  # (blocks, components, axes)
    whiteners: np.ndarray  # (blocks, components, axes, axes): Cholesky factors of the precisions

    def log_likelihood(
        self, latents: Any, einsum: Callable[..., Any] | None = None, logsumexp: Callable[..., Any] | None = None
    ) -> Any:
        """Equation 12 for (samples, blocks, dimensions), in float64. TensorFlow's two functions put it in a graph."""
        einsum, logsumexp = einsum or _einsum, logsumexp or np.logaddexp.reduce
        dimensions, axes = self.axes.shape[1:]
        centred = latents - self.centre
        inside = einsum("nbd,bda->nba", centred, self.axes)
        white = einsum("nbma,bmac->nbmc", inside[:, :, None] - self.means, self.whiteners)
        scales = np.log(np.diagonal(self.whiteners, axis1=2, axis2=3)).sum(axis=2)
        components = np.log(self.weights) + scales - 0.5 * einsum("nbmc,nbmc->nbm", white, white)
        total = logsumexp(components, axis=2) - 0.5 * dimensions * np.log(2 * np.pi)
        if axes == dimensions:
            return total
        outside = einsum("nbd,nbd->nb", centred, centred) - einsum("nba,nba->nb", inside, inside)
        return total - 0.5 * (outside / self.residual + (dimensions - axes) * np.log(self.residual))


def fit_mixtures(latents: np.ndarray, components: int, axes: int, seed: int = 0) -> Mixtures:
    """Expectation-maximisation from a K-means start, on (samples, blocks, dimensions)."""
    if len(latents) < 2 * components:
        raise AdsmeError(f"{len(latents)} samples are too few for {components} mixture components")
    blocks = [
        _fit_block(latents[:, block].astype(np.float64), components, axes, seed) for block in range(latents.shape[1])
    ]
    return Mixtures(*map(np.array, zip(*blocks)))


def _fit_block(samples: np.ndarray, components: int, axes: int, seed: int) -> tuple[Any, ...]:
    from sklearn.decomposition import PCA
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    count, dimensions = samples.shape
    axes = min(axes, dimensions, max(1, count // (2 * components)))  # a covariance needs more samples than axes
    with warnings.catch_warnings(), np.errstate(invalid="ignore"):
        warnings.simplefilter("ignore", ConvergenceWarning)  # a block off the face may hold a single value
        principal = PCA(axes, random_state=seed).fit(samples)
        inside = principal.transform(samples)
        mixture = GaussianMixture(components, reg_covar=_RIDGE, init_params="kmeans", random_state=seed).fit(inside)
    left = max(samples.var(axis=0).sum() - inside.var(axis=0).sum(), 0) / max(dimensions - axes, 1)
    subspace = principal.mean_, principal.components_.T, np.sqrt(inside.var(axis=0) + _RIDGE), left + _RIDGE
    return *subspace, mixture.weights_, mixture.means_, mixture.precisions_cholesky_


def _einsum(pattern: str, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Matrix products go through BLAS; plain sums of squares are quicker without."""
    return np.einsum(pattern, first, second, optimize=first.shape != second.shape)
