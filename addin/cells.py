"""Cell values as they pass between a spreadsheet and the worksheet functions."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from enum import StrEnum
from numbers import Real
from typing import Any, NamedTuple

from formulafit.core.errors import FormulaFitError

Cell = float | str | bool | None
Cells = list[list[Cell]]

# A VBA function fails with #VALUE! if its array holds text over 255 characters, or has more rows than this.
MAX_TEXT = 250
MAX_ROWS = 65_535
MAX_SINGLE_TEXT = 32_767
MAX_CELLS = 3_000_000

# Every failure starts with this, so that a function can pass on the failure of the one before it.
FAILURE = "formulafit: "


class CellError(StrEnum):
    """A result that each host turns into its own error value."""

    NOT_AVAILABLE = "#N/A"
    NUMBER = "#NUM!"


class Caller(NamedTuple):
    """The calling workbook's folder, and how its user types formulas."""

    folder: str = ""
    separator: str = ","
    decimal: str = "."
    language: str = "en"


def as_rows(value: Any) -> list[list[Any]]:
    """A host gives one cell as a value, and may give one row as a list."""
    rows = value if isinstance(value, list | tuple) else [value]
    return [list(row) for row in (rows if rows and isinstance(rows[0], list | tuple) else [rows])]


def as_cells(value: Any) -> Cells:
    """A value, a row or a list of rows as a rectangle, without blank rows below or blank columns to the right.

    So a range, a larger one and a whole-column reference all give the same cells.
    """
    rows = as_rows(value)
    height = len(rows)
    while height and all(cell is None or cell == "" for cell in rows[height - 1]):
        height -= 1
    if height and height * len(rows[0]) > MAX_CELLS:
        raise FormulaFitError(f"The range has over {MAX_CELLS:,} cells. Use the formulafit command for such a table.")
    cells = [[cell if type(cell) is float else _plain(cell) for cell in row] for row in rows[:height]]
    width = max(map(len, cells), default=0)
    cells = [row if len(row) == width else row + [None] * (width - len(row)) for row in cells]
    used = width
    while used and all(row[used - 1] is None for row in cells):
        used -= 1
    return cells if used == width else [row[:used] for row in cells]


def _plain(cell: Any) -> Cell:
    if cell is None or isinstance(cell, str | bool):
        return None if cell == "" else cell
    return float(cell) if isinstance(cell, Real) else str(cell)


def filled(cells: Cells) -> list[Cell]:
    """The cells that hold something, row by row."""
    return [cell for row in cells for cell in row if cell is not None]


def as_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return "" if cell is None else str(cell).strip()


def as_result(rows: Iterable[Sequence[Any]]) -> Cells:
    """Rows as a rectangle that any host can show. NaN becomes #N/A, and long text runs on in the rows below."""
    given = [[cell if type(cell) is float and math.isfinite(cell) else _shown(cell) for cell in row] for row in rows]
    width = max(map(len, given), default=0)
    if len(given) == width == 1:
        if isinstance(text := given[0][0], str) and len(text) > MAX_SINGLE_TEXT:
            raise FormulaFitError("The text is too long for a cell. Export the model to a file instead.")
        return given
    result: Cells = []
    for row in given:
        row += [""] * (width - len(row))
        if any(isinstance(cell, str) and len(cell) > MAX_TEXT for cell in row):
            result += _continued(row)
        else:
            result.append(row)
    if len(result) > MAX_ROWS:
        raise FormulaFitError(f"A function can return {MAX_ROWS:,} rows at most. Split the range in parts.")
    return result or [[""]]


def _shown(cell: Any) -> Cell:
    if isinstance(cell, Real) and not isinstance(cell, bool):
        return float(cell) if math.isfinite(cell) else CellError.NOT_AVAILABLE
    return cell if isinstance(cell, str | bool) else "" if cell is None else str(cell)


def _continued(row: list[Cell]) -> Cells:
    parts = [wrapped(cell, MAX_TEXT) if isinstance(cell, str) and len(cell) > MAX_TEXT else [cell] for cell in row]
    return [[part[line] if line < len(part) else "" for part in parts] for line in range(max(map(len, parts)))]


def wrapped(text: str, width: int) -> list[str]:
    # The hyphen in 1e-05 is no place for a break.
    return textwrap.wrap(text, width, break_on_hyphens=False) or [""]
