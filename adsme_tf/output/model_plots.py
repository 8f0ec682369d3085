"""Plots of what a model sees and has learned. Blocks are as the cache holds them: (steps, 16, side, side, channels)."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from adsme_tf.errors import AdsmeError
from adsme_tf.features.contours import MAP_SIZE, normalised
from adsme_tf.features.sliding import Slider
from adsme_tf.footage.blocks import as_float, assemble
from adsme_tf.geometry import GRID
from adsme_tf.output.plots import ACCENT, FAINT, INK, new_figure
from adsme_tf.spotter import Spotter


def plot_blocks(blocks: np.ndarray) -> Figure:
    """One step's 16 blocks, numbered from 1 as in the paper."""
    figure, panels = new_figure(GRID, GRID, (4.6, 4.9))
    for number, (axes, block) in enumerate(zip(panels.flat, as_float(blocks)), 1):
        _show(axes, block)
        axes.set_title(f"B{number}", fontsize=8, pad=2)
    return figure


def plot_windows(blocks: np.ndarray, block: int, window: int, scales: Sequence[int] = (1, 2, 3)) -> Figure:
    """Temporal multiscaling: one block's window at each scale, at ten of its steps."""
    shown = np.linspace(0, window - 1, min(window, 10)).round().astype(int)
    figure, panels = new_figure(len(scales), len(shown), (len(shown), 1.2 * len(scales)), squeeze=False)
    for row, scale in zip(panels, scales):
        for axes, step in zip(row, shown * scale):
            _show(axes, as_float(blocks[step, block]))
            axes.set_title(step, fontsize=8, pad=2)
        row[0].set_ylabel(f"S = {scale}")
    return figure


def plot_filter_responses(spotter: Spotter, block: np.ndarray, layer: int = 2, count: int = 15) -> Figure:
    """ADS-ME Figure 4: one block (side, side, channels) and the filters that respond most to it at a convolution."""
    convolutions = spotter.network.convolutions
    import keras

    probe = keras.Model(convolutions.input, convolutions.get_layer(f"conv{layer}").output)
    maps = np.asarray(probe(as_float(block)[None]))[0]
    strongest = np.argsort(-maps.std(axis=(0, 1)))[:count]
    rows = -(-(len(strongest) + 1) // 8)
    figure, panels = new_figure(rows, 8, (9, 1.3 * rows))
    for axes in panels.flat:
        axes.set_axis_off()
    _show(panels.flat[0], as_float(block))
    for axes, index in zip(panels.flat[1:], strongest):
        axes.imshow(maps[..., index], "viridis")
        axes.set_title(f"filter {index}", fontsize=8, pad=2)
    return figure


def plot_reconstruction(spotter: Spotter, blocks: np.ndarray, block: int | None = None, count: int = 5) -> Figure:
    """ADS-ME Figure 6: the first window of `blocks` above its reconstruction, for one block or the whole face."""
    window = as_float(blocks[: spotter.settings.window])
    if len(window) < spotter.settings.window:
        raise AdsmeError(f"a reconstruction needs {spotter.settings.window} steps, not {len(window)}")
    window = window if block is None else window[:, [block]]
    made = spotter.network.whole.predict(window.swapaxes(0, 1), batch_size=2, verbose=0).swapaxes(0, 1)
    shown = np.linspace(0, len(window) - 1, count).round().astype(int)
    figure, panels = new_figure(2, count, (1.9 * count, 4), squeeze=False)
    for row, name, steps in zip(panels, ("input", "reconstruction"), (window, made)):
        for axes, picture in zip(row, assemble(steps[shown]) if block is None else steps[shown, 0]):
            _show(axes, picture)
        row[0].set_ylabel(name)
    for axes, step in zip(panels[0], shown):
        axes.set_title(f"t = {step + 1}", fontsize=9)
    return figure


def plot_mixture(spotter: Spotter, blocks: np.ndarray, block: int) -> Figure:
    """ADS-ME Figure 7: a block's components at two standard deviations, and the latents of `blocks`, on two axes."""
    if (mixtures := spotter.mixtures) is None:
        raise AdsmeError(f"the {spotter.settings.name} model has no mixtures")
    latents = Slider(spotter.scorer.encoder).latents(blocks)[:, block]
    points = (latents - mixtures.centre[block]) @ mixtures.axes[block, :, :2]
    figure, axes = new_figure(1, 1, (5.5, 4.6))
    axes.plot(*points.T, ".-", color=INK, markersize=3, linewidth=0.4, label="this footage")
    for weight, mean, whitener in zip(mixtures.weights[block], mixtures.means[block], mixtures.whiteners[block]):
        variances, directions = np.linalg.eigh(np.linalg.inv(whitener @ whitener.T)[:2, :2])
        angle = float(np.degrees(np.arctan2(directions[1, 0], directions[0, 0])))
        axes.add_patch(Ellipse(mean[:2], *4 * np.sqrt(variances), angle=angle, color=ACCENT, alpha=0.1 + 0.4 * weight))
        axes.annotate(f"{weight:.2f}", mean[:2], ha="center")
    axes.autoscale_view()
    axes.set(xlabel="first principal axis", ylabel="second", title=f"B{block + 1}: components and their weights")
    axes.legend()
    return figure


def plot_training(spotter: Spotter) -> Figure:
    """Each stage's loss on the training people and on the validation people."""
    history = spotter.provenance.get("history")
    if not history:
        raise AdsmeError(f"the {spotter.settings.name} model has no network that was trained")
    stages = [(name, list(epochs)) for name, epochs in groupby(history, lambda epoch: epoch["stage"])]
    figure, panels = new_figure(1, len(stages), (2.8 * len(stages), 2.8), squeeze=False)
    for axes, (name, epochs) in zip(panels.flat, stages):
        for key, label, colour in (("loss", "training", FAINT), ("validation", "validation", INK)):
            axes.plot(
                [epoch["epoch"] for epoch in epochs], [epoch[key] for epoch in epochs], "o-", color=colour, label=label
            )
        axes.set(title=name, xlabel="epoch")
        axes.locator_params("x", integer=True, min_n_ticks=1)
    panels.flat[0].set_ylabel("loss")
    panels.flat[0].legend()
    return figure


def plot_maps(maps: np.ndarray, emotions: Sequence[str]) -> Figure:
    """What a recogniser sees of some samples: the sharp contours' distance map, or flow from onset to apex."""
    figure, panels = new_figure(1, len(maps), (1.7 * len(maps), 2), squeeze=False)
    for axes, picture, emotion in zip(panels.flat, maps, emotions):
        _show(axes, np.sqrt(normalised(picture[..., :1], "minmax")) if len(picture) == MAP_SIZE else 2 * picture)
        axes.set_title(emotion, fontsize=9, parse_math=False)
    return figure


def _show(axes: Axes, picture: np.ndarray) -> None:
    """Grey levels as they are; motion with its direction as hue and its size as saturation."""
    if picture.shape[-1] == 1:
        axes.imshow(picture[..., 0], "gray", vmin=0, vmax=1)
    else:
        vectors = picture[..., 0] + 1j * picture[..., 1]
        hue, size = np.angle(vectors) / (2 * np.pi) % 1, np.minimum(np.abs(vectors) / 2.5, 1)
        axes.imshow(hsv_to_rgb(np.dstack([hue, size, np.ones_like(hue)])))
    axes.set(xticks=[], yticks=[])
