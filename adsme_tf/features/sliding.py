"""Sliding a window along a stream of blocks, so that every step gets a latent."""

from typing import Literal, Protocol

import numpy as np

from adsme_tf.config import Settings


class Encoder(Protocol):
    """Describes windows in two parts, so that overlapping windows share the first."""

    settings: Settings

    def per_step(self, blocks: np.ndarray) -> np.ndarray:
        """Stored blocks (steps, 16, side, side, channels) to whatever does not depend on the window."""

    def per_window(self, steps: np.ndarray) -> np.ndarray:
        """`window - hop + n * hop` of those to the latents of the last `n * hop`: (n * hop, 16, dimensions)."""


class Slider:
    """Encodes the pieces of one track in order. The first windows are filled up with its first step, or its mirror."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._held: np.ndarray | None = None

    def latents(self, blocks: np.ndarray) -> np.ndarray:
        settings = self.encoder.settings
        lead, steps = settings.window - settings.hop, self.encoder.per_step(blocks)
        held = self._held
        if held is None:
            # To a histogram of changes, a frozen picture is the oddest thing in a video.
            mode: Literal["edge", "reflect"] = "edge" if settings.features == "autoencoder" else "reflect"
            held = steps[np.pad(np.arange(len(steps)), (lead, 0), mode)[:lead]]
        run = np.concatenate([held, steps, steps[-1:].repeat(-len(steps) % settings.hop, axis=0)])
        self._held = run[len(steps) : len(steps) + lead].copy()
        return self.encoder.per_window(run)[: len(steps)]
