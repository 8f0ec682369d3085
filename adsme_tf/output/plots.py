"""Plots of scores. Each function returns a Matplotlib figure, which shows itself in a notebook."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adsme_tf.evaluation.metrics import Confusion
from adsme_tf.events import ACCEPTED, REJECTED, UNDECIDED
from adsme_tf.geometry import BLOCKS, GRID
from adsme_tf.postprocess.adaptive import pool_curves
from adsme_tf.result import Result

INK, ACCENT, TRUTH, FAINT = "#1f4e79", "#d9480f", "#2b8a3e", "#adb5bd"
_DECISION_COLOURS = {"": ACCENT, UNDECIDED: ACCENT, ACCEPTED: TRUTH, REJECTED: "#7048e8"}


class _Shown(Figure):
    """Shows in a notebook without pyplot, which would keep every figure alive."""

    def _repr_png_(self) -> bytes:
        save_figure(self, picture := io.BytesIO(), dpi=80)
        return picture.getvalue()


def new_figure(rows: int, columns: int, size: tuple[float, float], **options: Any) -> tuple[Figure, Any]:
    figure = _Shown(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def save_figure(figure: Figure, target: Path | IO[bytes], dpi: int = 130) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a video's name may be in any script
        figure.savefig(target, dpi=dpi)


def plot_result(result: Result) -> Figure:
    """The score with its threshold and events, above each block's log-likelihood."""
    figure, (top, bottom) = new_figure(2, 1, (10, 4.6), sharex=True, height_ratios=(3, 2))
    shortfall = result.log_likelihood - np.median(result.log_likelihood, axis=0)
    lowest = min(float(np.percentile(shortfall, 0.1)), -1e-6)
    for track in result.tracks:
        times = result.time[track]
        top.plot(times, result.curve[track], color=INK, linewidth=1)
        extent = times[0], times[-1], BLOCKS + 0.5, 0.5
        image = bottom.imshow(
            shortfall[track].T, "Blues_r", aspect="auto", extent=extent, vmin=lowest, vmax=0, interpolation="nearest"
        )
    top.axhline(result.threshold, color=ACCENT, linestyle="--", linewidth=1, label="threshold")
    for decision, colour in _DECISION_COLOURS.items():
        events = [event for event in (*result.events, *result.rejected) if event.decision == decision]
        _shade(top, [(event.onset_s, event.offset_s) for event in events], colour, decision or "event")
    _shade(top, result.spans["blink"], FAINT, "blink")
    _shade(top, result.spans["unscored"], "black", "unscored")
    _shade(top, _labelled(result), TRUTH, "labelled")
    for event in result.events if len(result.events) <= 8 else []:
        top.annotate(event.movement, (event.apex_s, event.score), (0, 4), textcoords="offset points", ha="center")
    top.set(ylabel="score", xlim=(0, result.timeline.times[-1]))
    top.margins(y=0.15)
    top.set_title(result.clip.name, loc="left", parse_math=False)
    top.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=7, frameon=False, borderaxespad=0)
    bottom.set(xlabel="seconds", ylabel="block", yticks=range(1, BLOCKS + 1, GRID))
    figure.colorbar(image, ax=bottom, label="log-likelihood\nless its median", pad=0.01)
    return figure


def plot_likelihoods(result: Result, sigma: float = 10) -> Figure:
    """ADS-ME Figure 8: each block's curve, and the pooled curve before and after smoothing, under one threshold."""
    curves = pool_curves(result.log_likelihood, sigma, result.tracks)
    figure = _Shown(figsize=(11, 4.6), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False)[0]
    intervals = curves.intervals()
    placed = {block for interval in intervals for block in curves.place(*interval)}
    for block, axes in enumerate(left.subplots(GRID, GRID, sharex=True, sharey=True).flat):
        axes.plot(result.time, curves.blocks[:, block], color=ACCENT if block in placed else INK, linewidth=1)
        axes.axhline(curves.threshold, color=FAINT, linestyle="--", linewidth=1)
        axes.set_title(f"B{block + 1}", fontsize=8, pad=2)
    axes = right.subplots()
    axes.plot(result.time, curves.pooled, color=FAINT, linewidth=1, label="$P_{video}$ (equation 13)")
    axes.plot(result.time, curves.smoothed, color=INK, label="$P_{sv}$")
    axes.axhline(curves.threshold, color=ACCENT, linestyle="--", label="threshold (equation 14)")
    _shade(axes, [(result.time[first], result.time[last]) for first, last in intervals], ACCENT, "below it")
    _shade(axes, _labelled(result), TRUTH, "labelled")
    axes.set(xlabel="seconds", ylabel="log-likelihood, scaled")
    axes.legend(fontsize=8)
    return figure


def plot_roc(curves: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> Figure:
    """From each method's false and true positive rates."""
    figure, axes = new_figure(1, 1, (5.2, 5))
    for name, (false, true) in curves.items():
        axes.plot(false, true, label=f"{name} ({np.trapezoid(true, false):.2f})")
    axes.plot([0, 1], [0, 1], color=FAINT, linestyle=":")
    axes.set(xlabel="false positive rate, by frame", ylabel="true positive rate", aspect="equal")
    axes.legend(loc="lower right", title="area under the curve")
    return figure


def plot_bars(names: Sequence[str], series: Mapping[str, Sequence[float]]) -> Figure:
    """Groups of bars from 0 to 1, as in ADS-ME Figure 9."""
    figure, axes = new_figure(1, 1, (max(6, 0.9 * len(names)), 4))
    width = 0.8 / len(series)
    for nth, (label, values) in enumerate(series.items()):
        axes.bar(np.arange(len(names)) + (nth + 0.5) * width - 0.4, values, width, label=label)
    axes.set(ylim=(0, 1))
    axes.set_xticks(range(len(names)), names, fontsize=8)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=len(series), frameon=False)
    return figure


def plot_confusion(matrices: Mapping[str, Confusion]) -> Figure:
    """Confusion matrices side by side: counts, shaded by their share of each true class."""
    side = 2.2 + 0.45 * max(len(matrix.classes) for matrix in matrices.values())
    figure, panels = new_figure(1, len(matrices), (side * len(matrices), side), squeeze=False)
    for axes, (title, matrix) in zip(panels.flat, matrices.items()):
        classes, counts = matrix.classes, matrix.counts
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, "Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            axes.text(column, row, count, ha="center", va="center", color="white" if shares[row, column] > 0.5 else INK)
        axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right", parse_math=False)
        axes.set_yticks(range(len(classes)), classes, parse_math=False)
        axes.set(xlabel="recognised as", ylabel="labelled as")
        axes.set_title(title, fontsize=10)
    return figure


def _labelled(result: Result) -> list[tuple[float, float]]:
    return [
        (result.timeline.time_of(label.onset), result.timeline.time_of(label.offset)) for label in result.clip.micro
    ]


def _shade(axes: Axes, spans: Sequence[tuple[float, float]], colour: str, label: str) -> None:
    if spans:
        bars = [(start, end - start) for start, end in spans]
        axes.broken_barh(
            bars, (0, 1), transform=axes.get_xaxis_transform(), color=colour, alpha=0.25, lw=0, label=label
        )
