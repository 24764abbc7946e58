"""The calculator's input cells, each with its unit, its training range and a check."""

from collections.abc import Mapping, Sequence

import numpy as np
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from formulafit.core.columns import Column, Values
from formulafit.core.wording.symbols import symbol, unit
from formulafit.exporters.excel.book import Book, Sheet
from formulafit.exporters.excel.guards import Guards
from formulafit.exporters.excel.named_lambda import legal_names
from formulafit.exporters.excel.notation import is_switch
from formulafit.exporters.excel.styles import FINE, TEXT, WARNING, range_format
from formulafit.exporters.excel.syntax import ranges

MARGIN, NAME, SYMBOL, VALUE, UNIT, LOW, HIGH, CHECK = range(8)
CATEGORIES = "Categories"
_BELOW, _ABOVE = "Below the range", "Above the range"


def calculator_widths(columns: Sequence[Column]) -> list[float]:
    name = max([len(column.header) for column in columns] + [30])
    symbols = max([len(column.symbol) for column in columns] + [8])
    units = max([len(column.unit) for column in columns] + [7])
    level = max([len(level) for column in columns for level in column.levels or ()] + [14])
    return [2, min(name, 44), min(symbols + 2, 24), min(level + 2, 30), min(units + 3, 20), 11, 11, 17]


class Inputs:
    """A table of inputs whose headings are in row `top`. They start at typical values, or blank."""

    GUARD = "Inputs_in_order"

    def __init__(self, sheet: Sheet, top: int, columns: Sequence[Column]) -> None:
        self.sheet, self.top, self.columns = sheet, top, columns
        self.rows = {column.header: top + 1 + position for position, column in enumerate(columns)}
        self.end = top + 1 + len(columns) if columns else top
        self.start = {column.header: _starting_value(column) for column in columns}
        self.values: dict[str, Values] = {
            c.header: np.array([self.start[c.header]], dtype=object if c.is_category else np.float64) for c in columns
        }
        self.local = {header: xl_rowcol_to_cell(row, VALUE, True, True) for header, row in self.rows.items()}
        self.qualified = {header: sheet.reference(row, VALUE) for header, row in self.rows.items()}

    def outside(self, columns: Sequence[Column]) -> str:
        """The test that any of these inputs lies outside its range; empty if none of them has one."""
        rows = sorted(self.rows[column.header] for column in columns if column.low is not None)
        runs = [ranges([xl_rowcol_to_cell(row, at) for row in rows]) for at in (VALUE, LOW, HIGH)]
        return any_outside(*runs)

    def add_guard(self, guards: Guards) -> None:
        guards.add(self.GUARD, [(self.sheet.reference(row, NAME), header) for header, row in self.rows.items()])

    def write(self, known: Mapping[str, str], lists: Mapping[str, str]) -> None:
        """`known` has the test for each category and switch, and `lists` the range of a drop-down."""
        if not self.columns:
            return
        sheet = self.sheet
        sheet.headings(self.top, NAME, ["Input", "Symbol"], "left")
        sheet.headings(self.top, VALUE, ["Value"])
        sheet.headings(self.top, UNIT, ["Unit"], "indent")
        sheet.headings(self.top, LOW, ["Training minimum", "Training maximum"], "right")
        sheet.headings(self.top, CHECK, ["Check"], "indent")
        names = legal_names({column.header: column.symbol for column in self.columns}, "in_")
        for column in self.columns:
            row = self.rows[column.header]
            sheet.height(row, 20)
            sheet.put(row, NAME, column.header, "line wrap")
            sheet.fit(row, column.header, sheet.widths[NAME])
            sheet.typeset(row, SYMBOL, symbol(column), "line grey shrink")
            sheet.put(row, VALUE, self.start[column.header], "input right", TEXT if column.is_category else "General")
            sheet.put(row, UNIT, unit(column), "line indent")
            sheet.put(row, LOW, column.low, "line grey", range_format(column))
            sheet.put(row, HIGH, column.high, "line grey", range_format(column))
            sheet.formula(row, CHECK, *self._check(column, known), "line indent")
            sheet.define(names[column.header], row, VALUE)
            if column.header in lists:
                drop_down(sheet, (row, VALUE, row, VALUE), lists[column.header])
        area, first = (self.top + 1, CHECK, self.end - 1, CHECK), xl_rowcol_to_cell(self.top + 1, CHECK)
        sheet.highlight(area, f'AND({first}<>"In range",{first}<>"OK")', WARNING)
        sheet.highlight(area, f'OR({first}="In range",{first}="OK")', FINE)
        sheet.page.set_selection(self.top + 1, VALUE, self.top + 1, VALUE)

    def _check(self, column: Column, known: Mapping[str, str]) -> tuple[str, str]:
        row, filled = self.rows[column.header], self.start[column.header] is not None
        cell, low, high = (xl_rowcol_to_cell(row, position) for position in (VALUE, LOW, HIGH))
        if column.is_category:
            advice = "Pick from the list" if column.levels else "Enter a category"
            return f'IF({known[column.header]},"OK","{advice}")', "OK" if filled else advice
        fine = "OK" if column.low is None else "In range"
        verdict = f'"{fine}"'
        given, x = (known[column.header], f"N({cell})") if is_switch(column) else (f"COUNT({cell})=1", cell)
        if column.low is not None:
            verdict = f'IF({x}<{low},"{_BELOW}",IF({x}>{high},"{_ABOVE}",{verdict}))'
        return f'IF({given},{verdict},"Enter a number")', fine if filled else "Enter a number"


def any_outside(values: Sequence[str], lows: Sequence[str], highs: Sequence[str]) -> str:
    """The test that a cell of the ranges `values` is below or above its partner in `lows` or `highs`."""
    # Subtracting turns TRUE and FALSE into numbers, which comparing does not.
    counts = [f"SUMPRODUCT(({x}-{low}<0)+({x}-{high}>0))" for x, low, high in zip(values, lows, highs, strict=True)]
    return "+".join(counts) + ">0" if counts else ""


def level_lists(columns: Sequence[Column]) -> dict[str, str]:
    """Where `write_categories` puts each category's levels."""
    listed = [column for column in columns if column.levels]
    return {
        column.header: f"{CATEGORIES}!{xl_range_abs(1, position, len(column.levels or ()), position)}"
        for position, column in enumerate(listed)
    }


def write_categories(book: Book, columns: Sequence[Column]) -> None:
    """A list typed into a drop-down could hold no commas and only 255 characters, so the levels get cells."""
    if listed := [column for column in columns if column.levels]:
        sheet = book.sheet(CATEGORIES, [30] * len(listed))
        sheet.page.hide()
        for position, column in enumerate(listed):
            for row, text in enumerate([column.header, *(column.levels or ())]):
                sheet.put(row, position, text, "" if row else "bold", TEXT)


def drop_down(sheet: Sheet, area: tuple[int, int, int, int], levels: str) -> None:
    message = "The model knows only the categories in the list."
    sheet.page.data_validation(*area, {"validate": "list", "source": f"={levels}", "error_message": message})


def _starting_value(column: Column) -> float | str | None:
    if column.is_category:
        return column.typical if column.typical is not None else next(iter(column.levels or ()), None)
    if column.low is None or column.high is None:
        return column.typical
    middle = (column.low + column.high) / 2 if column.typical is None else float(column.typical)
    if column.typical is not None and column.low % 1 == column.high % 1 == 0 and column.high - column.low < 1000:
        return round(middle)  # it may be a count, and there are no 1.48 bars
    rounded = (float(f"{middle:.{digits}g}") for digits in range(3, 16))
    return next((value for value in rounded if column.low < value < column.high), middle)
