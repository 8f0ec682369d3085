"""Giving each video the baseline of its own person, who is known by their looks."""

from collections.abc import Callable
from dataclasses import dataclass

from adsme_tf.events import Clip
from adsme_tf.footage.looks import SAME_PERSON, Looks
from adsme_tf.footage.tracking import Step
from adsme_tf.postprocess.candidates import Scored
from adsme_tf.result import Result
from adsme_tf.spotter import Spotter


@dataclass(frozen=True)
class Baseline:
    looks: Looks
    spotter: Spotter  # fitted to this person


def fit_baselines(spotter: Spotter, clips: list[Clip]) -> list[Baseline]:
    """One for each person in the clips."""
    people: list[tuple[Looks, list[tuple[Clip, Scored]]]] = []
    for clip in clips:
        scored, looks = _score_and_look(spotter, clip)
        if known := next((person for person in people if looks.likeness(person[0]) >= SAME_PERSON), None):
            known[0].add(looks)
            known[1].append((clip, scored))
        else:
            people.append((looks, [(clip, scored)]))
    return [Baseline(looks, spotter.fitted_to(footage)) for looks, footage in people]


def spot_with(baselines: list[Baseline], spotter: Spotter, clip: Clip, watch: Callable[[Step], None] | None) -> Result:
    """Under the baseline that looks like the person in the clip; without one, as `spotter` alone would."""
    if not baselines:
        return spotter.spot(clip, watch=watch)
    scored, looks = _score_and_look(spotter, clip, watch)
    best = max(baselines, key=lambda baseline: looks.likeness(baseline.looks))
    if looks.likeness(best.looks) >= SAME_PERSON:
        return best.spotter.decide(clip, scored)
    scored.timeline.notes.append("scored without a baseline, since none looks like this person")
    return spotter.decide(clip, scored)


def _score_and_look(spotter: Spotter, clip: Clip, watch: Callable[[Step], None] | None = None) -> tuple[Scored, Looks]:
    looks = Looks()

    def see(step: Step) -> None:
        looks.take(step.frames[0].grey, step.time, step.pose)
        if watch:
            watch(step)

    return spotter.score(clip, see), looks
