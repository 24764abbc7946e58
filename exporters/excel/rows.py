"""A model's formulas, written once for a row and filled down a sheet."""

from collections.abc import Sequence

from xlsxwriter.utility import xl_col_to_name

from formulafit.core.columns import Column
from formulafit.exporters.excel.book import Sheet
from formulafit.exporters.excel.plan import Placed, Plan
from formulafit.exporters.excel.syntax import MAX_COLUMNS, ROW, ROW_ABOVE

# What one sheet may spend on one model. Past these a workbook is slow to write, open and recalculate.
MAX_FORMULAS = 200_000
MAX_FORMULA_TEXT = 50_000_000
HELPER_WIDTH = 11


def affordable_rows(plan: Plan) -> int:
    """How many live rows are within those limits."""
    if len(plan.cells) + len(plan.model.inputs) > MAX_COLUMNS - 20:
        return 0
    text = len(plan.result) + sum(len(cell.template) for cell in plan.cells)
    return min(MAX_FORMULAS // max(len(plan.cells), 1), MAX_FORMULA_TEXT // text)


def in_row(column: int) -> str:
    return xl_col_to_name(column) + ROW


def placed_in_row(plan: Plan, inputs: Sequence[Column], first_input: int, first_helper: int, guard: str) -> Placed:
    cells = {column.header: in_row(position) for position, column in enumerate(inputs, start=first_input)}
    return plan.place(cells, [in_row(first_helper + offset) for offset in range(len(plan.cells))], guard)


def fill(
    sheet: Sheet, top: int, column: int, text: str, values: Sequence[float | str], style: str, digits: str = "General"
) -> None:
    rows = range(top + 1, top + 1 + len(values))
    texts = [text.replace(ROW, str(row)).replace(ROW_ABOVE, str(row - 1)) for row in rows]
    sheet.formulas(top, column, texts, values, style, digits)
