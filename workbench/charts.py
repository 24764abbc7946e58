"""The options of the page's charts. They hold numbers and our own words; users' names stand beside them as text."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from nicegui import ui

from formulafit.applying.viewing import Curve, scored_pairs
from formulafit.core.model import Model

Options = dict[str, Any]
BLUE, ORANGE, GREY, INK = "#0b62a4", "#d95f02", "#98a4b1", "#55626f"
_MOST_POINTS = 2000
_FONT = {"fontFamily": "Roboto, sans-serif"}
# Ticks of any size, such as 2e-9, which ECharts would write out in full.
_TICK = "v => Math.abs(v) >= 1e6 || (v && Math.abs(v) < 1e-3) ? v.toExponential(1) : String(+v.toPrecision(6))"


def chart(options: Options, description: str, classes: str) -> ui.echart:
    drawn = ui.echart(options).classes(classes).props("role=img")
    drawn.props["aria-label"] = description
    return drawn


def redraw(drawn: ui.echart, options: Options) -> None:
    drawn.options.update(options)


def _axis(name: str = "", gap: int = 26, **more: Any) -> Options:
    return {
        "type": "value", "name": name, "nameLocation": "middle", "nameGap": gap, "nameTextStyle": {"color": INK},
        "axisLabel": {"color": INK, "fontSize": 11, "hideOverlap": True, ":formatter": _TICK},
        "axisLine": {"onZero": False, "lineStyle": {"color": "#c5cdd6"}}, "axisTick": {"show": False},
        "splitLine": {"lineStyle": {"color": "#edf0f3"}}, **more,
    }  # fmt: skip


def _frame(x: Options, y: Options, series: Sequence[Options], margins: tuple[int, int, int, int]) -> Options:
    grid = dict(zip(("top", "right", "bottom", "left"), margins, strict=True))
    return {"animation": False, "textStyle": _FONT, "grid": grid, "xAxis": x, "yAxis": y, "series": list(series)}


def _legend(series: Sequence[Options]) -> Options:
    names = [each["name"] for each in series if "name" in each]
    return {"legend": {"top": 0, "right": 4, "data": names, "selectedMode": False, "textStyle": {"color": INK}}}


def _plain(values: Any) -> list[float | None]:
    return [float(f"{value:.6g}") if math.isfinite(value) else None for value in values]


def front(model: Model) -> Options:
    """R² against size. Each series has a point for each member of the front, in its order."""
    members, series, lowest = model.front, [], 1.0
    for part, colour in (("train", GREY if "test" in model.scores else BLUE), ("test", BLUE)):
        if part in model.scores:
            scores = _plain(round(member.scores[part]["r2"], 3) for member in members)
            lowest = min([lowest, *(r2 for r2 in scores if r2 is not None)])
            points: list[Options] = [{"value": [m.size, r2]} for m, r2 in zip(members, scores, strict=True)]
            if colour == BLUE:
                points[members.index(model)] |= {"symbolSize": 15, "itemStyle": {"color": ORANGE}}
            style = {"type": "line", "symbol": "circle", "symbolSize": 9, "showAllSymbol": True, "color": colour}
            series.append({"name": model.validation.label(part).capitalize(), "data": points, **style})
    step = 0.2 if lowest < 0.5 else 0.1 if lowest < 0.8 else 0.05 if lowest < 0.95 else 0.01
    y = _axis("R²", 38, min=max(math.ceil(lowest / step - 1) * step, 0), max=1, interval=step)
    tip = {"tooltip": {":formatter": "p => `Size ${p.value[0]}, R² ${p.value[1]}`"}}
    return (
        _frame(_axis("Size of the formula", min=0, minInterval=1), y, series, (28, 16, 42, 52)) | _legend(series) | tip
    )


def parity(model: Model) -> Options:
    """Measured against predicted, with the line on which they agree."""
    series: list[Options] = []
    pairs = scored_pairs(model)
    for part, (rows, measured, predicted) in pairs.items():
        taken = np.unique(np.linspace(0, len(rows) - 1, _MOST_POINTS, dtype=int))
        points = list(zip(_plain(predicted[taken]), _plain(measured[taken]), rows[taken].tolist(), strict=True))
        style = {"color": BLUE if part == "test" or len(pairs) == 1 else GREY, "itemStyle": {"opacity": 0.55}}
        name, size = model.validation.label(part).capitalize(), 4 if len(rows) > 200 else 7
        series.append({"name": name, "type": "scatter", "data": points, "symbolSize": size, **style})
    every = np.concatenate([values for _, *both in pairs.values() for values in both])
    ends = _plain([every.min(), every.max()])
    line = {"type": "line", "data": [[end, end] for end in ends], "symbol": "none", "silent": True}
    series.append(line | {"lineStyle": {"color": INK, "width": 1}})
    tip = {"tooltip": {":formatter": "p => `Row ${p.value[2]}: measured ${p.value[1]}, predicted ${p.value[0]}`"}}
    x, y = _axis("Predicted", scale=True), _axis("Measured", 34, scale=True)
    return _frame(x, y, series, (28, 12, 42, 48)) | _legend(series) | {"tooltip": tip["tooltip"] | {"confine": True}}


def span(found: Sequence[Curve], least: Sequence[float]) -> tuple[float, float]:
    """One scale for all the curves, so that their slopes can be compared. It takes in the values `least`."""
    values = np.concatenate([least, *(curve.predicted[np.isfinite(curve.predicted)] for curve in found)])
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    step = 10 ** math.floor(math.log10(high - low or abs(high) or 1))
    return math.floor(low / step + 1e-9) * step, max(math.ceil(high / step - 1e-9), math.floor(low / step) + 1) * step


def response(curve: Curve, at: float | str, predicted: float, limits: tuple[float, float]) -> Options:
    """The prediction along one input, with a dot where its slider stands."""
    y = _axis(min=limits[0], max=limits[1], interval=(limits[1] - limits[0]) / 2)
    if curve.column.is_category:
        levels = zip(curve.grid, _plain(curve.predicted), strict=True)
        bars = [{"value": value, "itemStyle": {"color": ORANGE if level == at else BLUE}} for level, value in levels]
        x = {"type": "category", "show": False, "data": list(range(len(bars)))}
        return _frame(x, y, [{"type": "bar", "data": bars, "barMaxWidth": 24, "silent": True}], (8, 8, 8, 36))
    points = list(zip(_plain(curve.grid), _plain(curve.predicted), strict=True))
    line = {"type": "line", "data": points, "symbol": "none", "color": BLUE, "silent": True}
    dot = {
        "type": "scatter",
        "data": [_plain([at, predicted])],
        "color": ORANGE,
        "symbolSize": 9,
        "silent": True,
        "z": 5,
    }
    x = _axis(min=curve.column.low, max=curve.column.high, show=False)
    return _frame(x, y, [line, dot | {"itemStyle": {"opacity": 1}}], (8, 8, 8, 36))
