"""The values of a model's inputs in new data."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec.structs import replace

from formulafit.core.columns import Column, Floats, Values
from formulafit.core.errors import FormulaFitError
from formulafit.core.table.dimensions import conversion
from formulafit.core.table.memory import as_cells, equal_lengths
from formulafit.core.table.names import header_words, match_columns, other_unit, shown
from formulafit.core.table.reader import load_table
from formulafit.core.table.table import DataTable, TableColumn
from formulafit.core.table.units import FRACTION, PURE, unit_key
from formulafit.core.table.values.cells import Kind, cell_text, level_key, text_key
from formulafit.core.table.values.columns import numbers_among
from formulafit.core.table.values.decimals import decimal_question, proved_marks, settle
from formulafit.core.table.values.scan import is_error_code, scan_column
from formulafit.core.table.vocabulary import DITTO, TRUTH, UNIT_HEADER


def _levels(cells: Iterable[Any], column: Column) -> Values:
    texts = [cell_text(cell) for cell in cells]
    levels = column.levels or column.named
    known = {text_key(level): level for level in levels}
    found: dict[str, str | None] = {}
    for text in set(texts):
        found[text] = known.get(
            text_key(text), None if column.levels or not level_key(text) else " ".join(text.split())
        )
    found |= {level: level for level in levels}
    return np.array([found[text] for text in texts], dtype=object)


def _per_hundred(column: Column) -> float:
    """What a cell that reads `100%` is worth in the model's column."""
    unmarked_fraction = not column.unit and column.high is not None and column.high <= 1
    return 1.0 if column.unit == FRACTION or unmarked_fraction else 100.0


def converted(values: Floats, given: str, wanted: str) -> Floats:
    """`values` in the `wanted` unit, less the noise in their last digits; NaN if the units are unlike."""
    factor, addend = conversion(given, wanted or PURE) or (np.nan, 0)
    return np.array([float(f"{value:.12g}") for value in (values * factor + addend).tolist()])


def conversion_notes(table: DataTable, columns: Sequence[Column], *, others: Iterable[str] = ()) -> list[str]:
    """A sentence for each column that `input_values` converts."""
    matched = match_columns(table.columns, columns, others=others, units=table.units, converting=True)
    found = [(matched[c.header], other_unit(c, matched[c.header], table.units), c.unit) for c in columns]
    return [conversion_note(*entry) for entry in found if entry[1]]


def conversion_note(header: str, given: str, wanted: str) -> str:
    given, wanted = ("a pure number" if unit in ("", PURE) else unit for unit in (given, wanted))
    return f"Converted {shown(header)} from {given} to {wanted}, as the model has it."


def _numbers(cells: Values, column: Column, marks: Iterable[Values] = ()) -> Floats:
    """Cells as numbers. The other columns in `marks` may settle a `1,234`."""
    if cells.dtype != object or all(type(cell) in (float, int) for cell in cells):
        values = cells.astype(np.float64)
        return np.where(np.isfinite(values) & ~is_error_code(values), values, np.nan)
    scan = scan_column(cells)
    own = proved_marks(scan)
    values, doubts = settle(scan, own, own.union(*(proved_marks(scan_column(c)) for c in marks)), "", "")
    if doubts:
        examples, places = [scan.text(row) for row in doubts[:4]], (f"row {row + 1}" for row in doubts)
        raise FormulaFitError(decimal_question(shown(column.header), examples, places, len(doubts)))
    for row, cell in scan.odd_numbers().items():
        if cell.suffix == "%":
            values[row] /= 100 / _per_hundred(column)
        elif cell.suffix and column.unit and unit_key(cell.suffix) != unit_key(column.unit):
            values[row] = converted(values[row : row + 1], cell.suffix, column.unit)[0]
    for row in np.flatnonzero(scan.kinds == Kind.WORD).tolist():
        values[row] = TRUTH.get(scan.text(row).strip().casefold(), np.nan)
    return values


def _with_zeros(values: Floats, cells: Values, column: Column) -> Floats:
    for row in np.flatnonzero(np.isnan(values)) if column.zeros else ():
        if text_key(cell_text(cells[row])) in column.zeros:
            values[row] = 0
    return values


def _from_table(read: TableColumn, column: Column) -> Values:
    if column.is_category:
        # A few rows of 1, 2 and 3a, or of a level N/A, are read as numbers or blanks: go back to their text.
        written = np.array([isinstance(c, str) and c.strip() not in DITTO and bool(c) for c in read.cells], dtype=bool)
        return _levels(np.where(written & ~(read.present & read.is_text), read.cells, read.values), column)
    if read.ambiguity:
        raise FormulaFitError(read.ambiguity)
    values = _with_zeros(_numbers(read.values, column), read.cells, column)
    values[np.isin(values, [mark for mark in column.missing if mark not in numbers_among(read.real)])] = np.nan
    if read.percent_signs:
        return values / (100 / _per_hundred(column))
    if read.unit == FRACTION:
        # A model from a range or an xls file has learned the stored 0.16, even under a header that says %.
        stored = column.high is not None and column.high <= 1 and bool((values * 100 > 2).any())
        return values if stored else values * _per_hundred(column)
    return values


@lru_cache(maxsize=4096)
def _names_units(header: str) -> bool:
    return bool(UNIT_HEADER.search(header_words(header)))


def input_values(data: Any, columns: Sequence[Column], *, others: Iterable[str] = ()) -> dict[str, Values]:
    """Each column's values in a table, a file, or a mapping of header to a value or values.

    Numbers are float64 in the column's unit, with NaN for a blank or text. A category has its own spelling of each
    level, with None for a blank or an unseen one. `others` is as for `match_columns`.
    """
    own = {column.header for column in columns}
    # A mapping is read without pandas, unless one of its columns gives another's unit.
    if not isinstance(data, Mapping) or any(_names_units(cell_text(name)) for name in data.keys() - own):
        table = load_table(data)
        with table.seeking(column.header for column in columns):
            matched = match_columns(table.columns, columns, others=others, units=table.units, converting=True)
        return _in_own_units(columns, matched, table.units, lambda c: _from_table(table.columns[matched[c.header]], c))
    given = {cell_text(name): values for name, values in data.items()}
    matched = match_columns(given, columns, others=others, converting=True)
    cells = equal_lengths({header: as_cells(given[name]) for header, name in matched.items()})
    numeric = [cells[column.header] for column in columns if not column.is_category]

    def read(column: Column) -> Values:
        own = cells[column.header]
        return _levels(own, column) if column.is_category else _with_zeros(_numbers(own, column, numeric), own, column)

    return _in_own_units(columns, matched, {}, read)


def _in_own_units(
    columns: Sequence[Column], matched: Mapping[str, str], units: Mapping[str, str], read: Callable[[Column], Values]
) -> dict[str, Values]:
    """Each column is read in the unit that the data gives it, and then converted."""
    values = {}
    for column in columns:
        unit = other_unit(column, matched[column.header], units)
        values[column.header] = converted(read(replace(column, unit=unit)), unit, column.unit) if unit else read(column)
    return values
