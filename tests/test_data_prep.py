"""The scripts that show each way in."""

import runpy
import shutil
from pathlib import Path

import adsme_tf
from adsme_tf.databases.layouts import read_source


def build(script, *paths):
    runpy.run_path(Path(__file__).parents[1] / "data_prep" / script)["build"](*paths)


def test_from_a_database(tmp_path):
    build("from_database.py", adsme_tf.synthesize(tmp_path / "db", "casme", subjects=1, clips=1), tmp_path)
    shapes = [
        next(adsme_tf.open_cache(tmp_path / name).clips[0].pieces()).blocks.shape[1:] for name in ("motion", "paper")
    ]
    assert shapes == [(16, 6, 6, 2), (16, 90, 90, 1)]


def test_from_recordings_and_from_expressions(tmp_path, video):
    (tmp_path / "in/fear").mkdir(parents=True)
    shutil.copy(video, tmp_path / "in/fear/p07_2.mp4")
    build("from_recordings.py", tmp_path / "in", tmp_path / "out")
    assert adsme_tf.open_cache(tmp_path / "out/cache").people == ["fear"]
    build("from_expressions.py", tmp_path / "in")
    assert [(clip.subject, clip.emotion) for clip in read_source(tmp_path / "in").clips] == [("p07", "fear")]
