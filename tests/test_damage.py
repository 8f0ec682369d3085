"""Damage costs only the damaged frames and is always told; nothing else is called damage."""

from fractions import Fraction

import av
import numpy as np
import pytest
from clips import assert_found, encode, read_csv

import adsme_tf
from adsme_tf.footage.frames import Footage

CONTAINERS = {"a.mp4": "libx264", "a.mkv": "libx264", "a.ts": "libx264", "a.flv": "libx264", "a.avi": "mjpeg"}


def written(folder, name, frames, **options):
    codec, fast = CONTAINERS[name], {"movflags": "faststart"} if "mp4" in name else {}
    pixels = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    return encode(folder / name, frames, codec=codec, pixels=pixels, gop_size=15, options=fast, **options)


def packets(path):
    """Each frame's place and size in the file, in the order of showing."""
    with av.open(path) as container:
        return [place for _, *place in sorted((p.pts, p.pos, p.size) for p in container.demux(video=0) if p.size)]


def zero(path, start, size):
    data = path.read_bytes()
    path.write_bytes(data[:start] + bytes(size) + data[start + size :])


def test_one_zeroed_packet_costs_one_frame(tmp_path, frames, result, adsme):
    zero(path := written(tmp_path, "a.mp4", frames), *packets(path)[70])
    status, _, error = adsme("spot", path, "--out", tmp_path / "out", "--format", "mp4")
    [found] = adsme_tf.load_results(tmp_path / "out")
    assert status == 1 and "a.mp4: damaged: frame 70 could not be read" in error
    assert found.timeline.numbers.tolist() == [n for n in range(150) if n != 70]
    assert all(abs(a.apex - b.apex) <= 1 for a, b in zip(found.events, result.events, strict=True))
    [row] = read_csv(tmp_path / "out/videos.csv")
    assert (row["status"], row["lost_frames"]) == ("partial", "70..70")
    cache = adsme_tf.prepare(path, tmp_path / "cache")
    assert len(cache.clips[0].timeline.numbers) == 149 and "frame 70" in cache.problems[0]


@pytest.mark.parametrize("name", CONTAINERS)
def test_frames_after_a_lost_stretch_keep_their_numbers_and_times(tmp_path, frames, name):
    places = packets(path := written(tmp_path, name, frames))
    whole = {frame.number: frame.grey.copy() for frame in Footage(path)}
    zero(path, places[66][0], places[72][0] - places[66][0])
    footage = Footage(path)
    read = {frame.number: (frame.time, frame.grey.copy()) for frame in footage}
    missing = sorted(set(range(150)) - set(read))
    assert 6 <= len(missing) <= 16 and missing == [n for a, b in footage.lost for n in range(a, b + 1)]
    assert all(
        read[n][0] == pytest.approx(n / 30, abs=2e-3) and np.array_equal(read[n][1], whole[n]) for n in range(90, 150)
    )


@pytest.mark.parametrize(("name", "lost"), [("a.mp4", (0, 14)), ("a.avi", (0, 0))])
def test_a_damaged_first_frame_shifts_nothing(tmp_path, frames, name, lost):
    zero(path := written(tmp_path, name, frames), *packets(path)[0])
    footage = Footage(path)
    numbers = [frame.number for frame in footage]
    assert footage.lost == [lost] and numbers == list(range(lost[1] + 1, 150))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.flv", "a.avi"])
@pytest.mark.parametrize(("kept", "padded"), [(30, False), (58, False), (30, True)], ids=["half", "two short", "zeros"])
def test_a_file_that_is_cut_between_frames_is_told(tmp_path, frames, name, kept, padded):
    start, _ = packets(path := written(tmp_path, name, frames[:60]))[kept]
    data = path.read_bytes()
    path.write_bytes(data[: start - 8 * ("avi" in name)].ljust(len(data) * padded, b"\0"))
    footage = Footage(path)
    count = sum(1 for _ in footage)
    assert kept - 16 <= count < 60 and footage.damage and footage.lost[-1][1] >= 59


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_last_frame_that_holds_is_no_damage(tmp_path, video, name, adsme):
    with av.open(video) as source, av.open(tmp_path / name, "w") as held:
        stream = held.add_stream_from_template(source.streams.video[0])
        own = [packet for packet in source.demux() if packet.size]
        for packet in (own[-1], max(own, key=lambda packet: packet.pts)):
            packet.duration = round(1.5 / packet.time_base)
        for packet in own:
            packet.stream = stream
            held.mux(packet)
    assert adsme("spot", tmp_path / name, "--model", "flow", "--out", tmp_path / "out")[::2] == (0, "")


@pytest.mark.parametrize("later", [0, 60], ids=["a new clock", "a minute later"])
def test_transport_streams_joined_end_to_end_are_no_damage(tmp_path, frames, later):
    parts = [encode(tmp_path / f"{n}.ts", frames[75 * n :][:75], n * later + np.arange(75) / 30) for n in range(2)]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    footage = Footage(tmp_path / "joined.ts")
    assert [frame.number for frame in footage] == list(range(150))
    assert footage.damage == ""


@pytest.mark.parametrize("name", CONTAINERS)
def test_frames_that_the_camera_dropped_are_no_damage(tmp_path, frames, name):
    kept = [n for n in range(150) if not 64 < n < 80 and n % 29 != 28]
    with av.open(tmp_path / name, "w") as container:
        stream = container.add_stream(CONTAINERS[name], 30, {"preset": "ultrafast"} if "avi" not in name else {})
        coder = stream.codec_context
        coder.height, coder.width, coder.pix_fmt = 272, 240, "yuvj420p"
        for number in kept:
            picture = av.VideoFrame.from_ndarray(frames[number], format="bgr24")
            picture.pts, picture.time_base = number, Fraction(1, 30)
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    footage = Footage(tmp_path / name)
    times = [frame.time for frame in footage]
    assert footage.damage == "" and times == pytest.approx(np.array(kept) / 30, abs=2e-3)


def test_damage_is_no_event_in_real_footage(shared, tmp_path):
    source = shared / "benchmark/still/videos/proctor_right_0.mp4"
    clean, path = adsme_tf.spot(source), tmp_path / "a.mp4"
    path.write_bytes(source.read_bytes())
    zero(path, *packets(path)[266])  # the three frames before it are predicted from it
    found = adsme_tf.spot(path)
    assert found.status == "partial" and [event.apex for event in found.events] == [e.apex for e in clean.events]


def test_a_movement_is_found_on_both_sides_of_damage(tmp_path, frames):
    zero(path := written(tmp_path, "a.mkv", frames), *packets(path)[70])
    assert_found(adsme_tf.spot(path, "flow"))
