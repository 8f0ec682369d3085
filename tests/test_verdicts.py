"""Figures and exports keep accepted, rejected, undecided and failed apart, and agree with the challenge's."""

import json
import shutil

import pytest
from clips import copied, encode, frames_of, read_csv, script, write_review

import adsme_tf
from adsme_tf.anatomy import Action
from adsme_tf.databases.layouts import read_labels
from adsme_tf.evaluation.metrics import Counts
from adsme_tf.synthesis.script import Movement


@pytest.fixture
def study(video, other_video, tmp_path):
    """Two videos of two events. One event is accepted, one rejected, and the second video's are left undecided."""
    results = adsme_tf.spot_all([video, other_video], tmp_path / "out", "flow", formats="elan,boris,srt,json,megc2023")
    write_review(results.folder / "review.csv", results[0], zip(results[0].events, ["accepted", "rejected"]), "007")
    return results.folder


def test_report_follows_the_review_and_says_so(study, adsme):
    _, output, _ = adsme("report", study)
    assert "1 accepted, 2 undecided, and 1 rejected" in output and output.count("clip.mp4") == 1
    for results in (adsme_tf.report(study), adsme_tf.load_results(study)):
        assert results.to_dataframe().decision.tolist() == ["accepted", "undecided", "undecided"]
    assert [event.decision for event in results[0].with_threshold(99).events] == ["accepted"]
    assert results[1].with_threshold(99).events == [] and len(read_csv(study / "events.csv")) == 4
    assert {"accepted", "rejected"} <= {text.get_text() for text in results[0].plot().axes[0].get_legend().get_texts()}
    rows = read_csv(study / "videos.csv")
    assert [[row[c] for c in ("subject", "accepted", "rejected", "undecided")] for row in rows] == [
        ["007", "1", "1", "0"],
        ["", "0", "0", "2"],
    ]


def test_the_three_states_survive_into_every_export(study):
    def states(name):
        return [(len(c.labels), len(c.rejected), len(c.undecided)) for c in read_labels(study / "exports" / name).clips]

    adsme_tf.report(study)
    assert states("events.json") == states(".") == [(1, 1, 0), (0, 0, 2)]
    for suffix in (".boris.xlsx", ".srt"):
        assert states(f"clip{suffix}") + states(f"other{suffix}") == [(1, 0, 0), (0, 0, 2)]
    assert len(read_csv(study / "exports/megc2023.csv")) == 3
    write_review(study / "review.csv", other := adsme_tf.load_results(study)[1], [(other.events[0], "accepted")])
    adsme_tf.report(study)
    assert [video["reviewed"] for video in json.loads((study / "exports/events.json").read_bytes())["videos"]] == [
        True,
        False,
    ]


def test_a_half_done_review_counts_nothing_false_that_it_has_not_seen(study, adsme):
    figures = json.loads(adsme("score", study / "review.csv", study / "events.csv", "--json")[1])
    assert [figures[name] for name in ("tp", "fp", "fn", "undecided")] == [1, 1, 0, 2]


def test_two_reviews_agree_whatever_their_person_codes(study, tmp_path):
    first, second = adsme_tf.load_results(study)
    a = write_review(tmp_path / "a.csv", first, [(event, "accepted") for event in first.events], "P1")
    b = write_review(tmp_path / "b.csv", first, [(event, "accepted") for event in first.events], "Anna")
    assert adsme_tf.score(a, b).f1 == 1
    b.write_text(b.read_text().replace(first.clip.recording, ""))
    assert adsme_tf.score(a, b).f1 == 1
    half = adsme_tf.score(a, write_review(b, first, [(first.events[0], "accepted")]))
    assert (half.counts, half.undecided) == (Counts(1, 0, 0), 1)


def test_a_review_is_not_scored_against_another_recording_of_its_name(study, other_video, tmp_path, refused):
    adsme_tf.spot_all(copied(other_video, tmp_path / "clip.mp4"), tmp_path / "other", "flow")
    refused(["score", study / "review.csv", tmp_path / "other/events.csv"], "clip.mp4 is another recording")


def test_a_bare_name_is_the_video_that_no_other_name_fits(tmp_path):
    found = scored(tmp_path, "p01/a.mp4,0,9,\np02/a.mp4,20,29,\n", "a.mp4,0,9,\np02/a.mp4,20,29,\n")
    assert found.counts == Counts(2, 0, 0)


def test_an_undecided_event_is_neither_normal_nor_false(study, tmp_path):
    [result, _] = adsme_tf.load_results(study)
    write_review(study / "review.csv", result, zip(result.events, ["accepted", "undecided"]))
    cache = adsme_tf.prepare(study / "review.csv", tmp_path / "cache")
    times = cache.clips[0].signals().time
    assert not any(times[a] <= result.events[1].apex_s <= times[b] for a, b in cache.clips[0].normal_spans(0))
    assert adsme_tf.evaluate(cache.folder, "flow").events == Counts(1, 0, 0)


def test_a_review_far_from_its_study_says_where_to_put_it(study, tmp_path, refused, monkeypatch):
    far = copied(study / "review.csv", tmp_path / "a/b/review.csv")
    refused(["prepare", far, "--out", tmp_path / "cache"], "put the review in the output folder")
    monkeypatch.chdir(tmp_path)
    assert len(adsme_tf.prepare(far, tmp_path / "cache").clips) == 1


def test_a_failed_video_never_looks_like_a_calm_one(video, frames, tmp_path):
    copied(video, tmp_path / "in/good.mp4")
    encode(tmp_path / "in/calm.mp4", frames_of(script([], 2)))
    (tmp_path / "in/bad.mp4").write_bytes(b"x")
    cut = encode(tmp_path / "in/cut.mkv", frames)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    adsme_tf.spot_all(tmp_path / "in", out := tmp_path / "out", "flow", formats="json")
    rows = [(row["video"], row["status"], row["events"]) for row in read_csv(out / "videos.csv")]
    assert rows == [
        ("bad.mp4", "failed", ""),
        ("calm.mp4", "ok", "0"),
        ("cut.mkv", "partial", "1"),
        ("good.mp4", "ok", "2"),
    ]
    stored = json.loads((out / "exports/events.json").read_bytes())
    assert [v["video"] for v in stored["failed"]] == ["bad.mp4"] and [v["status"] for v in stored["videos"]] == [
        "ok",
        "partial",
        "ok",
    ]
    assert "Not scored: bad.mp4" in (out / "report.html").read_text("utf-8")
    lines = [f"{name},{ends}" for name in ("bad", "cut", "good") for ends in ("36,48", "102,114")]
    (tmp_path / "labels.csv").write_text("\n".join(["video,onset,offset", *lines, "calm,10,20"]))
    for events in ("events.csv", "exports/events.json"):
        found = adsme_tf.score(tmp_path / "labels.csv", out / events)
        assert (found.counts, found.unscored) == (Counts(3, 0, 1), 3) and "could not be read: 3" in found.notes[0]


def scored(folder, labels, events):
    for name, text in (("labels.csv", labels), ("events.csv", events)):
        (folder / name).write_text(f"video,onset,offset,emotion\n{text}")
    return adsme_tf.score(folder / "labels.csv", folder / "events.csv")


def test_strs_is_the_challenge_s(tmp_path):
    labels = "a,0,9,positive\na,20,29,negative\na,40,49,surprise\n"
    assert scored(tmp_path, labels, "a,0,9,positive\na,20,29,negative\n").strs == pytest.approx(0.533, abs=5e-4)
    assert scored(tmp_path, labels, "a,0,9,Happiness\na,20,29,fear\n").strs == pytest.approx(0.533, abs=5e-4)
    assert scored(tmp_path, labels, "a,60,69,positive\n").strs == 0
    # Disgust and fear are one class here, although no event says "negative".
    found = scored(tmp_path, "a,0,9,happiness\na,20,29,disgust\na,40,49,fear\n", "a,0,9,positive\n")
    assert found.strs == pytest.approx(0.5 * 0.5)


def test_an_entry_s_onset_may_be_negative(tmp_path):
    assert scored(tmp_path, "a,0,9,\nb,0,3,\n", "a,-3,9,\nb,-9,3,\n").counts == Counts(1, 1, 1)


@pytest.mark.parametrize(
    ("layout", "videos", "names"),
    [("casme-squared", "rawpic", ("1", "disgust1")), ("casme-cubed", "part_A", ("spNO.1", "a"))],
)
def test_entries_name_videos_as_the_database_s_sheet_does(tmp_path, layout, videos, names):
    root = adsme_tf.synthesize(tmp_path / "db", layout, subjects=2, clips=1)
    out = adsme_tf.spot_all(
        root / videos, tmp_path / "out", "flow", fps=30, formats="megc2023,megc2024", page=False
    ).folder
    first = read_csv(out / "exports/megc2024.csv")[0]
    assert (first["subject"], first["video"]) == names
    counts = adsme_tf.score(root, out / "events.csv").counts
    [sheet] = root.glob("*.xlsx")
    for labels in (root, copied(sheet, tmp_path / "alone" / sheet.name)):
        for entry in ("megc2023.csv", "megc2024.csv"):
            assert adsme_tf.score(labels, shutil.copy(out / "exports" / entry, tmp_path)).counts == counts
    assert counts.hits >= 3


def test_a_baseline_applies_to_its_own_person_only(video, other_video, tmp_path):
    tics = [Movement(Action("AU1+2"), start, start + 0.15, start + 0.4, 0.035) for start in (1, 4, 7)]
    ann, bo = (
        encode(tmp_path / f"{name}.mp4", frames_of(script(tics, 9), person=n)) for n, name in enumerate(("ann", "bo"))
    )

    def counts(baseline):
        adsme_tf.spot_all([video, other_video], tmp_path / "out", "flow", baseline=baseline)
        return [
            (row["baseline"], row["events"], "without a baseline" in row["note"])
            for row in read_csv(tmp_path / "out/videos.csv")
        ]

    assert counts(ann) == [("ann.mp4", "1", False), ("", "2", True)]
    assert counts(bo) == counts([bo, ann]) == [("ann.mp4", "1", False), ("bo.mp4", "1", False)]
