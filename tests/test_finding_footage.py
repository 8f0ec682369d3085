"""Every input in a folder is read at its true rate, in its parts' order and in its own colours; or it is named."""

import os
import shutil

import av
import cv2
import numpy as np
import pytest
from clips import EVENTS, assert_found, copied, encode, frames_of, read_csv, save_frames, script

import adsme_tf
from adsme_tf.databases.layouts import read_source
from adsme_tf.errors import FootageError
from adsme_tf.footage import detection
from adsme_tf.footage.frames import Footage
from adsme_tf.footage.inputs import find_clips
from adsme_tf.footage.writing import write_video
from adsme_tf.synthesis.animator import Camera


def spot(inputs, **options):
    return adsme_tf.spot(inputs, "flow", **options)


def tagged(source, path, rate, sound=0):
    """A copy with Android's tag for the rate of capture, and so many seconds of sound."""
    with av.open(source) as given, av.open(path, "w", options={"movflags": "use_metadata_tags"}) as copy:
        copy.metadata["com.android.capture.fps"] = f"{rate:.6f}"
        stream = copy.add_stream_from_template(given.streams.video[0])
        if sound:
            audio, silence = (
                copy.add_stream("aac", 8000),
                av.AudioFrame.from_ndarray(np.zeros((2, 8000 * sound), "f4"), "fltp", "stereo"),
            )
            silence.sample_rate, silence.pts = 8000, 0
            copy.mux(audio.encode(silence) + audio.encode(None))
        for packet in (packet for packet in given.demux() if packet.size):
            packet.stream = stream
            copy.mux(packet)
    return path


def test_a_phone_s_slow_motion_tells_its_true_rate(tmp_path):
    fast = frames_of(script(EVENTS), Camera(100, 60))
    path = tagged(encode(tmp_path / "plain.mp4", fast, fps=25), tmp_path / "slow.mp4", 100)
    [found] = adsme_tf.spot_all(path, tmp_path / "out", "flow", formats="elan")
    assert_found(found)
    [clip] = read_source(tmp_path / "out/exports/slow.eaf").clips
    assert [(x.onset, x.offset) for x in clip.labels] == [(e.onset, e.offset) for e in found.events]
    assert "100 frames a second" in found.notes[0]


@pytest.mark.parametrize(("rate", "sound"), [(30, 0), (60, 5)], ids=["as it plays", "slower in dim light"])
def test_the_same_tag_on_an_ordinary_video_changes_nothing(tmp_path, video, rate, sound):
    assert [frame.time for frame in Footage(tagged(video, tmp_path / "a.mp4", rate, sound))][-1] == pytest.approx(
        149 / 30
    )


def test_a_stream_without_a_container_states_its_rate_or_is_asked_for_it(tmp_path, frames, adsme):
    encode(tmp_path / "a.h264", frames)
    encode(tmp_path / "b.mjpeg", frames, codec="mjpeg", pixels="yuvj420p")
    status, _, error = adsme("spot", tmp_path, "--model", "flow", "--out", out := tmp_path / "out")
    assert status == 1 and "b.mjpeg: the file does not state its frame rate; give it with --fps" in error
    assert adsme("spot", tmp_path, "--model", "flow", "--out", out, "--fps", 30)[0] == 0
    assert [(row["video"], row["seconds"], row["events"]) for row in read_csv(out / "videos.csv")] == [
        ("a.h264", "5.0", "2"),
        ("b.mjpeg", "5.0", "2"),
    ]


def test_shot_at_never_reaches_an_ordinary_video(tmp_path, frames, video, refused):
    slow, ordinary = encode(tmp_path / "slow.mp4", frames, fps=6), copied(video, tmp_path / "ordinary.mp4")
    refused(["spot", tmp_path, "--shot-at", 30, "--out", tmp_path / "out"], "name the slow files")
    refused(["spot", slow, ordinary, "--shot-at", 30, "--out", tmp_path / "out"], "ordinary.mp4", "another rate")
    baseline = encode(tmp_path / "baseline.mp4", frames_of(script([], 6))[::2], fps=15)  # 3 s, if it were retimed
    assert spot(slow, shot_at=30, baseline=baseline).provenance["baseline"] == "baseline.mp4"


def test_every_file_in_a_folder_is_scored_or_named(tmp_path, frames, video, other_video, adsme):
    study = tmp_path / "study"
    copied(video, save_frames(study / "take", frames) / "preview.mp4")
    copied(other_video, study / "odd.bin")
    copied(other_video, study / "GL010001.LRV")
    (study / "notes.txt").write_text("p01 was late\n" * 400)
    (study / "locked.braw").write_bytes(b"x" * 100)
    (study / "album.mp4").mkdir()
    for name, target in (("self", "self"), ("a", "b"), ("b", "a"), ("take/up", ".."), ("dangling.mp4", "gone")):
        (study / name).symlink_to(target)
    os.mkfifo(study / "pipe.mp4")
    status, _, error = adsme(
        "spot", study, "--fps", 30, "--model", "flow", "--no-report", "--out", out := tmp_path / "out"
    )
    assert {row["video"]: row["status"] for row in read_csv(out / "videos.csv")} == {
        **dict.fromkeys(["odd.bin", "take", "take/preview.mp4"], "ok"),
        **dict.fromkeys(["dangling.mp4", "locked.braw", "pipe.mp4"], "failed"),
    }
    assert status == 1 and "neither a video nor a run of frames (5)" in error and "GL010001.LRV" in error


def test_thumbnails_and_a_depth_camera_s_second_stream_are_no_frames(tmp_path, video):
    for number in range(6):
        copied(video, tmp_path / f"clip{number}.mp4").with_suffix(".jpg").touch()
        for stream in ("color", "depth"):
            copied(video, tmp_path / "a" / stream / f"{number}.png")
    assert [clip.name for clip in find_clips(tmp_path)] == [*(f"clip{n}.mp4" for n in range(6)), "a/color"]


@pytest.mark.parametrize(
    ("name_of", "number_of"),
    [
        (lambda n: f"cam_{1000 + round(n * 100 / 3)}.png", lambda n: 1000 + round(n * 100 / 3)),
        (lambda n: f"frame{n + 1:04}_cam1.png", lambda n: n + 1),
        (lambda n: f"f{n}_t{n * 33}.jpg", lambda n: n),
        (
            lambda n: f"2026-03-01_12-{(58 + n // 30) // 60:02}-{(58 + n // 30) % 60:02}_{n % 30 * 100 // 3:03}.jpg",
            lambda n: n,
        ),
        (lambda n: f"{1_700_000_000 + n / 30:.6f}.jpg", lambda n: n),
        (lambda n: f"{1_700_000_000 * 10**9 + n * 33_333_333}.jpg", lambda n: n),
    ],
    ids=["milliseconds", "a camera's number last", "count and time", "time of day", "seconds", "nanoseconds"],
)
def test_frames_as_cameras_name_them(tmp_path, frames, result, name_of, number_of):
    for number, image in enumerate(frames):
        save_frames(tmp_path / "take", [image], name=name_of(number))
    save_frames(tmp_path / "take", frames[:1], 1, "calibration{}.png")
    [found] = adsme_tf.spot_all(tmp_path / "take", tmp_path / "out", "flow", fps=30, formats="srt")
    assert_found(found)
    np.testing.assert_allclose(found.timeline.times, np.arange(150) / 30)
    assert found.timeline.numbers.tolist() == list(map(number_of, range(150)))
    assert all(end - event.offset_s == pytest.approx(1 / 30, abs=1e-3) for _, end, event in found.intervals())


def test_two_cameras_in_one_folder_are_refused(tmp_path, frames):
    for camera in "12":
        save_frames(tmp_path, frames[:12], name=f"frame{{:04}}_cam{camera}.png")
    with pytest.raises(FootageError, match="frame0000_cam1.png and frame0000_cam2.png have the same frame number"):
        spot(tmp_path, fps=30)


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_a_hot_pixel_or_a_dark_frame_changes_no_frame_s_brightness(tmp_path, frames, bits):
    grey = [cv2.cvtColor(frames[0], cv2.COLOR_BGR2GRAY) // (8 if n == 5 else 1) for n in range(12)]
    deep = [image.astype(np.uint16) << bits - 8 for image in grey]
    deep[0][0, 0] = deep[3][0, 0] = 65_535
    read = [frame.grey for frame in Footage(save_frames(tmp_path, deep, name="{}.tif"), 200)]
    np.testing.assert_array_equal(np.array(read)[:, 1:], np.array(grey)[:, 1:])


@pytest.mark.parametrize(
    "names",
    [
        ("GH010042.MP4", "GH020042.MP4"),
        ("GOPR0042.MP4", "GP010042.MP4"),
        ("00000.MTS", "00001.MTS"),
        ("talk part 9.mkv", "talk part 10.mkv"),
    ],
    ids=lambda names: names[0],
)
def test_a_movement_across_a_camera_s_split_is_found(tmp_path, frames, result, names):
    for name, part in zip(names, (frames[:42], frames[42:])):
        encode(tmp_path / name, part)
    [found] = adsme_tf.spot_all(tmp_path, out := tmp_path / "out", "flow", formats="elan,mp4")
    assert_found(found)
    np.testing.assert_allclose(found.timeline.times, np.arange(150) / 30, atol=2e-3)
    assert [(row["video"], row["later_parts"]) for row in read_csv(out / "videos.csv")] == [names]
    assert adsme_tf.score(out / "exports", out / "events.csv").f1 == 1
    assert sum(1 for _ in Footage(next(out.glob("exports/*.mp4")))) == 150
    assert adsme_tf.spot_all(tmp_path / names[1], out, "flow").videos == [names[0]]


def test_what_is_no_part_stays_apart_unless_it_is_joined(tmp_path, frames, other_frames, video, refused):
    folders = {
        "people": (frames, other_frames),
        "takes": (frames, frames_of(script(EVENTS, seed=1))),
        "copies": (frames, frames),
    }
    for folder, takes in folders.items():
        for number, take in enumerate(takes, 1):
            encode(copied(video, tmp_path / folder / f"MVI_000{number}.mp4"), take)
    trials = [encode(tmp_path / f"trial{n}.mp4", part) for n, part in ((1, frames[:42]), (2, frames[42:]))]
    assert len(find_clips(tmp_path, join=None)) == 8
    adsme_tf.spot_all(trials[0], out := tmp_path / "out", "flow")
    assert_found(adsme_tf.spot_all(trials, out, "flow", join=True)[0])
    assert len(read_csv(out / "videos.csv")) == 1
    (tmp_path / "labels.csv").write_text("video,onset,offset\ntrial2.mp4,60,72\n")
    refused(["score", tmp_path / "labels.csv", out / "events.csv"], "trial2.mp4 was spotted as a part", "--no-join")


@pytest.mark.parametrize(
    ("size", "tag", "weights"), [((1280, 720), 1, (0.2126, 0.0722)), ((320, 240), 6, (0.299, 0.114))]
)
def test_written_colours_are_those_that_the_tag_and_the_size_promise(tmp_path, size, tag, weights):
    blue, green, red = colour = 40, 90, 220
    write_video(tmp_path / "a.mp4", [np.full((*size[::-1], 3), colour, np.uint8)] * 3, 30)
    with av.open(tmp_path / "a.mp4") as container:
        picture = next(container.decode(video=0))
    luma = weights[0] * red + weights[1] * blue + (1 - sum(weights)) * green
    assert (picture.colorspace, picture.color_range) == (tag, 1)
    assert picture.to_ndarray()[0, 0] == pytest.approx(16 + 219 * luma / 255, abs=1.5)
    np.testing.assert_allclose(next(iter(Footage(tmp_path / "a.mp4"))).colour()[0, 0], colour, atol=3)


def test_cascades_load_from_a_folder_that_is_not_ascii(tmp_path, frames, monkeypatch):
    """OpenCV on Windows opens no such path, so it must be given none."""
    shutil.copytree(cv2.data.haarcascades, tmp_path / "Zoë")
    plain = cv2.CascadeClassifier
    monkeypatch.setattr(cv2.data, "haarcascades", str(tmp_path / "Zoë"))
    monkeypatch.setattr(cv2, "CascadeClassifier", lambda *path: pytest.fail("a path was given") if path else plain())
    monkeypatch.setattr(detection, "_local", type(detection._local)())
    assert len(detection.find_faces(cv2.cvtColor(frames[0], cv2.COLOR_BGR2GRAY))) == 1
