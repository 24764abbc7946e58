"""The calculator's live curve: the prediction against one input that the user picks, with the others as typed."""

import numpy as np
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from formulafit.core.columns import Column, Values
from formulafit.core.formula import evaluate
from formulafit.exporters.excel import charts, intervals
from formulafit.exporters.excel.book import Book, Sheet, column_width
from formulafit.exporters.excel.parts import Parts
from formulafit.exporters.excel.rows import HELPER_WIDTH, affordable_rows, fill, in_row, placed_in_row
from formulafit.exporters.excel.styles import BLUE, NAVY, ORANGE, TEXT

HEIGHT = 330
_MOST_POINTS, _FEWEST_POINTS = 41, 11
_PICKED, _LOW, _HIGH, _TYPED, _HEADINGS, _FIRST = range(6)
_X, _PREDICTED = 0, 1


def has_curve(parts: Parts) -> bool:
    return bool(ranged_inputs(parts)) and affordable_rows(parts.plan) >= _FEWEST_POINTS


def write_curve(book: Book, parts: Parts, home: Sheet, row: int, column: int) -> None:
    """The points on a hidden sheet. On `home`, the cell that picks the input is above the chart's corner."""
    plan, model, inputs = parts.plan, parts.plan.model, parts.inputs
    points = min(max(affordable_rows(plan) // 200, _FEWEST_POINTS), _MOST_POINTS)
    ranged = ranged_inputs(parts)
    columns = [*ranged, *(c for c in model.used if c not in ranged)]
    sweeps = [sweep(parts, c, points) for c in ranged]
    curves = [evaluate(model.formula, values, points) for values in sweeps]
    # It starts on the input that matters most.
    start = int(np.argmax([np.ptp(curve[np.isfinite(curve)]) if np.isfinite(curve).any() else 0 for curve in curves]))
    picked, values, predicted = ranged[start], sweeps[start], curves[start]

    bounds = [bound for label, bound in intervals.bounds(model).items() if label != intervals.LOWER]
    left = _PREDICTED + 1 + len(bounds)
    working, last = left + len(columns), _FIRST + points - 1
    sheet = book.sheet("Curve", [*[14] * left, *(column_width(c.header) for c in columns), HELPER_WIDTH], grid=True)
    sheet.page.hide()
    sheet.headings(_HEADINGS, 0, ["Input", "Predicted", *(b.label for b in bounds), *(c.header for c in columns)])
    home.put(row - 2, column, "Draw the curve against", "bold")
    home.put(row - 2, column + 1, picked.header, "input shrink", TEXT)
    home.define("Curve_input", row - 2, column + 1)
    choices = sheet.reference(_HEADINGS, left, _HEADINGS, left + len(ranged) - 1)
    home.page.data_validation(row - 2, column + 1, row - 2, column + 1, {"validate": "list", "source": f"={choices}"})

    flags, lows, highs, now = (xl_range_abs(r, left, r, left + len(ranged) - 1) for r in range(_HEADINGS))
    for at, c in enumerate(columns, start=left):
        typed = inputs.qualified[c.header]
        text = f'IF({typed}="","",{typed})'
        if c in ranged:
            test = f"EXACT({home.reference(row - 2, column + 1)},{xl_rowcol_to_cell(_HEADINGS, at)})"
            sheet.formula(_PICKED, at, f"IF({test},1,0)", int(c == picked))
            sheet.put(_LOW, at, c.low)
            sheet.put(_HIGH, at, c.high)
            sheet.formula(_TYPED, at, f"N({typed})", float(inputs.values[c.header][0]))
            text = f"IF({xl_rowcol_to_cell(_PICKED, at, True)}=1,{in_row(_X)},{text})"
        fill(sheet, _FIRST, at, text, [value if value == value else "" for value in values[c.header].tolist()], "")
    for number, x in enumerate(values[picked.header].tolist()):
        text = f"(SUMPRODUCT({flags},{lows})*{points - 1 - number}+SUMPRODUCT({flags},{highs})*{number})/{points - 1}"
        sheet.formula(_FIRST + number, _X, f"IF(SUM({flags})=1,{text},NA())", x)
    placed = placed_in_row(plan, columns, left, working, parts.guard)
    # A chart skips #N/A, but draws any other error as 0.
    text = f"IFERROR(IF(ISNUMBER({in_row(_X)}),{placed.prediction},NA()),NA())"
    fill(sheet, _FIRST, _PREDICTED, text, predicted.tolist(), "")
    for at, bound in enumerate(bounds, start=_PREDICTED + 1):
        fill(sheet, _FIRST, at, bound.formula(in_row(_PREDICTED)), bound.limit.value(predicted).tolist(), "")
    for at, (text, shown) in enumerate(zip(placed.cells, plan.values(values, points), strict=True), start=working):
        fill(sheet, _FIRST, at, text, shown, "grey")
    sheet.define("Curve_points", _FIRST, _X, last, left - 1)

    sheet.formula(_PICKED, _X, f"SUMPRODUCT({flags},{now})", float(inputs.values[picked.header][0]))
    sheet.formula(_PICKED, _PREDICTED, "IFERROR(Prediction,NA())", float(evaluate(model.formula, inputs.values, 1)[0]))

    chart = book.file.add_chart({"type": "scatter", "subtype": "straight"})
    for at in range(_PREDICTED, left):
        name, look = "Prediction", {"color": NAVY, "width": 2}
        if at > _PREDICTED:
            name, look = "90% interval", {"color": BLUE, "width": 1, "dash_type": "dash"}
        xs, ys = ([sheet.name, _FIRST, c, last, c] for c in (_X, at))
        chart.add_series({"name": name, "categories": xs, "values": ys, "line": look})
    xs, ys = ([sheet.name, _PICKED, c, _PICKED, c] for c in (_X, _PREDICTED))
    marker = {"type": "circle", "size": 8, "fill": {"color": ORANGE}, "border": {"none": True}}
    chart.add_series({"name": "As typed", "categories": xs, "values": ys, "marker": marker, "line": {"none": True}})
    chart.show_na_as_empty_cell()
    axes = charts.axis("The input picked above, over its training range"), charts.axis("Predicted", model.target.unit)
    charts.finish(chart, "", *axes, height=HEIGHT, unlisted=[2] * (len(bounds) == 2))
    charts.place(home, row, column, chart, "The prediction against the input picked above")


def ranged_inputs(parts: Parts) -> list[Column]:
    """The inputs that can be picked."""
    return [c for c in parts.plan.model.used if c.low is not None and c.low != c.high]


def sweep(parts: Parts, column: Column, points: int) -> dict[str, Values]:
    steps = np.arange(points)
    x = ((column.low or 0.0) * steps[::-1] + (column.high or 0.0) * steps) / (points - 1)
    return {header: np.repeat(value, points) for header, value in parts.inputs.values.items()} | {column.header: x}
