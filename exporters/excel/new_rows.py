"""The sheet on which users paste rows to predict."""

from collections.abc import Sequence

from xlsxwriter.utility import xl_rowcol_to_cell

from formulafit.core.columns import Column
from formulafit.core.model import Model
from formulafit.exporters.excel import intervals
from formulafit.exporters.excel.book import Book, Sheet, column_width
from formulafit.exporters.excel.inputs import any_outside, drop_down, level_lists
from formulafit.exporters.excel.plan import Plan, checked
from formulafit.exporters.excel.region import is_far
from formulafit.exporters.excel.rows import HELPER_WIDTH, fill, in_row, placed_in_row
from formulafit.exporters.excel.styles import FINE, TEXT, WARNING, number_format, range_format
from formulafit.exporters.excel.syntax import combined, ranges

_PRINTED_ROWS = 20


def write_new_rows(book: Book, plan: Plan, count: int) -> None:
    """Empty rows with formulas. They have all the table's inputs, so that a block of it pastes straight in."""
    model, bounds = plan.model, list(intervals.bounds(plan.model).values())
    watched = {column.header: column for column in model.watched if column.low is not None}
    inputs = [watched.get(c.header, c) for c in (*model.inputs, *(c for c in model.conditions if not c.is_category))]
    digits = number_format(model.target)
    results = ["Predicted", *(bound.label for bound in bounds), *["Leaf"] * bool(plan.leaf_table), "Check"]
    predicted, working = 1 + len(inputs), 1 + len(inputs) + len(results)
    widths = [10, *(column_width(c.header) for c in inputs), *[12] * (len(results) - 1), 25]
    sheet = book.sheet("New rows", [*widths, *[HELPER_WIDTH] * len(plan.cells)], grid=True)
    sheet.mark_for_use()
    top, first, last = 3, 7, 6 + count
    note = "Paste values under the dark headings, in their order. "
    note += f"{count:,} rows are ready; for more, copy a whole row down. "
    note += f"The print area ends after {_PRINTED_ROWS}." * (count > _PRINTED_ROWS)
    sheet.title("Predict new rows", note, last=min(working - 1, 8))
    sheet.headings(top, 0, ["Label", *(column.header for column in inputs)])
    sheet.headings(top, predicted, results, "centre accent")
    sheet.headings(top, working, [cell.label for cell in plan.cells], "centre muted")
    for row, label in enumerate(["Unit", "Minimum", "Maximum"], start=top + 1):
        sheet.band(row, 0, working - 1, "muted note", label)
    for position in range(predicted, predicted + 1 + len(bounds)):
        sheet.put(top + 1, position, model.target.unit, "muted note right")
    _new_inputs(sheet, model, inputs, top, last)

    placed, p = placed_in_row(plan, inputs, 1, working), in_row(predicted)
    empty = f"COUNTA({in_row(1)}:{in_row(len(inputs))})=0"
    ranged = [position for position, c in enumerate(inputs, start=1) if c in model.used and c.low is not None]
    limits = [ranges([xl_rowcol_to_cell(row, at, row_abs=True) for at in ranged]) for row in (top + 2, top + 3)]
    outside = any_outside(ranges([in_row(at) for at in ranged]), *limits)
    tests = [outside] if outside else []
    for at, column in enumerate(inputs, start=1):
        if column.header in watched:
            x, low, high = in_row(at), *(xl_rowcol_to_cell(top + down, at, row_abs=True) for down in (2, 3))
            tests.append(f"AND(ISNUMBER({x}),OR({x}<{low},{x}>{high}))")
    verdict = '"In range"' if outside else '"OK"'
    if far := is_far(plan, {column.header: in_row(at) for at, column in enumerate(inputs, start=1)}):
        verdict = f'IF({far},"Far from any training row",{verdict})'
    verdict = f'IF({combined("OR", tests)},"Outside the training range",{verdict})' if tests else verdict
    check = f'IF({placed.complete},IF(ISERROR({p}),"The formula is undefined",{verdict}),"Missing or invalid input")'
    formulas = [(placed.prediction, "result bold", digits), *((b.formula(p), "result", digits) for b in bounds)]
    if table := plan.leaf_table:
        leaf = in_row(working + plan.leaf_cell)
        formulas.append((f'IF(ISNUMBER({leaf}),INDEX({table.column(1)},{leaf}),"")', "result centre", "General"))
    formulas.append((check, "result indent", "General"))
    for position, (text, style, shown) in enumerate(formulas, start=predicted):
        fill(sheet, first, position, checked(f'IF({empty},"",{text})'), [""] * count, style, shown)
    for offset, text in enumerate(placed.cells):
        text = f'IF({empty},"",{text})' if offset <= plan.gate else text
        fill(sheet, first, working + offset, text, [""] * count, "grey")
    area, cell = (first, working - 1, last, working - 1), xl_rowcol_to_cell(first, working - 1)
    sheet.highlight(area, f'OR({cell}="In range",{cell}="OK")', FINE)
    sheet.highlight(area, f'AND({cell}<>"",{cell}<>"In range",{cell}<>"OK")', WARNING)
    sheet.define("New_inputs", first, 1, last, len(inputs))
    sheet.define("New_predictions", first, predicted, last, predicted)
    sheet.page.freeze_panes(first, 1)
    sheet.page.set_selection(first, 1, first, 1)
    sheet.page.repeat_rows(top, top + 1)
    sheet.print_across(working, 1)
    # Excel prints every row that has a formula, however blank it looks.
    sheet.page.print_area(0, 0, min(last, first + _PRINTED_ROWS - 1), working - 1)


def _new_inputs(sheet: Sheet, model: Model, inputs: Sequence[Column], top: int, last: int) -> None:
    lists, first = level_lists(model.used), top + 4
    for position, column in enumerate(inputs, start=1):
        used = column.header in model.formula.headers
        if not used:
            sheet.put(top, position, column.header, "heading centre muted")
        for row, value in enumerate([column.unit if used else "optional", column.low, column.high], start=top + 1):
            sheet.put(row, position, value, "muted note right", range_format(column))
        area = first, position, last, position
        if column.is_category:
            sheet.page.set_column(position, position, sheet.widths[position], sheet.book.format("", TEXT))
        if column.header in lists:
            drop_down(sheet, area, lists[column.header])
        if column.low is not None:
            x, low, high = (xl_rowcol_to_cell(row, position, row < first) for row in (first, top + 2, top + 3))
            sheet.highlight(area, f"AND(ISNUMBER({x}),OR({x}<{low},{x}>{high}))", WARNING)
