"""A response surface over pairs of its inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from formulafit.analysis.dependence import at_typical, grid_of, predict_each
from formulafit.core.columns import Column, Floats
from formulafit.reports.figures import style
from formulafit.reports.findings import Entry

_POINTS = 61
_OUTSIDE = 0.25


def contours(entry: Entry, pairs: Sequence[tuple[Column, Column]]) -> Any:
    """One panel a pair, all on one scale. What lies beyond the tested points is pale."""
    from matplotlib.patches import Polygon
    from matplotlib.ticker import MaxNLocator

    model = entry.model
    meshes = [np.meshgrid(grid_of(across, _POINTS), grid_of(up, _POINTS)) for across, up in pairs]
    tables = [
        {**at_typical(model.used, across.header, x.ravel()), up.header: y.ravel()}
        for (across, up), (x, y) in zip(pairs, meshes, strict=True)
    ]
    heights = np.ma.masked_invalid(predict_each(model.formula, tables)).reshape(-1, _POINTS, _POINTS)
    # A corner that nobody tested must not use up the colours.
    levels = MaxNLocator(14, steps=[1, 2, 5, 10]).tick_values(np.nanmin(entry.predicted), np.nanmax(entry.predicted))
    paint = {"levels": levels, "cmap": "YlGnBu", "extend": "both"}
    figure, grid = style.panels(len(pairs), 0.85, 3 if len(pairs) > 4 else 2)
    for axes, (across, up), (x, y), z in zip(grid, pairs, meshes, heights, strict=True):
        points = np.unique(np.column_stack([entry.data.values[c.header] for c in (across, up)]), axis=0)
        points = points[np.isfinite(points).all(axis=1)]
        axes.contourf(x, y, z, alpha=_OUTSIDE, **paint)
        filled = axes.contourf(x, y, z, **paint)
        filled.set_clip_path(Polygon(_outline(points), transform=axes.transData))
        style.label_panel(axes, across)
        axes.set_ylabel(style.axis_label(up, 22))
        style.scale(axes, y=up)
        if np.any((levels > z.min()) & (levels < z.max())):
            lines = axes.contour(x, y, z, levels, colors=style.INK, linewidths=0.4, linestyles="solid")
            for label in axes.clabel(lines, fontsize=6, inline_spacing=2):
                label.set_bbox({"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.4})
        within = np.all((points >= [across.low, up.low]) & (points <= [across.high, up.high]), axis=1)
        dots = {"markersize": 2.6 if len(points) < 100 else 1, "markeredgewidth": 0, "clip_on": False}
        axes.plot(*points[style.some(within)].T, "o", color=style.ORANGE, **dots)
    bar = figure.colorbar(filled, ax=grid, location="top", aspect=45, shrink=0.8 if len(grid) > 1 else 1)
    bar.set_label(style.axis_label(model.target, 60, "Predicted"))
    return figure


def _outline(points: Floats) -> Floats:
    """Their convex hull. The joggle lets points on one line have one."""
    from scipy.spatial import ConvexHull

    if len(points) < 4:
        return points
    spans = np.ptp(points, axis=0)
    return points[ConvexHull((points - points.min(axis=0)) / np.where(spans, spans, 1), qhull_options="QJ").vertices]
