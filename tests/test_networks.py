"""The networks against the paper's equations in NumPy, and against stock Keras."""

from dataclasses import replace

import keras
import numpy as np
import pytest
from scipy.signal import correlate
from scipy.special import expit, logsumexp
from scipy.stats import norm

from adsme_tf.config import MOTION, PAPER
from adsme_tf.features.sliding import Slider
from adsme_tf.networks.autoencoder import Autoencoder
from adsme_tf.networks.convlstm import ConvLSTM, ConvLSTMCell, gate_convolution
from adsme_tf.networks.encoding import LatentEncoder
from adsme_tf.networks.mdn import DensityNetwork
from adsme_tf.postprocess.mixtures import fit_mixtures

rng = np.random.default_rng(0)
SEQUENCE = rng.normal(size=(2, 6, 5, 4, 3)).astype(np.float32)


def lstm(steps=6, **options):
    inputs = keras.Input((steps, 5, 4, 3))
    gates = gate_convolution(2)(keras.ops.reshape(inputs, (-1, 5, 4, 3)))
    outputs = ConvLSTM(ConvLSTMCell(2, **options), return_sequences=True)(
        keras.ops.reshape(gates, (-1, steps, 5, 4, 8))
    )
    model = keras.Model(inputs, outputs)
    model.set_weights([rng.normal(0, 0.4, weight.shape) for weight in model.get_weights()])
    return model


def convolve(x, kernel):
    padded = np.pad(x, ((1, 1), (1, 1), (0, 0)))
    return np.dstack([correlate(padded, kernel[..., k], "valid") for k in range(kernel.shape[-1])])


def test_the_cell_follows_equations_4_to_9():
    model = lstm(dropout=0.65)
    w_a, b, w_h, (w_ci, w_cf, w_co) = model.get_weights()
    h = c = np.zeros((5, 4, 2))
    for a, ours in zip(SEQUENCE[0], np.asarray(model(SEQUENCE))[0]):
        pre_i, pre_f, pre_z, pre_o = np.split(convolve(a, w_a) + convolve(h, w_h) + b, 4, axis=-1)
        z, i, f = np.tanh(pre_z), expit(pre_i + w_ci * c), expit(pre_f + w_cf * c)
        c = z * i + c * f
        h = np.tanh(c) * expit(pre_o + w_co * c)
        np.testing.assert_allclose(ours, h, atol=1e-5)


def test_without_peepholes_it_is_convlstm2d():
    model, stock = lstm(peepholes=False), keras.layers.ConvLSTM2D(2, 3, padding="same", return_sequences=True)
    stock.build(SEQUENCE.shape)
    w_a, b, w_h = model.get_weights()
    stock.set_weights([w_a, w_h, b])
    np.testing.assert_allclose(model(SEQUENCE), stock(SEQUENCE), atol=1e-5)


def test_dropout_acts_in_training_and_the_state_stays_bounded():
    cell = ConvLSTMCell(2, dropout=0.65)
    gates, states = np.full((50, 5, 4, 8), 3, np.float32), [np.zeros((50, 5, 4, 2), np.float32)] * 2
    assert np.mean(np.asarray(cell(gates, states, training=True)[1][1]) == 0) == pytest.approx(0.65, abs=0.04)
    assert np.all(np.asarray(cell(gates, states)[1][1]) > 0)
    for _ in range(40):
        _, states = cell(gates, states, training=True)
    assert np.abs(states[1]).max() < 40 / 0.35


def test_the_paper_preset_has_the_paper_s_sizes():
    network = Autoencoder(PAPER)
    assert network.whole.input.shape == network.whole.output.shape == (None, 20, 90, 90, 1)
    assert network.encoder.output.shape == (None, 20, 6, 6, 128)
    for part, kind in (
        (network.convolutions, keras.layers.Conv2D),
        (network.deconvolutions, keras.layers.Conv2DTranspose),
    ):
        sizes = [(x.filters, x.kernel_size, x.strides) for x in part.layers if isinstance(x, kind)]
        assert sizes == [(128, (3, 3), (2, 2))] * 4
    cells = [
        x.cell
        for part in (network.recurrence, network.recurrent_decoder)
        for x in part.layers
        if isinstance(x, ConvLSTM)
    ]
    assert [(cell.filters, cell.dropout, cell.peepholes) for cell in cells] == [(64, 0.65, True)] * 4


@pytest.mark.parametrize(
    "settings", [MOTION, replace(PAPER, block_size=18, window=5, filters=4)], ids=["motion", "paper"]
)
def test_sliding_equals_encoding_each_window_anew(settings):
    network, blocks = Autoencoder(settings), rng.random((21, 16, *settings.block_shape), np.float32)
    slider = Slider(LatentEncoder(network))
    slid = np.concatenate([slider.latents(blocks[:12]), slider.latents(blocks[12:])])
    for step in (0, 7, 12, 20):
        end = (step // settings.hop + 1) * settings.hop
        window = blocks.take(np.arange(end - settings.window, end), axis=0, mode="clip")
        anew = np.asarray(network.encoder(window.swapaxes(0, 1)))[:, step - end]
        np.testing.assert_allclose(slid[step], anew.reshape(16, -1), atol=1e-4)


def test_the_autoencoder_survives_keras_s_own_saving(tmp_path):
    model, windows = Autoencoder(MOTION).whole, rng.random((2, 12, 6, 6, 2), np.float32)
    model.save(tmp_path / "a.keras")
    np.testing.assert_allclose(keras.saving.load_model(tmp_path / "a.keras")(windows), model(windows), atol=1e-6)


def test_the_density_network_gives_a_mixture_s_log_likelihood():
    latents, context = rng.normal(size=(60, 16, 5)).astype(np.float32), rng.normal(size=(60, 16, 10)).astype(np.float32)
    mixtures = fit_mixtures(latents, 2, 3)
    density = DensityNetwork(mixtures)
    raw = np.asarray(density.head(density.shared(density.by_block(context)))).reshape(60, 16, 3, 7)
    white = np.einsum("nbd,bda->nba", latents - mixtures.centre, mixtures.axes) / mixtures.spread
    parts = norm.logpdf(white[:, :, None], raw[..., 1:4], 0.02 + np.exp(raw[..., 4:])).sum(axis=-1)
    expected = logsumexp(raw[..., 0] + parts, axis=-1) - logsumexp(raw[..., 0], axis=-1)
    np.testing.assert_allclose(density(latents, context)[0], expected, rtol=1e-4)
