"""A workbook as the buttons see it, in any host. Nothing here writes to a cell that holds something."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import platformdirs
from xlsxwriter.utility import xl_range

from formulafit.addin.block import MAX_BLOCK_ROWS, TITLE, block_height, is_header
from formulafit.addin.cells import MAX_CELLS, Cells, as_cells
from formulafit.addin.ribbon import NAME_PREFIX
from formulafit.core.errors import FormulaFitError

_LAST_COLUMN = 16_384
_LAST_ROW = 1_048_576
_MAX_COLUMNS_PASSED = 200


class Area(NamedTuple):
    """Rows and columns count from 1, and both ends are included."""

    sheet: str
    top: int
    left: int
    bottom: int
    right: int

    @property
    def address(self) -> str:
        return str(xl_range(self.top - 1, self.left - 1, self.bottom - 1, self.right - 1))


class Document(ABC):
    """A host supplies the abstract methods."""

    # The settings of the exporter excel-formula for what `fill_column` takes.
    syntax: ClassVar[Mapping[str, str]] = {}

    @abstractmethod
    def path(self) -> Path | None:
        """Its file, if that is on this computer."""

    @abstractmethod
    def names(self) -> Iterable[str]:
        """Those of its sheets and its defined names."""

    @abstractmethod
    def values(self, area: Area) -> list[list[Any]]:
        """Every cell of the area, with dates as text and errors as #N/A."""

    @abstractmethod
    def is_free(self, column: Area) -> bool:
        """Whether the cells are in view, not merged, and without any value or formula."""

    @abstractmethod
    def add_sheet(self, title: str, name: str, block: Cells) -> None:
        """A last sheet with a block as values, and a defined name for the block."""

    @abstractmethod
    def fill_column(self, column: Area, heading: str, formula: str) -> None:
        """A heading in the top cell. Below it the formula of the next row, adjusted for each."""

    @abstractmethod
    def show_progress(self, fraction: float | None, message: str) -> None: ...

    def folder(self) -> Path:
        """The workbook's folder, or Documents if it has none on this computer that can be written."""
        path = self.path()
        return path.parent if path and os.access(path.parent, os.W_OK) else platformdirs.user_documents_path()

    def table(self, area: Area) -> Cells:
        """The same cells as a worksheet function gets, so that both find the same stored model."""
        if (area.bottom - area.top + 1) * (area.right - area.left + 1) > MAX_CELLS:
            raise FormulaFitError(f"The selection has over {MAX_CELLS:,} cells. Select just the table's own rows.")
        return as_cells(self.values(area))

    def block_at(self, cell: Area) -> Cells:
        """The two columns of the model block that holds this cell."""
        top, left = max(1, cell.top - MAX_BLOCK_ROWS), max(1, cell.left - 1)
        corner = min(cell.top + MAX_BLOCK_ROWS, _LAST_ROW), min(cell.left + 1, _LAST_COLUMN)
        rows = self.values(Area(cell.sheet, top, left, *corner))
        for first in range(cell.top - top, -1, -1):
            for column in range(cell.left - left, -1, -1):
                if rows[first][column] == TITLE:
                    block = as_cells([row[column : column + 2] for row in rows[first:]])
                    for number, row in enumerate(block):
                        if is_header(row[-1]):
                            height = number + 1 + block_height(str(row[-1]))
                            if top + first + height > cell.top:
                                return block[:height]
                            break
        raise FormulaFitError(f"The cell {cell.address} is not in a model block. Make one with Train or FF_TRAIN.")

    def add_block(self, block: Cells) -> str:
        """Put a block on a new sheet, as values. Returns the name that is defined for it."""
        taken = {name.casefold() for name in self.names()}
        number = next(n for n in count(1) if not taken & {f"model {n}", f"{NAME_PREFIX}{n}".casefold()})
        self.add_sheet(f"Model {number}", name := f"{NAME_PREFIX}{number}", block)
        return name

    def empty_column(self, table: Area) -> Area:
        """The nearest free column to the right of a table."""
        for column in range(table.right + 1, min(table.right + _MAX_COLUMNS_PASSED, _LAST_COLUMN) + 1):
            if self.is_free(area := table._replace(left=column, right=column)):
                return area
        raise FormulaFitError("There is no empty column beside the table. Insert one, and try again.")
