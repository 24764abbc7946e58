"""One pass over a column's cells, fast for plain numbers and thorough for the rest."""

import re
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from formulafit.core.columns import Floats, Ints, Mask, Values
from formulafit.core.table.values.cells import Kind, Parsed, cell_text, parse_cell
from formulafit.core.table.vocabulary import ERROR_CODES

Kinds = NDArray[np.uint8]

_NUMBER_TYPES = frozenset([float, int, np.float64, np.float32, np.int64, np.int32])
_PLAIN = re.compile(r" *[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)? *", re.ASCII)
_END = "\x1f"
_DIGIT, _MARK, _SIGN, _FOREIGN = 1, 2, 4, 8


@dataclass(frozen=True, eq=False)
class Scan:
    """A column, cell by cell.

    `pointed` tells the plain numbers that are written with `mark`, which `values` takes for a decimal mark.
    `odd` tells the other cells with text, whose details `parse_cell` gives.
    """

    cells: Values
    kinds: Kinds
    values: Floats
    mark: str
    pointed: Mask
    odd: Mask

    def take(self, rows: Ints) -> "Scan":
        """Some rows, given in rising order."""
        at = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
        return Scan(self.cells[at], self.kinds[at], self.values[at], self.mark, self.pointed[at], self.odd[at])

    def text(self, row: int) -> str:
        return "" if self.kinds[row] == Kind.BLANK else cell_text(self.cells[row])

    def odd_numbers(self) -> dict[int, Parsed]:
        """The numbers that are not written plainly, by position."""
        rows = np.flatnonzero(self.odd & np.isin(self.kinds, (Kind.NUMBER, Kind.SUFFIXED)))
        return {row: parse_cell(cell_text(self.cells[row])) for row in rows.tolist()}


def _plain_numbers(texts: list[str], joined: str, mark: str) -> tuple[Floats, Mask, Mask]:
    """The values of the plain numbers, NaN elsewhere; which are written with `mark`; which cells have text.

    The characters of all cells are classed at once, which is several times faster than a pattern for each.
    """
    classes = np.full(256, _FOREIGN, dtype=np.uint8)
    for characters, kind in (("0123456789", _DIGIT), (mark, _MARK), ("+-eE ", _SIGN), (_END, 0)):
        classes[list(characters.encode())] = kind
    codes = np.frombuffer(f"{_END}{joined}".encode(errors="replace"), dtype=np.uint8)
    found = np.bitwise_or.reduceat(classes[codes], np.flatnonzero(codes == ord(_END)))
    simple = found & (_DIGIT | _FOREIGN) == _DIGIT
    texts = texts if mark == "." else joined.replace(",", ".").split(_END)
    values = np.full(len(texts), np.nan)
    try:
        values[simple] = np.fromiter(map(float, compress(texts, simple.tolist())), dtype=np.float64)
    except ValueError:  # 87-89 and 1 234 have only the characters of numbers
        simple &= np.fromiter(map(_PLAIN.fullmatch, texts), dtype=bool)
        values[simple] = np.fromiter(map(float, compress(texts, simple.tolist())), dtype=np.float64)
    return values, simple & (found & _MARK > 0), found > 0


def is_error_code(values: Floats) -> Mask:
    return (values >= ERROR_CODES.start) & (values < ERROR_CODES.stop)


def scan_column(cells: Values) -> Scan:
    size, mark = len(cells), "."
    values, pointed, odd = np.full(size, np.nan), np.zeros(size, dtype=bool), np.zeros(size, dtype=bool)
    texts = cells.tolist() if cells.dtype == object else []
    rows = np.arange(len(texts))
    if cells.dtype != object:
        values[:] = cells
    elif set(map(type, texts)) != {str}:
        stored = np.fromiter(map(_NUMBER_TYPES.__contains__, map(type, texts)), dtype=bool)
        values[stored] = cells[stored].astype(np.float64)
        rows = np.flatnonzero(~stored)
        texts = [cell_text(cell) for cell in cells[rows]]
    if texts:
        joined = _END.join(texts)
        if joined.count(_END) >= len(texts):
            texts = [text.replace(_END, " ") for text in texts]
            joined = _END.join(texts)
        mark = "," if joined.count(",") > joined.count(".") else "."
        values[rows], pointed[rows], odd[rows] = _plain_numbers(texts, joined, mark)
    odd &= np.isnan(values)
    kinds = np.select([np.isfinite(values), np.isinf(values)], [Kind.NUMBER, Kind.MISSING]).astype(np.uint8)
    values[np.isinf(values)] = np.nan
    parsed = [parse_cell(cell_text(cell)) for cell in cells[odd]]
    kinds[odd] = [cell.kind for cell in parsed]
    values[odd] = [cell.value for cell in parsed]
    errors = is_error_code(values)
    kinds[errors], values[errors] = Kind.MISSING, np.nan
    return Scan(cells, kinds, values, mark, pointed & ~errors, (odd | errors) & (kinds != Kind.BLANK))
