"""Training as Keras runs it on one GPU, which is under XLA; and saying which device is used."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import requires

import numpy as np
import pytest
from packaging.requirements import Requirement

import adsme_tf
from adsme_tf.config import MOTION, PAPER
from adsme_tf.networks import autoencoder, devices
from adsme_tf.networks.autoencoder import keras
from adsme_tf.progress import SILENT, Notes
from adsme_tf.recognition.classifiers import fit_classifier
from adsme_tf.recognition.samples import Samples

EPOCHS = {"conv_epochs": 1, "recurrent_epochs": 1, "whole_epochs": 1, "mdn_epochs": 1, "steps": 6, "batch": 8}


@pytest.fixture
def under_xla(monkeypatch):
    """Keras takes "auto" for XLA where it sees one GPU. Gives the models that were then compiled."""
    models = []
    monkeypatch.setattr(keras.Model, "_resolve_auto_jit_compile", lambda model: models.append(model) or True)
    return models


@pytest.mark.parametrize(
    ("settings", "precision", "stages"),
    [
        (replace(MOTION.quick(), joint_epochs=1, **EPOCHS), "float32", 5),
        (replace(PAPER.quick(), block_size=18, conv_layers=2, window=6, **EPOCHS), "bfloat16", 3),
    ],
    ids=["motion", "paper"],
)
def test_every_stage_trains_under_xla(stand_in, tmp_path, settings, precision, stages, monkeypatch):
    models, compile = [], keras.Model.compile
    monkeypatch.setattr(keras.Model, "compile", lambda model, *a, **k: models.append(model) or compile(model, *a, **k))
    cache = adsme_tf.prepare(stand_in, tmp_path, settings)
    spotter = adsme_tf.train(cache, None, settings, precision=precision, progress=(notes := Notes()), jit_compile=True)
    assert [model.jit_compile for model in models] == [True] * stages == [True] * len(spotter.provenance["history"])
    assert all(np.isfinite(epoch["validation"]) for epoch in spotter.provenance["history"])
    assert notes.said[0] == f"training in {precision} on the {devices.device_in_use()}"


@pytest.mark.parametrize("classifier", ["cnn10", "alexnet"])
def test_the_recognisers_train_under_xla(under_xla, classifier):
    maps = np.random.default_rng(0).normal(size=(2, 24, 24, 2)).astype(np.float32)
    settings = adsme_tf.RecognizerSettings(classifier=classifier, epochs=2)
    fitted = fit_classifier(Samples(maps, ["a", "b"], ["x", "y"], "manifest"), ["a", "b"], settings, None, SILENT)
    assert {model.jit_compile for model in under_xla} == {True} and np.isfinite(fitted.probabilities(maps)).all()


@pytest.mark.parametrize(("given", "side"), [(8, 6), (96, 90), (20, 18), (20, 20), (32, 17), (16, 12)])
def test_the_resizing_is_keras_s_own(given, side):
    maps = np.random.default_rng(0).normal(size=(2, given, given, 3)).astype(np.float32)
    np.testing.assert_array_equal(autoencoder._resized(maps, side), keras.layers.Resizing(side, side, "nearest")(maps))


def test_a_gpu_s_memory_is_taken_as_it_is_needed():
    environment = {name: value for name, value in os.environ.items() if name != "TF_FORCE_GPU_ALLOW_GROWTH"}
    program = "import os, adsme_tf.networks; assert os.environ['TF_FORCE_GPU_ALLOW_GROWTH'] == 'true'"
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)


def test_a_gpu_is_named_and_so_is_one_that_cannot_be_used(video, tmp_path, monkeypatch, adsme):
    config = devices.tf.config
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices.shutil, "which", lambda _: "nvidia-smi")
    for listing in ("get_visible_devices", "list_physical_devices"):
        monkeypatch.setattr(config, listing, lambda _=None: [])
    assert "could not load CUDA" in adsme("spot", video, "--out", tmp_path, "--no-report")[2]
    monkeypatch.setattr(
        config, "get_visible_devices", lambda _: [config.PhysicalDevice("/physical_device:GPU:0", "GPU")]
    )
    monkeypatch.setattr(config.experimental, "get_device_details", lambda _: {"device_name": "T4"})
    assert devices.device_in_use() == "GPU (T4)"


@pytest.mark.parametrize(("platform", "count"), [("linux", 1), ("win32", 0), ("darwin", 0)])
def test_the_gpu_extra_asks_for_cuda_only_where_it_exists(platform, count):
    wanted = [Requirement(line) for line in requires("adsme-tf") if "and-cuda" in line]
    assert sum(need.marker.evaluate({"sys_platform": platform, "extra": "gpu"}) for need in wanted) == count


def test_a_model_has_one_set_of_weights(video, tmp_path):
    spotter = adsme_tf.Spotter.load()
    before, identity = spotter.spot(video).log_likelihood, spotter.identity
    changed = [0.5 * array for array in spotter.network.convolutions.get_weights()]
    spotter.network.convolutions.set_weights(changed)
    spotter.save(tmp_path)
    saved, after = adsme_tf.Spotter.load(tmp_path), spotter.spot(video).log_likelihood
    np.testing.assert_array_equal(saved.weights["convolutions"][0], changed[0])
    np.testing.assert_allclose(saved.spot(video).log_likelihood, after, rtol=1e-5)
    assert not np.allclose(before, after, atol=0.1) and saved.identity == spotter.identity != identity
    assert pickle.loads(pickle.dumps(spotter)).identity == replace(spotter).identity == saved.identity
    np.testing.assert_allclose(adsme_tf.spot(video).log_likelihood, before, rtol=1e-5)
