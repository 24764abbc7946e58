"""The first sheet: type the inputs, read the prediction."""

import math

from xlsxwriter.utility import xl_rowcol_to_cell

from formulafit.core.formula import evaluate
from formulafit.core.model import Model
from formulafit.core.wording.models import naming
from formulafit.core.wording.numbers import digits, exact, fixed
from formulafit.core.wording.symbols import unit
from formulafit.exporters.excel import doubts, intervals
from formulafit.exporters.excel.book import Book, Sheet
from formulafit.exporters.excel.inputs import (
    CHECK,
    LOW,
    NAME,
    SYMBOL,
    UNIT,
    VALUE,
    Inputs,
    calculator_widths,
    level_lists,
)
from formulafit.exporters.excel.parts import RULE_COLUMN, Parts
from formulafit.exporters.excel.plan import Plan
from formulafit.exporters.excel.readable import Readable, equation_lines, typeset_line
from formulafit.exporters.excel.region import is_far
from formulafit.exporters.excel.stored import Block, seal
from formulafit.exporters.excel.styles import WARNING, number_format

_RESULT = 3
_MAX_LINES = 12
_MISSING = "Fill in every input."
_UNDEFINED = "The formula is undefined for these inputs."
_SIGN = "The characteristic value, and the one to sign: 19 in 20 results should exceed it."
_SCATTER = "Only the scatter: 9 in 10 fall inside, but the rest need not split evenly."
_INSIDE = "Every input is within its training range."


class Calculator:
    def __init__(self, book: Book, plan: Plan) -> None:
        self.model, self.plan = plan.model, plan
        self.sheet = book.sheet("Calculator", [*calculator_widths(self.model.used), 3, 24, 38])
        self.sheet.mark_for_use()
        self.sheet.page.fit_to_pages(1, 1)
        lines = 2 * (self.model.calibration is not None) + bool(plan.leaf_table)
        self.inputs = Inputs(self.sheet, _RESULT + 2 + lines, self.model.used)
        self.parts = Parts(plan, self.inputs)
        self.chart_corner = _RESULT, CHECK + 2

    def write(self, notes: list[str]) -> Block:
        sheet, model, formulas = self.sheet, self.model, self.parts.formulas
        sheet.title(model.target.header, summary(model), NAME, CHECK)
        prediction = float(evaluate(model.formula, self.inputs.values, 1)[0])
        sheet.band(_RESULT, NAME, CHECK, "result bold", "Prediction")
        sheet.height(_RESULT, 38)
        sheet.formula(
            _RESULT, VALUE, formulas.prediction, prediction, "result large shrink", number_format(model.target)
        )
        sheet.put(_RESULT, UNIT, unit(model.target), "result bold indent")
        write_status(sheet, _RESULT, LOW, CHECK, self.parts, prediction, "result")
        row = self._bounds(_RESULT + 1, prediction)
        self._leaf(row)
        known = {header: formulas.resolve(test) for header, test in self.plan.filled.items()}
        self.inputs.write(known, level_lists(model.used))
        row = self._equation(self.inputs.end + 1) + 1
        ranges = {
            c.header: f" (tested within {exact(c.low or 0)} to {exact(c.high or 0)})"
            for c in model.watched
            if c.low != c.high
        }
        if unused := [c.header + ranges.get(c.header, "") for c in model.inputs if c not in model.used]:
            notes = [f"Not used by the formula: {'; '.join(unused)}.", *notes]
        notes = list(filter(None, [model.validation.meaning(model.folds), *notes]))
        for offset, note in enumerate(notes):
            sheet.paragraph(row + offset, NAME, CHECK, note, "note")
        return seal(sheet, "Prediction", _RESULT, VALUE, [["=" + formulas.prediction]])

    def _bounds(self, row: int, prediction: float) -> int:
        if self.model.calibration is None:
            return row
        sheet, bounds = self.sheet, intervals.bounds(self.model)
        cell, form = xl_rowcol_to_cell(_RESULT, VALUE, True, True), number_format(self.model.target)
        characteristic, low, high = map(bounds.get, intervals.LABELS)
        for offset, (label, style) in enumerate([(intervals.LOWER, "bold"), ("90% prediction interval", "grey")]):
            sheet.band(row + offset, NAME, CHECK, f"result {style}", label)
            sheet.height(row + offset, 20)
        too_few = f"Too few different mixes: there are only {self.model.calibration.groups} to go by."
        for bound, name, at, style, shown in (
            (characteristic, "Lower_bound", (row, VALUE), "result bold", form),
            (low, "Interval_from", (row + 1, VALUE), "result grey", form),
            (high, "Interval_to", (row + 1, UNIT), "result grey indent shrink", f'"to "{form};"to -"{form}'),
        ):
            if bound:
                sheet.formula(*at, bound.formula(cell), bound.value(prediction), style, shown)
                sheet.define(name, *at)
            elif at[1] == VALUE:
                sheet.put(*at, too_few, "result note")
        if characteristic:
            sheet.put(row, UNIT, unit(self.model.target), "result bold indent")
            sheet.paragraph(row, LOW, CHECK, _SIGN, "result note bold")
        if high:
            sheet.paragraph(row + 1, LOW, CHECK, _SCATTER, "result note")
        return row + 2

    def _leaf(self, row: int) -> None:
        if not (table := self.plan.leaf_table):
            return
        sheet, printer = self.sheet, Readable(self.model)
        cell, number = self.parts.cells[self.plan.leaf_row], self.parts.values[self.plan.leaf_cell]
        rules = [printer.rule(leaf.conditions) for leaf in self.plan.leaves]
        sheet.band(row, NAME, SYMBOL, "result", "Leaf that applies")
        sheet.merge(row, UNIT, CHECK, "result")
        for column, source, texts, style in (
            (VALUE, 1, table.names, "result bold right"),
            (UNIT, RULE_COLUMN, rules, "result note wrap indent"),
        ):
            shown = texts[int(number) - 1] if isinstance(number, float) and math.isfinite(number) else ""
            sheet.formula(row, column, f'IF(ISNUMBER({cell}),INDEX({table.column(source)},{cell}),"")', shown, style)
        sheet.fit(row, max(rules, key=len), sum(sheet.widths[UNIT : CHECK + 1]) - 2, "note")
        sheet.define("Leaf", row, VALUE)

    def _equation(self, row: int) -> int:
        sheet, table = self.sheet, self.plan.leaf_table
        sheet.section(row, NAME, CHECK, "Equation")
        width = int(sum(sheet.widths[NAME : CHECK + 1]) * 0.98)
        lines = equation_lines(self.model, width, table.sheet if table else None)
        if len(lines) > _MAX_LINES:
            starts = [number for number, line in enumerate(lines) if not line.startswith(" ")]
            whole = [*starts, len(lines)][1]
            lines = [*lines[: whole if whole <= _MAX_LINES else 0], "The sheet Equation has it in full."]
        for offset, line in enumerate(lines, start=1):
            sheet.typeset(row + offset, NAME, typeset_line(line, self.model), "equation")
            sheet.height(row + offset, 19)
        return row + 1 + len(lines)


def write_status(sheet: Sheet, row: int, first: int, last: int, parts: Parts, prediction: float, style: str) -> None:
    """In the columns from `first` to `last`, what to make of the prediction in this row."""
    model, inputs, complete = parts.plan.model, parts.inputs, parts.formulas.complete
    outside = inputs.outside(model.used)
    far, region = is_far(parts.plan, inputs.local), model.flag_region
    fine, p = _INSIDE if outside or far else "", xl_rowcol_to_cell(row, VALUE)
    text = f'IF(ISERROR({p}),"{_UNDEFINED}",{doubts.doubts(model, p, outside, far, fine)})'
    if any(inputs.start[column.header] is None for column in model.used):
        shown = _MISSING
    elif math.isnan(prediction):
        shown = _UNDEFINED
    else:
        shown = doubts.NOT_POSITIVE * (model.target.is_positive and prediction <= 0)
        shown = shown + doubts.FAR * bool(region and region.distance(inputs.values)[0] > 1) or fine
    sheet.merge(row, first, last, style)
    text = f'IF({complete},{text},"{_MISSING}")' if complete else text
    text = f'IF({parts.guard},{text},"{doubts.MOVED}")'
    sheet.formula(row, first, text, shown, f"{style} note wrap")
    cell = xl_rowcol_to_cell(row, first, True, True)
    sheet.highlight((row, first, row, last), f'AND({cell}<>"",{cell}<>"{_INSIDE}")', WARNING)
    sheet.define(parts.plan.name("Status"), row, first)


def summary(model: Model) -> str:
    """One line on where the formula comes from and how good it is."""
    edited = ", edited since it was fitted" * (model.origin == "edited")
    parts = [model.conditions_text, f"Model: {naming(model.family).name}{edited}, size {model.size:,}."]
    parts += [model.split] * (model.origin == "factored")
    for part in ("test", "train"):
        if scores := model.scores.get(part):
            sd = model.validation.spread(model.folds) if part == "test" else None
            r2 = f"R² {fixed(scores['r2'])}" + ("" if sd is None else f" (SD {fixed(sd)} among folds)")
            figures = f"{r2}, " * math.isfinite(scores["r2"]) + f"RMSE {digits(scores['rmse'], 3)} {unit(model.target)}"
            whose = ", the method's score" * (part == "test" and model.validation.method == "folds")
            parts.append(f"{model.validation.label(part).capitalize()}{whose}: {figures.strip()}.")
    if model.scores and "test" not in model.scores:
        parts.append("There is no score on unseen rows.")
    return "  ".join(filter(None, parts))
