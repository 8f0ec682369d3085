"""The awkward videos that users bring, each with its right result."""

import os
import shutil
import socket
import struct
import wave
from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
import pytest
from clips import CAMERA, EVENTS, assert_found, encode, frames_of, read_csv, save_frames, script

import adsme_tf
from adsme_tf.anatomy import Action
from adsme_tf.errors import FootageError
from adsme_tf.footage import detection
from adsme_tf.footage import frames as footage
from adsme_tf.footage.tracking import FaceTracker


def frame_numbers(result):
    return np.array([(event.onset, event.offset) for event in result.events])


def assert_same(found, result):
    assert np.abs(frame_numbers(found) - frame_numbers(result)).max() <= 1
    assert abs(found.events[1].x - result.events[1].x) < 3 and abs(found.events[1].y - result.events[1].y) < 3
    assert found.events[1].movement == "left lip corner up"


@pytest.mark.parametrize(("rotation", "mirror"), [(90, False), (180, False), (270, False), (0, True), (90, True)])
def test_rotation_and_mirroring_by_tag(tmp_path, frames, result, rotation, mirror):
    assert_same(adsme_tf.spot(encode(tmp_path / "a.mp4", frames, rotation=rotation, mirror=mirror)), result)


@pytest.mark.parametrize(("name", "aspect"), [("hdv.mts", Fraction(4, 3)), ("narrow.mp4", Fraction(1, 2))])
def test_pixels_that_are_not_square(tmp_path, frames, result, name, aspect):
    stored = [cv2.resize(image, None, fx=float(1 / aspect), fy=1, interpolation=cv2.INTER_AREA) for image in frames]
    assert_same(adsme_tf.spot(encode(tmp_path / name, stored, sample_aspect_ratio=aspect)), result)


def test_interlaced_fields(tmp_path):
    fields = frames_of(script(EVENTS), replace(CAMERA, fps=60))
    for top, bottom in zip(fields[::2], fields[1::2]):
        top[1::2] = bottom[1::2]
    assert_found(adsme_tf.spot(encode(tmp_path / "a.mts", fields[::2])))


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.flv", "flv", "yuv420p"),
        ("a.mpg", "mpeg2video", "yuv420p"),
        ("a.mkv", "libx264", "yuv420p10le"),
        ("a.avi", "mpeg4", "yuv420p"),
        ("h264.avi", "libx264", "yuv420p"),
        ("a.wmv", "wmv2", "yuv420p"),
        ("A.MOV", "libx264", "yuv420p"),
        ("a.webm", "libvpx", "yuv420p"),
        ("a.mts", "libx264", "yuv420p"),
        ("grey.mkv", "ffv1", "gray"),
        ("rgb.avi", "rawvideo", "bgr24"),
    ],
)
def test_containers_and_pixel_formats(tmp_path, frames, name, codec, pixels):
    encode(tmp_path / name, frames, codec=codec, pixels=pixels)
    result = adsme_tf.spot(tmp_path)  # found in its folder, whatever the case of its extension
    assert_found(result)
    np.testing.assert_allclose(result.timeline.times, np.arange(len(frames)) / 30, atol=1e-3)
    assert result.notes == []


def test_tags_that_are_not_utf_8(tmp_path, frames):
    path = encode(tmp_path / "a.avi", frames, codec="mpeg4")
    data = path.read_bytes()
    assert b"Lavf" in data  # the tag that names the writing program
    path.write_bytes(data.replace(b"Lavf", "Café".encode("latin-1")))
    assert_found(adsme_tf.spot(path))


def test_odd_sizes(tmp_path, frames):
    assert_found(adsme_tf.spot(encode(tmp_path / "a.mkv", [image[:-1, :-3] for image in frames], pixels="yuv444p")))


def test_4k(tmp_path, frames):
    wide = (
        cv2.resize(cv2.copyMakeBorder(image, 0, 0, 122, 122, cv2.BORDER_CONSTANT), (3840, 2160))
        for image in frames[15:66]
    )
    [event] = adsme_tf.spot(encode(tmp_path / "a.mp4", wide)).events
    assert abs(event.apex + 15 - EVENTS[0].apex * 30) <= 2 and event.movement == "brows up"


def test_a_rate_change_and_dropped_frames(tmp_path):
    fast = frames_of(script(EVENTS), replace(CAMERA, fps=60))
    kept = [n for n in range(len(fast)) if (n < 140 or n % 2 == 0) and not 160 < n < 170]
    result = adsme_tf.spot(encode(tmp_path / "a.mp4", [fast[n] for n in kept], times=[n / 60 for n in kept]))
    assert_found(result)
    assert [event.apex_s for event in result.events] == pytest.approx(
        [kept[e.apex] / 60 for e in result.events], abs=1e-3
    )


def test_frames_are_counted_by_decoding(tmp_path, frames):
    streamed = encode(tmp_path / "a.mp4", frames, options={"movflags": "frag_keyframe+empty_moov"})
    lying = encode(tmp_path / "a.avi", frames, codec="mpeg4")
    data = bytearray(lying.read_bytes())
    for chunk, offset in ((b"avih", 24), (b"strh", 40)):
        struct.pack_into("<I", data, data.index(chunk) + offset, 9999)
    lying.write_bytes(data)
    for result in map(adsme_tf.spot, (streamed, lying)):
        assert len(result.timeline.numbers) == len(frames) and not result.timeline.damage
        assert_found(result)


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.avi"])
def test_a_truncated_file_gives_what_was_read_and_fails(tmp_path, frames, adsme, name):
    codec, options = "mpeg4" if "avi" in name else "libx264", {"movflags": "faststart"} if "mp4" in name else {}
    path = encode(tmp_path / name, frames, codec=codec, options=options)
    path.write_bytes(path.read_bytes()[: int(0.6 * path.stat().st_size)])
    for _ in range(2):  # a rerun, which skips the work, says the same
        status, _, error = adsme("spot", path, "--out", tmp_path / "out")
        assert status == 1 and name in error and "read to frame" in error
        assert [row["movement"] for row in read_csv(tmp_path / "out/events.csv")] == ["brows up"]


def covered(image):
    return cv2.ellipse(image.copy(), (120, 140), (75, 95), 20, 0, 360, (120, 150, 200), -1)


@pytest.mark.parametrize(
    ("change", "gap"),
    [
        (lambda n, image: np.full_like(image, 90) if n < 15 else image, 0.25),
        (lambda n, image: np.zeros_like(image) if 66 <= n < 80 else image, 2.4),
        (
            lambda n, image: np.roll(
                np.pad(image, ((0, 0), (0, 300), (0, 0))), 30 * min(n - 62, 82 - n, 9) * (62 < n < 82), 1
            )[:, :240],
            2.4,
        ),
        (lambda n, image: covered(image) if 68 <= n < 76 else image, 2.4),
        (lambda n, image: image if n < 75 else cv2.resize(image[20:-20, 30:-5], image.shape[1::-1]), None),
        (lambda n, image: cv2.convertScaleAbs(image, alpha=0.45) if n < 75 else image, None),
    ],
    ids=["no face at first", "black", "leaves and returns", "a hand", "a cut", "a light"],
)
def test_interruptions_are_no_events(tmp_path, frames, change, gap):
    result = adsme_tf.spot(encode(tmp_path / "a.mp4", [change(n, image) for n, image in enumerate(frames)]))
    assert_found(result)
    assert "another person" not in " ".join(result.notes)
    if gap:
        assert any(start <= gap <= end for start, end in result.spans["unscored"]) and "not scored" in result.notes[-1]


def test_two_faces_that_swap_in_size(tmp_path):
    def zoomed(image, zoom):
        return cv2.warpAffine(
            image, cv2.getRotationMatrix2D((120, 130), 0, zoom), (240, 272), borderMode=cv2.BORDER_REPLICATE
        )

    pairs = zip(frames_of(script(EVENTS[1:])), frames_of(script(EVENTS[:1]), person=1), np.linspace(-0.15, 0.15, 150))
    path = encode(tmp_path / "a.mp4", [np.hstack([zoomed(a, 1 - z), zoomed(b, 1 + z)]) for a, b, z in pairs])
    first, second = adsme_tf.spot(path), adsme_tf.spot(path, face=2)
    assert_found(first, EVENTS[1:])
    assert_found(second, EVENTS[:1])
    assert first.pose[:, 1].real.max() < 240 < second.pose[:, 1].real.min() and "2 faces" in first.notes[0]
    with pytest.raises(FootageError, match="no face 3; 2 found"):
        adsme_tf.spot(path, face=3)


@pytest.mark.parametrize("later", ["seats changed", "close-up of the other"])
def test_a_person_is_known_again_by_their_looks(tmp_path, frames, later):
    other = frames_of(script([replace(EVENTS[1], action=Action("AU4"))]), person=1)
    beside = frames if later == "seats changed" else [np.full_like(frames[0], 80)] * 150
    cut = [np.hstack([frames[n], other[n]] if n < 75 else [other[n], beside[n]]) for n in range(150)]
    found = adsme_tf.spot(encode(tmp_path / "a.mp4", cut), face=1)
    expected = [("brows up", True), ("left lip corner up", False)][: 2 if later == "seats changed" else 1]
    assert [(event.movement, event.x < 240) for event in found.events] == expected
    assert "followed face 1" in found.notes[0]


def test_a_lone_face_that_becomes_another_s_is_told(tmp_path, frames):
    found = adsme_tf.spot(encode(tmp_path / "a.mp4", frames[:75] + frames_of(script(EVENTS), person=1)[75:]))
    assert_found(found)
    assert "the face at 2.5 s seems to be another person's" in found.notes[0]


@pytest.mark.parametrize("when", [0, 70])
def test_a_larger_face_for_one_frame_is_not_followed(tmp_path, frames, when):
    flash = cv2.resize(frames_of(script([], 0.1), person=1)[0][20:-20, 20:-20], (240, 272))
    wide = [np.hstack([image, flash if n == when else np.full_like(flash, 80)]) for n, image in enumerate(frames)]
    assert_found(adsme_tf.spot(encode(tmp_path / "a.mp4", wide)))


@pytest.fixture
def pattern(monkeypatch):
    """A portrait on the wall stands for a pattern like a face, and is made doubtful by taking votes from that side."""
    votes = detection._votes
    monkeypatch.setattr(detection, "_votes", lambda grey, pose: 19 if pose.origin.real > 240 else votes(grey, pose))
    return frames_of(script([], 0.1), person=1)[0]


def test_a_pattern_does_not_take_the_place_of_a_person_who_steps_out(tmp_path, frames, pattern):
    room = [np.hstack([np.full_like(image, 80) if 60 <= n < 78 else image, pattern]) for n, image in enumerate(frames)]
    found = adsme_tf.spot(encode(tmp_path / "a.mp4", room))
    assert_found(found)
    assert found.pose[:, 1].real.max() < 240


def test_a_pattern_like_a_face_gives_way_to_a_real_one(tmp_path, frames, pattern):
    room = [np.hstack([image if n >= 45 else np.full_like(image, 80), pattern]) for n, image in enumerate(frames)]
    found = adsme_tf.spot(encode(tmp_path / "a.mp4", room))
    assert_found(found, EVENTS[1:])
    assert found.pose[0, 1].real > 240 > found.pose[-1, 1].real and "another person" in " ".join(found.notes)


def test_a_dim_face_before_a_bright_window(tmp_path, frames):
    window = np.full((360, 640, 3), 250, np.uint8)
    scenes = [window.copy() for _ in frames]
    for scene, image in zip(scenes, frames):
        scene[:272, 200:440] = 20 + 0.13 * image
    assert_found(adsme_tf.spot(encode(tmp_path / "a.mkv", scenes, codec="ffv1")))


def test_duplicated_and_frozen_frames(tmp_path):
    calm = frames_of(script([], 5))
    stutter = [calm[60 if 60 <= n < 66 else n - n % 2] for n in range(150)] + [calm[-1]] * 60
    result = adsme_tf.spot(encode(tmp_path / "a.mp4", stutter))
    assert result.events == [] and np.isfinite(result.curve).all()


def test_what_cannot_be_spotted_gets_one_line(tmp_path, frames, refused):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "nothing").mkdir()
    cv2.imwrite(str(tmp_path / "one.jpg"), frames[0])
    encode(tmp_path / "five.mp4", frames[:5])
    encode(tmp_path / "black.mp4", [np.zeros_like(frames[0])] * 30)
    encode(tmp_path / "noise.mp4", np.random.default_rng(0).integers(0, 255, (30, 120, 160, 3), np.uint8))
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16_000))
    causes = {
        "missing.mp4": "no such file",
        "empty.mp4": "empty",
        "text.mp4": "not a readable video",
        "nothing": "no videos",
    }
    causes |= {"one.jpg": "single picture", "five.mp4": "only 5 frames", "black.mp4": "no face", "noise.mp4": "no face"}
    for name, cause in (causes | {"sound.wav": "no video"}).items():
        refused(["spot", tmp_path / name, "--out", tmp_path / "out"], name, cause)
        assert (tmp_path / "out").exists() == (name != "missing.mp4")  # a typing error makes no folder
    rows = read_csv(tmp_path / "out/videos.csv")
    assert [(row["video"], row["status"]) for row in rows] == [(name, "failed") for name in [*causes, "sound.wav"][1:]]


def test_frames_past_the_limit_are_refused(video, monkeypatch):
    monkeypatch.setattr("adsme_tf.footage.pictures.MAX_PIXELS", 1000)
    with pytest.raises(FootageError, match="past the limit"):
        adsme_tf.spot(video)


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_frames_keep_their_brightness(tmp_path, frames, bits):
    save_frames(tmp_path, [frames[0].astype(np.uint16) << bits - 8], name="{}.tif")
    [frame] = footage.Footage(tmp_path, 200)
    np.testing.assert_array_equal(frame.colour(), frames[0])
    np.testing.assert_allclose(frame.grey, cv2.cvtColor(frames[0], cv2.COLOR_BGR2GRAY), atol=1)


def test_a_frame_folder(tmp_path, frames, result, refused, adsme):
    folder = save_frames(tmp_path / "take", frames, first=950)
    (folder / "Thumbs.db").write_bytes(b"x")
    (folder / "._img951.jpg").write_bytes(b"x")
    (folder / "img1020.jpg").unlink()
    found = adsme_tf.spot(folder, fps=30)
    assert (
        np.abs(frame_numbers(found) - 950 - frame_numbers(result)).max() <= 1
        and "the first being 1020" in found.notes[0]
    )
    refused(["spot", folder, "--out", tmp_path / "out"], "take", "--fps")
    (folder / "img960.jpg").write_bytes(b"")
    status, _, error = adsme("spot", folder, "--fps", 30, "--out", tmp_path / "out")
    assert status == 1 and "img960.jpg could not be read" in error and len(read_csv(tmp_path / "out/events.csv")) == 2


def test_one_bad_file_and_two_of_one_name(tmp_path, video, adsme):
    for folder in ("día 1", "実験"):
        (tmp_path / "in" / folder).mkdir(parents=True)
        shutil.copy(video, tmp_path / "in" / folder / "clip.mp4")
    (tmp_path / "in/bad.mp4").write_bytes(b"x")
    shutil.copy(video, tmp_path / "in" / os.fsdecode(b"caf\xe9.mp4"))
    status, _, error = adsme("spot", tmp_path / "in", "--out", tmp_path / "in/out", "--format", "elan,json")
    assert status == 1 and error.count("error:") == 1 and "bad.mp4" in error
    names = [row["video"] for row in read_csv(tmp_path / "in/out/events.csv")]
    assert names[::2] == names[1::2] == ["caf\\xe9.mp4", "día 1/clip.mp4", "実験/clip.mp4"]


def test_an_output_folder_among_the_videos(tmp_path, video):
    (tmp_path / "p1").mkdir()
    shutil.copy(video, tmp_path / "p1")
    for source, out in (("p1", "p1"), ("p1", "p1"), (".", "all")):
        results = adsme_tf.spot_all(tmp_path / source, tmp_path / out, false_alarms=50, formats="mp4")
        assert results.videos == ["clip.mp4" if source == "p1" else "p1/clip.mp4"] and results.failures == []


def test_no_network_and_another_directory(tmp_path, video, result, monkeypatch):
    monkeypatch.setattr(socket, "socket", lambda *_, **__: pytest.fail("a socket was opened"))
    monkeypatch.chdir(video.parent)
    assert adsme_tf.spot_all(video.name, tmp_path)[0].events == result.events


def test_a_small_turned_face_with_glasses_is_found_from_any_start(shared):
    screencast = list(footage.Footage(shared / "footage/awkward/debian_hello.mp4"))
    for start in (5, 30, 60, 90):
        followed = next(step.pose for step in FaceTracker().follow(screencast[start:]) if step.pose)
        assert abs(followed.origin - (225 + 165j)) < 25


def test_real_awkward_files(shared):
    results = {path.stem: adsme_tf.spot(path) for path in (shared / "footage/awkward").iterdir()}
    covered = {"intel_asl_bird": 1.0}  # seconds with a hand before the mouth
    assert all(
        one.scored_seconds > 0.5 * (one.timeline.seconds - covered.get(name, 0)) for name, one in results.items()
    )
    assert all("too small" in " ".join(results[name].notes) for name in ("debian_hello", "intel_asl_bird"))
    assert "another person" not in " ".join(note for result in results.values() for note in result.notes)
    bowing = np.abs(results["debian_hello"].pose[:, 0])  # he stays as far from the camera throughout
    assert np.nanmax(bowing) < 1.25 * np.nanmedian(bowing)
    phone = results["proctor_right"]
    assert len(phone.timeline.times) / phone.timeline.seconds == pytest.approx(24.6, abs=0.2)
    assert np.abs(np.angle(phone.pose[:, 0], deg=True)).max() < 25
