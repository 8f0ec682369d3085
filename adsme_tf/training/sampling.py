"""Temporal multiscaling (ADS-ME section 3.1.2): windows of normal behaviour, drawn from the cache at several speeds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import h5py
import numpy as np

from adsme_tf.config import Settings
from adsme_tf.errors import AdsmeError
from adsme_tf.training.cache import CachedClip

_MOTION_MARGIN_S = 0.3  # an event shows in motion blocks this far beyond its ends
_OPEN_FILES = 200


class WindowSampler:
    """Draws a scale, then a person, then a start, so that no one with many clips outweighs the rest."""

    def __init__(self, clips: Sequence[CachedClip], settings: Settings) -> None:
        self._spans: dict[str, list[tuple[CachedClip, int, int]]] = defaultdict(list)
        for clip in clips:
            spans = clip.normal_spans(_MOTION_MARGIN_S if settings.input == "motion" else 0)
            self._spans[clip.person] += [(clip, first, last) for first, last in spans]
        self.longest = max((last - first + 1 for spans in self._spans.values() for _, first, last in spans), default=0)
        if self.longest < (needed := (settings.window - 1) * min(settings.scales) + 1):
            raise AdsmeError(f"{clips[0].file.parent}: no stretch of normal footage is {needed} steps long")

    def plan(
        self, count: int, length: int, scales: Sequence[int], seed: Sequence[int]
    ) -> Iterator[tuple[CachedClip, slice]]:
        """`count` windows of `length` steps, as clips and slices. Scales that fit in no stretch are left out."""
        rng = np.random.default_rng(seed)
        pools = []  # for each scale: each person's stretches, with the running count of the starts in them
        for scale in scales:
            reach = (length - 1) * scale
            people = [
                (s, np.cumsum([max(0, last - first + 1 - reach) for _, first, last in s])) for s in self._spans.values()
            ]
            if people := [(spans, starts) for spans, starts in people if spans and starts[-1]]:
                pools.append((scale, reach, people))
        for _ in range(count):
            scale, reach, people = pools[rng.integers(len(pools))]
            spans, starts = people[rng.integers(len(people))]
            pick = rng.integers(starts[-1])
            index = int(np.searchsorted(starts, pick, side="right"))
            clip, _, last = spans[index]
            start = int(last - reach - (starts[index] - 1 - pick))
            yield clip, slice(start, start + reach + 1, scale)

    def draw(
        self, count: int, length: int, scales: Sequence[int], seed: Sequence[int]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The planned windows' blocks (length, 16, ...) and context, read as they are needed."""
        with ExitStack() as stack:
            opened: dict[Path, tuple[h5py.Dataset, h5py.Dataset]] = {}
            for clip, steps in self.plan(count, length, scales, seed):
                if clip.file not in opened:
                    if len(opened) == _OPEN_FILES:
                        stack.close()
                        opened.clear()
                    file = stack.enter_context(clip.open())
                    opened[clip.file] = file["blocks"], file["context"]
                blocks, context = opened[clip.file]
                yield blocks[steps], context[steps]
