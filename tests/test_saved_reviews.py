"""A saved review follows its recordings, wherever they go, and no others."""

import json
import shutil

import pytest
from clips import encode, save_frames, write_review

import adsme_tf


def spot(inputs, out, **options):
    return adsme_tf.spot_all(inputs, out, "flow", formats="json", page=False, **options)


def reject_the_first_event(result, path, *more):
    event = result.events[0]
    row = f"{result.clip.path},{event.onset},{event.offset},rejected,{result.provenance['recording']}"
    path.write_text("\n".join(["video,onset,offset,decision,recording", row, *more]), "utf-8")
    return path


def exported_counts(out):
    return [len(video["events"]) for video in json.loads((out / "exports/events.json").read_bytes())["videos"]]


@pytest.mark.parametrize("as_frames", [False, True])
def test_a_study_that_is_moved_and_renamed_keeps_its_review(video, frames, tmp_path, as_frames):
    study = tmp_path / "study"
    study.mkdir()
    clip = save_frames(study / "anna", frames) if as_frames else shutil.copyfile(video, study / "anna.mp4")
    [result] = spot(clip, study / "out", fps=30)
    by_hand = [f"{clip},{onset},{onset + 5},accepted," for onset in (125, 135)]
    reject_the_first_event(result, study / "out/review.csv", *by_hand)
    clip.rename(clip.with_stem("p01"))
    moved = study.rename(tmp_path / "archive")
    spot(moved / clip.with_stem("p01").name, moved / "out", fps=30)
    assert exported_counts(moved / "out") == [3]


def test_identical_copies_keep_their_own_decisions(video, tmp_path):
    study = tmp_path / "study"
    for coder in "ab":
        (study / coder).mkdir(parents=True)
        shutil.copyfile(video, study / coder / "clip.mp4")
    reject_the_first_event(spot(study, tmp_path / "out")[1], tmp_path / "out/review.csv")
    for folder in (study, shutil.copytree(study, tmp_path / "backup")):
        spot(folder, tmp_path / "out")
        assert exported_counts(tmp_path / "out") == [2, 1]


def test_another_recording_at_the_same_path_gets_none(video, frames, tmp_path, refused):
    clip, out = shutil.copyfile(video, tmp_path / "capture.mp4"), tmp_path / "out"
    review = reject_the_first_event(spot(clip, out)[0], out / "review.csv")
    encode(clip, [image[:, ::-1] for image in frames])
    assert spot(clip, out).videos == ["capture (2).mp4"] and exported_counts(out) == [1, 2]
    spot(clip, tmp_path / "other")
    refused(["report", tmp_path / "other", "--review", review], review, "no decision")


def test_a_review_is_remembered_and_later_ones_add_to_it(video, other_video, tmp_path, adsme):
    a, b = spot([video, other_video], out := tmp_path / "out")
    adsme_tf.report(out, review=reject_the_first_event(a, first := tmp_path / "first.csv"))
    first.unlink()
    spot(video, out)
    assert exported_counts(out) == [1, 2]
    # The page of one video is saved over the review of both.
    for result in (b, a):
        reject_the_first_event(result, out / "review.csv")
        adsme_tf.report(out)
        assert exported_counts(out) == [1, 1]
    paths = [write_review(tmp_path / f"{n}.csv", r, [(r.events[1], "rejected")]) for n, r in enumerate((a, b))]
    assert adsme("report", out, "--review", paths[0], "--review", paths[1])[0] == 0
    assert exported_counts(out) == [0, 0]


def test_a_later_verdict_wins_is_told_and_outlasts_the_folder_s_older_review(video, tmp_path, adsme):
    [result] = spot(video, out := tmp_path / "out")
    reject_the_first_event(result, out / "review.csv")
    later = write_review(tmp_path / "later.csv", result, [(result.events[0], "accepted")])
    assert "changed 1 of the earlier verdicts" in adsme("report", out, "--review", later)[2]
    reject_the_first_event(result, out / "review.csv", f"{video},130,135,accepted,")
    assert [event.decision for event in adsme_tf.report(out)[0].events] == ["accepted", "undecided", "accepted"]
    assert "a later review has changed 1 of its verdicts" in adsme("report", out)[2]


def test_a_review_waits_for_its_recording(video, other_video, tmp_path, adsme):
    [result] = spot(other_video, tmp_path / "elsewhere")
    spot(video, out := tmp_path / "out")
    reject_the_first_event(result, out / "review.csv")
    assert f"left out {other_video}" in adsme("report", out)[2]
    spot(other_video, out)
    assert exported_counts(out) == [2, 1]
