"""Flow, LBP-TOP, 3D-HOG and contour maps against known answers."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from adsme_tf.anatomy import Action
from adsme_tf.config import PAPER
from adsme_tf.features.contours import directions, distance_map, normalised
from adsme_tf.features.handcrafted import Hog3d, LbpTop, icosahedron, lbp_counts
from adsme_tf.features.sliding import Slider
from adsme_tf.footage import flow
from adsme_tf.footage.detection import find_faces
from adsme_tf.geometry import CROP_SPAN, crop_points

rng = np.random.default_rng(0)
SKIN = 128 + 150 * cv2.GaussianBlur(rng.normal(size=(120, 120)).astype(np.float32), (0, 0), 2)
SMALL = replace(PAPER, window=6, block_size=8)


def moved_by(field):
    """The flow that is measured when the skin goes by `field`, in eye spans."""
    where = np.arange(120) + 1j * np.arange(120)[:, None] - field * 120 / CROP_SPAN
    after = cv2.remap(
        SKIN,
        where.real.astype(np.float32),
        where.imag.astype(np.float32),
        cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REFLECT,
    )
    return flow.measure(flow.texture(SKIN), flow.texture(after))


def test_head_motion_is_measured_and_taken_out():
    motion = moved_by(0.004j * crop_points(120) + 0.01)
    assert (
        abs(motion.shift - 0.01) < 0.0015 and abs(motion.stretch - 0.004j) < 0.001 and np.abs(motion.skin).max() < 0.002
    )


def test_a_muscle_s_pull_is_left_in():
    pull = Action("AU12", "left")
    motion, truth = moved_by(0.015 * pull.field(crop_points(120))), 0.015 * pull.field(crop_points(flow.CELLS))
    assert motion.head < 0.001 and 0.7 < np.vdot(truth, motion.skin).real / np.vdot(truth, truth).real < 1.15


def test_a_tightly_cropped_face_is_found(frames):
    """As the cropped releases of CASME II and SMIC have it: from the brows to the chin, without ears."""
    [pose] = find_faces(cv2.cvtColor(frames[0][76:212, 64:176], cv2.COLOR_BGR2GRAY))
    assert abs(pose.origin - (56 + 38j)) < 8 and abs(pose.axis - 60) < 8


def test_lbp_against_a_loop():
    grey, patterns = rng.integers(0, 6, (9, 9), np.uint8), {}
    ring = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
    for row, column in np.ndindex(7, 7):
        bits = tuple(grey[row + 1 + a, column + 1 + b] >= grey[row + 1, column + 1] for a, b in ring)
        key = bits if sum(bits[i] != bits[i - 1] for i in range(8)) <= 2 else "other"
        patterns[key] = patterns.get(key, 0) + 1
    counts = lbp_counts(grey[None, None])[0, 0]
    assert sorted(counts[counts > 0]) == sorted(patterns.values()) and counts[-1] == patterns["other"]


def test_lbp_top_s_planes_swap_with_the_axes():
    volume = rng.integers(0, 255, (8, 1, 8, 8), np.uint8)
    xy, xt, yt = np.split(LbpTop(SMALL).counts(volume).sum(axis=0)[0], 3)
    np.testing.assert_array_equal(xy, lbp_counts(volume[1:-1]).sum(axis=0)[0])
    np.testing.assert_array_equal(xt, lbp_counts(volume.swapaxes(0, 2)[1:-1]).sum(axis=0)[0])
    np.testing.assert_array_equal(yt, lbp_counts(volume.transpose(3, 1, 0, 2)[1:-1]).sum(axis=0)[0])


def test_the_first_windows_of_a_clip_are_like_the_others():
    noise = rng.integers(100, 110, (30, 16, 8, 8, 1), np.uint8)
    described = Slider(LbpTop(replace(SMALL, features="lbp-top"))).latents(noise).mean(axis=1)
    away = np.linalg.norm(described - described[10:].mean(axis=0), axis=1)
    assert away[:5].max() < 3 * away[10:].max()


def test_3d_hog_points_along_the_gradient():
    t, y, x = np.mgrid[:6, :8, :8]
    [[described]] = Hog3d(SMALL).per_window((5 * t + 5 * y + 5 * x).astype(np.uint8)[:, None])
    faces = np.flatnonzero(described) % 20
    assert len(faces) == 4 and np.allclose(icosahedron()[faces], 3**-0.5) and np.sum(described**2) == pytest.approx(1)


@given(arrays(bool, (3, 7, 9), elements=st.sampled_from([False] * 9 + [True])).filter(np.any))
def test_the_distance_map_against_brute_force(edges):
    points = np.argwhere(edges)
    brute = [[np.linalg.norm(points - (1, row, column), axis=1).min() for column in range(9)] for row in range(7)]
    np.testing.assert_allclose(distance_map(list(edges)), brute, atol=1e-5)


@pytest.mark.parametrize("nth", range(12))
def test_a_line_s_direction_is_read_wherever_it_lies(nth):
    rows, columns = np.mgrid[:72, :72]
    across = (columns - 36) * np.cos(nth * np.pi / 12) + (rows - 36) * np.sin(nth * np.pi / 12)
    near, far = directions(np.abs([across - 0.3, 7 * (across - 4.3)])[..., None])
    assert set(near.argmax(axis=-1).ravel()) == {nth} and np.median(near[..., nth]) == pytest.approx(1, abs=0.03)
    assert np.corrcoef(near.ravel(), far.ravel())[0, 1] > 0.98


def test_both_normalisations():
    values = np.array([1.0, 2.0, 6.0])
    np.testing.assert_allclose(normalised(values, "minmax"), [0, 0.2, 1])
    np.testing.assert_allclose(normalised(values, "zscore"), (values - 3) / np.sqrt(14 / 3))
    assert not normalised(distance_map([np.zeros((4, 4), bool)] * 3), "zscore").any()
