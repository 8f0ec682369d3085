"""BORIS's clock as frames of each video. The cells are written as BORIS 10.0 exports them."""

import csv

import pytest

from adsme_tf.databases.layouts import read_source
from adsme_tf.errors import SheetError

HEADER = [
    "Observation id",
    "Source",
    "Time offset (s)",
    "Media duration (s)",
    "FPS (frame/s)",
    "Behavior",
    "Start (s)",
    "Stop (s)",
]
ONE = {"source": "player #1:C:\\study\\a;1.mp4", "lengths": "10.000", "rates": "25.000"}
THREE = {
    "source": "player #1:a.mp4;b.mp4;c.mp4|player #2:side.mp4",
    "lengths": "10.000;4.000;5.000|19.000",
    "rates": "25.000;50.000;25.000|30.000",
}


def event(start, stop, source, lengths, rates, offset=0.0, observation="one"):
    return [observation, source, offset, lengths, rates, "fear", f"{start + offset:.3f}", f"{stop + offset:.3f}"]


def frames(tmp_path, *events):
    with open(tmp_path / "boris.csv", "w", newline="") as file:
        csv.writer(file).writerows([[*HEADER, "Media file name"], *([*row, "Not found"] for row in events)])
    clips = read_source(tmp_path / "boris.csv").clips
    return {clip.name: [(label.onset, label.offset) for label in clip.labels] for clip in clips}


@pytest.mark.parametrize("offset", [0.0, 3600.1, -1.5])
def test_a_time_offset_is_taken_off(tmp_path, offset):
    events = event(0, 0.2, **ONE, offset=offset), event(1, 1.4, **ONE, offset=offset)
    assert frames(tmp_path, *events) == {"C:/study/a;1.mp4": [(0, 4), (25, 34)]}


@pytest.mark.parametrize("offset", [0.0, 7.3])
def test_the_clock_runs_on_through_several_videos(tmp_path, offset):
    events = [event(start, start + 0.2, **THREE, offset=offset) for start in (2, 10, 11)]
    assert frames(tmp_path, *events) == {"a.mp4": [(50, 54)], "b.mp4": [(0, 9), (50, 59)], "c.mp4": []}


def test_two_coders_of_one_video_are_not_merged(tmp_path):
    with pytest.raises(SheetError, match="row 3: .*a;1.mp4 is in more than one observation"):
        frames(tmp_path, event(1, 1.4, **ONE), event(1, 1.3, **ONE, observation="two"))


def test_an_event_before_the_video_is_refused(tmp_path):
    with pytest.raises(SheetError, match="row 2: .*before the time offset of 5 s"):
        frames(tmp_path, event(-2, -1.8, **ONE, offset=5.0))
