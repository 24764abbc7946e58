"""Older model files, as the present version would have written them."""

import math
import re
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from formulafit.core.columns import Column, Mask
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.formula import Formula, evaluate
from formulafit.core.scoring.calibration import Calibration
from formulafit.core.scoring.metrics import score
from formulafit.core.stored.modelformat import Member, ModelFile, checksum
from formulafit.core.stored.rowsfile import rows_digest, write_rows
from formulafit.core.wording.notes import Private

_QUOTED_CELLS = re.compile(r"(?<=cell) such as .*(?= \(rows? \d)|(?<=cells) such as .*(?= \(rows? \d)")


class _Errors(Struct):
    floor: float
    slope: float
    residuals: tuple[float, ...]
    groups: int = 0
    effective: int = 0


class _Candidate(Struct):
    formula: Formula
    scores: dict[str, dict[str, int | float | None]]
    calibration: _Errors | None = None


class _Rows(Struct):
    """One list a column, in the order of the model's inputs."""

    inputs: list[list[float | str]]
    target: list[float]
    rows: list[int]
    groups: list[int]
    held_out: list[int]


class _Version1(Struct):
    """The entries that have changed, and those that they are worked out from."""

    family: str
    target: Column
    inputs: tuple[Column, ...]
    constraints: Constraints
    split: str
    notes: list[str]
    front: list[_Candidate]
    data: _Rows | None = None


def from_version_1(text: str) -> tuple[ModelFile, bytes | None]:
    """A model file and its rows file.

    Version 1 held the rows and the held-out errors, quoted cells in its notes, and told a recalibrated model only by
    the wording of its split.
    """
    old = msgspec.json.decode(text, type=_Version1)
    parts = {part for candidate in old.front for part in candidate.scores}
    method = "none" if "test" not in parts else "holdout" if "train" in parts else "unfitted"
    recalibrated = old.split.startswith("The constants were recalibrated")
    entries: dict[str, Any] = {k: v for k, v in msgspec.json.decode(text).items() if k not in ("split", "data")}
    entries["origin"] = "recalibrated" if recalibrated else "typed" if old.family == "typed" else "fitted"
    new = msgspec.convert(entries | {"validation": {"method": method, "split": old.split}, "front": []}, ModelFile)
    new.notes = tuple(Private(n, stored=_QUOTED_CELLS.sub("", n)) if _QUOTED_CELLS.search(n) else n for n in old.notes)
    for candidate in old.front:
        member = Member(candidate.formula, checksum(candidate.formula), candidate.scores)
        if (errors := candidate.calibration) and errors.residuals:
            member.calibration = Calibration.of(*msgspec.structs.astuple(errors)).within(old.target, old.constraints)
        new.front.append(member)
    if old.data is None:
        return new, None
    new.check()
    data, held_out = _dataset(old, old.data)
    for member in new.front:
        member.check *= _earned(member, data.take(~held_out))
    rows = write_rows(data, held_out, {})
    new.rows = rows_digest(rows)
    return new, rows


def _dataset(old: _Version1, stored: _Rows) -> tuple[Dataset, Mask]:
    count = len(stored.target)
    columns = list(zip(old.inputs, stored.inputs, strict=True))
    if {*map(len, stored.inputs), len(stored.rows), len(stored.groups)} != {count}:
        raise ValueError("its stored columns differ in length")
    if any(isinstance(value, str) != column.is_category for column, values in columns for value in values):
        raise ValueError("its stored rows mix numbers and text")
    values = {c.header: np.array(found, dtype=object if c.is_category else np.float64) for c, found in columns}
    rows, groups = np.array(stored.rows, dtype=np.int64), np.array(stored.groups, dtype=np.int64)
    data = Dataset(old.inputs, old.target, values, np.array(stored.target), rows, groups)
    return data, np.isin(np.arange(count), stored.held_out)


def _earned(member: Member, train: Dataset) -> bool:
    """With no checksum, an edit shows only in a training score that the rows, if all are there, no longer give."""
    stored = member.scores.get("train", {})
    if not len(train) or stored.get("rows") != len(train) or stored.get("undefined") or member.formula.size > 5000:
        return True
    rmse = score(train.y, evaluate(member.formula, train.values, len(train)))["rmse"]
    return math.isclose(rmse, stored.get("rmse") or 0, rel_tol=1e-7, abs_tol=1e-9 * float(np.abs(train.y).max()))
