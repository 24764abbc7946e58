"""Matching the names and cell references in a typed formula with a table's columns."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError, unknown
from formulafit.core.formula import Formula, Node, Var, parse
from formulafit.core.formula.naming import error_at_name, named_column, substituted
from formulafit.core.table import find_column, split_unit
from formulafit.core.wording.messages import option

_CELL = re.compile(r"([A-Za-z]{1,3})([0-9]+)")
_ARITHMETIC = re.compile(r"[-+*/^[]")


def bind(
    formula: Formula,
    text: str,
    given: Mapping[str, str],
    columns: Sequence[Column] | None,
    letters: Mapping[str, str] | None = None,
    constants: Mapping[str, Node] | None = None,
) -> tuple[Formula, list[str]]:
    """`formula` in the headers of `columns`, and a note on the cell references that were read.

    `given` says what some names stand for: a column, or a formula in columns. `letters` has the header under
    each column letter. With no `columns`, any other name is taken for a header.
    """
    given = {name.replace("$", "").strip(): str(meaning) for name, meaning in given.items()}
    for name in given:
        if name not in formula.headers:
            raise unknown("name in the formula like", name, formula.headers)
    meanings = {name: _meaning(meaning, columns, constants or {}) for name, meaning in given.items()}
    cells: dict[str, str] = {}
    for name in formula.headers if columns is not None else ():
        if name in meanings:
            continue
        is_cell = text.lstrip().startswith("=") and _CELL.fullmatch(name) and f"[{name}]" not in text
        column = named_column(name, columns or ())
        # To Excel, C3 is a cell even beside a column headed c3; but one typed just as its header is that column.
        if is_cell and (column is None or column.header != name):
            cells[name] = _cell_header(name, text, letters or {}, cells)
            meanings[name] = Var(cells[name])
        elif column is not None:
            meanings[name] = Var(column.header)
        else:
            raise _not_a_column(name, text, columns or ())
    read = ", ".join(f"{cell} is {header!r}" for cell, header in cells.items())
    return substituted(formula, meanings), [f"Cell references: {read}."] if cells else []


def _meaning(text: str, columns: Sequence[Column] | None, constants: Mapping[str, Node]) -> Node:
    if columns is None:
        if not _ARITHMETIC.search(split_unit(text)[0]):
            return Var(text)
    elif column := named_column(text, columns):
        return Var(column.header)
    elif not _ARITHMETIC.search(text) and not re.match(r"[\d.]+$|\w+\(", text):
        return Var(find_column([column.header for column in columns], text))
    formula = parse(text, constants).formula
    if formula.steps:
        raise FormulaFitError(f"A name can stand for a column or for one expression, not for {text!r}.")
    return bind(formula, text, {}, columns)[0].result


def _cell_header(cell: str, text: str, letters: Mapping[str, str], earlier: Mapping[str, str]) -> str:
    letter = cell.rstrip("0123456789")
    row = cell.removeprefix(letter)
    cure = f"give its value with {option('constants', {cell: 'VALUE'})}"
    cure += f", or its column with {option('columns', {cell: 'COL'})}"
    if re.search(rf"(?<![A-Za-z]){letter}\${row}(?![0-9])", text):
        raise error_at_name(f"{cell} is one fixed cell, not a column; {cure}", cell, text)
    if others := [other for other in earlier if other[len(other.rstrip("0123456789")) :] != row]:
        raise error_at_name(f"{cell} is not in the same row as {others[0]}; {cure}", cell, text)
    if letter.upper() not in letters:
        raise error_at_name(f"The table has no input in column {letter.upper()}; {cure}", cell, text)
    return letters[letter.upper()]


def _not_a_column(name: str, text: str, columns: Sequence[Column]) -> FormulaFitError:
    bare = [split_unit(column.header)[0] for column in columns]
    if whole := [header for header in bare if name in re.findall(r"\w+", header) and header in text]:
        return error_at_name(f"{name} is not a column; write [{whole[0]}], in brackets", name, text)
    if name == "e" and re.search(r"\be\s*(\^|\*\*)", text):
        return error_at_name("e is not a column; for a power of Euler's number write exp(...)", name, text)
    if re.search(r"[-+*^]", name):
        return error_at_name(f"No column is headed {name!r}; to group, use round brackets", name, text)
    symbols = [column.symbol for column in columns]
    close = get_close_matches(name, symbols, n=1)
    problem = (
        f"{name} is not a column or a constant.{f' Did you mean {close[0]}?' if close else ''} "
        f"The columns are {', '.join(symbols[:40])}. Say which it is with {option('columns', {name: 'COL'})}, "
        f"or have it fitted with {option('constants', {name: 'START'})}"
    )
    return error_at_name(problem, name, text)
