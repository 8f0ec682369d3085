"""From a source to a cache, a model, its measures and its export."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import h5py
import numpy as np
import pytest
from clips import assert_found
from matplotlib.figure import Figure
from sklearn.metrics import precision_score, recall_score, roc_auc_score

import adsme_tf
from adsme_tf.config import MOTION, PAPER
from adsme_tf.errors import AdsmeError, StorageError
from adsme_tf.footage.blocks import as_float
from adsme_tf.output import model_plots, plots
from adsme_tf.postprocess.adaptive import pool_curves
from adsme_tf.progress import Progress
from adsme_tf.training.sampling import WindowSampler

SMALL_MOTION = replace(MOTION.quick(), joint_epochs=1)
SMALL_PAPER = replace(PAPER.quick(), block_size=20, conv_layers=2, window=8, batch=8)

# Run in a process that knows nothing of this package.
LOAD_EXPORT = """
import sys, numpy as np, tensorflow as tf
model, cases = tf.saved_model.load(sys.argv[1]), np.load(sys.argv[2], allow_pickle=True)["cases"]
for signature, inputs, expected in cases:
    [found] = model.signatures[signature](**{name: tf.constant(value) for name, value in inputs.items()}).values()
    np.testing.assert_allclose(found.numpy(), expected, rtol=1e-4, atol=1e-4, err_msg=signature)
assert not any(name.startswith("adsme") for name in sys.modules)
"""


@pytest.fixture(scope="module", params=[SMALL_MOTION, SMALL_PAPER], ids=["motion", "paper"])
def trained(request, stand_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    cache = adsme_tf.prepare(stand_in, folder / "cache", request.param)
    return cache, adsme_tf.train(cache, folder / "model", request.param), folder / "model"


def test_training_goes_layer_wise_and_learns(trained):
    _, spotter, folder = trained
    history = spotter.provenance["history"]
    assert list(dict.fromkeys(epoch["stage"] for epoch in history))[:3] == ["convolutional", "recurrent", "whole"]
    assert history[1]["validation"] < history[0]["validation"]
    assert sorted(sum(spotter.provenance["people"].values(), ())) == ["p01", "p02", "p03", "p04"]
    assert sorted(path.suffix for path in folder.glob("[!.]*")) == [".h5", ".json"]
    assert not (folder / ".checkpoints").exists()


def test_a_saved_model_scores_as_before_from_the_cache_or_the_video(trained):
    cache, spotter, folder = trained
    before, after = spotter.spot_cached(cache.clips[0]), adsme_tf.spot(cache.clips[0].clip.path, folder)
    np.testing.assert_allclose(after.log_likelihood, before.log_likelihood, rtol=1e-4, atol=1e-4)
    assert after.threshold == before.threshold > 0 and "Stand-in" in after.caveats[0]


def test_evaluation_against_scikit_learn(trained, adsme):
    cache, spotter, folder = trained
    truth, marked, oddness = [], [], []
    for cached in cache.of(spotter.provenance["people"]["test"]):
        result = spotter.spot_cached(cached)
        frames = result.timeline.numbers
        truth += [any(label.onset <= n <= label.offset for label in cached.clip.micro) for n in frames]
        if spotter.settings.decision == "adaptive":
            curves = pool_curves(result.log_likelihood, 10)
            marked, oddness = marked + list(curves.smoothed < curves.threshold), oddness + list(-curves.smoothed)
        else:
            marked += [any(event.onset <= n <= event.offset for event in result.events) for n in frames]
            oddness += list(np.interp(result.timeline.times, result.time, result.curve))
    figures = json.loads(adsme("evaluate", cache.folder, "--model", folder, "--json")[1])
    assert (figures["precision"], figures["recall"]) == pytest.approx(
        (precision_score(truth, marked), recall_score(truth, marked))
    )
    assert figures["AUC"] == pytest.approx(roc_auc_score(truth, oddness), abs=0.01)
    assert figures["MAD frames"] == pytest.approx(sum(truth) / 8) == pytest.approx(figures["MAD ms"] * 0.03)
    with pytest.raises(AdsmeError, match="not held out"):
        adsme_tf.evaluate(cache, spotter, spotter.provenance["people"]["train"])


def test_the_export_needs_only_tensorflow(trained, tmp_path, adsme):
    cache, spotter, folder = trained
    settings, piece = spotter.settings, next(cache.clips[0].pieces())
    blocks, context, hop = as_float(piece.blocks), as_float(piece.context), spotter.settings.hop
    scores, cases = spotter.spot_cached(cache.clips[0]).log_likelihood, []

    def given(**inputs):
        return {name: value for name, value in inputs.items() if value.size}

    for count in (1, 3, 8):
        ends = 4 * 6 + hop * np.arange(count)
        faces = np.stack([blocks[end - settings.window : end].swapaxes(0, 1) for end in ends])
        last = ends[:, None] + np.arange(-hop, 0)
        cases += [("log_likelihood", given(faces=faces, context=context[last]), scores[last])]
        cases += [("encode", {"windows": faces[:, 5]}, np.asarray(spotter.network.encoder(faces[:, 5])))]
        cases += [("reconstruct", {"windows": faces[:, 5]}, np.asarray(spotter.network.whole(faces[:, 5])))]
    cases += [("score_sequence", given(blocks=blocks, context=context), scores[: len(blocks)])]
    np.savez(tmp_path / "cases.npz", cases=np.array(cases, object))
    for _ in range(2):  # an export may replace an export
        assert adsme("export", folder, "--out", tmp_path / "saved")[0] == 0
    subprocess.run([sys.executable, "-c", LOAD_EXPORT, tmp_path / "saved", tmp_path / "cases.npz"], check=True)
    assert adsme("export", folder, "--out", tmp_path)[0] == 1 and (tmp_path / "cases.npz").exists()


def test_the_plots_show_the_model_s_own_numbers(trained):
    cache, spotter, _ = trained
    blocks, result = next(cache.clips[0].pieces()).blocks, spotter.spot_cached(cache.clips[0])
    figures = [
        model_plots.plot_training(spotter),
        model_plots.plot_mixture(spotter, blocks, 5),
        plots.plot_likelihoods(result),
        model_plots.plot_blocks(blocks[0]),
        model_plots.plot_windows(blocks, 5, 8),
        model_plots.plot_filter_responses(spotter, blocks[0, 5]),
        model_plots.plot_reconstruction(spotter, blocks),
    ]
    assert all(isinstance(figure, Figure) and figure._repr_png_().startswith(b"\x89PNG") for figure in figures)
    assert figures[0].axes[0].lines[1].get_ydata()[0] == spotter.provenance["history"][0]["validation"]
    assert len(figures[1].axes[0].patches) == 5
    assert figures[2].axes[-1].lines[2].get_ydata()[0] == pool_curves(result.log_likelihood, 10).threshold


def test_windows_come_at_every_scale_and_never_from_a_labelled_movement(cache):
    plan = list(WindowSampler(cache.clips, MOTION).plan(900, 12, (1, 2, 3), [0]))
    times = {clip.file: clip.signals().time for clip in cache.clips}
    for clip, steps in plan:
        first, *inner, last = times[clip.file][steps] * 30
        assert len(inner) == 10 and all(last < label.onset or first > label.offset for label in clip.clip.micro)
    assert all(250 < count < 350 for count in Counter(steps.step for _, steps in plan).values())


@pytest.mark.parametrize("stage", ["convolutional", "density"])
def test_an_interrupted_run_ends_with_the_same_weights(cache, tmp_path, video, stage):
    class Interrupt(Progress):
        def say(self, message):
            if message.startswith(f"{stage} 1/2"):
                raise KeyboardInterrupt

    class Listen(Progress):
        heard = []

        def say(self, message):
            self.heard.append(message)

    settings = replace(MOTION.quick(), recurrent_epochs=0, whole_epochs=0, steps=10)
    with pytest.raises(KeyboardInterrupt):
        adsme_tf.train(cache, tmp_path, settings, progress=Interrupt())
    resumed = adsme_tf.train(cache, tmp_path, settings, progress=Listen())
    assert f"{stage}: resuming after epoch 1" in Listen.heard
    assert resumed.identity == adsme_tf.train(cache, settings=settings).identity
    result = adsme_tf.spot(video, resumed)
    assert_found(result.with_threshold(sorted(event.score for event in result.candidates)[-2] - 1e-3))


def test_several_devices_and_mixed_precision(cache):
    program = """
import sys, dataclasses, numpy as np, tensorflow as tf, adsme_tf
[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
settings = dataclasses.replace(adsme_tf.preset("motion").quick(), recurrent_epochs=0, mdn_epochs=1, steps=8)
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
spotter = adsme_tf.train(sys.argv[1], settings=settings, precision="bfloat16", strategy=strategy)
first, second, *_ = spotter.provenance["history"]
assert strategy.num_replicas_in_sync == 2 and second["validation"] < first["validation"]
assert all(a.dtype == np.float32 and np.isfinite(a).all() for part in spotter.weights.values() for a in part)
"""
    subprocess.run([sys.executable, "-c", program, cache.folder], check=True)


def test_a_stale_cache_is_rebuilt_or_refused(tmp_path, video, adsme, refused):
    shutil.copy(video, tmp_path / "a.mp4")
    (tmp_path / "labels.csv").write_text("video,onset,offset\na.mp4,36,48\ngone.mp4,1,5\nb.mp4,x,5\n")
    status, _, error = adsme("prepare", tmp_path / "labels.csv", "--out", tmp_path / "cache")
    assert status == 1 and "row 4" in error and "gone.mp4" in (tmp_path / "cache/unusable.txt").read_text()
    [file] = (tmp_path / "cache").glob("*.h5")
    written = file.stat().st_mtime_ns
    adsme_tf.prepare(tmp_path / "a.mp4", tmp_path / "cache")
    assert file.stat().st_mtime_ns == written
    train = ["train", tmp_path / "cache", "--out", tmp_path / "model"]
    refused([*train, "--preset", "paper"], "--preset paper")
    os.utime(tmp_path / "a.mp4", (0, 0))
    refused(train, "a.mp4 has changed")
    file.write_bytes(file.read_bytes()[:5000])
    assert len(adsme_tf.prepare(tmp_path / "a.mp4", tmp_path / "cache").clips[0].signals()) > 240


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    adsme_tf.Spotter.load().save(tmp_path)
    with h5py.File(next(tmp_path.glob("*.h5")), "r+") as file:
        file["density/0"][0] += 1
    with pytest.raises(StorageError, match="damaged"):
        adsme_tf.Spotter.load(tmp_path)
    about = tmp_path / "model.json"
    for text, cause in (
        (about.read_text().replace('"version": 1', '"version": 99'), "newer release"),
        ("{", "damaged"),
    ):
        about.write_text(text)
        with pytest.raises(StorageError, match=cause):
            adsme_tf.Spotter.load(tmp_path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("filters=100000", "past the limit"),
        ("window=x", "takes a value"),
        ("colour=1", "no setting"),
        ("density=knn", "one of"),
    ],
)
def test_bad_settings_are_refused_at_once(cache, tmp_path, refused, change, cause):
    refused(["train", cache.folder, "--out", tmp_path, "--set", change], cause)
