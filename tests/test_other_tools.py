"""ELAN's and BORIS's files as coders leave them, and adsme's own exports, read back."""

import csv
import shutil

import pympi
import pytest
from clips import copied, encode

import adsme_tf
from adsme_tf.databases.elan import path_of
from adsme_tf.databases.layouts import read_labels, read_source
from adsme_tf.errors import SheetError
from adsme_tf.evaluation.metrics import Counts


def spans(source):
    return [[(label.onset, label.offset, label.emotion) for label in clip.labels] for clip in source.clips]


def document(video="file:///D:/elsewhere/clip.mp4"):
    made = pympi.Elan.Eaf()
    made.add_linked_file(video, mimetype="video/mp4")
    made.add_linguistic_type("within", "Included_In")
    made.add_linguistic_type("about", "Symbolic_Association", timealignable=False)
    return made


def read(made, folder):
    (folder / "a.eaf").unlink(missing_ok=True)
    made.to_file(folder / "a.eaf")
    return read_source(folder / "a.eaf", fps=10)


@pytest.mark.parametrize(("coder", "start"), [(None, 1100), ("Bo", 3000)], ids=["the same movement", "another name"])
def test_a_second_coder_s_tier_is_not_added(tmp_path, coder, start):
    made = document()
    for tier, who, onset in (("micro", "Ann", 1000), ("micro 2", coder, start)):
        made.add_tier(tier, ann=who)
        made.add_annotation(tier, onset, onset + 400, "fear")
    with pytest.raises(SheetError, match="micro and micro 2 seem to be of two coders"):
        read(made, tmp_path)


def test_one_coder_s_tiers_are_read_together_and_two_files_of_one_video_are_not(tmp_path):
    made = document()
    for tier, onset in (("micro: brows", 1000), ("micro: lips", 3000), ("microphone", 0)):
        made.add_tier(tier)
        made.add_annotation(tier, onset, onset + 400, "AU4")
    assert (
        spans(source := read(made, tmp_path)) == [[(10, 13, "AU4"), (30, 33, "AU4")]] and "together" in source.notes[0]
    )
    (tmp_path / "events.csv").write_text("video,onset,offset\nvideos/clip.mp4,10,13\n")
    assert adsme_tf.score(tmp_path / "a.eaf", tmp_path / "events.csv", 10).counts == Counts(1, 0, 1)
    shutil.copy(tmp_path / "a.eaf", tmp_path / "b.eaf")
    with pytest.raises(SheetError, match="labels the same video as"):
        read_source(tmp_path, fps=10)


@pytest.mark.parametrize("kind", ["within", "about"])
def test_a_child_tier_holds_the_labels(tmp_path, kind):
    made = document()
    made.add_tier("turn", part="007")
    made.add_annotation("turn", 1000, 1400, "answer")
    made.add_tier("micro-expressions", kind, parent="turn")
    if kind == "within":
        made.add_annotation("micro-expressions", 1000, 1400, "a flash")
        made.add_tier("emotion", "within", parent="micro-expressions")
        made.add_annotation("emotion", 1100, 1300, "fear")
    else:
        made.add_ref_annotation("micro-expressions", "turn", 1200, "fear")
    assert spans(source := read(made, tmp_path)) == [[(10, 13, "fear")]] and source.clips[0].subject == "007"


@pytest.mark.parametrize(
    "url", ["file://nas/study/a%20b.mp4", "file:////nas/study/a b.mp4", "file://///nas/study/a b.mp4"]
)
def test_a_unc_path_keeps_its_host(url):
    assert path_of(url).as_posix() == "//nas/study/a b.mp4"


def test_every_export_reads_back(tmp_path, video, frames):
    copied(video, tmp_path / "in/p01/a.mp4")
    encode(copied(video, tmp_path / "in/p02/a.3gp"), frames)
    out = adsme_tf.spot_all(
        tmp_path / "in", tmp_path / "out", "flow", formats="elan,boris,srt,vtt,json,megc2023,megc2024"
    ).folder
    for name in ("..", ".", "events.json", "megc2023.csv", "megc2024.csv"):
        assert adsme_tf.score((out / "exports" / name).resolve(), out / "events.csv").counts == Counts(4, 0, 0), name
    for suffix in (".eaf", ".boris.xlsx", ".srt", ".vtt"):
        assert adsme_tf.score(out / f"exports/p02/a{suffix}", out / "events.csv").counts == Counts(2, 2, 0), suffix


def test_of_an_export_and_its_edited_copy_the_coder_s_counts(tmp_path, video):
    adsme_tf.spot_all(video, tmp_path, "flow", formats="elan")

    def edit():
        made = pympi.Elan.Eaf(tmp_path / "exports/clip.eaf", suppress_version_warning=True)
        made.add_annotation("micro-expressions", 4400, 4700, "mine")
        made.to_file(tmp_path / "exports/clip.eaf")

    edit()
    adsme_tf.report(tmp_path, formats="elan")
    [clip] = (source := read_labels(tmp_path / "exports")).clips
    assert len(clip.labels) == 3 and "read in place of clip.eaf" in source.notes[0]
    edit()
    with pytest.raises(SheetError, match="both this and clip.* have been edited"):
        read_labels(tmp_path / "exports")


def boris_7(folder, events, tabular, offset=0):
    """Laid out as BORIS 7.13 writes its two exports, of an observation of a.mp4 and b.mp4, 5 s each."""
    if tabular:
        rows = [
            ["Observation id", "one"],
            [],
            ["Media file(s)"],
            [],
            ["Player #1", "a.mp4"],
            ["Player #1", "b.mp4"],
            [],
        ]
        rows += [
            ["Time offset (s)", offset],
            [],
            ["Time", "Media file path", "Total length", "FPS", "Subject", "Behavior", "Status"],
        ]
        rows += [
            [offset + t, video, 10, 30, "", "fear", s]
            for video, *ends in events
            for t, s in zip(ends, ("START", "STOP"))
        ]
    else:
        rows = [
            [
                "Observation id",
                "Media file",
                "Total length",
                "FPS",
                "Behavior",
                "Behavior type",
                "Start (s)",
                "Stop (s)",
            ]
        ]
        rows += [["one", video, 10, 30, "fear", "STATE", *ends] for video, *ends in events]
    with open(folder / "boris.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder / "boris.csv"


@pytest.mark.parametrize(("tabular", "offset"), [(True, 0), (True, 100), (False, 0)])
def test_boris_7_s_clock_runs_through_both_videos(tmp_path, video, tabular, offset):
    sheet = boris_7(tmp_path, [("b.mp4", 7, 7.4), ("a.mp4", 1, 1.4)], tabular, offset)
    with pytest.raises(SheetError, match="one clock runs through 2 videos"):
        read_source(sheet)
    for name in ("a.mp4", "b.mp4"):
        copied(video, tmp_path / name)
        assert spans(read_source(sheet)) == [[(30, 41, "fear")], [(60, 71, "fear")]]


def test_boris_7_with_a_video_that_has_no_event(tmp_path, video):
    copied(video, tmp_path / "b.mp4")
    assert spans(read_source(boris_7(tmp_path, [("b.mp4", 7, 7.4)], tabular=True))) == [[], [(60, 71, "fear")]]
    with pytest.raises(SheetError, match="a video without events, which is not named"):
        read_source(boris_7(tmp_path, [("b.mp4", 7, 7.4)], tabular=False))


def test_a_boris_project_gets_a_hint(tmp_path, refused):
    (tmp_path / "study.boris").write_text("{}")
    for path in (tmp_path / "study.boris", tmp_path):
        refused(["prepare", path, "--out", tmp_path / "cache"], "study.boris", "Export events")
