"""An output folder gathers results, names each recording once, and gives them up only to `forget`."""

import json
import re
import shutil
import zipfile

import numpy as np
import pytest
from clips import contents, copied, encode, read_csv, save_frames, write_review

import adsme_tf

FORMATS = "elan,boris,srt,vtt,json,megc2023,megc2024,mp4,svg"


def spot(inputs, out, **options):
    return adsme_tf.spot_all(inputs, out, "flow", **options)


def listed(out, *columns, table="videos.csv"):
    return [tuple(row[c] for c in columns) if columns else row["video"] for row in read_csv(out / table)]


def on_the_page(out):
    return re.findall(r'"name": "([^"]+)"', (out / "report.html").read_text("utf-8"))


@pytest.fixture(scope="module")
def pair(frames, other_frames, tmp_path_factory):
    return encode(tmp_path_factory.mktemp("pair") / "pair.mp4", map(np.hstack, zip(frames, other_frames)))


def test_each_run_adds_and_every_output_describes_all(video, other_video, tmp_path):
    spot(video, tmp_path, formats="srt,json")
    assert spot(other_video, tmp_path).videos == ["other.mp4"]
    names = ["clip.mp4", "other.mp4"]
    assert listed(tmp_path) == on_the_page(tmp_path) == adsme_tf.load_results(tmp_path).videos == names
    assert listed(tmp_path, table="events.csv") == ["clip.mp4"] * 2 + ["other.mp4"] * 2
    assert [video["video"] for video in json.loads((tmp_path / "exports/events.json").read_bytes())["videos"]] == names
    assert all((tmp_path / f"exports/{stem}.srt").read_text().count("-->") == 2 for stem in ("clip", "other"))
    assert list(read_csv(tmp_path / "videos.csv")[0])[:9] == [
        *("video", "face", "subject", "status", "seconds", "scored_seconds", "events", "expressions", "note")
    ]


def test_two_interviews_share_a_default_folder_and_stay_apart(video, other_video, tmp_path, monkeypatch, adsme):
    monkeypatch.chdir(tmp_path)
    for person, source in (("p01", video), ("p02", other_video)):
        copied(source, tmp_path / person / "interview.mp4")
        adsme("spot", f"{person}/interview.mp4", "--model", "flow", *["--format", "srt"] * (person == "p01"))
    out = tmp_path / "interview-adsme"
    assert listed(out) == ["p01/interview.mp4", "p02/interview.mp4"]
    assert sorted(contents(out / "exports")) == ["p01/interview.srt", "p02/interview.srt"]


def test_a_name_does_not_depend_on_the_other_inputs(video, other_video, tmp_path):
    copied(video, tmp_path / "study/P01/interview.mp4")
    assert spot(tmp_path / "study", tmp_path / "alone", page=False).videos == ["P01/interview.mp4"]
    for person in ("P02", "P03"):
        copied(other_video, tmp_path / "study" / person / "condA.mp4")
    names = ["P01/interview.mp4", "P02/condA.mp4", "P03/condA.mp4"]
    assert spot(tmp_path / "study", tmp_path / "all", page=False).videos == names


def test_names_and_exports_that_would_clash_do_not(video, other_video, frames, tmp_path):
    clips = [copied(video, tmp_path / "x/a.mp4"), copied(other_video, tmp_path / "y/A.mp4")]
    for clip in (*clips, encode(tmp_path / "x/a.mkv", frames)):
        spot(clip, tmp_path / "out", formats="srt", page=False)
    assert listed(tmp_path / "out") == ["a.mp4", "y/A.mp4", "a.mkv"]
    assert sorted(contents(tmp_path / "out/exports")) == ["a.mkv.srt", "a.srt", "y/A.srt"]


def test_a_recording_is_known_by_its_content(video, tmp_path, adsme):
    spot(clip := copied(video, tmp_path / "a.mp4"), out := tmp_path / "out")
    scores = contents(out / "scores").keys(), [path.stat().st_mtime_ns for path in out.glob("scores/*.h5")]
    _, _, error = adsme("spot", clip.rename(tmp_path / "b.mp4"), "--out", out, "--model", "flow", "--format", "mp4")
    assert "b.mp4 is the recording that this study calls a.mp4" in error and listed(out) == ["a.mp4"]
    assert scores == (contents(out / "scores").keys(), [path.stat().st_mtime_ns for path in out.glob("scores/*.h5")])
    # One byte apart, far from the middle that a review's checksum samples, is another recording.
    (tmp_path / "c.mp4").write_bytes(video.read_bytes().replace(b"x264 - core", b"x264 - more"))
    assert spot(tmp_path / "c.mp4", out).videos == ["c.mp4"]


def test_a_half_copied_file_and_a_failed_one_are_mended_in_place(frames, video, tmp_path):
    whole = encode(tmp_path / "a.mkv", frames).read_bytes()
    (tmp_path / "a.mkv").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "b.mp4").write_bytes(b"x")
    spot(tmp_path, out := tmp_path / "out")
    assert listed(out, "video", "status", "events") == [("a.mkv", "partial", "1"), ("b.mp4", "failed", "")]
    (tmp_path / "a.mkv").write_bytes(whole)
    copied(video, tmp_path / "b.mp4")
    assert spot(tmp_path, out).failures == []
    assert listed(out, "video", "status", "events") == [("a.mkv", "ok", "2"), ("b.mp4", "ok", "2")]


@pytest.mark.parametrize("mishap", ["gone", "emptied"])
def test_a_failed_rerun_leaves_the_earlier_result(video, tmp_path, mishap):
    spot(clip := copied(video, tmp_path / "a.mp4"), out := tmp_path / "out")
    clip.unlink() if mishap == "gone" else clip.write_bytes(b"")
    assert len(adsme_tf.spot_all(clip, out, "lbp").failures) == 1
    assert listed(out, "video", "status", "events", "model") == [("a.mp4", "ok", "2", "flow")]


def test_each_face_is_kept_and_counts_once(pair, tmp_path):
    [second] = spot(pair, tmp_path, face=2, formats="srt")
    adsme_tf.report(tmp_path, review=write_review(tmp_path / "r.csv", second, [(second.events[0], "rejected")]))
    for face in (1, None, 2, None, 1):
        spot(pair, tmp_path, face=face)
        assert listed(tmp_path, "video", "face", "rejected") == [("pair.mp4", "2", "1"), ("pair.mp4", "1", "0")]
    rows = read_csv(tmp_path / "events.csv")
    assert [(row["face"], float(row["x"]) > 240) for row in rows] == [("2", True)] * 2 + [("1", False)] * 2
    assert sorted(contents(tmp_path / "exports")) == ["pair.face1.srt", "pair.srt"]
    assert len(list(tmp_path.glob("scores/*.h5"))) == 2
    adsme_tf.forget("pair.mp4", tmp_path, face=2)
    assert listed(tmp_path, "face") == [("1",)] and list(contents(tmp_path / "exports")) == ["pair.face1.srt"]


def test_the_threshold_and_a_true_rate_are_remembered(video, frames, tmp_path):
    spot(slow := encode(tmp_path / "slow.mp4", frames, fps=6), out := tmp_path / "out", shot_at=30, formats="srt")
    adsme_tf.report(out, threshold=99.0)
    spot([slow, video], out)
    assert listed(out, "seconds", "threshold", "events") == [("5.0", "99.0", "0")] * 2
    assert (out / "exports/slow.srt").read_text() == ""
    assert spot(video, out, false_alarms=2)[0].threshold == adsme_tf.load_results(out)[0].threshold < 99


def test_a_rate_for_new_frame_folders_leaves_the_known_ones_and_otherwise_corrects_them(frames, other_frames, tmp_path):
    def seconds(fps):
        spot(tmp_path / "in", tmp_path / "out", fps=fps, page=False)
        return [float(value) for [value] in listed(tmp_path / "out", "seconds")]

    save_frames(tmp_path / "in/a", frames)
    assert [seconds(25), seconds(30)] == [[6], [5]]
    save_frames(tmp_path / "in/b", other_frames)
    assert seconds(50) == seconds(None) == [5, 3]


def test_an_export_that_is_current_stays_as_the_user_left_it(video, other_video, tmp_path):
    spot(video, tmp_path, formats="elan,srt")
    (tmp_path / "exports/clip.eaf").write_text("a coder's afternoon")
    (tmp_path / "exports/clip.srt").unlink()
    spot(other_video, tmp_path)
    found = contents(tmp_path / "exports")
    assert sorted(found) == ["clip.eaf", "other.eaf"] and found["clip.eaf"] == b"a coder's afternoon"


@pytest.mark.parametrize("loss", ["a score file", "the index", "the hidden files"])
def test_a_study_outlasts_the_loss_of(video, other_video, tmp_path, loss):
    spot([video, other_video], tmp_path)
    if loss == "a score file":
        next(tmp_path.glob("scores/*.h5")).write_bytes(b"damaged")
        assert len(adsme_tf.report(tmp_path).failures) == 1 and sorted(listed(tmp_path, "status")) == [
            ("failed",),
            ("ok",),
        ]
        return
    shutil.rmtree(tmp_path / ".adsme") if loss == "the hidden files" else (tmp_path / "scores/index.json").unlink()
    spot(video, tmp_path, false_alarms=1)
    assert sorted(listed(tmp_path, "video", "events")) == [("clip.mp4", "2"), ("other.mp4", "2")]


def test_what_is_sent_on_tells_nothing_of_the_disk(video, frames, tmp_path):
    home = tmp_path / "Dr Secret's disk"
    whole = encode(copied(video, home / "study/a.mp4").with_name("cut.mkv"), frames)
    whole.write_bytes(whole.read_bytes()[:-20_000])
    (home / "study/bad.mp4").write_bytes(b"x")
    for name in "12345":
        copied(video, home / f"study/frames/{name}.png")
    assert len(spot([home / "study", home / "gone.mp4"], out := home / "out", fps=30, formats="json,srt").failures) == 4
    sent = {name: data for name, data in contents(out).items() if not name.startswith("scores/")}
    assert "report.html" in sent and not [name for name, data in sent.items() if b"Secret" in data or b"/tmp" in data]


@pytest.mark.parametrize("by", ["name", "stem", "path", "folder", "copy"])
def test_forget_leaves_no_trace(video, other_video, tmp_path, adsme, by):
    clips = copied(video, tmp_path / "in/wilma/withdrawn.mp4"), copied(other_video, tmp_path / "in/stays.mp4")
    stays, gone = spot(tmp_path / "in", out := tmp_path / "out", formats=FORMATS if by == "name" else "elan,json")
    write_review(out / "review.csv", gone, [(gone.events[0], "accepted")], "Wilma")
    with open(out / "review.csv", "a") as file:
        file.write(f"stays.mp4,,{stays.events[0].onset},{stays.events[0].offset},rejected,\n")
    for name in ("events.csv", "exports/wilma/withdrawn.eaf"):
        (out / name).write_bytes((out / name).read_bytes() + b"\n")
    adsme_tf.report(out)
    assert len(list(out.rglob("*.edited-*"))) == 2

    names = {"name": "wilma/withdrawn.mp4", "stem": "withdrawn", "path": clips[0], "folder": clips[0].parent}
    status, _, error = adsme("forget", names.get(by) or copied(video, tmp_path / "x.mp4"), "--from", out)
    assert status == 0 and "is yours" not in error and clips[0].is_file()
    for path in out.rglob("*"):
        data = path.read_bytes() if path.is_file() else b""
        data = b"".join(map((book := zipfile.ZipFile(path)).read, book.namelist())) if path.suffix == ".xlsx" else data
        seen = data.lower() + str(path.relative_to(out)).encode()
        assert not any(sign in seen for sign in (b"withdrawn", b"wilma", gone.clip.recording.encode())), path
    assert len(list(out.glob("scores/*.h5"))) == len(list(out.glob("report/*"))) == 1
    assert listed(out, "video", "rejected") == [("stays.mp4", "1")] and on_the_page(out) == ["stays.mp4"]
    assert [len(read_csv(path)) for path in (out / "review.csv", *out.glob("events.edited-*"))] == [1, 2]


def test_forget_removes_nothing_unless_it_is_sure(video, other_video, tmp_path, refused, adsme):
    for person, source in (("p01", video), ("p02", other_video)):
        copied(source, tmp_path / "in" / person / "a.mp4")
    spot(tmp_path / "in", out := tmp_path / "out")
    before = contents(out)
    refused(["forget", "a.mp4", "--from", out], "p01/a.mp4 or p02/a.mp4")
    refused(["forget", "p01/a.mp4", "nobody.mp4", "--from", out], "nobody.mp4", "no such recording")
    assert contents(out) == before
    shutil.copy(out / "events.csv", out / "for my paper.csv")
    assert "for my paper.csv is yours" in adsme("forget", "p01/a.mp4", "p02/a.mp4", "--from", out)[2]
    assert listed(out) == listed(out, table="events.csv") == [] and adsme("report", out)[0] == 0
