"""The papers' experiments, from one command, on a stand-in."""

import pytest
from clips import read_csv

import adsme_tf
from adsme_tf.config import PAPER
from adsme_tf.training import fitting

TINY = [
    "block_size=12",
    "conv_layers=1",
    "steps=3",
    "conv_epochs=1",
    "recurrent_epochs=0",
    "whole_epochs=0",
    "smoothing=5",
]


@pytest.fixture(scope="module")
def casme(tmp_path_factory):
    return adsme_tf.synthesize(tmp_path_factory.mktemp("casme"), "casme", subjects=4)


def test_every_table_is_written_and_a_rerun_trains_nothing(casme, tmp_path, adsme, monkeypatch):
    command = ["reproduce", casme, "--out", tmp_path, "--quick", "--only", "main,features,components,grid,svm"]
    command += [part for change in TINY for part in ("--set", change)]
    assert adsme(*command)[0] == 0
    summary = (tmp_path / "results.md").read_text("utf-8")
    assert "not real micro-expressions" in summary and "EP99_1" in summary
    paper, motion, published = read_csv(tmp_path / "table1.csv")
    assert (published["precision"], published["AUC"], published["mean of precision and recall"]) == (
        "0.8697",
        "",
        "0.9203",
    )
    assert float(motion["AUC"]) > 0.75 and paper["MAD frames"] == motion["MAD frames"]
    assert [row["features"] for row in read_csv(tmp_path / "table3.csv")] == [
        "LBP-TOP",
        "3D-HOG",
        "RCAE",
        "motion preset",
    ]
    assert [row["M"] for row in read_csv(tmp_path / "components.csv")] == ["2", "5", "10"]
    grid = {(row["TW"], row["S"], row["threshold"]): row for row in read_csv(tmp_path / "figure9.csv")}
    assert len(grid) == 12 and grid["20", "1,2,3", "adaptive"]["recall"] == paper["recall"]
    assert [row["split"] for row in read_csv(tmp_path / "recognition-all.csv")] == ["subject", "paper"] * 2
    assert {"figure9.png", "roc.png", "confusion-all-motion-svm.png"} <= {path.name for path in tmp_path.iterdir()}

    monkeypatch.setattr(fitting, "fit_density", lambda *_: pytest.fail("trained again"))
    assert adsme(*command)[0] == 0 and (tmp_path / "results.md").read_text("utf-8") == summary


def test_leaving_one_subject_out_fits_a_model_for_each(casme, tmp_path):
    settings = PAPER.quick().changed([*TINY, "features=lbp-top"])
    adsme_tf.reproduce(casme, tmp_path, ["components"], loso=True, settings=settings)
    tested = [
        adsme_tf.Spotter.load(model).provenance["people"]["test"] for model in (tmp_path / "models").glob("*-M5-*")
    ]
    assert sorted(tested) == [["1"], ["2"], ["3"], ["6"]]
