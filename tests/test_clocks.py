"""Videos whose players show other times than the seconds since the first frame."""

import av
import numpy as np
import pytest
from clips import EVENTS, assert_found, encode, read_csv

import adsme_tf
from adsme_tf.databases.layouts import read_source
from adsme_tf.footage.frames import Footage


def cues(path):
    with av.open(path) as subtitles:
        return [float(packet.pts * packet.time_base) for packet in subtitles.demux() if packet.size]


def read_back(out):
    [clip] = read_source(next(out.glob("exports/*.eaf"))).clips
    return clip.fps, [(label.onset, label.offset) for label in clip.labels]


@pytest.mark.parametrize("name", ["late.mp4", "late.mkv"])
def test_a_picture_that_starts_after_the_sound(tmp_path, video, result, name):
    with av.open(video) as source, av.open(tmp_path / name, "w") as late:
        pictures, audio = late.add_stream_from_template(source.streams.video[0]), late.add_stream("mp2", 16_000)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 2 * 96_000), np.int16), layout="stereo")
        silence.sample_rate, silence.pts = 16_000, 0
        late.mux(audio.encode(silence) + audio.encode(None))
        for packet in (packet for packet in source.demux() if packet.size):
            second = round(1 / packet.time_base)
            packet.pts, packet.dts, packet.stream = packet.pts + second, packet.dts + second, pictures
            late.mux(packet)
    [found] = adsme_tf.spot_all(tmp_path / name, tmp_path / "out", formats="srt,elan")
    onsets = np.array([event.onset_s for event in found.events])
    np.testing.assert_allclose(onsets, [event.onset_s for event in result.events], atol=2e-3)
    np.testing.assert_allclose(cues(tmp_path / "out/exports/late.srt"), onsets + 1, atol=0.035)  # the codec's own delay
    assert read_back(tmp_path / "out") == (None, [(event.onset, event.offset) for event in found.events])


def test_slow_motion(tmp_path, frames, adsme):
    slow, out = encode(tmp_path / "slow.mp4", frames, fps=6), tmp_path / "out"
    assert "--shot-at" in adsme("spot", slow, "--fps", 30, "--out", out)[2] and read_csv(out / "events.csv") == []
    assert adsme("spot", slow, "--shot-at", 30, "--out", out, "--format", "srt,elan,mp4")[0] == 0
    [found] = adsme_tf.load_results(out)
    assert_found(found, EVENTS)
    np.testing.assert_allclose(cues(out / "exports/slow.srt"), [event.onset / 6 for event in found.events], atol=2e-3)
    assert read_back(out) == (30, [(event.onset, event.offset) for event in found.events])
    np.testing.assert_allclose(
        [frame.time for frame in Footage(out / "exports/slow.annotated.mp4")], np.arange(150) / 6
    )
