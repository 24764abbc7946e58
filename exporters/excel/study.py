"""Several models of one table in one workbook, with any plain tables that compare them."""

import math
from collections.abc import Mapping

from xlsxwriter.utility import xl_rowcol_to_cell

from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import evaluate
from formulafit.core.model import Model
from formulafit.core.wording import symbols
from formulafit.exporters.excel import charts, equation, intervals, scores
from formulafit.exporters.excel.book import Book, Sheet
from formulafit.exporters.excel.calculator import summary, write_status
from formulafit.exporters.excel.data import DataSheet
from formulafit.exporters.excel.guards import Guards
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
    write_categories,
)
from formulafit.exporters.excel.parts import Parts
from formulafit.exporters.excel.plan import Plan
from formulafit.exporters.excel.reviews import write_review
from formulafit.exporters.excel.rows import affordable_rows
from formulafit.exporters.excel.settings import StudySettings
from formulafit.exporters.excel.styles import number_format

_TOP = 3
_CHARTS_ACROSS = 3
_CHART_ROWS = 23
_MAX_CHARTS = 12


def write_study(model: Model, settings: StudySettings) -> bytes:
    """`model` is the one to recommend, and gives the rows."""
    models = settings.models or {model.family: model}
    columns = _shared_inputs(model, models)
    plans = {str(label): Plan(m, f" {number}") for number, (label, m) in enumerate(models.items(), start=1)}
    book = Book(model.target.header)
    parts = _calculator(book, model, plans, columns)
    for tables in settings.tables or ():
        write_review(book, tables)
    _equations(book, plans, [*{m.target.header: m.target for m in (model, *models.values())}.values(), *columns])
    rows = None
    if data := model.data:
        rows = DataSheet(book, model, data, {k: (p, len(data) <= affordable_rows(p)) for k, p in plans.items()})
        scores.write_scores(book, rows)
        chart_sheet = book.sheet("Charts", [64] * _CHARTS_ACROSS)
        chart_sheet.title("Measured and predicted", scores.sample_note(rows))
    guards = Guards()
    parts[0].inputs.add_guard(guards)
    for part in parts:
        part.add_guards(guards)
        blocks = [*part.write_coefficients(book), *part.write_working(book)]
        # Only the leaves are not among the equations.
        for block in blocks[bool(part.plan.leaf_table) :]:
            book.file.get_worksheet_by_name(block.sheet).hide()
    guards.write(book)
    write_categories(book, columns)
    if rows:
        drawn = charts.Charts(book, rows)
        for number, found in enumerate(rows.predictions[:_MAX_CHARTS]):
            down, across = divmod(number, _CHARTS_ACROSS)
            drawn.agreement(chart_sheet, _TOP + down * _CHART_ROWS, across, found)
        chart_sheet.page.set_h_pagebreaks([_TOP + 2 * _CHART_ROWS])
    return book.close()


def _shared_inputs(model: Model, models: Mapping[str, Model]) -> list[Column]:
    """The inputs that any model uses, in the table's order."""
    if not isinstance(models, Mapping) or not all(isinstance(m, Model) for m in models.values()):
        raise FormulaFitError("The setting models takes a mapping from labels to models; give it from Python.")
    offered = {column.header: column for column in model.inputs}
    for label, other in models.items():
        for column in other.used:
            if column.header not in offered or offered[column.header].is_category != column.is_category:
                raise FormulaFitError(
                    f"The model {label} uses {column.header!r}, which the others' table does not have. "
                    "Compare models of one table."
                )
    used = {header for other in models.values() for header in other.formula.headers}
    return [column for column in model.inputs if column.header in used]


def _calculator(book: Book, model: Model, plans: Mapping[str, Plan], columns: list[Column]) -> list[Parts]:
    widths = calculator_widths(columns)
    sheet = book.sheet("Calculator", [*widths[:UNIT], max(widths[UNIT], 11), *widths[LOW:], 40, 2])
    sheet.mark_for_use()
    sheet.page.fit_to_pages(1, 1)
    alike = all(plan.model.target.header == model.target.header for plan in plans.values())
    unit = f" Predictions are in {symbols.unit(model.target)}." if symbols.unit(model.target) and alike else ""
    sign = "The 5% lower bound is the characteristic value, and the one to sign. The interval only shows the scatter."
    sheet.title(
        model.target.header if alike else "Several targets",
        f"One set of inputs feeds every model.{unit} {sign}",
        NAME,
        CHECK + 1,
    )
    sheet.headings(_TOP, NAME, ["Model"], "left")
    sheet.headings(_TOP, SYMBOL, ["Size", "Prediction", *intervals.LABELS, "R², unseen"], "right")
    sheet.headings(_TOP, CHECK + 1, ["Check"], "indent")
    inputs = Inputs(sheet, _TOP + len(plans) + 2, columns)
    parts = [Parts(plan, inputs, label) for label, plan in plans.items()]
    known: dict[str, str] = {}
    for row, (label, part) in enumerate(zip(plans, parts, strict=True), start=_TOP + 1):
        best = len(plans) > 1 and alike and part.plan.model.formula == model.formula
        own = symbols.unit(part.plan.model.target)
        _result(
            sheet,
            row,
            label + " (recommended)" * best + f" ({own})" * bool(own and not alike),
            part,
            "line" + " result bold" * best,
        )
        known |= {header: part.formulas.resolve(test) for header, test in part.plan.filled.items()}
    inputs.write(known, level_lists(columns))
    return parts


def _result(sheet: Sheet, row: int, label: str, parts: Parts, style: str) -> None:
    model = parts.plan.model
    prediction, digits = float(evaluate(model.formula, parts.inputs.values, 1)[0]), number_format(model.target)
    sheet.band(row, NAME, CHECK, style + " wrap")
    sheet.typeset(row, NAME, symbols.within(label, model.target), style + " wrap")
    sheet.fit(row, label, sheet.widths[NAME])
    sheet.height(row, 20)
    sheet.put(row, SYMBOL, model.size, style, "#,##0")
    sheet.formula(row, VALUE, parts.formulas.prediction, prediction, style + " bold", digits)
    sheet.define(parts.plan.name("Prediction"), row, VALUE)
    bounds = intervals.bounds(model)
    for column, name in enumerate(intervals.LABELS, start=UNIT):
        if bound := bounds.get(name):
            sheet.formula(
                row, column, bound.formula(xl_rowcol_to_cell(row, VALUE)), bound.value(prediction), style, digits
            )
        elif model.calibration:
            sheet.put(row, column, "too few rows", style + " note right")
    sheet.put(row, CHECK, model.scores.get("test", {}).get("r2", math.nan), style, "0.000")
    write_status(sheet, row, CHECK + 1, CHECK + 1, parts, prediction, style.replace(" bold", "") + " indent")


def _equations(book: Book, plans: Mapping[str, Plan], columns: list[Column]) -> None:
    sheet = book.sheet("Equations", equation.WIDTHS)
    sheet.page.set_portrait()
    sheet.title("Equations", equation.reading_note(list(plans.values())))
    row = equation.write_symbols(sheet, _TOP, columns)
    for label, plan in plans.items():
        sheet.section(row + 1, 0, equation.LAST, "")
        sheet.typeset(row + 1, 0, symbols.within(label, plan.model.target), "section")
        sheet.paragraph(row + 2, 0, equation.LAST, summary(plan.model), "note")
        row = equation.write_lines(sheet, row + 3, plan)
