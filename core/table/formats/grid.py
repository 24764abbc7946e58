"""A rectangle of cells that knows its place in its file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from formulafit.core.columns import Ints, Values
from formulafit.core.errors import FormulaFitError
from formulafit.core.table.limits import check_shape

_RANGE = re.compile(r"\$?([A-Z]{1,3})?\$?([1-9]\d{0,8})?:\$?([A-Z]{1,3})?\$?([1-9]\d{0,8})?")


@dataclass(frozen=True, eq=False)
class Grid:
    """`rows` has the number of each row of `cells`, from 1; `left` is the first column's index, from 0.

    A text file also has its `separator`, and in `lengths` the number of fields on each row.
    `percent` has the indexes of the columns that a workbook formats as percentages.
    """

    source: str
    cells: Values
    rows: Ints
    left: int = 0
    sheet: str | None = None
    form: str = ""
    separator: str = ""
    encoding: str = ""
    lengths: Ints | None = None
    percent: frozenset[int] = frozenset()

    @classmethod
    def of(cls, source: str, rows: Iterable[Sequence[Any]], first_row: int = 1, **details: Any) -> "Grid":
        """The rows that hold anything, padded to one width."""
        numbers, kept = [], []
        for number, row in enumerate(rows, first_row):
            if any(row) or row.count("") + row.count(None) < len(row):
                numbers.append(number)
                kept.append(row)
        lengths = np.fromiter(map(len, kept), dtype=np.int64, count=len(kept))
        width = int(lengths.max(initial=0))
        check_shape(source, len(kept), width)
        for short in np.flatnonzero(lengths < width):
            kept[short] = [*kept[short], *[""] * (width - lengths[short])]
        cells = np.empty((len(kept), width), dtype=object)
        if kept:
            cells[:] = kept
        ragged = lengths if details.get("separator") else None
        return cls(source, cells, np.array(numbers, dtype=np.int64), lengths=ragged, **details)

    def address(self, row: int, column: int) -> str:
        return str(xl_rowcol_to_cell(self.rows[row] - 1, self.left + column))

    def within(self, area: str) -> "Grid":
        """The cells of a range such as `B3:H40`, `B:H`, `3:40` or `B3:H`."""
        match = _RANGE.fullmatch(area.upper().replace(" ", ""))
        if not match or not any(match.groups()):
            raise FormulaFitError(f"{area!r} is not a range of cells. Write it like B3:H40, B:H or 3:40.")
        top, bottom = sorted([int(match[2] or 1), int(match[4] or 10**9)])
        left, right = sorted(xl_cell_to_rowcol(f"{letters}1")[1] for letters in (match[1] or "A", match[3] or "ZZZ"))
        rows = (self.rows >= top) & (self.rows <= bottom)
        cells = self.cells[rows, max(left - self.left, 0) : max(right + 1 - self.left, 0)]
        source = f"The range {area} of {self.source}"
        return replace(self, source=source, cells=cells, rows=self.rows[rows], left=max(left, self.left), lengths=None)
