"""A saved review follows its recordings, wherever they go, and no others."""

import json
import shutil

import pytest
from clips import encode, save_frames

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


@pytest.mark.parametrize("change", ["recording", "face"])
def test_another_recording_or_face_at_the_same_path_gets_none(video, frames, tmp_path, adsme, refused, change):
    clip, out = shutil.copyfile(video, tmp_path / "capture.mp4"), tmp_path / "out"
    review = reject_the_first_event(spot(clip, out)[0], out / "review.csv")
    if change == "recording":
        encode(clip, [image[:, ::-1] for image in frames])
    face = ["--face", 1] if change == "face" else []
    status, _, error = adsme("spot", clip, "--out", out, "--model", "flow", "--format", "json", *face)
    assert status == 0 and f"left out {clip}" in error and exported_counts(out) == [2]
    refused(["report", out, "--review", review], review, "no decision")
