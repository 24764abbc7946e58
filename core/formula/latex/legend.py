"""The table that explains a formula's symbols."""

from collections.abc import Sequence

from formulafit.core.columns import Column
from formulafit.core.formula.latex.names import Names
from formulafit.core.wording.messages import some
from formulafit.core.wording.numbers import exact
from formulafit.core.wording.symbols import quantity, unit
from formulafit.core.wording.tabular import Cell, Table, maths

_LISTED_LEVELS = 15


def symbol_table(target: Column, inputs: Sequence[Column], names: Names) -> Table:
    columns = [(names.target, target), *((names.inputs[c.header], c) for c in inputs)]
    rows: list[list[Cell]] = [[maths(s), quantity(c), unit(c) or "–", _range(c)] for s, c in columns]
    for levels, symbol in names.sets.items():
        # A row cannot run over the page, so a long list takes several.
        for start in range(0, len(levels), _LISTED_LEVELS):
            named: list[Cell] = ["", ""] if start else [maths(symbol), "Set of categories"]
            rows.append([*named, "–", "; ".join(levels[start : start + _LISTED_LEVELS])])
    shown = [i for i in range(4) if any(row[i] != "–" for row in rows)]
    caption = "Symbols, units and the ranges of the data." if 3 in shown else "Symbols."
    return Table("", [caption], ["Symbol", "Quantity", "Unit", "Range"], rows).only(shown)


def _range(column: Column) -> str:
    if column.levels:
        return some(column.levels, _LISTED_LEVELS, "; ")
    if column.low is None or column.high is None:
        return "–"
    return f"{exact(column.low).text} to {exact(column.high).text}"
