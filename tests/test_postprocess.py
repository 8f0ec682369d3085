"""Mixtures, thresholds, calibration and bounds against independent answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from adsme_tf.footage.blocks import assemble, divide
from adsme_tf.postprocess.adaptive import adaptive_threshold, pool_curves
from adsme_tf.postprocess.bounds import fit_bounds
from adsme_tf.postprocess.calibration import Calibration
from adsme_tf.postprocess.mixtures import fit_mixtures
from adsme_tf.series import nearest, overlapping, runs

rng = np.random.default_rng(0)
CLUSTERS = rng.normal(size=(600, 2, 4)) @ rng.normal(size=(4, 4)) + 15 * rng.normal(size=(3, 2, 4)).repeat(200, axis=0)


def test_at_full_rank_the_mixture_is_scikit_learn_s():
    ours = fit_mixtures(CLUSTERS, 3, 4).log_likelihood(CLUSTERS[::7] + 0.5)
    for block in range(2):
        theirs = GaussianMixture(3, covariance_type="full", random_state=0).fit(CLUSTERS[:, block])
        np.testing.assert_allclose(ours[:, block], theirs.score_samples(CLUSTERS[::7, block] + 0.5), rtol=1e-6)


def test_in_a_subspace_it_is_still_a_true_mixture():
    mixtures, points = fit_mixtures(CLUSTERS, 3, 2), CLUSTERS[::50]
    axes, parts = mixtures.axes[0], []
    for weight, mean, whitener in zip(mixtures.weights[0], mixtures.means[0], mixtures.whiteners[0]):
        covariance = axes @ np.linalg.inv(whitener @ whitener.T) @ axes.T + mixtures.residual[0] * (
            np.eye(4) - axes @ axes.T
        )
        parts.append(
            np.log(weight) + multivariate_normal(mixtures.centre[0] + axes @ mean, covariance).logpdf(points[:, 0])
        )
    np.testing.assert_allclose(mixtures.log_likelihood(points)[:, 0], logsumexp(parts, axis=0), rtol=1e-8)


def test_fewer_samples_than_dimensions_score_new_data_sanely():
    mixtures = fit_mixtures(rng.normal(size=(100, 1, 500)), 5, 32)
    assert mixtures.log_likelihood(rng.normal(size=(20, 1, 500))).mean() / 500 == pytest.approx(-1.42, abs=0.25)


def test_equations_13_and_14():
    blocks = rng.normal(-50, 1, (300, 16)) + rng.normal(0, 20, 16)
    blocks[140:170, 13] -= 60
    smoothed = gaussian_filter1d(blocks.mean(axis=1), 10, mode="nearest")
    threshold = smoothed.max() - smoothed.mean() + smoothed.min() + 0.5 * smoothed.std()
    curves = pool_curves(blocks, 10)
    assert curves.threshold == pytest.approx((threshold - smoothed.min()) / np.ptp(smoothed))
    [(first, last)] = curves.intervals()
    assert list(range(first, last + 1)) == np.flatnonzero(smoothed < threshold).tolist()
    assert 140 < first < 155 < last < 170 and curves.place(first, last) == [13]


@given(st.lists(st.integers(-1000, 1000), min_size=2).filter(lambda values: len(set(values)) > 1))
def test_equation_14_marks_something_in_every_curve(values):
    assert adaptive_threshold(np.array(values)) > min(values)


@pytest.mark.parametrize("rate", [0.05, 1, 10])
def test_the_gate_holds_on_new_scores(rate):
    people = [((1 + rng.pareto(5, 600)).tolist(), 10.0) for _ in range(8)]
    threshold = Calibration.of(people).threshold(rate)
    slack = 3 if rate < 1 else 1.25  # the rarest rate is four events in all this footage
    assert rate / slack < 60 * threshold**-5 < rate * slack


def test_one_talkative_person_does_not_set_the_gate():
    calibration = Calibration.of([([2.0] * 100, 100.0), ([5.0], 1.0)])
    assert calibration.rate(3) == pytest.approx(0.5) and calibration.rate(1) == pytest.approx(1)
    assert calibration.blended(Calibration.of([([9.0], 1.0)]), 0.25).rate(3) == pytest.approx(0.625)


@given(st.integers(4, 10), st.integers(6, 13), st.floats(0, 0.35), st.floats(-0.01, 0.01))
def test_bounds_of_a_known_pulse(rise, fall, remainder, slope):
    steps = np.arange(120)
    phase = np.clip((steps - 60) / np.where(steps < 60, rise, fall), -1, 1)
    trace = 1 - phase**2 * (3 - 2 * np.abs(phase))
    trace += (phase > 0) * remainder * (1 - trace) + slope * steps
    assert fit_bounds(trace, 60, (rise + fall) // 2) == pytest.approx((60 - rise, 60, 60 + fall), abs=2)


@given(st.integers(0, 200), st.integers(1, 40), st.integers(0, 30))
def test_overlapping_pieces_cover_a_stream_once(length, size, margin):
    pieces = list(overlapping(range(length), size, margin))
    assert [item for held, own in pieces for item in held[own]] == list(range(length))
    assert all(
        held[0] == max(0, held[own][0] - margin) and held[-1] == min(length - 1, held[own][-1] + margin)
        for held, own in pieces
    )


@given(st.lists(st.booleans(), min_size=1))
def test_runs_rebuild_their_mask(mask):
    assert [any(a <= i <= b for a, b in runs(np.array(mask))) for i in range(len(mask))] == mask


@given(st.sets(st.integers(0, 99), min_size=1), st.integers(-20, 120))
def test_nearest(times, wanted):
    times = np.array(sorted(times))
    assert abs(times[nearest(times, wanted)] - wanted) == np.abs(times - wanted).min()


def test_blocks_go_row_by_row():
    faces = rng.random((3, 12, 12, 1))
    np.testing.assert_array_equal(divide(faces)[:, 6], faces[:, 3:6, 6:9])
    np.testing.assert_array_equal(assemble(divide(faces)), faces)
