"""What the bundled model finds and passes over, on movements whose time and place are known."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from clips import CAMERA, EVENTS, assert_found, encode, frames_of, script

import adsme_tf
from adsme_tf.anatomy import Action
from adsme_tf.errors import FootageError
from adsme_tf.postprocess.candidates import Scored
from adsme_tf.synthesis.script import Movement, Script


@pytest.fixture
def spot(tmp_path):
    def run(script, camera=CAMERA, person=0, **options):
        return adsme_tf.spot(encode(tmp_path / "a.mp4", frames_of(script, camera, person), fps=camera.fps), **options)

    return run


def test_lamps_that_flicker_in_rolling_bands(tmp_path):
    frames = frames_of(script(EVENTS), replace(CAMERA, fps=60))
    rows = np.linspace(0, 2, len(frames[0]))[:, None, None]
    lit = [np.uint8(image * (0.9 + 0.09 * np.sin(2 * np.pi * (100 * n / 60 + rows)))) for n, image in enumerate(frames)]
    assert_found(adsme_tf.spot(encode(tmp_path / "a.mp4", lit, fps=60)))


def test_events_have_their_time_place_and_words(result):
    assert_found(result)
    brows, lip = result.events
    assert (brows.movement, lip.movement) == ("brows up", "left lip corner up")
    assert set(brows.regions.split(", ")) == {"left brow", "right brow"} and lip.regions == "mouth"
    corner = CAMERA.pose.to_pixels(EVENTS[1].action.centres[0])
    assert corner.real > CAMERA.pose.origin.real  # the person's left is the picture's right
    assert abs(complex(lip.x, lip.y) - corner) < 0.3 * CAMERA.eye_span
    assert all(e.onset < e.apex < e.offset and e.apex_s == pytest.approx(e.apex / 30, abs=1e-3) for e in result.events)


@pytest.mark.parametrize("fps", [24, 60, 240])
def test_one_model_serves_every_frame_rate(spot, fps):
    assert_found(spot(script(EVENTS[:1], 2.2), replace(CAMERA, fps=fps), person=1), EVENTS[:1])


def test_the_shortest_movements_are_found_at_high_rates(spot):
    flash = Movement(Action("AU4"), 1.0, 1.04, 1.09, 0.035)
    assert_found(spot(script([flash], 2), replace(CAMERA, fps=200)), [flash], slack=0.04)


@pytest.mark.parametrize("change", [{"brightness": 0.4}, {"tilt": 15}, {"tilt": -15}, {"eye_span": 150}])
def test_light_tilt_and_size_change_nothing(spot, change):
    assert_found(spot(script(EVENTS), replace(CAMERA, **change)))


@pytest.mark.parametrize("person", [0, 1])
def test_a_lip_movement_during_a_blink_is_placed_at_the_lips(spot, person):
    lip = Movement(Action("AU15", "left"), 2.25, 2.4, 2.62, 0.035)
    result = spot(script([lip], blinks=[(0.8, 0.3), (2.28, 0.3), (4.0, 0.2)]), person=person)
    assert_found(result, [lip])
    assert result.events[0].regions == "mouth" and result.events[0].y > CAMERA.pose.to_pixels(0.8j).imag


def test_ordinary_behaviour_is_no_event_and_is_marked(spot):
    smile = Movement(Action("AU12"), 3.0, 3.8, 5.6, 0.08, hold=0.8)
    syllables = [Movement(Action("AU16"), t, t + 0.11, t + 0.22, 0.07) for t in np.arange(7.5, 10, 0.25)]
    result = spot(
        script([], 11, blinks=[(0.7, 0.3), (1.8, 0.2)], glances=[(1.3, 0.05)], expressions=[smile, *syllables])
    )
    assert result.events == []
    marked = {
        name: [t for t in (0.8, 1.9, 4.2, 8.8) if any(a <= t <= b for a, b in spans)]
        for name, spans in result.spans.items()
    }
    assert marked == {"blink": [0.8, 1.9], "slow expression": [4.2], "speech": [8.8], "head motion": [], "unscored": []}


def test_head_motion_is_no_event_and_is_marked(tmp_path):
    calm = frames_of(script([], 4))
    shaken = [
        np.roll(image, round(14 * np.sin(np.pi * np.clip((n - 60) / 12, 0, 1))), axis=1) for n, image in enumerate(calm)
    ]
    result = adsme_tf.spot(encode(tmp_path / "a.mp4", shaken))
    assert result.events == [] and any(start < 2.1 < end for start, end in result.spans["head motion"])


@pytest.mark.parametrize("model", ["motion", "flow"])
@pytest.mark.parametrize("noise", [0, 2, 8])
def test_a_photograph_gives_no_event(spot, noise, model):
    result = spot(Script(6, noise=noise), model=model)
    assert result.events == [] and np.isfinite(result.curve).all() and np.isfinite(result.log_likelihood).all()


def test_the_flow_baseline(video):
    assert_found(adsme_tf.spot(video, "flow"))


def test_the_lbp_baseline_ranks_a_large_movement_first(spot):
    result = spot(script([replace(EVENTS[0], size=0.1)], blinks=[], sway=0.005), model="lbp")
    assert max(result.candidates, key=lambda event: event.score).apex_s == pytest.approx(EVENTS[0].apex, abs=0.1)


def test_the_events_rest_on_the_likelihood_of_the_latents(video, result):
    spotter = adsme_tf.Spotter.load()
    scored = spotter.score(result.clip)
    lowest = (scored.blocks - np.median(scored.blocks, axis=0)).min(axis=1)
    assert min(abs(result.time[lowest.argmin()] - movement.apex) for movement in EVENTS) < 0.2
    unsurprised = Scored(scored.signals, np.zeros_like(scored.blocks), scored.timeline)
    assert spotter.decide(result.clip, unsurprised).curve.max() < 0.75 * result.curve.max()


def test_more_false_alarms_lower_the_threshold(result):
    thresholds = [result.with_false_alarms(rate).threshold for rate in (0.01, 0.2, 2, 30)]
    assert thresholds == sorted(set(thresholds), reverse=True) and thresholds[2] == result.threshold


def test_a_baseline_quietens_a_habit_and_nothing_else(tmp_path, video, result):
    tics = [Movement(Action("AU1+2"), start, start + 0.15, start + 0.4, 0.035) for start in (1, 4, 7)]
    baseline = encode(tmp_path / "baseline.mp4", frames_of(script(tics, 9)))
    fitted = adsme_tf.spot(video, baseline=baseline)
    assert_found(fitted, EVENTS[1:])
    assert (
        fitted.provenance["baseline"] == "baseline.mp4"
        and fitted.provenance["model_id"] != result.provenance["model_id"]
    )
    with pytest.raises(FootageError, match="needs 5 s"):
        adsme_tf.spot(video, baseline=encode(tmp_path / "short.mp4", frames_of(script([], 2))))


def test_events_at_the_seams_of_a_long_video_are_found_once(tmp_path):
    """Blocks are made 20 s at a time, and pulses are judged 30 s at a time."""
    movements = [Movement(Action("AU4"), apex - 0.15, apex, apex + 0.2, 0.035) for apex in (20.0, 30.0, 40.1)]
    frames = frames_of(script(movements, 47), replace(CAMERA, fps=24, eye_span=48))
    assert_found(adsme_tf.spot(encode(tmp_path / "long.mp4", frames, fps=24)), movements)


@pytest.mark.parametrize(("track", "least"), [("still", 0.85), ("portraits", 0.95)])
def test_the_planted_benchmark(shared, tmp_path, track, least):
    folder = shared / "benchmark" / track
    adsme_tf.spot_all(folder / "videos", tmp_path, page=False)
    scorer = [sys.executable, shared / "benchmark/score.py", folder, tmp_path / "events.csv"]
    theirs = json.loads(subprocess.run(scorer, capture_output=True, check=True).stdout)
    assert (
        theirs["f1"] >= least and theirs["place"] >= 0.9 and theirs["shift_ms"] <= 50 and theirs["false_per_min"] <= 2
    )
    ours = adsme_tf.score(folder / "labels.csv", tmp_path / "events.csv").figures()
    assert all(ours[name] == pytest.approx(theirs[name], abs=6e-4) for name in ("f1", "precision", "recall"))
