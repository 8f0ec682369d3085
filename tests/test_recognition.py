"""Naming emotions: the classifiers, the protocols, the commands, and what is refused."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from clips import encode, frames_of, read_csv, save_frames, script
from sklearn.svm import SVC

import adsme_tf
from adsme_tf.anatomy import Action
from adsme_tf.databases.layouts import read_source
from adsme_tf.errors import StorageError
from adsme_tf.networks import alexnet
from adsme_tf.progress import SILENT
from adsme_tf.recognition.classifiers import fit_classifier
from adsme_tf.recognition.samples import Samples, load_samples
from adsme_tf.recognition.settings import RecognizerSettings
from adsme_tf.recognition.svm import PENALTY, fit_svm
from adsme_tf.recognition.validation import folds, validate
from adsme_tf.synthesis.script import Movement

rng = np.random.default_rng(0)


@pytest.fixture(scope="module")
def model(stand_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recognizer")
    adsme_tf.train_recognizer(stand_in, folder)
    return folder


def test_the_svm_is_scikit_learn_s():
    maps, targets = rng.normal(size=(60, 3, 3, 1)), np.arange(60) % 5 % 3
    svm, new = fit_svm(maps, targets, 3, np.arange(60) % 4), rng.normal(size=(7, 3, 3, 1))
    theirs = SVC(C=PENALTY, gamma=float(svm.gamma), class_weight="balanced").fit(
        (maps * svm.emphasis).reshape(60, -1), targets == 2
    )
    np.testing.assert_allclose(
        svm.margins(new)[:, 2], theirs.decision_function((new * svm.emphasis).reshape(7, -1)), atol=2e-3
    )
    assert (
        np.allclose(svm.probabilities(new).sum(axis=1), 1) and svm.probabilities(new).max() < 0.6
    )  # noise is no evidence


@pytest.mark.parametrize("classifier", ["svm", "cnn10"])
def test_a_rare_class_is_not_ignored(classifier):
    def draw(emotions):
        return (
            rng.normal(size=(len(emotions), 8, 8, 2)).astype(np.float32)
            + np.float32(0.7) * (np.array(emotions) == "b")[:, None, None, None]
        )

    emotions = ["a"] * 90 + ["b"] * 6
    samples = Samples(draw(emotions), emotions, list("xyz") * 32, "manifest")
    fitted = fit_classifier(samples, ["a", "b"], RecognizerSettings(classifier=classifier, epochs=8), None, SILENT)
    assert np.mean(fitted.probabilities(draw(["b"] * 50)).argmax(axis=1)) > 0.7


def test_the_paper_s_split_leaks_and_the_subject_wise_one_does_not():
    """Each person has a look of their own and one emotion, so there is nothing to learn but who is who."""
    people, rng = np.arange(240) // 3, np.random.default_rng(1)
    maps = (rng.normal(size=(80, 8, 8, 2))[people] + rng.normal(0, 0.05, (240, 8, 8, 2))).astype(np.float32)
    samples = Samples(maps, ["ab"[person % 2] for person in people], list(map(str, people)), "casme2")
    settings = RecognizerSettings()
    assert (
        validate(samples, settings, "paper").confusion.accuracy
        > 0.85
        > 0.65
        > validate(samples, settings).confusion.accuracy
    )
    for held in folds(samples, replace(settings, classifier="cnn10"), "subject"):
        assert held.sum() == 48 and not set(people[held]) & set(people[~held])
    assert [next(folds(replace(samples, layout=name), settings, "paper")).sum() for name in ("casme2", "ck+")] == [
        80,
        60,
    ]


def test_spot_then_recognise(model, video, tmp_path, adsme):
    assert adsme_tf.Recognizer.load(model).validations["subject"].confusion.uar > 0.8
    status, _, error = adsme("spot", video, "--recognizer", model, "--out", tmp_path)
    assert status == 0 and "recogniser was trained on: Stand-in" in error
    assert [row["emotion"] for row in read_csv(tmp_path / "events.csv")] == ["surprise", "positive"]
    assert [event.emotion for event in adsme_tf.spot(video, recognizer=model).events] == ["surprise", "positive"]
    (tmp_path / "labels.csv").write_text("video,onset,offset,emotion\nclip,36,48,surprise\nclip,102,114,happiness\n")
    assert adsme_tf.score(tmp_path / "labels.csv", tmp_path / "events.csv").strs == 1


def test_clips_and_frame_folders_whose_apex_is_not_given(model, frames, tmp_path, adsme):
    brows, lip = encode(tmp_path / "brows.mp4", frames[32:60]), save_frames(tmp_path / "lip", frames[98:120])
    cv2.imwrite(str(tmp_path / "still.png"), frames[0])
    status, _, error = adsme(
        "recognize", brows, lip, tmp_path / "still.png", "--model", model, "--out", tmp_path / "out"
    )
    assert status == 1 and "still.png: a still has no movement" in error
    rows = read_csv(tmp_path / "out/emotions.csv")
    assert [(row["video"], row["emotion"]) for row in rows] == [("brows.mp4", "surprise"), ("lip", "positive")]
    assert float(rows[0]["p_surprise"]) > 0.5 and sum(map(float, list(rows[0].values())[2:])) == pytest.approx(
        1, abs=1e-3
    )


@pytest.mark.parametrize("normalisation", ["minmax", "zscore"])
def test_stills_are_learned_from_contours(tmp_path, adsme, normalisation):
    rows = ["video,subject,emotion"]
    for seed in range(6):
        frown = Movement(Action("AU15"), 0, 0.2, 9, 0.2, hold=5)
        calm, *_, sad = frames_of(script([frown], 0.25, seed=seed), person=seed % 2)
        for name, image in (("neutral", calm), ("Sad", sad)):
            save_frames(tmp_path / name, [image], seed)
            rows += [f"{name}/img{seed}.jpg,{seed},{name}"] * (seed < 4)
    (tmp_path / "stills.csv").write_text("\n".join(rows))
    status, output, _ = adsme(
        "train-recognizer", tmp_path / "stills.csv", "--out", tmp_path / "m", "--normalisation", normalisation
    )
    assert status == 0 and "by subject" in output and "paper's split" in output
    found = adsme_tf.recognize([tmp_path / "neutral", tmp_path / "Sad"], tmp_path / "m", stills=True)
    assert found.to_dataframe().emotion.tolist() == ["neutral"] * 6 + ["sadness"] * 6


def test_ck_s_seventh_class_is_the_first_three_frames(tmp_path):
    source = read_source(adsme_tf.synthesize(tmp_path, "ck+", subjects=2, clips=3))
    assert len(load_samples(source, RecognizerSettings(), "ck6").classes) == 6
    samples = load_samples(source, RecognizerSettings(), "ck7")
    assert samples.emotions[1::2] == ["neutral"] * 6
    for peak, start in zip(samples.maps[::2], samples.maps[1::2]):
        assert abs(np.vdot(peak, start)) < 0.3 * np.vdot(peak, peak)  # nothing of the expression is in it


def test_cnn10_trains_reloads_and_exports(stand_in, tmp_path, adsme):
    trained = adsme_tf.train_recognizer(
        stand_in, tmp_path / "m", classifier="cnn10", protocols=(), cache=tmp_path / "samples"
    )
    samples = load_samples(read_source(stand_in), trained.settings, cache=tmp_path / "samples")
    shares = adsme_tf.Recognizer.load(tmp_path / "m").probabilities(samples.maps)
    assert [trained.classes[index] for index in shares.argmax(axis=1)] == samples.emotions
    assert adsme("export", tmp_path / "m", "--out", tmp_path / "saved")[0] == 0
    np.savez(tmp_path / "case.npz", maps=samples.maps, shares=shares, emotions=samples.emotions)
    program = """
import numpy as np, tensorflow as tf
model, case = tf.saved_model.load("saved"), np.load("case.npz")
found = model.signatures["classify"](maps=tf.constant(case["maps"]))
np.testing.assert_allclose(found["probabilities"], case["shares"], rtol=1e-4)
assert found["emotion"].numpy().astype(str).tolist() == case["emotions"].tolist()
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_alexnet_computes_what_the_onnx_file_does(tmp_path):
    """The published weights cannot be had here. ONNX ships the published graph without them, so it gets random ones."""
    zoo = onnx.load(Path(onnx.__file__).parent / "backend/test/data/light/light_bvlc_alexnet.onnx")
    shapes = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in zoo.graph.initializer}
    tensors = [tensor for tensor in zoo.graph.initializer if not tensor.name.endswith("__SHAPE")]
    for name, shape in ((name.removesuffix("__SHAPE"), shape) for name, shape in shapes.items() if "__SHAPE" in name):
        spread = np.float32((2 / np.prod(shape[1:])) ** 0.5 if len(shape) > 1 else 0.1)
        tensors.append(onnx.numpy_helper.from_array(rng.standard_normal(shape, np.float32) * spread, name))
    nodes = [node for node in zoo.graph.node if node.op_type != "ConstantOfShape"][:-3]  # to the last hidden layer
    last = onnx.helper.make_tensor_value_info(nodes[-1].output[0], onnx.TensorProto.FLOAT, (1, 4096))
    graph = onnx.helper.make_graph(nodes, "alexnet", zoo.graph.input[:1], [last], tensors)
    onnx.save(onnx.helper.make_model(graph, opset_imports=zoo.opset_import), tmp_path / "a.onnx")

    maps = rng.normal(size=(2, 224, 224, 1)).astype(np.float32)
    runtime = cv2.dnn.readNetFromONNX(str(tmp_path / "a.onnx"))
    runtime.setInput(alexnet.PIXEL_SCALE * maps[:1].transpose(0, 3, 1, 2).repeat(3, axis=1))
    start, model = alexnet.read_onnx(tmp_path / "a.onnx"), alexnet.alexnet((224, 224, 1), 2)
    model.set_weights([*start, *model.get_weights()[-2:]])
    hidden = alexnet.keras.Model(model.input, model.get_layer("fc7").output)
    np.testing.assert_allclose(hidden(maps[:1]), runtime.forward(), rtol=1e-3, atol=1e-2)

    samples = Samples(maps[:, :24, :24], ["a", "b"], ["x", "y"], "manifest")
    tuned = fit_classifier(
        samples, ["a", "b"], RecognizerSettings("contours", "alexnet", epochs=2), start, SILENT
    ).get_weights()
    assert np.allclose(tuned[0], start[0], atol=1e-3) and tuned[-2].any()
    onnx.save(zoo, tmp_path / "other.onnx")
    with pytest.raises(StorageError, match="no conv1_w_0"):
        alexnet.read_onnx(tmp_path / "other.onnx")


def test_alexnet_says_when_it_starts_from_scratch(stand_in, adsme, monkeypatch, tmp_path):
    monkeypatch.setattr("adsme_tf.recognition.training.validate", lambda *_: sys.exit(0))
    assert "from scratch" in adsme("train-recognizer", stand_in, "--out", tmp_path, "--classifier", "alexnet")[2]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["a.mp4,1,fear", "b.mp4,2,fear"], "only one class, fear"),
        (["a.mp4,1,fear", "b.mp4,1,anger"], "only one person"),
        (["a.mp4,1,fear", "b.mp4,2,angre"], "unknown emotion 'angre'"),
        (["a.mp4,1,fear", "c.mp4,2,anger"], "c.mp4 does not exist"),
        (["a.mp4,1,fear", "a.mp4,1,anger"], "row 3"),
        (["a.mp4,1,", "b.mp4,2,"], "nothing is labelled"),
    ],
)
def test_a_bad_manifest_is_refused_before_any_video_is_read(tmp_path, refused, rows, cause):
    for name in ("a.mp4", "b.mp4"):
        (tmp_path / name).touch()
    (tmp_path / "labels.csv").write_text("\n".join(["video,subject,emotion", *rows]))
    refused(["train-recognizer", tmp_path / "labels.csv", "--out", tmp_path / "model"], "labels.csv", cause)
    assert not (tmp_path / "model").exists()


def test_the_demo_can_train_its_own_recogniser(tmp_path):
    [result] = adsme_tf.demo(tmp_path, recognize=True)
    assert [event.emotion for event in result.events] == ["surprise", "positive", "negative"]
