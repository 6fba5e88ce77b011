"""Pictures of deletion curves, and of means with their intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from pe_lab.evaluation.statistics import Interval
from pe_lab.viz.style import (
    GRID,
    INK,
    MUTED,
    NEGATIVE,
    PALETTE,
    POSITIVE,
    SIGNED,
    literal,
    new_figure,
)

Curves = Mapping[str, ArrayLike]

_MARKERS = "os^Dv"
_COLOURS = PALETTE[:6]
_FIXED_STYLES: dict[str, dict[str, Any]] = {
    "random": {"color": MUTED, "linestyle": ":", "marker": "x"},
    "you": {"color": INK, "linewidth": 3, "marker": "o", "markersize": 8, "zorder": 1.9},
}


def plot_deletion(removed: Sequence[str], curve: ArrayLike, k: int, label: str) -> Figure:
    """One curve, the word removed at each step, and the fall that is its AOPC."""
    heights, steps = np.asarray(curve), np.arange(len(removed) + 1)
    figure, ax = new_figure(7.5, 3.4)
    ax.axhline(heights[0], color=GRID, zorder=0)
    ax.plot(steps, heights, "o-", color=POSITIVE)
    ax.vlines(k, heights[k], heights[0], NEGATIVE, linewidth=3, label=f"the fall at K = {k}")
    names = [f"{step}\n{literal(word)}" for step, word in enumerate(["", *removed])]
    ax.set_xticks(steps, names)
    ax.set(ylim=(-0.04, 1.04), ylabel=f"probability of {literal(label)}")
    ax.set_xlabel("words removed, and the word that goes at that step")
    figure.legend(loc="outside upper right", frameon=False)
    return figure


def plot_curves(panels: Mapping[str, Curves], ylabels: str | Sequence[str]) -> Figure:
    """A panel of named curves for each title. One `ylabels` string means one shared axis."""
    shared = isinstance(ylabels, str)
    figure, axes = new_figure(
        max(7.0, 3.2 * len(panels)), 3.5, ncols=len(panels), sharey=shared, squeeze=False
    )
    for ax, (title, curves) in zip(axes[0], panels.items(), strict=True):
        _draw_curves(ax, curves)
        ax.set_title(literal(title), fontsize=11)
    for ax, ylabel in zip(
        axes[0], [ylabels] if isinstance(ylabels, str) else ylabels, strict=False
    ):
        ax.set_ylabel(literal(ylabel))
    if len(lines := axes[0, 0].get_lines()) > 1:
        figure.legend(handles=lines, loc="outside upper center", ncols=len(lines), frameon=False)
    return figure


def plot_contest(curves: Curves, label: str) -> Figure:
    """The methods' curves beside the one named "you", and their falls where that one ends."""
    k = len(np.asarray(curves["you"])) - 1
    figure, (left, right) = new_figure(8.6, 3.4, ncols=2, layout=None, width_ratios=[3, 1.2])
    figure.subplots_adjust(left=0.08, right=0.97, bottom=0.15, top=0.87, wspace=0.3)
    _draw_curves(left, curves)
    left.set(ylim=(-0.04, 1.04), ylabel=f"probability of {literal(label)}")
    lines = left.get_lines()
    left.legend(
        ncols=len(lines), loc="lower left", bbox_to_anchor=(0, 1), frameon=False, columnspacing=1
    )
    falls = [c[0] - c[k] for c in map(np.asarray, curves.values())]
    bars = right.barh(list(map(literal, curves)), falls, color=[x.get_color() for x in lines])
    if k:
        right.bar_label(bars, fmt="{:z.3f}", padding=3)
    right.set(xlim=(min(0, 1.1 * min(falls) - 0.6 * (min(falls) < -5e-4)), 1.4), xticks=[0, 0.5, 1])
    right.set_xlabel(f"AOPC at K = {k}" if k else "click a word to start")
    right.invert_yaxis()
    return figure


def _draw_curves(ax: Axes, curves: Curves) -> None:
    free = [name for name in curves if name not in _FIXED_STYLES]
    for name, curve in curves.items():
        place = free.index(name) if name in free else 0
        own = {"color": _COLOURS[place % len(_COLOURS)], "marker": _MARKERS[place % len(_MARKERS)]}
        style: dict[str, Any] = {"markersize": 5} | _FIXED_STYLES.get(name, own)
        ax.plot(np.asarray(curve), label=literal(name), **style)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("words removed")


def plot_intervals(
    panels: Mapping[str, Mapping[str, Interval]],
    xlabel: str,
    *,
    same_scale: bool = False,
    published: Mapping[str, Mapping[str, float]] | None = None,
) -> Figure:
    """A dot and a bar for each name, and a cross at its `published` value, if it has one.

    Every panel has the same names.
    """
    names = list(dict(next(iter(panels.values()))))
    figure, axes = new_figure(
        min(9.6, 3.8 + 2.8 * len(panels)),
        1.2 + 0.34 * len(names) + 0.3 * bool(published),
        ncols=len(panels),
        sharex=same_scale,
        sharey=True,
        squeeze=False,
    )
    rows = np.arange(len(names))
    for ax, (title, intervals) in zip(axes[0], panels.items(), strict=True):
        means, lows, highs = np.array([intervals[name] for name in names]).T
        ax.axvline(0, color=GRID, linewidth=1.5, zorder=0)
        ax.margins(x=0.08)
        ax.hlines(rows, lows, highs, POSITIVE, linewidth=2)
        ax.plot(means, rows, "o", color=POSITIVE)
        for row, mean in zip(rows, means, strict=True):
            above = {"xytext": (0, 5), "textcoords": "offset points", "ha": "center", "size": 8}
            ax.annotate(f"{mean:z.2f}", (mean, row), **above)
        ax.set_title(literal(title), fontsize=11)
        if published:
            crosses = [published[title].get(name, np.nan) for name in names]
            ax.plot(crosses, rows, "x", color=NEGATIVE, markeredgewidth=2)
    if published:
        keys = axes[0, 0].get_lines()[-2:], ["ours, with its 95% interval", "published"]
        figure.legend(*keys, loc="outside upper center", ncols=2, frameon=False)
    axes[0, 0].set_yticks(rows, list(map(literal, names)))
    axes[0, 0].set_ylim(len(names) - 0.5, -0.8)
    figure.supxlabel(literal(xlabel), fontsize=10)
    return figure


def plot_weight_grids(grids: Mapping[str, ArrayLike], weights: Sequence[float]) -> Figure:
    """Mean AOPC for each β1 (rows) and β2 (columns), coloured against the corner with neither."""
    tables = {title: np.asarray(grid) for title, grid in grids.items()}
    reach = max(0.01, *(np.abs(table - table[0, 0]).max() for table in tables.values()))
    figure, axes = new_figure(4.2 * len(tables) + 0.6, 3.6, ncols=len(tables), squeeze=False)
    ticks = range(len(weights)), [f"{weight:g}" for weight in weights]
    for ax, (title, table) in zip(axes[0], tables.items(), strict=True):
        shades = ax.imshow(
            table - table[0, 0], cmap=SIGNED, vmin=-reach, vmax=reach, origin="lower", aspect="auto"
        )
        for (row, column), value in np.ndenumerate(table):
            ax.text(column, row, f"{value:z.2f}", ha="center", va="center", color=INK, size=9)
        ax.set_xticks(*ticks)
        ax.set_yticks(*ticks)
        ax.set(title=literal(title), xlabel="β2 (syntax)", ylabel="β1 (semantic)")
    figure.colorbar(shades, ax=axes[0], label="AOPC, minus AOPC at β1 = β2 = 0")
    return figure
