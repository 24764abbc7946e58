"""The file of a model's rows: a CSV beside the model file, which names it by its digest."""

import csv
import hashlib
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from formulafit.core.columns import Column, Floats, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.saving.files import PathLike

MAX_BYTES = 256 * 2**20
# A spreadsheet would take text that starts so for a formula.
_GUARDED = tuple("'=+-@\t\r")


def rows_path(model_path: PathLike) -> Path:
    return Path(model_path).with_suffix(".rows.csv")


def rows_digest(content: bytes) -> str:
    """It survives a change of line endings, which version control makes."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:32]


def write_rows(data: Dataset, held_out: Mask, unseen: Mapping[str, Floats]) -> bytes:
    """Row number, group and set, then the inputs and the target, then each of `unseen` under its heading."""
    columns = [("Row", data.rows), ("Group", data.groups), ("Set", np.where(held_out, "test", "train"))]
    columns += [(c.header, data.values[c.header]) for c in data.inputs] + [(data.target.header, data.y)]
    columns += unseen.items()
    text = io.StringIO()
    csv.writer(text).writerows(zip(*(map(_cell, [h, *x.tolist()]) for h, x in columns), strict=True))
    # Without the byte order mark, Excel would not read it as UTF-8.
    return text.getvalue().encode("utf-8-sig")


def read_rows(content: bytes, inputs: Sequence[Column], target: Column) -> tuple[Dataset, Mask, dict[str, Floats]]:
    """What `write_rows` was given."""
    headings, *lines = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    rows, groups, sets, *columns = zip(*lines, strict=True)
    values = {
        c.header: np.array([cell.removeprefix("'") for cell in cells], object) if c.is_category else _numbers(cells)
        for c, cells in zip(inputs, columns[: len(inputs)], strict=True)
    }
    y, *unseen = map(_numbers, columns[len(inputs) :])
    data = Dataset(tuple(inputs), target, values, y, np.array(rows, np.int64), np.array(groups, np.int64))
    return data, np.array(sets) == "test", dict(zip(headings[4 + len(inputs) :], unseen, strict=True))


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return "'" * value.startswith(_GUARDED) + value
    return repr(value).removesuffix(".0") if value == value else ""


def _numbers(cells: Sequence[str]) -> Floats:
    return np.array([cell or "nan" for cell in cells], dtype=np.float64)
