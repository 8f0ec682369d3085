"""What each release stored opens whole, and gives the answers that it gave then. See stored/make.py."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from clips import read_csv

import adsme_tf


@pytest.fixture(params=sorted(Path(__file__).with_name("stored").glob("*.zip")), ids=lambda archive: archive.stem)
def kept(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def test_a_spotter_and_a_cache(kept):
    cached = adsme_tf.open_cache(kept / "cache").clips[0]
    assert (cached.person, cached.clip.labels[0].emotion) == ("p0", "surprise")
    spotter = adsme_tf.Spotter.load(kept / "spotter")
    np.testing.assert_allclose(spotter.score(cached).blocks, np.load(kept / "answers.npz")["blocks"], 1e-3, 1e-2)
    assert [event.movement for event in spotter.spot_cached(cached).events] == ["brows up"]


@pytest.mark.parametrize("name", ["motion-svm", "contours-svm", "motion-cnn10"])
def test_a_recogniser(kept, name):
    recognizer, answers = adsme_tf.Recognizer.load(kept / name), np.load(kept / "answers.npz")
    assert recognizer.classes == ["positive", "surprise"]
    np.testing.assert_allclose(recognizer.probabilities(answers[f"{name} maps"]), answers[name], atol=1e-3)


def test_a_study_grows_and_forgets(kept, video):
    """Version 1 listed the latest run alone, as this index now does, and left the other scores lying."""
    out, first = kept / "out", json.loads((kept / "out/scores/index.json").read_bytes())
    if first["version"] == 1:
        first |= {"videos": first["videos"][1:], "failures": ["/home/ann/bad.mp4: the file is empty"]}
        (out / "scores/index.json").write_text(json.dumps(first, indent=1))
    adsme_tf.spot_all(video, out, "flow")
    rows = {row["video"]: (row["status"], row["accepted"], row["rejected"]) for row in read_csv(out / "videos.csv")}
    assert rows == {
        "0.mp4": ("ok", "1", "0"),
        "1.mp4": ("ok", "0", "1"),
        "bad.mp4": ("failed", "", ""),
        "clip.mp4": ("ok", "0", "0"),
    }
    assert not list(out.glob("*.edited-*")) and b"/home/ann" not in (out / "report.html").read_bytes()
    assert adsme_tf.forget(["0.mp4", "bad.mp4"], out).remains == []
    assert [row["subject"] for row in read_csv(out / "review.csv")] == ["p1"] and len(
        list(out.glob("scores/*.h5"))
    ) == 2


def test_scores_and_their_review(kept):
    def keys_in_the_browser():
        return re.findall(r'"id": "(\w+)"', (kept / "out/report.html").read_text("utf-8"))

    events, keys = read_csv(kept / "out/events.csv"), keys_in_the_browser()
    for name in ("events.csv", "report.html"):
        (kept / "out" / name).unlink()
    assert adsme_tf.report(kept / "out", formats="json").failures == []
    assert read_csv(kept / "out/events.csv") == [row | {"face": "1"} for row in events]
    assert keys_in_the_browser() == keys and len(keys) == 2
    accepted, rejected = (v["events"] for v in json.loads((kept / "out/exports/events.json").read_bytes())["videos"])
    assert [(e["onset"], e["offset"], e["note"]) for e in accepted] == [(17, 31, "=é")] and rejected == []
