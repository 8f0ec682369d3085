"""Labels that can be used, and that their maker should look at again."""

from collections.abc import Iterator

import numpy as np

from adsme_tf.events import Clip, overlaps
from adsme_tf.footage.timeline import Timeline
from adsme_tf.series import nearest

_LONGEST_S = 1.0  # twice the usual bound of a micro-expression
_SHORTEST = 2  # frames
_NEAR_S = 0.1  # from the nearest step with a face


def doubts_about(clip: Clip, timeline: Timeline, tracked: np.ndarray, has_apexes: bool) -> Iterator[str]:
    """`tracked` is the times at which the face was followed, and `has_apexes` whether the sheet gives any."""
    labels = clip.micro
    twice = {i for i, j in overlaps(labels, labels) if j < i}
    for index, label in enumerate(labels):
        start, stop = np.searchsorted(timeline.numbers, [label.onset, label.offset + 1])
        frames = round((label.offset - label.onset) / timeline.stride) + 1
        times = timeline.times[start:stop]
        checks = {
            f"lasts {frames * timeline.interval:.1f} s; is it a macro-expression?": frames * timeline.interval
            > _LONGEST_S,
            "is one frame long; are these seconds?": frames < _SHORTEST,
            "has no apex within it": has_apexes and label.apex is None,
            "ends at its apex, so its offset may be unknown": frames > 1 and label.apex == label.offset,
            f"lacks {frames - len(times)} of its {frames} frames": len(times) < frames,
            "has frames in which no face was tracked": any(np.abs(tracked[nearest(tracked, times)] - times) > _NEAR_S),
            "overlaps another": index in twice,
        }
        if found := [doubt for doubt, holds in checks.items() if holds]:
            yield f"{clip.name}: the label {label.onset}-{label.offset} {', and '.join(found)}"
