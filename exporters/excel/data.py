"""The Data sheet: the table's rows, each with its prediction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from xlsxwriter.utility import xl_rowcol_to_cell

from formulafit.core.columns import Column, Floats, Values
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import evaluate
from formulafit.core.model import Model
from formulafit.core.scoring.metrics import with_guesses
from formulafit.exporters.excel.book import Book, column_width
from formulafit.exporters.excel.plan import Plan
from formulafit.exporters.excel.rows import HELPER_WIDTH, fill, in_row, placed_in_row
from formulafit.exporters.excel.stored import DATA_NAME, GROUPS_NAME, UNSEEN_NAME, StoredRows, digest
from formulafit.exporters.excel.styles import ORANGE, number_format, range_format
from formulafit.exporters.excel.syntax import MAX_COLUMNS, MAX_ROWS, number_literal

_FIRST_INPUT = 2
_PORTRAIT_WIDTH = 170


@dataclass(frozen=True)
class Predictions:
    """One model's column on the Data sheet. The scores read `scored`, which is the same unless a row is undefined."""

    label: str
    model: Model
    values: Floats
    column: int
    scored: int
    unseen: "Predictions | None" = None


class DataSheet:
    """The rows in the table's order, with headings in the first row so that any program can read them."""

    def __init__(self, book: Book, model: Model, data: Dataset, plans: Mapping[str, tuple[Plan, bool]]) -> None:
        self.model, self.data, self.count = model, data, len(data)
        held_out = np.zeros(self.count, dtype=bool) if model.held_out is None else model.held_out
        self.parts = np.where(held_out, "test", "train").astype(object)
        self.numbers = data.rows if np.all(np.diff(data.rows) > 0) else np.arange(1, self.count + 1)
        self.measured = _FIRST_INPUT + len(model.inputs)
        self.digits = number_format(model.target)
        shown = ["Row", "Set", *(column.header for column in model.inputs), model.target.header]
        values, unseen, working = {}, {}, []
        for label, (plan, live) in plans.items():
            shown.append("Predicted" + f" by {label}" * bool(label) + ("" if live else " (stored value)"))
            values[label] = evaluate(plan.model.formula, _recognised(plan.model.used, data), self.count)
            if (found := plan.model.unseen) is not None and len(found) == self.count:
                unseen[label] = found
            names = [cell.label for cell in plan.cells if live]
            names += ["Scored value"] * bool(np.isnan(values[label]).any())
            names += ["Scored value, unseen"] * bool(np.isnan(unseen.get(label, 0.0)).any())
            working += [name + f" ({label})" * bool(label) for name in names]
        shown += ["Residual"] * (len(plans) == 1)
        unseen_at = {label: column for column, label in enumerate(unseen, start=len(shown))}
        shown += [*("Predicted unseen" + f" by {label}" * bool(label) for label in unseen), "Group"]
        self._group_column, self._free = len(shown) - 1, len(shown)
        if self.count >= MAX_ROWS or len(shown) + len(working) > MAX_COLUMNS:
            raise FormulaFitError("The rows and their formulas do not fit on a sheet. Set data=values or none.")
        widths = [8, 8, *(column_width(label) for label in shown[2:]), *[HELPER_WIDTH] * len(working)]
        self.sheet = sheet = book.sheet("Data", widths, grid=True)
        sheet.headings(0, 0, shown[: self.measured])
        sheet.headings(0, self.measured, shown[self.measured :], "centre accent")
        sheet.headings(0, len(shown), working, "centre muted")
        # The filter's buttons take up the last line.
        sheet.height(0, sheet.heights[0] + 14)
        sheet.page.freeze_panes(1, 2)
        sheet.page.autofilter(0, 0, self.count, len(widths) - 1)
        sheet.page.repeat_rows(0)
        sheet.print_across(len(shown), _FIRST_INPUT)
        if sum(widths[: len(shown)]) < _PORTRAIT_WIDTH:
            sheet.page.set_portrait()
        sheet.page.print_area(0, 0, self.count, len(shown) - 1)
        sheet.highlight((1, 1, self.count, 1), 'B2="test"', {"font_color": ORANGE})
        self._table()
        self.predictions: list[Predictions] = []
        for column, (label, (plan, live)) in enumerate(plans.items(), start=self.measured + 1):
            self._predict(plan, live, column, values[label])
            own = self._scored(label, plan.model, values[label], column)
            if label in unseen:
                for row, value in enumerate(unseen[label].tolist(), start=1):
                    sheet.put(row, unseen_at[label], value, "", self.digits)
                own = replace(own, unseen=self._scored(label, plan.model, unseen[label], unseen_at[label]))
            self.predictions.append(own)
        if len(plans) == 1:
            y, p = in_row(self.measured), in_row(self.measured + 1)
            residuals = (data.y - self.predictions[0].values).tolist()
            fill(sheet, 1, self.measured + 2, f"IF(COUNT({y})=1,{y}-{p},NA())", residuals, "", self.digits)

    def column(self, position: int) -> str:
        return self.sheet.reference(1, position, self.count, position)

    def input(self, column: Column) -> str:
        return self.column(_FIRST_INPUT + self.model.inputs.index(column))

    def stored(self) -> StoredRows:
        """Name the rows, and give what `formulafit.load` needs to read them back."""
        self.sheet.define(DATA_NAME, 1, 0, self.count, self.measured)
        self.sheet.define(GROUPS_NAME, 1, self._group_column, self.count, self._group_column)
        columns = [*self._columns(), self.data.groups]
        if unseen := self.predictions[0].unseen:
            self.sheet.define(UNSEEN_NAME, 1, unseen.column, self.count, unseen.column)
            columns.append(unseen.values)
        return StoredRows(digest(columns), self.count, unseen is not None)

    def _columns(self) -> list[Values]:
        return [self.numbers, self.parts, *(self.data.values[c.header] for c in self.model.inputs), self.data.y]

    def _table(self) -> None:
        digits = ["General"] * _FIRST_INPUT + [range_format(c) for c in (*self.model.inputs, self.model.target)]
        for position, values in enumerate(self._columns()):
            style = ("centre grey", "centre")[position] if position < _FIRST_INPUT else ""
            for row, value in enumerate(values.tolist(), start=1):
                self.sheet.put(row, position, value, style, digits[position])
        for row, group in enumerate(self.data.groups.tolist(), start=1):
            self.sheet.put(row, self._group_column, group, "centre grey")

    def _predict(self, plan: Plan, live: bool, column: int, predicted: Floats) -> None:
        if live:
            placed = placed_in_row(plan, self.model.inputs, _FIRST_INPUT, self._free, plan.guard)
            fill(self.sheet, 1, column, placed.prediction, predicted.tolist(), "", self.digits)
            helpers = plan.values(_recognised(plan.model.used, self.data), self.count)
            for text, shown in zip(placed.cells, helpers, strict=True):
                fill(self.sheet, 1, self._free, text, shown, "grey")
                self._free += 1
            return
        for row, value in enumerate(predicted.tolist(), start=1):
            if np.isfinite(value):
                self.sheet.put(row, column, value, "", self.digits)
            else:
                self.sheet.formula(row, column, "NA()", value)

    def _scored(self, label: str, model: Model, values: Floats, column: int) -> Predictions:
        """One error would spoil every score, so a further column has the blind guess that such a row counts as."""
        if not np.isnan(values).any():
            return Predictions(label, model, values, column, column)
        guesses = values.copy()
        for rows in (self.parts == "train", self.parts == "test"):
            guesses[rows] = np.nan_to_num(with_guesses(self.data.y[rows], values[rows]))
        for row, guess in enumerate(guesses.tolist(), start=1):
            cell = xl_rowcol_to_cell(row, column)
            text = f"IF(ISNUMBER({cell}),{cell},{number_literal(guess)})" if np.isnan(values[row - 1]) else cell
            self.sheet.formula(row, self._free, text, guess, "grey", self.digits)
        self._free += 1
        return Predictions(label, model, values, column, self._free - 1)


def _recognised(columns: Sequence[Column], data: Dataset) -> dict[str, Values]:
    """The rows as the sheet's formulas see them: a level that the model does not know is a blank."""
    values = dict(data.values)
    for column in columns:
        if column.levels:
            known = set(column.levels)
            values[column.header] = np.array([v if v in known else None for v in values[column.header]], object)
    return values
