"""The model back out of a workbook, provided that the sheets still compute it."""

import base64
import io
import warnings
import zipfile
import zlib
from dataclasses import replace
from itertools import chain, compress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import openpyxl
from openpyxl.utils import get_column_letter, range_boundaries

from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.saving.files import read_bytes
from formulafit.core.stored.modelfile import loads
from formulafit.core.stored.modelformat import MAX_BYTES
from formulafit.core.wording.notes import Private
from formulafit.exporters.excel import stored
from formulafit.exporters.excel.stored import Block, Meaning, Stored, StoredRows

MAX_FILE_BYTES = 256 * 2**20
MAX_UNPACKED_BYTES = 2 * 2**30
_CURE = "Undo the change, or load the model.json that the workbook was made from."


class _Cell(NamedTuple):
    row: int
    column: int
    value: Any


def read_model(path: Path) -> Model:
    """The model, with the rows of the Data sheet."""
    content = io.BytesIO(read_bytes(path, MAX_FILE_BYTES))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_UNPACKED_BYTES:
            raise FormulaFitError(f"{path} unpacks to over 2 GB, which no model does. Is it the right file?")
        with warnings.catch_warnings():
            # openpyxl warns about features that it would lose in saving; nothing is saved here.
            warnings.simplefilter("ignore")
            return _model(openpyxl.load_workbook(content, read_only=True, keep_links=False), path)
    except FormulaFitError:
        raise
    # openpyxl passes on whatever its zip and XML readers raise.
    except Exception as error:
        raise FormulaFitError(
            f"{path} is damaged, has a password or is not a workbook ({str(error)[:200]}). "
            "Use an undamaged copy, or the model.json that it was made from."
        ) from None


def _model(book: Any, path: Path) -> Model:
    found = _stored(book, path)
    written, present = Meaning(), Meaning()
    for block in found.blocks:
        _check(book, block, written, present, path)
    model = loads(bytes(found.model), f"The model in {path}")
    if found.data is None:
        return model
    note = Private("The workbook's rows were changed or removed, so the model was loaded without them.")
    return _with_rows(book, model, found.data) or replace(model, notes=(*model.notes, note))


def _stored(book: Any, path: Path) -> Stored:
    rows = list(book[stored.SHEET].iter_rows(max_col=2, values_only=True)) if stored.SHEET in book else []
    if not rows or rows[0][0] != stored.FORMAT:
        raise FormulaFitError(f"{path} holds no formulafit model. Give the model.xlsx or model.json that `fit` wrote.")
    if rows[0][1] not in (1, stored.VERSION):
        raise FormulaFitError(
            f"{path} has workbook format version {rows[0][1]}, from a newer formulafit; this one reads up to "
            f"version {stored.VERSION}. Upgrade formulafit."
        )
    packed = base64.b64decode("".join(row[0] or "" for row in rows[stored.FIRST_CHUNK_ROW :]))
    unpacker = zlib.decompressobj()
    content = unpacker.decompress(packed, 2 * MAX_BYTES)
    if not unpacker.eof:
        raise ValueError("the stored model is cut short or too large")
    return msgspec.json.decode(content, type=Stored)


def _named(book: Any, name: str) -> tuple[str, list[list[_Cell]]]:
    """A named range's sheet and rows; none if it was deleted."""
    if name in book.defined_names and "#REF!" not in book.defined_names[name].value:
        for title, area in book.defined_names[name].destinations:
            left, top, right, bottom = map(int, map(str, range_boundaries(area)))
            if (sheet := title.replace("''", "'")) in book:
                rows = list(book[sheet].iter_rows(top, bottom, left, right, values_only=True))
                rows += [(None,) * (right - left + 1)] * (bottom - top + 1 - len(rows))
                return sheet, [[_Cell(r, *cell) for cell in enumerate(row, left)] for r, row in enumerate(rows, top)]
    return "", []


def _without_gaps(rows: list[list[_Cell]], width: int) -> list[list[_Cell]]:
    """Without the empty rows and columns that were inserted."""
    rows = [row for row in rows if any(cell.value is not None for cell in row)]
    if rows and len(rows[0]) > width:
        kept = [any(cell.value is not None for cell in column) for column in zip(*rows, strict=True)]
        rows = [list(compress(row, kept)) for row in rows]
    return rows


def _check(book: Any, block: Block, written: Meaning, present: Meaning, path: Path) -> None:
    (sheet, rows), width = _named(book, block.name), len(block.rows[0])
    rows = _without_gaps(rows, width) if block.elastic else rows
    if block.numbers:
        numbers = {row[0].row: row[0].value for row in _named(book, block.numbers)[1]}
        rows = [row for number in range(len(block.rows)) for row in rows if numbers.get(row[0].row) == number + 1]
    if len(rows) != len(block.rows) or len(rows[0]) != width:
        raise FormulaFitError(
            f"{path} no longer computes the model that it was made from: cells of the range {block.name}, "
            f"on the sheet {block.sheet}, were deleted or inserted. {_CURE}"
        )
    for old, (row, column, new) in zip(chain(*block.rows), chain(*rows), strict=True):
        if written.of(old, block.sheet) != present.of(new, sheet):
            change = f"from {old:.15g} to {new}" if isinstance(old, float) else "by hand"
            raise FormulaFitError(
                f"{path} no longer computes the model that it was made from: the cell "
                f"{get_column_letter(column)}{row} on the sheet {sheet} was changed {change}, so the "
                f"stored formula and scores do not apply to it. {_CURE}"
            )


def _with_rows(book: Any, model: Model, known: StoredRows) -> Model | None:
    """The model with the Data sheet's rows, which may have been sorted, unless they were edited."""
    width = len(model.inputs) + 3
    names = [stored.GROUPS_NAME] * (known.groups is None) + [stored.UNSEEN_NAME] * known.unseen
    ranges = [_named(book, name)[1] for name in (stored.DATA_NAME, *names)]
    kinds = [np.float64, object, *(object if c.is_category else np.float64 for c in model.inputs)]
    kinds += [np.float64] * (1 + len(names))
    try:
        joined = _without_gaps([list(chain(*parts)) for parts in zip(*ranges, strict=True)], len(kinds))
        rows = [[cell.value for cell in row] for row in joined]
        cells = zip(*sorted(rows, key=lambda row: row[0]), strict=True)
        columns = [np.array(column, dtype=kind) for column, kind in zip(cells, kinds, strict=True)]
    except (TypeError, ValueError):
        return None
    if stored.digest(columns) != known.digest:
        return None
    numbers, part, *inputs, measured = columns[:width]
    values = {column.header: column_values for column, column_values in zip(model.inputs, inputs, strict=True)}
    numbers, groups = (np.array(x, dtype=np.int64) for x in (known.rows or numbers, known.groups or columns[width]))
    model = model.with_rows(Dataset(model.inputs, model.target, values, measured, numbers, groups), part == "test")
    if known.groups is not None:
        return model.summarised()
    return replace(model, unseen=columns[-1]) if known.unseen and model.folds else model
