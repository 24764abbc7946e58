"""The model as a workbook stores it, on a hidden sheet, with what is needed to notice edits to the others.

The table's rows are not stored twice, so deleting them from the Data sheet removes them from the file.
"""

import base64
import hashlib
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from formulafit.core.columns import Values
from formulafit.core.model import Model
from formulafit.core.stored.modelfile import dumps
from formulafit.exporters.excel.book import Book, Sheet, Value
from formulafit.exporters.excel.syntax import TOKEN

SHEET = "formulafit"
FORMAT = "formulafit-workbook"
VERSION = 2
DATA_NAME, GROUPS_NAME, UNSEEN_NAME = "Data_rows", "Data_groups", "Data_unseen"
FIRST_CHUNK_ROW = 2
_CHUNK = 30_000


class Block(Struct, array_like=True):
    """A named range that defines the model, as it was written. A formula starts with `=`.

    The formulas still work if an `elastic` one gets empty rows or columns, or if its rows are sorted together with
    the range `numbers`, which counts them.
    """

    name: str
    sheet: str
    rows: Sequence[Sequence[Value]]
    elastic: bool = False
    numbers: str = ""


class StoredRows(Struct):
    """A digest of the Data sheet's rows. Version 1 kept their numbers and groups here, and not on that sheet."""

    digest: str
    count: int = 0
    unseen: bool = False
    rows: list[int] | None = None
    groups: list[int] | None = None


class Stored(Struct):
    model: msgspec.Raw
    blocks: list[Block]
    data: StoredRows | None = None


def seal(sheet: Sheet, name: str, top: int, left: int, rows: Sequence[Sequence[Value]], **kind: Any) -> Block:
    """Name a range, so that it is found again after it has been moved, and remember its content."""
    sheet.define(name, top, left, top + len(rows) - 1, left + len(rows[0]) - 1)
    return Block(name, sheet.name, rows, **kind)


def write_stored(book: Book, model: Model, blocks: list[Block], data: StoredRows | None) -> None:
    content = msgspec.json.encode(Stored(msgspec.Raw(dumps(model)), blocks, data))
    text = base64.b64encode(zlib.compress(content)).decode()
    sheet = book.sheet(SHEET, [24, 8])
    sheet.page.hide()
    sheet.put(0, 0, FORMAT)
    sheet.put(0, 1, VERSION)
    sheet.put(1, 0, "formulafit.load reads the model from this sheet. It holds none of the table's rows.")
    for row, start in enumerate(range(0, len(text), _CHUNK), start=FIRST_CHUNK_ROW):
        sheet.put(row, 0, text[start : start + _CHUNK])


def digest(columns: Iterable[Values]) -> str:
    """A fingerprint of columns that survives a program's rounding of their last digits."""
    found = hashlib.sha256()
    for column in columns:
        if column.dtype == object:
            found.update(msgspec.json.encode(column.tolist()))
        else:
            mantissa, exponent = np.frexp(np.nan_to_num(column.astype(np.float64)))
            found.update((np.ldexp(np.round(mantissa * 2**30), exponent - 30) + 0.0).astype("<f8").tobytes())
    return found.hexdigest()


class Meaning:
    """Cell contents reduced to what saving the workbook again, moving cells or renaming sheets leaves alone.

    A reference becomes its place in the order of first use, so use one instance for each side of a comparison.
    """

    def __init__(self) -> None:
        self._seen: dict[tuple[str, str], int] = {}

    def of(self, content: Any, sheet: str) -> Any:
        if type(content) in (int, float):
            return f"{content + 0.0:.15g}"
        if not isinstance(content, str) or not content.startswith("="):
            return None if content is None else (content,)
        parts: list[str | int] = []
        for token in TOKEN.finditer(content):
            if token["address"]:
                home = token["sheet"][:-1].strip("'").replace("''", "'") if token["sheet"] else sheet
                parts.append(self._seen.setdefault((home, token["address"].replace("$", "")), len(self._seen)))
            else:
                parts.append(f"{float(token[0]):.15g}" if token["number"] else token[0])
        return parts
