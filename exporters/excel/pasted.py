"""A whole model as one formula, to paste into a cell."""

from collections.abc import Iterable, Mapping

from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Node, Ref
from formulafit.core.formula.printer import Piece
from formulafit.core.model import Model
from formulafit.exporters.excel.addresses import input_cells
from formulafit.exporters.excel.languages import localised
from formulafit.exporters.excel.notation import ExcelPrinter, is_counted
from formulafit.exporters.excel.settings import FormulaSettings
from formulafit.exporters.excel.syntax import MAX_CHARACTERS, all_numbers, combined, excess, text_literal

MAX_LET_NAMES = 126


class _OneLine(ExcelPrinter):
    """Writes each step out where it is used, unless it has a name."""

    def __init__(self, inputs: Mapping[str, str], columns: Iterable[Column]) -> None:
        super().__init__(inputs, columns)
        self.written_out: dict[str, Piece] = {}

    def piece(self, node: Node) -> Piece:
        if isinstance(node, Ref) and node.name in self.written_out:
            return self.written_out[node.name]
        piece = super().piece(node)
        # Steps that use each other twice double the text each time, so stop early.
        if len(piece.text) > MAX_CHARACTERS:
            _check(piece.text)
        return piece


def write_formula(model: Model, settings: FormulaSettings) -> str:
    separator = settings.separator or ("," if settings.language == "en" else ";")
    decimal = settings.decimal or ("." if separator == "," else ",")
    if separator == decimal:
        raise FormulaFitError("A comma cannot be both the separator and the decimal mark. Set separator=;.")
    cells = input_cells(model, settings.cells)
    printer = _OneLine(cells, model.used)
    named: list[str] = []
    for number, step in enumerate(model.formula.steps, start=1):
        if settings.let and number <= MAX_LET_NAMES:
            named.append(f"step_{number},{printer(step.node)}")
            printer.steps[step.name] = f"step_{number}"
        else:
            printer.written_out[step.name] = printer.piece(step.node)
    formula = printer(model.formula.result)
    if named:
        formula = f"LET({','.join(named)},{formula})"
    if model.conditions_text:
        # A formula has no place for a comment but a term that adds nothing.
        formula += f"+0*LEN({text_literal(model.conditions_text)})"
    numbers = [cells[column.header] for column in model.used if is_counted(column)]
    tests = [all_numbers(numbers)] if numbers else []
    tests += [printer.known(column) for column in model.used if not is_counted(column)]
    formula = f"=IF({combined('AND', tests)},{formula},NA())" if tests else f"={formula}"
    _check(formula)
    translated = localised(formula, settings.language, separator, decimal)
    if len(translated) > MAX_CHARACTERS:
        _check(translated)
    return translated


def _check(formula: str) -> None:
    if problem := excess(formula):
        raise FormulaFitError(
            f"This model does not fit in one cell: {problem}. Export it as a workbook (excel), "
            "which spreads it over several cells, or take a smaller model."
        )
