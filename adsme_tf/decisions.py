"""A reviewer's decisions: how later ones meet earlier ones, and which events they leave."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from adsme_tf.events import UNDECIDED, Event, Interval, Label, overlaps, shared_frames


@dataclass(frozen=True)
class Decision:
    label: Label
    verdict: str  # one of `VERDICTS`
    note: str


def merged(old: list[Decision], new: list[Decision]) -> tuple[list[Decision], int]:
    """A new decision takes the place of an earlier one on the same event. Also gives how many verdicts that changed."""
    pairs = overlaps([decision.label for decision in old], [decision.label for decision in new])
    replaced = {i: j for i, j in pairs if _is_same_event(old[i].label, new[j].label)}
    kept = [decision for index, decision in enumerate(old) if index not in replaced]
    changed = sum(old[i].verdict not in (new[j].verdict, UNDECIDED) for i, j in replaced.items())
    return sorted(dict.fromkeys(kept + new), key=lambda decision: decision.label.onset), changed


def judged(
    candidates: list[Event],
    threshold: float,
    decisions: list[Decision],
    corrected: Callable[[Event | None, Label], Event],
) -> list[Event]:
    """Each event with its decision: those that have a verdict, however weak, and the rest over the threshold."""
    labels = [decision.label for decision in decisions]
    shared = {(i, j): shared_frames(labels[i], candidates[j]) for i, j in overlaps(labels, candidates)}
    closest = dict(sorted(shared, key=shared.__getitem__))
    # A decision is about the candidate that it overlaps most, and any other that it mostly covers.
    about = [
        (i, j)
        for (i, j), frames in shared.items()
        if _is_same_event(labels[i], candidates[j]) or (closest[i] == j and frames > 1)
    ]
    closest = {i: j for i, j in about if closest[i] == j}
    covered, settled = {j for _, j in about}, {j for i, j in about if decisions[i].verdict != UNDECIDED}
    events = [
        replace(e, decision=UNDECIDED) for j, e in enumerate(candidates) if e.score > threshold and j not in covered
    ]
    for index, decision in enumerate(decisions):
        found = candidates[closest[index]] if index in closest else None
        if decision.verdict != UNDECIDED or (found and found.score > threshold and closest[index] not in settled):
            event = corrected(found, decision.label)
            emotion = decision.label.emotion or event.emotion
            events.append(replace(event, emotion=emotion, note=decision.note, decision=decision.verdict))
    return sorted(events, key=lambda event: event.onset)


def _is_same_event(a: Interval, b: Interval) -> bool:
    """Whether two intervals share most of the shorter one. Neighbours may share a frame or two at their ends."""
    return 2 * shared_frames(a, b) > min(a.offset - a.onset, b.offset - b.onset) + 1
