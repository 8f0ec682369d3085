"""From block scores to candidate events, by the rule that the settings name. A gate then picks among them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from adsme_tf.anatomy import ACTIONS
from adsme_tf.config import Settings
from adsme_tf.events import Event
from adsme_tf.footage.motion import RATE
from adsme_tf.footage.sequences import Signals, Timeline
from adsme_tf.postprocess import pulses
from adsme_tf.postprocess.adaptive import pool_curves
from adsme_tf.postprocess.bounds import fit_bounds
from adsme_tf.postprocess.place import Place, place_by_blocks, place_by_muscles
from adsme_tf.postprocess.reasons import mark_reasons
from adsme_tf.series import either_side, highest, nearest, overlapping

LONGEST_S = 0.7  # micro-expressions end at 0.5 s; fitted bounds get some slack
_STRETCH = 30 * RATE  # steps that share one estimate of the usual noise
_APART_S = 0.4  # between the peaks of two candidates
_WEAKEST = 1.2  # pulse score below which a peak is not kept even as a candidate


@dataclass(frozen=True)
class Scored:
    """A clip after the networks and before the decision."""

    signals: Signals
    blocks: np.ndarray  # (steps, 16): lower where a block is less normal
    timeline: Timeline


@dataclass(frozen=True)
class Findings:
    curve: np.ndarray  # (steps,): the score that an event peaking here would get
    candidates: list[Event]  # in order of time
    profiles: np.ndarray  # (peaks, actions): every action's score at each peak, where the rule has such scores


class _Peak(NamedTuple):
    steps: tuple[float, float, float]  # onset, apex and offset
    score: float
    place: Place
    profile: np.ndarray | None = None


def find_candidates(scored: Scored, settings: Settings, weighing: pulses.Weighing) -> Findings:
    curve = np.zeros(len(scored.signals), np.float32)  # which each rule fills in
    if settings.decision == "pulses":
        peaks = list(_pulses(scored, settings.learns, weighing, curve))
    elif settings.decision == "adaptive":
        peaks = list(_adaptive(scored, settings.smoothing, curve))
    else:
        peaks = list(_differences(scored, curve))
    profiles = np.reshape([peak.profile for peak in peaks if peak.profile is not None], (-1, len(ACTIONS)))
    return Findings(curve, _apart([_event(scored, peak) for peak in peaks]), profiles)


def find_reasons(signals: Signals) -> np.ndarray:
    """(steps,): `Reason` flags."""
    reasons = np.zeros(len(signals), np.uint8)
    for steps, own in _stretches(signals):
        clock = _on_clock(signals[steps])
        reasons[steps][own] = mark_reasons(clock)[nearest(clock.time, signals.time[steps][own])]
    return reasons


def _pulses(scored: Scored, likelihoods: bool, weighing: pulses.Weighing, curve: np.ndarray) -> Iterator[_Peak]:
    for steps, own in _stretches(scored.signals):
        stretch, blocks = scored.signals[steps], scored.blocks[steps]
        surprise = np.median(blocks, axis=0) - blocks if likelihoods else None
        found = pulses.find_pulses(stretch, scored.timeline.interval, surprise, weighing)
        curve[steps][own] = found.score[own]
        for peak in _tops(found.score, round(_APART_S * RATE), _WEAKEST):
            if own.start <= peak < own.stop:
                profile, half = found.by_action[peak].copy(), int(found.half_width[peak])
                bounds = fit_bounds(stretch.actions[:, profile.argmax()], peak, half)
                onset, apex, offset = (steps.start + step for step in bounds)
                if offset - onset <= LONGEST_S * RATE:
                    place = place_by_muscles(profile, found.size[peak])
                    yield _Peak((onset, apex, offset), found.score[peak], place, profile)


def _adaptive(scored: Scored, sigma: float, curve: np.ndarray) -> Iterator[_Peak]:
    """The paper's intervals, each scored by its depth in nats below the video's median."""
    curves = pool_curves(scored.blocks, sigma, scored.signals.tracks())
    curve[:] = (np.median(curves.smoothed) - curves.smoothed) * curves.nats
    for first, last in curves.intervals():
        apex = first + int(curve[first : last + 1].argmax())
        place = place_by_blocks(curves.place(first, last), scored.signals.actions[first : last + 1])
        yield _Peak((first, apex, last), curve[apex], place)


def _differences(scored: Scored, curve: np.ndarray) -> Iterator[_Peak]:
    """Feature difference analysis: the two blocks that changed most for their own habit, less the surroundings."""
    interval = scored.timeline.interval
    half = max(2, round(0.16 / interval))
    for track in scored.signals.tracks():
        changes = scored.blocks[track] / (np.median(scored.blocks[track], axis=0) - 1e-4)
        change = np.sort(changes, axis=1)[:, -2:].mean(axis=1)
        inner = slice(2 * half, -2 * half)  # nearer the ends, the frames to compare with are missing
        curve[track][inner] = (change - either_side(change, half))[inner] / (np.median(change) + 1e-4)
        for peak in _tops(curve[track], round(_APART_S / interval), 0.05):
            apex = track.start + peak
            first, last = max(apex - half, track.start), min(apex + half, track.stop - 1)
            place = place_by_blocks(np.argsort(-changes[peak])[:2].tolist(), scored.signals.actions[first : last + 1])
            yield _Peak((first, apex, last), curve[apex], place)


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


def _event(scored: Scored, peak: _Peak) -> Event:
    signals, timeline, (steps, score, place, _) = scored.signals, scored.timeline, peak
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
