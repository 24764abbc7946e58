"""An Excel workbook as the buttons' document."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from openpyxl.formula.translate import Translator

from formulafit.addin.cells import Cells, as_rows
from formulafit.addin.document import Area, Document
from formulafit.addin.excel.values import values

if TYPE_CHECKING:
    from xlwings import Book, Range


class Workbook(Document):
    def __init__(self, book: Book) -> None:
        self.book = book

    def area(self, sheet: str, address: str) -> Area:
        found = self.book.sheets[sheet].range(address)
        return Area(sheet, found.row, found.column, found.row + found.shape[0] - 1, found.column + found.shape[1] - 1)

    def _range(self, area: Area) -> Range:
        return self.book.sheets[area.sheet].range((area.top, area.left), (area.bottom, area.right))

    def path(self) -> Path | None:
        # xlwings fails in several ways when it cannot find the local copy of a OneDrive or SharePoint workbook.
        with suppress(Exception):
            if (path := Path(self.book.fullname)).is_absolute():
                return path
        return None

    def names(self) -> Iterable[str]:
        return [item.name for item in (*self.book.sheets, *self.book.names)]

    def values(self, area: Area) -> list[list[Any]]:
        return values(self._range(area))

    def is_free(self, column: Area) -> bool:
        cells = self._range(column)
        if cells.column_width == 0 or cells.merge_cells is not False:
            return False
        # A formula may show nothing, and a spilled value has no formula.
        return not any(_formulas(cells)) and all(cell is None for (cell,) in values(cells))

    def add_sheet(self, title: str, name: str, block: Cells) -> None:
        sheet = self.book.sheets.add(title, after=self.book.sheets[len(self.book.sheets) - 1])
        sheet.range((1, 1), (len(block), 2)).value = [[_as_typed(cell) for cell in row] for row in block]
        sheet.range("A:A").column_width = 20
        sheet.range("B:B").column_width = 110
        self.book.names.add(name, f"='{sheet.name}'!$A$1:$B${len(block)}")

    def fill_column(self, column: Area, heading: str, formula: str) -> None:
        body = self._range(column._replace(top=column.top + 1))
        _fill(body, formula)
        # Under a filter, Excel writes only to the rows in view, unless none of a range's rows is.
        moved, row = Translator(formula, "A1"), 0
        for written, run in groupby(_formulas(body), bool):
            height = len(list(run))
            if not written:
                _fill(body[row, 0].resize(height, 1), moved.translate_formula(row_delta=row))
            row += height
        self._range(column._replace(bottom=column.top)).value = _as_typed(heading)

    def show_progress(self, fraction: float | None, message: str) -> None:
        self.book.app.status_bar = f"formulafit: {message}" + ("" if fraction is None else f" {fraction:.0%}")


def _as_typed(cell: Any) -> Any:
    # Excel reads what it is given as if it were typed. The apostrophe keeps text from becoming a formula or a date.
    return f"'{cell}" if isinstance(cell, str) and cell else cell


def _fill(area: Range, formula: str) -> None:
    if area.number_format in ("@", None):
        # Cells formatted as text would show the formula instead of calculating it.
        area.number_format = "0.00"
    area.formula = formula


def _formulas(column: Range) -> list[str]:
    return [cell for row in as_rows(column.formula) for cell in row]
