"""Whole studies as people run them: by the commands alone, on many files, some of which are not clean."""

import shutil

import numpy as np
from clips import encode, read_csv

import adsme_tf
from adsme_tf.config import MOTION
from adsme_tf.databases.layouts import read_source
from adsme_tf.recognition.samples import load_samples
from adsme_tf.recognition.settings import RecognizerSettings
from adsme_tf.synthesis.portraits import portrait_files
from adsme_tf.training import sampling


def test_from_own_portraits_to_a_model_by_commands(tmp_path, adsme, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "faces").mkdir()
    for file in portrait_files():
        shutil.copy(file, "faces")
    epochs = [f"--set={stage}_epochs=1" for stage in ("conv", "recurrent", "whole")]
    for command in (
        ["synthesize", "--layout", "manifest", "--portraits", "faces", "--subjects", 3, "--clips", 1, "--out", "study"],
        ["prepare", "study", "--out", "cache"],
        ["train", "cache", "--out", "model", "--quick", "--test-subjects", "p02", *epochs],
    ):
        status, output, error = adsme(*command)
        assert status == 0 and "Stand-in" in output + error
    assert list(adsme_tf.Spotter.load("model").provenance["people"]["test"]) == ["p02"]


def test_a_cache_trains_a_recogniser_that_workers_use(cache, video, tmp_path):
    recognizer = adsme_tf.train_recognizer(cache.folder, protocols=())
    videos = [shutil.copy(video, tmp_path / name) for name in ("a.mp4", "b.mp4")]
    run = adsme_tf.spot_all(videos, tmp_path / "out", "flow", recognizer=recognizer, jobs=2, page=False)
    assert [row["emotion"] for row in read_csv(run.folder / "events.csv")] == ["surprise", "positive"] * 2
    assert "b.mp4" in repr(run[1:]) and "a.mp4" not in repr(run[1:])


def test_more_clips_than_may_be_open_give_the_same_windows(cache, monkeypatch):
    def windows():
        return [blocks for blocks, _ in sampling.WindowSampler(cache.clips, MOTION).draw(40, 12, (1, 2), [0])]

    together = windows()
    monkeypatch.setattr(sampling, "_OPEN_FILES", 2)
    np.testing.assert_array_equal(windows(), together)


def test_a_database_s_damaged_clip_is_left_out(tmp_path):
    source = read_source(adsme_tf.synthesize(tmp_path, "casme2", subjects=2, clips=2))
    whole = load_samples(source, RecognizerSettings())
    for frame in source.clips[0].path.iterdir():
        frame.write_bytes(b"no picture")
    assert load_samples(source, RecognizerSettings()).emotions == whole.emotions[1:]


def test_joined_recordings_keep_one_clock(frames, result, tmp_path):
    """Camcorders split a take into transport streams, which people join byte by byte."""
    parts = [encode(tmp_path / f"{n}.ts", frames[start : start + 75]) for n, start in enumerate((0, 75))]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    joined = adsme_tf.spot(tmp_path / "joined.ts")
    np.testing.assert_allclose(joined.timeline.times, np.arange(150) / 30, atol=1e-3)
    assert [event.movement for event in joined.events] == [event.movement for event in result.events]
