"""One model's workbook, sheet by sheet."""

from formulafit.core.errors import FormulaFitError
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.wording.regression import Statistics
from formulafit.exporters.excel import charts, contours, curve, named_lambda, scores
from formulafit.exporters.excel.book import Book
from formulafit.exporters.excel.calculator import Calculator
from formulafit.exporters.excel.checking import Checking
from formulafit.exporters.excel.data import DataSheet
from formulafit.exporters.excel.equation import write_equation
from formulafit.exporters.excel.guards import Guards
from formulafit.exporters.excel.inputs import write_categories
from formulafit.exporters.excel.new_rows import NewRows
from formulafit.exporters.excel.plan import Plan
from formulafit.exporters.excel.reviews import write_review
from formulafit.exporters.excel.rows import affordable_rows
from formulafit.exporters.excel.settings import WorkbookSettings
from formulafit.exporters.excel.stored import write_stored

NEW_ROWS = 1_000
# Settings may ask for more live rows than are given by default; past this they would take gigabytes.
MOST_TIMES_DEFAULT = 10


def write_workbook(model: Model, settings: WorkbookSettings) -> bytes:
    if settings.data == "none":
        # A review can quote rows too, so nothing below may see them.
        model = model.without_rows()
    plan, book = Plan(model), Book(model.target.header)
    notes = []
    if settings.named_lambda:
        book.file.define_name(named_lambda.NAME, named_lambda.definition(plan))
        notes.append(f"In Excel 365 or 2024, any cell of this workbook can use {named_lambda.usage(model)}.")
    data = model.data
    affordable = affordable_rows(plan)
    live = data is not None and (settings.data == "live" or (settings.data == "auto" and len(data) <= affordable))
    new_rows = _new_rows(affordable) if settings.new_rows is None else settings.new_rows
    _check_size(plan, new_rows, "Set fewer new_rows.")
    _check_size(plan, len(data) if data and live else 0, "Set data=values.")

    calculator, guards = Calculator(book, plan), Guards()
    calculator.inputs.add_guard(guards)
    calculator.parts.add_guards(guards)
    checking = Checking.of(model)
    pasted = NewRows(book, plan, new_rows, Checking.HELPERS * bool(checking)) if new_rows and model.used else None
    write_equation(book, plan)
    coefficients = calculator.parts.write_coefficients(book)
    rows = DataSheet(book, model, data, {"": (plan, live)}) if data else None
    score_sheet = scores.write_scores(book, rows) if rows else None
    if statistics := Statistics.of(model, typeset=True):
        write_review(book, statistics.sheet())
        if settings.contours and contours.has_contours(calculator.parts):
            contours.write_contours(book, calculator.parts)
    for review in (*(settings.tables or ()), *host().reviews(model)):
        write_review(book, review)
    working = calculator.parts.write_working(book)
    write_categories(book, model.used)
    if pasted:
        pasted.write(guards)
        if checking:
            checking.write(pasted, rows)
    guards.write(book)
    if curved := curve.has_curve(calculator.parts):
        curve.write_curve(book, calculator.parts, calculator.sheet, *calculator.chart_corner)
    if rows and score_sheet:
        drawn, (predictions,) = charts.Charts(book, rows), rows.predictions
        drawn.agreement(calculator.sheet, *calculator.chart_corner, predictions, (curve.HEIGHT + 12) * curved)
        drawn.residuals(score_sheet, 3, len(score_sheet.widths), predictions, 20)
        notes += [note] if (note := scores.sample_note(rows)) else []
        if not live:
            notes.append("The predictions on the sheet Data are stored values. They do not follow edits.")
    prediction = calculator.write(notes)
    write_stored(book, model, [*coefficients, *working, prediction], rows.stored() if rows else None)
    return book.close()


def _new_rows(affordable: int) -> int:
    """A round number of rows, at a fraction of what the table's own rows may cost."""
    return min(NEW_ROWS, int(float(f"{affordable / 5:.1g}"))) or min(affordable, 1)


def _check_size(plan: Plan, rows: int, cure: str) -> None:
    if rows > affordable_rows(plan) * MOST_TIMES_DEFAULT:
        raise FormulaFitError(
            f"This model takes {len(plan.cells) + 1:,} formulas a row, too many for {rows:,} live rows. {cure}"
        )
