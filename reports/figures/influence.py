"""What the inputs do to a prediction."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from formulafit.analysis.dependence import Dependence
from formulafit.core.columns import Column, Floats, Values
from formulafit.reports.figures import style
from formulafit.reports.findings import Entry

_ICE_LINES = 60
_MOST_BARS = 35
# On one scale, a curve with less than this share of the largest one's rise would look flat.
_FLAT = 0.2
# A panel of its own spans at least this share of that rise, so that no effect looks like no effect.
_LEAST_SPAN = 0.02


def sensitivity_bars(entry: Entry) -> Any:
    pairs = zip(entry.sensitivities, entry.importances, strict=True)
    found, importances = zip(*sorted(pairs, key=lambda pair: -np.nan_to_num(pair[0].share))[:_MOST_BARS], strict=True)
    figure = style.new_figure(style.WIDTH, 1.05 + 0.2 * len(found))
    shares, changes, falls = figure.subplots(1, 3, sharey=True)
    rows, room = np.arange(len(found)), int(4.2 * figure.get_figwidth())
    bars = shares.barh(rows, [100 * s.share for s in found], 0.68, color=style.GREY)
    shares.bar_label(bars, fmt="%.1f", padding=2, fontsize=6.5)
    shares.margins(x=0.2)
    shares.set_yticks(rows, style.short_names([s.column for s in found]))
    shares.set(xlabel=style.lettered("Sensitivity share (%)", room), ylim=(len(found) - 0.5, -0.5))
    down = changes.barh(rows - 0.17, [100 * s.down for s in found], 0.34, color=style.BLUE)
    up = changes.barh(rows + 0.17, [100 * s.up for s in found], 0.34, color=style.ORANGE)
    changes.set_xlabel(style.lettered("Change (% of the range)", room))
    spread = {"xerr": [i.sd for i in importances], "error_kw": {"linewidth": 0.7}}
    falls.barh(rows, [i.mean for i in importances], 0.68, color=style.GREY, **spread)
    falls.set_xlabel(style.lettered("Fall in R² when shuffled", room))
    for axes in (changes, falls):
        axes.axvline(0, color=style.INK, linewidth=0.6)
        axes.spines["left"].set_visible(False)
        axes.tick_params(left=False)
        axes.locator_params(axis="x", nbins=room // 6)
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


def is_dominated(entry: Entry) -> bool:
    """Whether one scale for all the inputs would flatten a third of their curves, or more."""
    rises = np.array(_rises(entry))
    return bool(len(rises) > 1 and np.mean(rises < _FLAT * rises.max()) >= 1 / 3)


def _rises(entry: Entry) -> list[float]:
    return [float(np.ptp(_drawn(curve.predicted, entry.model.target, log=False))) for curve in entry.curves]


def _drawn(values: Floats, target: Column, *, log: bool) -> Floats:
    """Where predictions are drawn: a curve that runs to a pole leaves its panel, instead of flattening the others."""
    least, most = target.low or 0.0, target.high or 0.0
    low = least / 2 if log else least - (most - least) / 2
    found = np.clip(values[np.isfinite(values)], low, most + (most - least) / 2)
    return found if found.size else np.array([least])


def _span(axes: Any, values: Floats, least: float = 0.0) -> None:
    """Fit the vertical axis to `values`, over a span of `least` or more."""
    low, high = values.min(), values.max()
    if axes.get_yscale() == "log":
        margin = max((high / low) ** 0.05, 1.01)
        axes.set_ylim(low / margin, high * margin)
    elif margin := max(0.05 * (high - low), (least - (high - low)) / 2):
        axes.set_ylim(low - margin, high + margin)


def _panels(count: int, *, shared: bool) -> tuple[Any, list[Any]]:
    return style.panels(count, 0.9, 3 if count <= 9 else 4, sharey=shared)


def parametric(entries: Sequence[Entry], leading: Entry, columns: Sequence[Column]) -> Any:
    target, own_scales = leading.model.target, is_dominated(leading)
    figure, grid = _panels(len(columns), shared=not own_scales)
    curves = {entry: {curve.column.header: curve for curve in entry.curves} for entry in entries}
    handles, spans = {}, []
    for axes, column in zip(grid, columns, strict=True):
        style.scale(axes, y=target)
        drawn = {}
        for position, entry in enumerate(entries):
            if curve := curves[entry].get(column.header):
                paint = style.look(position) | ({"linestyle": "none"} if column.is_category else {"marker": ""})
                weight = {"linewidth": 1.9, "zorder": 3} if entry is leading else {"linewidth": 0.8}
                line = axes.plot(_along(axes, column, curve.grid), curve.predicted, **paint, **weight)[0]
                drawn[entry] = _drawn(curve.predicted, target, log=style.is_log(target))
                if entry not in handles or not column.is_category:
                    handles[entry] = line
        # The leading model is shown whole, and the others' middles. Their wilder ends may leave the panel.
        core = np.array([*drawn.get(leading, ()), *map(np.median, drawn.values())])
        room = np.ptp(core) if leading in drawn else np.inf
        spans.append(np.clip(np.concatenate(list(drawn.values())), core.min() - room, core.max() + room))
    for axes, values in zip(grid, spans, strict=True):
        _span(axes, values if own_scales else np.concatenate(spans), _LEAST_SPAN * max(_rises(leading), default=0))
    if len(entries) > 1:
        shown = [entry for entry in entries if entry in handles]
        style.legend(figure, [handles[entry] for entry in shown], [entry.name for entry in shown])
    _label_target(figure, target, "Predicted")
    return figure


def _label_target(figure: Any, target: Column, before: str) -> None:
    figure.supylabel(style.axis_label(target, int(14 * figure.get_figheight()), before), ma="center")


def dependence(entry: Entry, found: Sequence[Dependence]) -> Any:
    target, centred = entry.model.target, is_dominated(entry)
    figure, grid = _panels(len(found), shared=not centred)
    for axes, (column, values, individual, average) in zip(grid, found, strict=True):
        x = _along(axes, column, values)
        shown = individual[:: -(-len(individual) // _ICE_LINES)]
        if centred:
            shown, average = shown - shown.mean(axis=1, keepdims=True), average - average.mean()
        thin = axes.plot(x, shown.T, color=style.BLUE, alpha=0.25, linewidth=0.4)
        thick = axes.plot(x, average, "o-" if column.is_category else "-", color=style.ORANGE, linewidth=1.9)
        if not column.is_category:
            deciles = np.nanquantile(entry.data.values[column.header], np.linspace(0.1, 0.9, 9))
            axes.vlines(deciles, 0, 0.04, color=style.INK, linewidth=0.6, transform=axes.get_xaxis_transform())
        if centred and np.isfinite(average).all() and np.isfinite(shown).any():
            _span(axes, np.array([*average, *np.nanquantile(shown, [0.01, 0.99])]), _LEAST_SPAN * max(_rises(entry)))
    if not centred:
        style.scale(grid[0], y=target)
        lines = np.concatenate([line.get_ydata() for axes in grid for line in axes.lines])
        _span(grid[0], _drawn(lines, target, log=style.is_log(target)))
    style.legend(figure, [thick[0], thin[0]], ["partial dependence", "one row (ICE)"])
    _label_target(figure, target, "Change in" if centred else "Predicted")
    return figure
