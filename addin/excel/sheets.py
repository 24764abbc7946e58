"""Reading and writing a workbook for the buttons. Nothing here writes to a cell that holds something."""

from __future__ import annotations

import os
from contextlib import suppress
from itertools import count, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs
from openpyxl.formula.translate import Translator

from formulafit.addin.block import MAX_BLOCK_ROWS, TITLE, block_height, is_header
from formulafit.addin.cells import MAX_CELLS, Cells, as_cells, as_rows
from formulafit.addin.excel.ribbon import NAME_PREFIX
from formulafit.addin.excel.values import values
from formulafit.core.errors import FormulaFitError

if TYPE_CHECKING:
    from xlwings import Book, Range

_LAST_COLUMN = 16_384
_LAST_ROW = 1_048_576
_MAX_COLUMNS_PASSED = 200


def folder_of(book: Book) -> Path:
    """The workbook's folder, or Documents if it has none on this computer that can be written."""
    # xlwings fails in several ways when it cannot find the local copy of a OneDrive or SharePoint workbook.
    with suppress(Exception):
        if (path := Path(book.fullname)).is_absolute() and os.access(path.parent, os.W_OK):
            return path.parent
    return platformdirs.user_documents_path()


def table_cells(area: Range) -> Cells:
    """The same cells as a worksheet function gets, so that both find the same stored model."""
    if area.shape[0] * area.shape[1] > MAX_CELLS:
        raise FormulaFitError(f"The selection has over {MAX_CELLS:,} cells. Select just the table's own rows.")
    return as_cells(values(area))


def block_at(cell: Range) -> Cells:
    """The two columns of the model block that holds this cell."""
    top, left = max(1, cell.row - MAX_BLOCK_ROWS), max(1, cell.column - 1)
    corner = min(cell.row + MAX_BLOCK_ROWS, _LAST_ROW), min(cell.column + 1, _LAST_COLUMN)
    rows = values(cell.sheet.range((top, left), corner))
    for first in range(cell.row - top, -1, -1):
        for column in range(cell.column - left, -1, -1):
            if rows[first][column] == TITLE:
                block = as_cells([row[column : column + 2] for row in rows[first:]])
                for number, row in enumerate(block):
                    if is_header(row[-1]):
                        height = number + 1 + block_height(str(row[-1]))
                        if top + first + height > cell.row:
                            return block[:height]
                        break
    raise FormulaFitError(f"The cell {cell.address} is not in a model block. Make one with Train or FF_TRAIN.")


def add_block(book: Book, block: Cells) -> str:
    """Put a block on a new sheet, as values. Returns the name that is defined for it."""
    taken = {item.name.casefold() for item in (*book.sheets, *book.names)}
    number = next(n for n in count(1) if not taken & {f"model {n}", f"{NAME_PREFIX}{n}".casefold()})
    sheet = book.sheets.add(f"Model {number}", after=book.sheets[len(book.sheets) - 1])
    sheet.range((1, 1), (len(block), 2)).value = [[_as_typed(cell) for cell in row] for row in block]
    sheet.range("A:A").column_width = 20
    sheet.range("B:B").column_width = 110
    book.names.add(f"{NAME_PREFIX}{number}", f"='{sheet.name}'!$A$1:$B${len(block)}")
    return f"{NAME_PREFIX}{number}"


def _as_typed(cell: Any) -> Any:
    # Excel reads what it is given as if it were typed. The apostrophe keeps text from becoming a formula or a date.
    return f"'{cell}" if isinstance(cell, str) and cell else cell


def empty_column(table: Range) -> Range:
    """The nearest column to the right of a table that is in view, and empty in all the table's rows."""
    top, bottom, first = table.row, table.row + table.shape[0] - 1, table.column + table.shape[1]
    for column in range(first, min(first + _MAX_COLUMNS_PASSED, _LAST_COLUMN + 1)):
        area = table.sheet.range((top, column), (bottom, column))
        if area.column_width == 0 or area.merge_cells is not False:
            continue
        # A formula may show nothing, and a spilled value has no formula.
        if not any(_formulas(area)) and all(cell is None for (cell,) in values(area)):
            return area
    raise FormulaFitError("There is no empty column beside the table. Insert one, and try again.")


def fill_column(area: Range, heading: str, header_rows: int, formula: str) -> None:
    """A heading in the last header row; below it the first row's formula, which Excel adjusts for each row."""
    top, bottom = area.row + header_rows, area.row + area.shape[0] - 1
    body = area.sheet.range((top, area.column), (bottom, area.column))
    _fill(body, formula)
    # Under a filter, Excel writes only to the rows in view, unless none of a range's rows is.
    moved, row = Translator(formula, "A1"), 0
    for written, run in groupby(_formulas(body), bool):
        height = len(list(run))
        if not written:
            _fill(body[row, 0].resize(height, 1), moved.translate_formula(row_delta=row))
        row += height
    area.sheet.range((top - 1, area.column)).value = _as_typed(heading)


def _fill(area: Range, formula: str) -> None:
    if area.number_format in ("@", None):
        # Cells formatted as text would show the formula instead of calculating it.
        area.number_format = "0.00"
    area.formula = formula


def _formulas(column: Range) -> list[str]:
    return [cell for row in as_rows(column.formula) for cell in row]
