"""The Equation sheet: the formula to read, its symbols, and how it was made."""

from collections.abc import Sequence

from formulafit.core.columns import Column
from formulafit.core.formula import Const
from formulafit.core.model import Model
from formulafit.core.wording.messages import show, spell
from formulafit.core.wording.models import naming
from formulafit.core.wording.symbols import symbol, unit
from formulafit.exporters.excel.book import Book, Sheet
from formulafit.exporters.excel.plan import Plan
from formulafit.exporters.excel.readable import equation_lines, typeset_line
from formulafit.exporters.excel.styles import range_format

WIDTHS = [20, 58, 14, 14, 14]
LAST = len(WIDTHS) - 1


def write_equation(book: Book, plan: Plan) -> None:
    model = plan.model
    sheet = book.sheet("Equation", WIDTHS)
    sheet.page.set_portrait()
    sheet.title("Equation", reading_note([plan]))
    row = write_lines(sheet, 3, plan)
    row = write_symbols(sheet, row + 1, [model.target, *model.used])
    row = _constants(sheet, row + 1, model)
    sheet.section(row, 0, LAST, "How it was made")
    settings = ";  ".join(f"{name} = {show(value)}" for name, value in model.settings.items() if show(value))
    facts = [
        ("Family", naming(model.family).title),
        ("Size", f"{model.size:,} operators, functions, inputs and constants"),
    ]
    facts += [("Settings", settings), ("Seed", "" if model.seed is None else str(model.seed)), ("Split", model.split)]
    facts += [("Scores", model.validation.meaning(model.folds)), ("Holds for", model.conditions_text)]
    facts += [("Note", spell(note)) for note in model.notes]
    for offset, (label, text) in enumerate([fact for fact in facts if fact[1]], start=1):
        sheet.put(row + offset, 0, label, "line grey")
        sheet.paragraph(row + offset, 1, LAST, text, "line")


def reading_note(plans: Sequence[Plan]) -> str:
    note = "These are the digits that the workbook computes with. This sheet is text: it does not follow edits."
    brackets = any("[" in line for plan in plans if plan.filled for line in equation_lines(plan.model, 999))
    return note + " A test in square brackets is 1 where it holds and 0 elsewhere." * brackets


def write_lines(sheet: Sheet, top: int, plan: Plan) -> int:
    """The equation from row `top` down. This and the next give the first row below what they wrote."""
    lines = equation_lines(plan.model, int(sum(WIDTHS) * 0.92), plan.leaf_table.sheet if plan.leaf_table else None)
    for row, line in enumerate(lines, start=top):
        sheet.typeset(row, 0, typeset_line(line, plan.model), "equation")
        sheet.height(row, 19)
    return top + len(lines)


def write_symbols(sheet: Sheet, top: int, columns: Sequence[Column]) -> int:
    sheet.headings(top, 0, ["Symbol", "Column", "Unit"], "left")
    sheet.headings(top, 3, ["Training minimum", "Training maximum"], "right")
    for row, column in enumerate(columns, start=top + 1):
        meaning = column.header + (f": one of {', '.join(column.levels)}" if column.levels else "")
        sheet.typeset(row, 0, symbol(column), "line equation shrink")
        sheet.put(row, 1, meaning, "line wrap")
        sheet.fit(row, meaning, WIDTHS[1])
        for position, value in enumerate([unit(column), column.low, column.high], start=2):
            sheet.put(row, position, value, "line shrink", range_format(column))
    return top + 1 + len(columns)


def _constants(sheet: Sheet, top: int, model: Model) -> int:
    named = {node.name: node for node in model.formula.nodes() if isinstance(node, Const) and node.name}
    if not named:
        return top
    sheet.headings(top, 0, ["Constant", ""], "left")
    sheet.headings(top, 2, ["Value", "Standard error", ""], "right")
    for row, (name, constant) in enumerate(named.items(), start=top + 1):
        for position, value in enumerate([name, None, constant.value, model.errors.get(name), None]):
            sheet.put(row, position, value, "line")
    return top + 2 + len(named)
