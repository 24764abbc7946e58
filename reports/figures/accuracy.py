"""Predictions against measurements, a panel for each model, and the Taylor diagram."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from formulafit.analysis.statistics import agreement, ratios
from formulafit.analysis.taylor import Taylor, taylor
from formulafit.core.columns import Floats
from formulafit.core.wording.numbers import fixed
from formulafit.reports.figures import style
from formulafit.reports.findings import Entry, named

_CORRELATIONS = (0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
# In inches: the least width for two Taylor diagrams side by side.
_TWO_DIAGRAMS = 5.0


def _panels(entries: Sequence[Entry], aspect: float) -> tuple[Any, list[Any]]:
    figure, grid = style.panels(len(entries), aspect, 3, sharex=True, sharey=True)
    for axes, entry in zip(grid, entries, strict=True):
        axes.set_title(style.lettered(entry.title if len(entries) < 5 else entry.name) if len(entries) > 1 else "")
    return figure, grid


def _limits(values: Floats, reach: Floats, *, log: bool = False) -> tuple[float, float]:
    """The span of `values`, widened for `reach` by no more than a quarter: one wild row must not squash the rest."""
    if log:
        ends = np.exp(_limits(np.log(values), np.log(reach[reach > 0])))
        return ends[0], ends[1]
    low, high, span = values.min(), values.max(), np.ptp(values) or 1.0
    reach = np.clip(reach[np.isfinite(reach)], low - span / 4, high + span / 4)
    return reach.min(initial=low) - span / 30, reach.max(initial=high) + span / 30


def _points(axes: Any, points: Mapping[str, tuple[Floats, Floats]], box: Sequence[tuple[float, float]]) -> list[Any]:
    """The rows of each part. Those beyond the axes are counted in a corner."""
    handles = []
    x, y = np.hstack(list(points.values()))
    for part, (across, up) in points.items():
        index, colour = style.some(np.ones(len(up), dtype=bool)), style.part_colour(part)
        marker, alpha = ("o", 0.4) if colour == style.BLUE else ("^", 0.75)
        size = 2.4 if len(x) > 200 else 3.6
        handles += axes.plot(across[index], up[index], marker, color=colour, alpha=alpha, ms=size, markeredgewidth=0)
    axes.set(xlim=box[0], ylim=box[1])
    if off := int(((x < box[0][0]) | (x > box[0][1]) | (y < box[1][0]) | (y > box[1][1])).sum()):
        axes.text(0.98, 0.02, f"{off} off the scale", transform=axes.transAxes, ha="right", va="bottom", fontsize=6)
    return handles


def _predictions(entries: Sequence[Entry]) -> Floats:
    return np.concatenate([p for entry in entries for _, p in entry.plotted.values()])


def parity(entries: Sequence[Entry]) -> Any:
    figure, grid = _panels(entries, 0.98)
    data = entries[0].data
    ends = _limits(data.y, _predictions(entries), log=(log := style.is_log(data.target)))
    line = np.array([ends[0], np.clip(0, *ends), ends[1]])
    style.scale(grid[0], data.target, data.target)
    for axes, entry in zip(grid, entries, strict=True):
        bands = [
            axes.fill_between(line, line * (1 - band), line * (1 + band), color=grey, linewidth=0)
            for band, grey in ((0.2, "#ececec"), (0.1, "#d6d6d6"))
        ]
        ideal = axes.plot(line, line, color=style.INK, linewidth=0.6)
        handles = _points(axes, entry.plotted, (ends, ends))
        for place, (part, pair) in enumerate(entry.plotted.items()):
            found, colour = agreement(*pair), style.part_colour(part)
            if not log:
                axes.plot(line, found.slope * line + found.intercept, "--", color=colour, linewidth=0.8)
            words = f"R² {fixed(entry.scores[part]['r2']).text}, slope {fixed(found.slope, 2).text}"
            axes.annotate(
                words, (0, 1), (3, -8 - 8.5 * place), "axes fraction", "offset points", color=colour, size=6.5
            )
    style.legend(
        figure, [*handles, *ideal, *bands[::-1]], [*map(named, entries[0].plotted), "1:1", "±10%", "±20%"], 1.7
    )
    figure.supxlabel(style.axis_label(data.target, 48, "Measured"))
    figure.supylabel(style.axis_label(data.target, int(14 * figure.get_figheight()), "Predicted"), ma="center")
    return figure


def residuals(entries: Sequence[Entry]) -> Any:
    figure, grid = _panels(entries, 0.72)
    data = entries[0].data
    predicted = _predictions(entries)
    errors = np.abs(np.concatenate([y - p for entry in entries for y, p in entry.plotted.values()]))
    reach = 1.08 * min(errors[np.isfinite(errors)].max(initial=0), np.ptp(data.y)) or 1.0
    for axes, entry in zip(grid, entries, strict=True):
        axes.axhline(0, color=style.INK, linewidth=0.6)
        style.scale(axes, x=data.target)
        box = _limits(data.y, predicted, log=style.is_log(data.target)), (-reach, reach)
        handles = _points(axes, {part: (p, y - p) for part, (y, p) in entry.plotted.items()}, box)
    style.legend(figure, handles, map(named, entries[0].plotted), 1.7)
    figure.supxlabel(style.axis_label(data.target, 48, "Predicted"))
    figure.supylabel(style.in_unit("Residual", data.target))
    return figure


def ratio_histograms(entries: Sequence[Entry]) -> Any:
    figure, grid = _panels(entries, 0.66)
    edges = np.linspace(0.475, 1.525, 22)
    for axes, entry in zip(grid, entries, strict=True):
        handles = [axes.axvspan(0.9, 1.1, color="#e6e6e6", linewidth=0)]
        for part, pair in entry.plotted.items():
            found = np.clip(ratios(*pair), 0.5, 1.5)
            shares = 100 * np.histogram(found, edges)[0] / max(len(found), 1)
            paint = {"fill": True, "alpha": 0.5} if style.part_colour(part) == style.BLUE else {"linewidth": 1.0}
            handles.append(axes.stairs(shares, edges, color=style.part_colour(part), **paint))
        axes.set_xticks([0.5, 0.75, 1, 1.25, 1.5], ["≤0.5", "0.75", "1", "1.25", "≥1.5"])
    style.legend(figure, [*handles[1:], handles[0]], [*map(named, entries[0].plotted), "±10%"])
    figure.supxlabel("Predicted / measured")
    figure.supylabel("Share of rows (%)")
    return figure


def taylor_diagram(entries: Sequence[Entry]) -> Any:
    parts = entries[0].plotted
    stacked = style.figure_width() < _TWO_DIAGRAMS
    down, across = (len(parts), 1) if stacked else (1, len(parts))
    figure = style.new_figure(style.WIDTH if across > 1 else 3.6, 0.45 + 3.1 * down)
    for axes, part in zip(figure.subplots(down, across, squeeze=False).ravel(), parts, strict=True):
        found = [taylor(*entry.plotted[part]) for entry in entries]
        handles = _taylor_panel(axes, found, [entry.name for entry in entries])
        axes.set_title(named(part).capitalize() + " rows" * (part in entries[0].parts))
    style.legend(figure, handles, ["measured", *(entry.name for entry in entries)])
    return figure


def _taylor_panel(axes: Any, found: Sequence[Taylor], labels: Sequence[str]) -> list[Any]:
    radii = np.array([t.predicted_sd / (t.measured_sd or np.nan) for t in found])
    edge = 1.25 if not (radii[radii <= 1.5] > 1.2).any() else 1.5
    turn, thin = np.linspace(0, np.pi / 2, 60), {"color": "#c8c8c8", "linewidth": 0.5}
    for radius in np.arange(0.25, edge + 0.01, 0.25).tolist():
        paint = {"color": style.INK, "linewidth": 0.6} if radius in (1, edge) else thin
        axes.plot(radius * np.cos(turn), radius * np.sin(turn), "--" if radius == 1 else "-", clip_on=False, **paint)
    for r in _CORRELATIONS:
        across, up = edge * r, edge * (1 - r**2) ** 0.5
        axes.plot([0, across], [0, up], **thin)
        axes.text(1.02 * across, 1.02 * up, f"{r:g}", size=6.5, va="bottom" if r < 0.9 else "center")
    axes.text(0.84 * edge, 0.84 * edge, "Correlation", rotation=-45, ha="center", va="center")
    for error in (0.25, 0.5, 0.75, 1.0):
        x, y = 1 + error * np.cos(2 * turn), error * np.sin(2 * turn)
        axes.plot(np.where(np.hypot(x, y) <= edge, x, np.nan), y, ":", color="#5d8a66", linewidth=0.8)
        axes.text(1 - 0.97 * error, 0.24 * error, f" {error:g}", color="#3f6b48", size=6)
    handles = axes.plot(1, 0, "*", color=style.INK, markersize=8, clip_on=False)
    correlations = np.array([t.correlation for t in found])
    inside = (radii <= edge) & (correlations >= 0)
    for position, (radius, r) in enumerate(zip(np.where(inside, radii, np.nan), correlations, strict=True)):
        paint = style.look(position) | {"linestyle": "none", "markeredgecolor": "white", "markeredgewidth": 0.3}
        handles += axes.plot(radius * r, radius * (1 - r**2) ** 0.5, markersize=5.5, clip_on=False, zorder=3, **paint)
    beyond = ", ".join(label for label, shown in zip(labels, inside, strict=True) if not shown)
    ticks = np.arange(0, edge + 0.01, 0.25)
    axes.set(xlim=(0, 1.12 * edge), ylim=(0, 1.08 * edge), aspect="equal", xticks=ticks, yticks=ticks)
    axes.set_xlabel(
        "SD / measured SD" + (f"\nOff the diagram: {style.lettered(style.clipped(beyond, 30))}" if beyond else "")
    )
    axes.set_ylabel("SD / measured SD")
    axes.spines[["left", "bottom"]].set_bounds(0, edge)
    return handles
