"""Figures of the table itself."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from formulafit.core.columns import Column, Floats
from formulafit.core.dataset import Dataset
from formulafit.reports.figures import style
from formulafit.reports.findings import Outlier


def histograms(data: Dataset, columns: Sequence[Column], outliers: Sequence[Outlier]) -> Any:
    figure, grid = style.panels(len(columns), 0.9, 3 if len(columns) <= 9 else 4)
    for axes, column in zip(grid, columns, strict=True):
        is_target = column.header == data.target.header
        values = data.y if is_target else data.values[column.header]
        values = values[~column.blank(values)]
        paint = {"color": style.ORANGE if is_target else style.BLUE, "edgecolor": "white", "linewidth": 0.3}
        if column.is_category:
            levels, counts = zip(*Counter(values.tolist()).most_common(), strict=True)
            axes.bar(range(len(levels)), counts, **paint)
            style.level_ticks(axes, levels)
        else:
            bins, log = int(np.clip(len(values) ** 0.5, 5, 18)), style.is_log(column) and np.ptp(values) > 0
            axes.hist(values, np.geomspace(values.min(), values.max(), bins + 1) if log else bins, **paint)
        if far := [o.value for o in outliers if o.column.header == column.header and not o.dropped]:
            axes.plot(far, [0.06] * len(far), "v", color=style.INK, markersize=3, transform=axes.get_xaxis_transform())
        axes.locator_params(axis="y", integer=True)
        style.label_panel(axes, column)
    figure.supylabel("Rows")
    return figure


def heatmap(columns: Sequence[Column], matrix: Floats, measure: str) -> Any:
    """The lower triangle, with the numbers where they can be read."""
    names = style.short_names(columns)
    shown = np.where(np.tri(len(names), k=-1, dtype=bool), matrix, np.nan)[1:, :-1]
    side = float(np.clip(1.6 + 0.36 * len(shown), 3.0, style.WIDTH))
    figure = style.new_figure(side, side - 0.45)
    axes = figure.subplots()
    cells = axes.pcolormesh(shown, cmap="RdBu_r", vmin=-1, vmax=1, edgecolors="white", linewidth=0.4)
    size = min(7.0, 230 / len(shown))
    middles = np.arange(len(shown)) + 0.5
    letters = all(re.fullmatch(r"\$[^$]*\$|.{,4}", name) for name in names)
    slanted = {} if letters else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(middles, names[:-1], fontsize=size, **slanted)
    axes.set_yticks(middles, names[1:], fontsize=size)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    tight = len(shown) > 13
    for row, column in np.argwhere(np.isfinite(shown)) if len(shown) <= 22 else ():
        value = round(shown[row, column], 2) + 0.0
        number = f"{value:.2f}".replace("-", "−")
        axes.text(
            column + 0.5, row + 0.5, number.replace("0.", ".") if tight else number, ha="center", va="center",
            fontsize=5 if tight else 6.5, color="white" if abs(value) > 0.6 else style.INK, in_layout=False,
        )  # fmt: skip
    figure.colorbar(cells, label=measure, shrink=0.7, aspect=28, ticks=[-1, -0.5, 0, 0.5, 1]).outline.set_visible(False)
    return figure
