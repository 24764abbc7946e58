"""The worksheet functions that give one result for each row of inputs."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from formulafit.addin.cells import Cell, CellError, Cells, as_text
from formulafit.core.columns import NOT_POSITIVE, Column, Floats, Mask, Values
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import evaluate
from formulafit.core.formula.leaves import leaf_numbers, leaves
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.region import FAR
from formulafit.core.table import input_values, load_cells, match_columns


def read_rows(
    model: Model, cells: Cells, headers: Cells | None = None, columns: Sequence[Column] | None = None
) -> tuple[dict[str, Values], int]:
    """The values of `columns`, by default those in use, on each row; and how many rows.

    The rows are all those below `headers`, or else below the first row. So a result is always in step with its row,
    whether or not a second row of words is taken for units.
    """
    columns = model.used if columns is None else columns
    if not headers and cells == [[None]]:
        raise FormulaFitError("The argument inputs is empty. Give rows of inputs below their headers.")
    if headers:
        width = max(len(headers[0]), len(cells[0]))
        cells = [row + [None] * (width - len(row)) for row in (*headers, *cells)]
    elif len(columns) == len(cells[0]) == 1 and _is_value(cells[0][0], columns[0]):
        cells = [[columns[0].header], *cells]
    names, rows = [as_text(cell) for cell in cells[0]], cells[1:]
    if sum(isinstance(cell, float) for cell in cells[0]) * 2 > len(names) and not _matches(model, names, columns):
        raise FormulaFitError(
            "Columns are matched by header: include the header row in the range, or give it as the argument headers."
        )
    if not rows:
        raise FormulaFitError("The range has headers but no rows of values below them.")
    # A second row without a number may hold units, which the table reader checks against the model's.
    plain = any(isinstance(cell, float) for cell in rows[0]) or not any(rows[0])
    if len(headers or ()) <= 1 and (not columns or ((plain or len(rows) == 1) and _matches(model, names, columns))):
        given = {name: [row[index] for row in rows] for index, name in enumerate(names) if name}
        return input_values(given, columns, others=list(model.symbols)), len(rows)
    return _read_as_table(model, cells, columns, len(headers) if headers else 1)


def _with_watched(model: Model, cells: Cells, headers: Cells | None) -> tuple[dict[str, Values], int]:
    """`read_rows`, with any further columns of the range that the model flags."""
    values, rows = read_rows(model, cells, headers)
    names = [as_text(cell) for cell in (headers or cells)[0]]
    for column in model.watched if len(names) > 1 else ():
        with suppress(FormulaFitError):
            values |= read_rows(model, cells, headers, [column])[0] if _matches(model, names, [column]) else {}
    return values, rows


def _is_value(cell: Cell, column: Column) -> bool:
    return as_text(cell) in column.levels if column.levels else isinstance(cell, float)


def _matches(model: Model, names: list[str], columns: Sequence[Column]) -> bool:
    try:
        matched = match_columns(dict.fromkeys(names), columns, others=list(model.symbols))
    except FormulaFitError:
        return False
    for name in matched.values():
        if names.count(name) > 1:
            raise FormulaFitError(f"Two columns have the header {name!r}. Rename one.")
    return True


def _read_as_table(model: Model, cells: Cells, columns: Sequence[Column], top: int) -> tuple[dict[str, Values], int]:
    """For a range with a title or several header rows. The rows that the reader leaves out come back blank."""
    table = load_cells(cells)
    positions = table.rows - top - 1
    read = input_values(table, columns, others=list(model.symbols))
    values = {}
    for header, found in read.items():
        values[header] = np.full(len(cells) - top, None if found.dtype == object else np.nan, dtype=found.dtype)
        values[header][positions[positions >= 0]] = found[positions >= 0]
    return values, len(cells) - top


def _blank(model: Model, values: dict[str, Values], rows: int) -> Mask:
    return np.logical_or.reduce([np.zeros(rows, dtype=bool), *(c.blank(values[c.header]) for c in model.used)])


def _numbers(numbers: Floats, blank: Mask) -> list[Any]:
    cells: list[Any] = numbers.tolist()
    for row in np.flatnonzero(~np.isfinite(numbers)):
        cells[row] = CellError.NOT_AVAILABLE if blank[row] else CellError.NUMBER
    return cells


def predict(model: Model, inputs: Cells, headers: Cells | None) -> Cells:
    values, rows = read_rows(model, inputs, headers)
    return [[cell] for cell in _numbers(evaluate(model.formula, values, rows), _blank(model, values, rows))]


def leaf(model: Model, inputs: Cells, headers: Cells | None) -> Cells:
    names = [found.name for found in leaves(model.formula)]
    trees = [name for name, family in host().families.items() if family.single_tree]
    if len(names) == 1 and model.family not in trees:
        raise FormulaFitError(
            f"This {model.family} model is not a single tree, so it has no leaves. Try {' or '.join(trees)}."
        )
    numbers = leaf_numbers(model.formula, *read_rows(model, inputs, headers))
    return [[names[number] if number >= 0 else CellError.NOT_AVAILABLE] for number in numbers]


def in_range(model: Model, inputs: Cells, headers: Cells | None) -> Cells:
    if any(column.low is None and not column.is_category for column in model.used):
        raise FormulaFitError("This model has no training range. Give FF_MODEL the data as well as the formula.")
    values, rows = _with_watched(model, inputs, headers)
    faults: list[list[str]] = [[] for _ in range(rows)]
    for column in (c for c in (*model.used, *model.watched) if c.header in values):
        found, tests = values[column.header], []
        if column.header in model.formula.headers:
            words = "is blank or an unseen category" if column.is_category else "is not a number"
            tests += [(column.blank(found), words)]
        if column.low is None or column.high is None:
            tests += [(column.beyond(found), "differs from the training rows")]
        else:
            tests += [
                (found < column.low, f"is below {column.low:g}"),
                (found > column.high, f"is above {column.high:g}"),
            ]
        for holds, words in tests:
            for row in np.flatnonzero(holds):
                faults[row].append(f"{column.header} {words}")
    far = region.distance(values) > 1 if (region := model.flag_region) else np.zeros(rows, dtype=bool)
    doubts = [found or [FAR] * bool(far[row]) for row, found in enumerate(faults)]
    for row in np.flatnonzero((evaluate(model.formula, values, rows) <= 0) & model.target.is_positive):
        doubts[row] = [*doubts[row], NOT_POSITIVE]
    return [[not found, _one_cell("; ".join(why))] for found, why in zip(faults, doubts, strict=True)]


def interval(model: Model, inputs: Cells, level: float | None, side: str | None, headers: Cells | None) -> Cells:
    from formulafit.applying.predictions import flags

    side = (side or "both").lower()
    if side not in ("both", "lower"):
        raise FormulaFitError(f'side must be "both" or "lower", not {side!r}.')
    values, rows = _with_watched(model, inputs, headers)
    table = values or {"row": np.arange(rows)}
    if side == "lower":
        limits = [model.lower_bound(table, 0.95 if level is None else level)]
    else:
        limits = list(model.interval(table, 0.9 if level is None else level))
    blank = _blank(model, values, rows)
    columns = [*(_numbers(limit, blank) for limit in limits), [_one_cell(flag) for flag in flags(model, table)]]
    return [list(row) for row in zip(*columns, strict=True)]


def _one_cell(text: str) -> str:
    # Text that ran on into the next row would put the results out of step with their inputs.
    return text if len(text) <= 240 else text[:240] + "..."
