"""A range's values as they are in its cells. xlwings alone rounds currency, and on a Mac it loses errors."""

from __future__ import annotations

from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING, Any

from formulafit.addin.cells import CellError, as_rows
from formulafit.addin.excel.udfs import with_errors
from formulafit.core.errors import FormulaFitError

if TYPE_CHECKING:
    from xlwings import Range

Rows = list[list[Any]]


def values(area: Range) -> Rows:
    """Numbers with all their digits, dates as text, and every error as #N/A."""
    if area.sheet.book.app.hwnd is None:  # only Windows has window handles
        return _mac_values(area)
    return with_errors(_merged(as_rows(area.api.Value), as_rows(area.api.Value2)))


def _merged(typed: Rows, exact: Rows) -> Rows:
    """Value rounds currency to four decimals, and Value2 hides dates."""
    pairs = (zip(*rows, strict=True) for rows in zip(typed, exact, strict=True))
    return [[str(a.date()) if isinstance(a, datetime) else None if b == "" else b for a, b in row] for row in pairs]


def _mac_values(area: Range) -> Rows:
    """Asked for several cells of which one is an error, Excel leaves that one out, or crashes.

    In every language an error is shown with a # in front, so such cells are asked for one by one.
    """
    shown = as_rows(area.api.string_value.get())
    if not any(_may_be_error(text) for row in shown for text in row):
        return _mac_read(area)
    known: dict[str, Any] = {}
    columns = []
    for number, texts in enumerate(zip(*shown, strict=True)):
        column: list[Any] = []
        for doubtful, run in groupby(texts, _may_be_error):
            if not doubtful:
                column += [cell for (cell,) in _mac_read(area[len(column), number].resize(len(list(run)), 1))]
                continue
            for text in run:
                # A column that is too narrow shows ### for any value.
                if text not in known or not text.strip("#"):
                    known[text] = _mac_cell(area[len(column), number])
                column.append(known[text])
        columns.append(column)
    return [list(row) for row in zip(*columns, strict=True)]


def _may_be_error(shown: Any) -> bool:
    return str(shown).startswith("#")


def _mac_cell(cell: Range) -> Any:
    value = cell.api.value.get()
    is_value = isinstance(value, str | float | int | datetime) and value != ""
    return _mac_read(cell)[0][0] if is_value else CellError.NOT_AVAILABLE.value


def _mac_read(area: Range) -> Rows:
    typed, exact = as_rows(area.api.value.get()), as_rows(area.api.value2.get())
    if [len(row) for row in typed] != [area.shape[1]] * area.shape[0]:
        raise FormulaFitError(f"Excel cannot hand over {area.address}. Clear the error cells in it, and try again.")
    return _merged(typed, exact)
