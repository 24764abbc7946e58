"""The Contours sheet: a live map of the prediction over two inputs that the user picks, with the others as typed."""

import numpy as np
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from formulafit.core.columns import Column, Values
from formulafit.core.formula import evaluate
from formulafit.exporters.excel.book import Book, Sheet, column_width
from formulafit.exporters.excel.curve import ranged_inputs, sweep
from formulafit.exporters.excel.parts import Parts
from formulafit.exporters.excel.rows import HELPER_WIDTH, affordable_rows, fill, in_row, placed_in_row
from formulafit.exporters.excel.styles import TEXT, number_format

_SIDE = 17
# The map's rows: its two pickers, and the values across. The values up are in its first column.
_PICKERS, _SCALE = (3, 4), 6
# The hidden sheet's rows: a flag for the input across and for that up, the ranges, and then one for each point.
_ACROSS, _UP, _LOW, _HIGH, _HEADINGS, _FIRST = range(6)
_X, _Y, _PREDICTED, _INPUTS = range(4)
_COLOURS = {"min_color": "#FFFFD9", "mid_color": "#A1DAB4", "max_color": "#4A9FD4"}
_NOTE = (
    "The prediction over the training ranges of two inputs, with the others as typed on Calculator. Equal colours are "
    "equal predictions. The corners may lie far from any test."
)


def has_contours(parts: Parts) -> bool:
    return len(ranged_inputs(parts)) > 1 and affordable_rows(parts.plan) >= _SIDE**2


def write_contours(book: Book, parts: Parts) -> None:
    model = parts.plan.model
    # It starts on the two inputs that matter most.
    across, up, *_ = sorted(
        ranged_inputs(parts), key=lambda c: -np.ptp(evaluate(model.formula, sweep(parts, c, _SIDE), _SIDE))
    )
    xs, ys = (sweep(parts, c, _SIDE)[c.header] for c in (across, up))
    values = {header: np.repeat(value, _SIDE**2) for header, value in parts.inputs.values.items()}
    values |= {across.header: np.tile(xs, _SIDE), up.header: np.repeat(ys, _SIDE)}

    sheet = book.sheet("Contours", [11, *[8.5] * _SIDE])
    sheet.mark_for_use()
    sheet.page.fit_to_pages(1, 1)
    sheet.title(f"Contours of {model.target.header.strip()}", _NOTE)
    points = _write_points(book, parts, sheet, (across, up), values)
    heights = evaluate(model.formula, values, _SIDE**2).reshape(_SIDE, _SIDE).tolist()

    def show(row: int, column: int, point: int, source: int, value: float, style: str, digits: str) -> None:
        sheet.formula(row, column, f'IFERROR({points.reference(_FIRST + point, source)},"")', value, style, digits)

    for i, (x, y, line) in enumerate(zip(xs.tolist(), ys.tolist(), heights, strict=True)):
        row = _SCALE + _SIDE - i
        sheet.height(row, 26)
        show(_SCALE, 1 + i, i, _X, x, "muted centre", "General")
        show(row, 0, i * _SIDE, _Y, y, "muted centre", "General")
        for j, height in enumerate(line):
            show(row, 1 + j, i * _SIDE + j, _PREDICTED, height, "centre shrink", number_format(model.target))
    sheet.page.conditional_format(_SCALE + 1, 1, _SCALE + _SIDE, _SIDE, {"type": "3_color_scale", **_COLOURS})


def _write_points(
    book: Book, parts: Parts, home: Sheet, pair: tuple[Column, Column], values: dict[str, Values]
) -> Sheet:
    """The hidden sheet, and on `home` the cells that pick the pair."""
    plan, ranged = parts.plan, ranged_inputs(parts)
    columns = [*ranged, *(c for c in plan.model.used if c not in ranged)]
    widths = [*[14] * _INPUTS, *(column_width(c.header) for c in columns), HELPER_WIDTH]
    sheet, last = book.sheet("Contour points", widths, grid=True), _INPUTS + len(ranged) - 1
    sheet.page.hide()
    sheet.headings(_HEADINGS, 0, ["Across", "Up", "Predicted", *(c.header for c in columns)])
    *flags, lows, highs = (xl_range_abs(row, _INPUTS, row, last) for row in range(_HEADINGS))
    two = f"SUM({flags[0]})*SUM({flags[1]})-SUMPRODUCT({flags[0]},{flags[1]})=1"
    sheet.formula(0, 0, f"IF({two},1,0)", 1)
    home.formula(_PICKERS[1], 5, f'IF({sheet.reference(0, 0)}=1,"","Pick two different inputs.")', "", "bold")
    choices = {"validate": "list", "source": "=" + sheet.reference(_HEADINGS, _INPUTS, _HEADINGS, last)}
    for axis, (row, label, picked) in enumerate(zip(_PICKERS, ("Across", "Up"), pair, strict=True)):
        home.put(row, 0, label, "bold")
        home.merge(row, 1, 3, "input")
        home.put(row, 1, picked.header, "input shrink", TEXT)
        home.define(f"Contours_{label.lower()}", row, 1)
        home.page.data_validation(row, 1, row, 1, choices)
        for at, c in enumerate(ranged, start=_INPUTS):
            test = f"EXACT({home.reference(row, 1)},{xl_rowcol_to_cell(_HEADINGS, at)})"
            sheet.formula(axis, at, f"IF({test},1,0)", int(c == picked))
        low, high = (f"SUMPRODUCT({flags[axis]},{ends})" for ends in (lows, highs))
        steps = [divmod(point, _SIDE)[1 - axis] for point in range(_SIDE**2)]
        texts = [f"IF($A$1=1,({low}*{_SIDE - 1 - step}+{high}*{step})/{_SIDE - 1},NA())" for step in steps]
        sheet.formulas(_FIRST, axis, texts, values[picked.header].tolist(), "", "General")
    for at, c in enumerate(columns, start=_INPUTS):
        typed = parts.inputs.qualified[c.header]
        text = f'IF({typed}="","",{typed})'
        if c in ranged:
            sheet.put(_LOW, at, c.low)
            sheet.put(_HIGH, at, c.high)
            for flag, axis in ((_UP, _Y), (_ACROSS, _X)):
                text = f"IF({xl_rowcol_to_cell(flag, at, True)}=1,{in_row(axis)},{text})"
        fill(sheet, _FIRST, at, text, values[c.header].tolist(), "")
    working = _INPUTS + len(columns)
    placed = placed_in_row(plan, columns, _INPUTS, working, parts.guard)
    predicted = evaluate(plan.model.formula, values, _SIDE**2).tolist()
    fill(sheet, _FIRST, _PREDICTED, f"IF($A$1=1,{placed.prediction},NA())", predicted, "")
    for at, (text, shown) in enumerate(zip(placed.cells, plan.values(values, _SIDE**2), strict=True), start=working):
        fill(sheet, _FIRST, at, text, shown, "grey")
    return sheet
