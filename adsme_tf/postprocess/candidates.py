"""From block scores to candidate events, by the rule that the settings name. A gate then picks among them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from adsme_tf.config import Settings
from adsme_tf.events import Event
from adsme_tf.footage.motion import RATE
from adsme_tf.footage.sequences import Signals, Timeline
from adsme_tf.postprocess import pulses
from adsme_tf.postprocess.adaptive import pool_curves
from adsme_tf.postprocess.bounds import fit_bounds
from adsme_tf.postprocess.place import Place, place_by_blocks, place_by_muscles
from adsme_tf.postprocess.reasons import mark_reasons
from adsme_tf.series import highest, nearest, overlapping, shifted

LONGEST_S = 0.7  # micro-expressions end at 0.5 s; fitted bounds get some slack
_STRETCH = 30 * RATE  # steps that share one estimate of the usual noise
_APART_S = 0.4  # between the peaks of two candidates
_WEAKEST = 1.2  # pulse score below which a peak is not kept even as a candidate


@dataclass(frozen=True)
class Findings:
    curve: np.ndarray  # (steps,): the score that an event peaking here would get
    reasons: np.ndarray  # (steps,): `Reason` flags
    candidates: list[Event]  # in order of time


def find_candidates(
    signals: Signals,
    block_scores: np.ndarray,
    timeline: Timeline,
    settings: Settings,
    tuning: pulses.Tuning = pulses.TUNING,
) -> Findings:
    """`block_scores` is (steps, 16), lower where a block is less normal."""
    curve, reasons = np.zeros(len(signals), np.float32), np.zeros(len(signals), np.uint8)
    if settings.decision == "pulses":
        found = _pulses(signals, block_scores if settings.learns else None, timeline.interval, tuning, curve)
    elif settings.decision == "adaptive":
        found = _adaptive(signals, block_scores, settings.smoothing, curve)
    else:
        found = _peaks(signals, block_scores, timeline.interval, curve)
    candidates = _apart([_event(signals, timeline, *candidate) for candidate in found])
    for steps, own in _stretches(signals):
        stretch = signals[steps]
        clock = _on_clock(stretch)
        reasons[steps][own] = mark_reasons(clock)[nearest(clock.time, stretch.time[own])]
    return Findings(curve, reasons, candidates)


Candidate = tuple[tuple[float, float, float], float, Place]  # onset, apex and offset in steps; score; place


def _pulses(
    signals: Signals, likelihoods: np.ndarray | None, interval: float, tuning: pulses.Tuning, curve: np.ndarray
) -> Iterator[Candidate]:
    for steps, own in _stretches(signals):
        stretch = signals[steps]
        surprise = None if likelihoods is None else np.median(likelihoods[steps], axis=0) - likelihoods[steps]
        found = pulses.find_pulses(stretch, interval, surprise, tuning)
        curve[steps][own] = found.score[own]
        for peak in _tops(found.score, round(_APART_S * RATE), _WEAKEST):
            if own.start <= peak < own.stop:
                trace = stretch.actions[:, found.by_action[peak].argmax()]
                onset, apex, offset = (
                    steps.start + step for step in fit_bounds(trace, peak, int(found.half_width[peak]))
                )
                if offset - onset <= LONGEST_S * RATE:
                    yield (
                        (onset, apex, offset),
                        found.score[peak],
                        place_by_muscles(found.by_action[peak], found.size[peak]),
                    )


def _adaptive(signals: Signals, likelihoods: np.ndarray, sigma: float, curve: np.ndarray) -> Iterator[Candidate]:
    """The paper's intervals, each scored by its depth in nats below the video's median."""
    curves = pool_curves(likelihoods, sigma, signals.tracks())
    curve[:] = (np.median(curves.smoothed) - curves.smoothed) * curves.nats
    for first, last in curves.intervals():
        apex = first + int(curve[first : last + 1].argmax())
        yield (
            (first, apex, last),
            curve[apex],
            place_by_blocks(curves.place(first, last), signals.actions[first : last + 1]),
        )


def _peaks(signals: Signals, block_scores: np.ndarray, interval: float, curve: np.ndarray) -> Iterator[Candidate]:
    """Feature difference analysis: the mean of the most changed third of the blocks, less its surroundings."""
    half = max(2, round(0.16 / interval))
    for track in signals.tracks():
        change = -np.sort(block_scores[track], axis=1)[:, :5].mean(axis=1)
        contrast = change - (shifted(change, -half) + shifted(change, half)) / 2
        curve[track] = contrast / (np.median(change) + 1e-4)
        for peak in _tops(curve[track], round(_APART_S / interval), 0.05):
            first, last = track.start + max(peak - half, 0), min(track.start + peak + half, track.stop - 1)
            blocks = np.argsort(block_scores[track.start + peak])[:2].tolist()
            yield (
                (first, track.start + peak, last),
                curve[track][peak],
                place_by_blocks(blocks, signals.actions[first : last + 1]),
            )


def _tops(curve: np.ndarray, apart: int, least: float) -> list[int]:
    return np.flatnonzero((curve == highest(curve, 2 * apart + 1)) & (curve > least)).tolist()


def _stretches(signals: Signals) -> Iterator[tuple[slice, slice]]:
    """Stretches of single tracks with their margins, and the part of each that is its own."""
    for track in signals.tracks():
        for steps, own in overlapping(range(track.start, track.stop), _STRETCH, pulses.MARGIN):
            yield slice(steps[0], steps[-1] + 1), own


def _on_clock(signals: Signals) -> Signals:
    """Pixel input has a step for each frame; take the nearest to each tick of the motion clock."""
    ticks = nearest(signals.time, np.arange(signals.time[0], signals.time[-1] + 0.5 / RATE, 1 / RATE))
    return Signals(*(getattr(signals, column.name)[ticks] for column in fields(signals)))


def _event(
    signals: Signals, timeline: Timeline, steps: tuple[float, float, float], score: float, place: Place
) -> Event:
    first = int(steps[0])
    times = signals.time[first : int(steps[2]) + 2]
    frames = [timeline.index_at(time) for time in np.interp(steps, first + np.arange(len(times)), times)]
    axis, origin = signals.pose[round(steps[1])]
    pixel = complex(axis * place.point + origin)
    onset, apex, offset = timeline.numbers[frames].tolist()
    onset_s, apex_s, offset_s = timeline.times[frames].round(4).tolist()
    x, y = round(pixel.real, 1), round(pixel.imag, 1)
    return Event(
        onset, apex, offset, onset_s, apex_s, offset_s, round(float(score), 3), place.regions, x, y, place.movement
    )


def _apart(events: list[Event]) -> list[Event]:
    """Of two neighbours that share more than a frame, the stronger."""
    kept: list[Event] = []
    for event in events:
        if kept and event.onset < kept[-1].offset:
            kept[-1] = max(kept[-1], event, key=lambda rival: rival.score)
        else:
            kept.append(event)
    return kept
