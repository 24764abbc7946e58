"""What the inputs do to a prediction."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from formulafit.analysis.dependence import Dependence
from formulafit.core.columns import Column, Values
from formulafit.reports.figures import style
from formulafit.reports.findings import Entry

_ICE_LINES = 60
_MOST_BARS = 35


def sensitivity_bars(entry: Entry) -> Any:
    pairs = zip(entry.sensitivities, entry.importances, strict=True)
    found, importances = zip(*sorted(pairs, key=lambda pair: -np.nan_to_num(pair[0].share))[:_MOST_BARS], strict=True)
    figure = style.new_figure(style.WIDTH, 1.05 + 0.2 * len(found))
    shares, changes, falls = figure.subplots(1, 3, sharey=True)
    rows = np.arange(len(found))
    bars = shares.barh(rows, [100 * s.share for s in found], 0.68, color=style.GREY)
    shares.bar_label(bars, fmt="%.1f", padding=2, fontsize=6.5)
    shares.margins(x=0.2)
    shares.set_yticks(rows, style.short_names([s.column for s in found]))
    shares.set(xlabel="Sensitivity share (%)", ylim=(len(found) - 0.5, -0.5))
    down = changes.barh(rows - 0.17, [100 * s.down for s in found], 0.34, color=style.BLUE)
    up = changes.barh(rows + 0.17, [100 * s.up for s in found], 0.34, color=style.ORANGE)
    changes.set_xlabel("Change (% of the range)")
    spread = {"xerr": [i.sd for i in importances], "error_kw": {"linewidth": 0.7}}
    falls.barh(rows, [i.mean for i in importances], 0.68, color=style.GREY, **spread)
    falls.set_xlabel("Fall in R² when shuffled")
    for axes in (changes, falls):
        axes.axvline(0, color=style.INK, linewidth=0.6)
        axes.spines["left"].set_visible(False)
        axes.tick_params(left=False)
        axes.locator_params(axis="x", nbins=4)
        axes.grid(axis="x")
    style.legend(figure, [down, up], ["input −20%", "input +20%"])
    return figure


def _along(axes: Any, column: Column, grid: Values) -> Values:
    """Label the axis, and give the grid's positions on it."""
    style.label_panel(axes, column)
    if column.levels is None:
        return grid
    style.level_ticks(axes, grid.tolist())
    return np.arange(len(grid))


def _finish(figure: Any, grid: Sequence[Any], target: Column) -> Any:
    """A curve that runs to a pole leaves the panel, instead of flattening all the others."""
    low, high = grid[0].get_ylim()
    least, most = target.low or 0.0, target.high or 0.0
    limits = max(low, least - (most - least) / 2), min(high, most + (most - least) / 2)
    if limits[0] < limits[1]:
        grid[0].set_ylim(limits)
    figure.supylabel(style.axis_label(target, 48 if len(grid) > 4 else 30, "Predicted"), ma="center")
    return figure


def _panels(count: int) -> tuple[Any, list[Any]]:
    return style.panels(count, 0.9, 3 if count <= 9 else 4, sharey=True)


def parametric(entries: Sequence[Entry], leading: Entry, columns: Sequence[Column]) -> Any:
    figure, grid = _panels(len(columns))
    handles = {}
    for position, entry in enumerate(entries):
        curves = {curve.column.header: curve for curve in entry.curves}
        weight = {"linewidth": 1.9, "zorder": 3} if entry is leading else {"linewidth": 0.8}
        for axes, column in zip(grid, columns, strict=True):
            if curve := curves.get(column.header):
                paint = style.look(position) | ({"linestyle": "none"} if column.is_category else {"marker": ""})
                line = axes.plot(_along(axes, column, curve.grid), curve.predicted, **paint, **weight)[0]
                if entry.label not in handles or not column.is_category:
                    handles[entry.label] = line
    if len(entries) > 1:
        style.legend(figure, list(handles.values()), handles)
    return _finish(figure, grid, leading.model.target)


def dependence(entry: Entry, found: Sequence[Dependence]) -> Any:
    figure, grid = _panels(len(found))
    for axes, (column, values, individual, average) in zip(grid, found, strict=True):
        x = _along(axes, column, values)
        shown = individual[:: -(-len(individual) // _ICE_LINES)]
        thin = axes.plot(x, shown.T, color=style.BLUE, alpha=0.25, linewidth=0.4)
        thick = axes.plot(x, average, "o-" if column.is_category else "-", color=style.ORANGE, linewidth=1.9)
        if not column.is_category:
            deciles = np.nanquantile(entry.data.values[column.header], np.linspace(0.1, 0.9, 9))
            axes.vlines(deciles, 0, 0.04, color=style.INK, linewidth=0.6, transform=axes.get_xaxis_transform())
    style.legend(figure, [thick[0], thin[0]], ["partial dependence", "one row (ICE)"])
    return _finish(figure, grid, entry.model.target)
