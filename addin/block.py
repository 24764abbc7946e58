"""The model block: a summary for people, then the model file, compressed, in cells of text.

It holds none of the table's rows. Only the header cell and the cells below it are read back, so the summary is free
to change between versions. Version 1 held a model file of version 1, rows included.
"""

import base64
import hashlib
import re
import zlib
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import structs

from formulafit.addin.cells import MAX_TEXT, Cell, Cells, as_result, wrapped
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula.leaves import leaves
from formulafit.core.formula.text import TextPrinter
from formulafit.core.model import Model
from formulafit.core.stored.modelfile import dumps, loads
from formulafit.core.stored.modelformat import MAX_BYTES
from formulafit.core.wording.messages import spell

VERSION = 2
TITLE = "formulafit model"
MAX_BLOCK_ROWS = 1000

_MAX_SUMMARY_ROWS = 100
_MAX_SHOWN_SIZE = 200
_HEADER = re.compile(r"formulafit-block v(\d{1,6})(?: rows=(\d{1,6}) check=([0-9a-f]{16}))?")
# Keeps a spreadsheet from taking a piece for a number or a formula.
_PIECE = "ff:"
_PIECE_LENGTH = MAX_TEXT - len(_PIECE)


def to_block(model: Model, saved: Path | None = None) -> Cells:
    """Two columns. What does not fit goes: first the front, then the folds' formulas. `saved` has it all."""
    model = model.without_rows()
    folds = tuple(structs.replace(fold, formula=None) for fold in model.folds)
    lighter = [
        (model, ""),
        (replace(model, candidates=()), "The other sizes"),
        (replace(model, candidates=(), folds=folds), "The other sizes and the folds' formulas"),
    ]
    instead = f"give its file in place of the block: {saved}" if saved else "save it, and give the file's path instead"
    for kept, lost in lighter:
        payload = base64.b64encode(zlib.compress(dumps(kept))).decode()
        pieces = [payload[start : start + _PIECE_LENGTH] for start in range(0, len(payload), _PIECE_LENGTH)]
        if len(pieces) < MAX_BLOCK_ROWS - _MAX_SUMMARY_ROWS:
            notes = [f"{lost} do not fit in cells. To use the whole model, {instead}"] if lost else []
            header = f"formulafit-block v{VERSION} rows={len(pieces)} check={_checksum(payload)}"
            summary = as_result(_summary(kept, notes))[:_MAX_SUMMARY_ROWS]
            body: Cells = [["", _PIECE + piece] for piece in pieces]
            return [*summary, ["Model (do not edit)", header], *body]
    raise FormulaFitError(
        f"This {model.family} model (size {model.size:,}) is too large for cells: make a smaller one, or {instead}"
    )


def _checksum(payload: str) -> str:
    return hashlib.sha256(payload.encode()).hexdigest()[:16]


def _summary(model: Model, notes: list[str]) -> list[list[Any]]:
    rows: list[list[Any]] = [[TITLE, "Give this whole block to FF_PREDICT and the other functions."]]

    def add(label: str, text: str) -> None:
        rows.extend([label if not number else "", line] for number, line in enumerate(wrapped(text, 110)) if line)

    # Rows of fixed height come first, so that a cell can refer to a score.
    rows += [["Target", model.target.header[:MAX_TEXT]], ["Family", model.family], ["Size", model.size]]
    for part in ("train", "test"):
        label, scores = model.validation.label(part).capitalize(), model.scores.get(part, {})
        rows += [[f"{label} R²", scores.get("r2", "none")], [f"{label} RMSE", scores.get("rmse", "none")]]
    if model.size <= _MAX_SHOWN_SIZE:
        printer = TextPrinter(model.formula, model.symbols)
        add("Formula", f"{model.target.symbol} = {printer(model.formula.result)}")
        for step in model.formula.steps:
            add("", f"{step.name} = {printer(step.node)}")
    else:
        count = len(leaves(model.formula))
        add("Formula", f"{f'A tree of {count} leaves' if count > 1 else 'Too long to show here'}: see FF_COEFFICIENTS.")
    add("Inputs", "; ".join(c.header if c.header == c.symbol else f"{c.symbol}: {c.header}" for c in model.used[:40]))
    add("Holds for", model.conditions_text)
    add("Scores", model.validation.meaning(model.folds))
    add("Split", model.split)
    for part, scores in model.scores.items():
        if scores["undefined"]:
            add("Note", f"{scores['undefined']:.0f} rows have no prediction ({model.validation.label(part)}).")
    for note in (*notes, *model.notes):
        add("Note", spell(note))
    return rows


def is_header(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.startswith("formulafit-block v")


def block_height(header: str) -> int:
    """The number of cells that belong below a header cell."""
    match = _HEADER.match(header)
    if match and int(match[1]) > VERSION:
        raise FormulaFitError(f"The model block is from a newer formulafit (format {match[1]}). Upgrade formulafit.")
    if not match or not match[2]:
        raise _damaged()
    return int(match[2])


def from_blocks(cells: Cells) -> list[Model]:
    """The model of every block among the cells."""
    models = []
    for column in zip(*cells, strict=True):
        for row, cell in enumerate(column):
            if isinstance(cell, str) and is_header(cell):
                count = block_height(cell)
                if (absent := row + 1 + count - len(column)) > 0:
                    raise FormulaFitError(f"The model block is cut short: give {absent} more of its rows.")
                models.append(_model(cell, column[row + 1 : row + 1 + count]))
    return models


@lru_cache(maxsize=32)
def _model(header: str, pieces: tuple[Cell, ...]) -> Model:
    payload = "".join(str(piece).removeprefix(_PIECE) for piece in pieces)
    if not header.endswith(_checksum(payload)):
        raise _damaged()
    try:
        content = zlib.decompressobj().decompress(base64.b64decode(payload), MAX_BYTES + 1)
    except (zlib.error, ValueError):
        raise _damaged() from None
    return loads(content, "The model in the block")


def _damaged() -> FormulaFitError:
    return FormulaFitError("The model block was edited or partly overwritten. Copy it again whole, or train again.")
