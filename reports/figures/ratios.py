"""Measured/predicted against the inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from formulafit.analysis.safety import Tests
from formulafit.core.columns import Column, Floats, Values
from formulafit.core.dataset import Dataset
from formulafit.reports.figures import style

# The trend joins the medians of up to so many shares of the rows, each of at least so many rows.
_SHARES, _FEWEST = 6, 8
_HIGHEST = 3.0
_PAPER = (0.1, 1, 5, 20, 50, 80, 95, 99, 99.9)


def against_inputs(
    data: Dataset,
    columns: Sequence[Column],
    series: Sequence[tuple[str, Floats]],
    marks: Sequence[tuple[str, float]] = (),
) -> Any:
    """A row of panels for each input, and a column for each named series of predictions. `marks` are level lines."""
    if len(series) == 1:
        figure, flat = style.panels(len(columns), 0.75, 3, sharey=True)
    else:
        figure = style.new_figure(style.WIDTH, 0.4 + 1.55 * len(columns))
        flat = figure.subplots(len(columns), len(series), sharex="row", sharey=True, squeeze=False).ravel().tolist()
        for axes in flat:
            axes.locator_params(nbins=4)
    ratios = [data.y / np.where(predicted > 0, predicted, np.nan) for _, predicted in series]
    # A few wild rows must not squash the rest, but a formula that is wrong throughout is drawn where it is.
    top = 1.06 * min(np.nanmax([*np.concatenate(ratios), 1]), max(_HIGHEST, np.nanquantile(ratios, 0.9)))
    least = np.nanmin([*np.concatenate(ratios), 1, *(level for _, level in marks)])
    for position, axes in enumerate(flat):
        row, place = divmod(position, len(series))
        axes.axhline(1, color=style.GREY, linewidth=0.6)
        lines = [axes.axhline(level, **_mark(number)) for number, (_, level) in enumerate(marks)]
        _panel(axes, columns[row], data.values[columns[row].header], ratios[place], style.look(place)["color"], top)
        axes.set_ylim(least - 0.05 * (top - least), top)
        if len(series) > 1 and not row:
            axes.set_title(style.lettered(series[place][0]))
    if marks:
        style.legend(figure, lines, [name for name, _ in marks])
    figure.supylabel("Measured / predicted")
    return figure


def _panel(axes: Any, column: Column, values: Values, ratio: Floats, colour: str, top: float) -> None:
    known = ~column.blank(values) & np.isfinite(ratio)
    x, ratio = values[known], ratio[known]
    if column.is_category:
        levels, x = np.unique(x.astype(str), return_inverse=True)
        style.level_ticks(axes, levels.tolist() or [""])
        shares, line = x, "_"
    else:
        count = int(np.clip(len(x) // _FEWEST, 1, _SHARES))
        # Equal values stay in one share.
        shares, line = np.searchsorted(np.sort(x), x) * count // max(len(x), 1), "-"
    across = x + np.random.default_rng(0).uniform(-0.2, 0.2, len(x)) if column.is_category else x
    shown, size = style.some(ratio <= top), 2.0 if len(x) > 200 else 3.2
    axes.plot(across[shown], ratio[shown], "o", color=colour, alpha=0.45, markersize=size, markeredgewidth=0)
    medians = [[np.median(v[shares == share]) for share in np.unique(shares)] for v in (x, ratio)]
    axes.plot(*medians, line, color=style.INK, linewidth=0.9, markersize=12)
    if off := int((ratio > top).sum()):
        axes.text(0.98, 0.98, f"{off} off the scale", transform=axes.transAxes, ha="right", va="top", fontsize=6)
    style.label_panel(axes, column)


def calibration(tests: Tests, marks: Sequence[tuple[str, float]]) -> Any:
    """Measured against predicted with each factor's line, and the ratio on lognormal probability paper."""
    from scipy.special import ndtri

    figure, (left, right) = style.panels(2, 0.9)
    target, ratio = tests.data.target, np.sort(tests.data.y / tests.predicted)
    shown = style.some(np.ones(len(ratio), dtype=bool))
    dots = {"color": style.BLUE, "alpha": 0.5, "markersize": 2.4 if len(ratio) > 200 else 3.6, "markeredgewidth": 0}
    left.plot(tests.predicted[shown], tests.data.y[shown], "o", **dots)
    quantiles = ndtri((np.arange(len(ratio)) + 0.625) / (len(ratio) + 0.25))
    right.plot(ratio[shown], quantiles[shown], "o", **dots)
    span, ends = np.array([tests.predicted.min(), tests.predicted.max()]), quantiles[[0, -1]]
    lines = left.plot(span, tests.b * span, color=style.INK, linewidth=0.7)
    spread = tests.q[0]
    right.plot(tests.b * np.exp(spread * ends - spread**2 / 2), ends, color=style.INK, linewidth=0.7)
    for number, (_, factor) in enumerate(marks):
        lines += left.plot(span, factor * span, **_mark(number))
        right.axvline(factor, **_mark(number))
    left.set(xlabel=style.axis_label(target, 38, "Predicted"), ylabel=style.axis_label(target, 38, "Measured"))
    style.scale(left, target, target)
    style.log_axis(right, "x")
    shares = [share for share in _PAPER if abs(ndtri(share / 100)) < ends[1] + 0.3]
    right.set_yticks(ndtri(np.array(shares) / 100), [f"{share:g}" for share in shares])
    right.set(xlabel="Measured / predicted", ylabel="Share of tests below (%)")
    style.legend(figure, lines, ["mean", *(name for name, _ in marks)])
    return figure


def _mark(number: int) -> dict[str, Any]:
    return {"color": style.ORANGE, "linewidth": 0.8, "linestyle": style.look(number + 1)["linestyle"]}
