"""The model file: versioned JSON. Reading one runs no code."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from formulafit.core.calibration import Calibration
from formulafit.core.columns import Column
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.files import PathLike, read_bytes
from formulafit.core.formula import Formula
from formulafit.core.host import host
from formulafit.core.metrics import METRICS, Scores
from formulafit.core.migration import from_version_1
from formulafit.core.model import Candidate, Model
from formulafit.core.validation import Fold, Origin, Validation

FORMAT = "formulafit-model"
VERSION = 2
MAX_BYTES = 64 * 2**20

_StoredScores = dict[str, dict[str, int | float | None]]


class _Envelope(Struct):
    format: str = ""
    version: int = 0


class _Candidate(Struct, omit_defaults=True):
    formula: Formula
    scores: _StoredScores
    calibration: Calibration | None = None
    folds: tuple[Fold, ...] = ()


class _Rows(Struct):
    """One list a column, in the order of the model's inputs."""

    inputs: list[list[float | str]]
    target: list[float]
    rows: list[int]
    groups: list[int]
    held_out: list[int]


class _File(Struct, omit_defaults=True, kw_only=True, forbid_unknown_fields=True):
    format: str
    version: int
    family: str
    target: Column
    inputs: tuple[Column, ...]
    settings: dict[str, Any]
    seed: int | None
    max_size: int | None
    work: int | None
    constraints: Constraints
    origin: Origin
    validation: Validation
    notes: tuple[str, ...]
    errors: dict[str, float | None]
    chosen: int
    front: list[_Candidate]
    guide_rows: int = 0
    data: _Rows | None = None


_PLAIN = (
    "family",
    "target",
    "inputs",
    "settings",
    "seed",
    "max_size",
    "work",
    "guide_rows",
    "constraints",
    "origin",
    "validation",
    "notes",
)


def dumps(model: Model) -> bytes:
    """The model file's content: one top-level entry a line."""
    front = model.front
    if model not in front:
        front = [model]
    stored = _File(
        format=FORMAT,
        version=VERSION,
        errors=dict(model.errors),
        chosen=front.index(model),
        front=[_Candidate(m.formula, {p: dict(s) for p, s in m.scores.items()}, m.calibration, m.folds) for m in front],
        data=_stored_rows(model),
        **{name: getattr(model, name) for name in _PLAIN},
    )
    entries = msgspec.structs.asdict(stored).items()
    content = b"{\n%s\n}\n" % b",\n".join(b'"%s": %s' % (k.encode(), msgspec.json.encode(v)) for k, v in entries)
    if len(content) > MAX_BYTES:
        raise FormulaFitError(f"The model file would be over {MAX_BYTES // 2**20} MB. Make a smaller model.")
    return content


def loads(content: str | bytes, name: str = "The model") -> Model:
    """The model in a model file's content. `name` is how errors speak of it."""
    if len(content) > MAX_BYTES:
        raise FormulaFitError(f"{name} is over the limit of {MAX_BYTES // 2**20} MB for a model file.")
    try:
        text = content if isinstance(content, str) else content.decode("utf-8-sig")
        envelope = msgspec.json.decode(text, type=_Envelope)
        if envelope.format == FORMAT and envelope.version == 1:
            return _model(msgspec.convert(from_version_1(msgspec.json.decode(text)), _File))
        if envelope.format == FORMAT and envelope.version == VERSION:
            return _model(msgspec.json.decode(text, type=_File))
    except (msgspec.MsgspecError, ValueError, OverflowError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)[:200].rstrip(".")
        raise FormulaFitError(
            f"{name} is damaged or is not a model file ({cause}). Use an undamaged copy, or fit the model again."
        ) from None
    if envelope.format == FORMAT and envelope.version > VERSION:
        raise FormulaFitError(
            f"{name} has format version {envelope.version}, from a newer formulafit; this one reads up to "
            f"version {VERSION}. Upgrade formulafit."
        )
    raise FormulaFitError(f"{name} is not a formulafit model file. Give the model.json that `fit` wrote.")


def load(path: PathLike) -> Model:
    """Read a model from its model file, or from a workbook that formulafit exported."""
    path = Path(path)
    if path.suffix.lower() != ".json":
        for exporter in host().exporters.values():
            if exporter.read and exporter.suffix == path.suffix.lower():
                return replace(loads(exporter.read(path), f"The model in {path}"), sources=(path.absolute(),))
    return loads(read_bytes(path, MAX_BYTES), str(path))


def _stored_rows(model: Model) -> _Rows | None:
    if (data := model.data) is None:
        return None
    held_out = [] if model.held_out is None else np.flatnonzero(model.held_out).tolist()
    inputs = [data.values[column.header].tolist() for column in model.inputs]
    return _Rows(inputs, data.y.tolist(), data.rows.tolist(), data.groups.tolist(), held_out)


def _model(stored: _File) -> Model:
    if not 0 <= stored.chosen < len(stored.front):
        raise ValueError("the chosen formula is not on the front")
    for candidate in stored.front:
        _check_columns(candidate.formula, stored.inputs, stored.target)
    candidates = tuple(
        Candidate(c.formula, {part: _scores(found) for part, found in c.scores.items()}, c.calibration, c.folds)
        for c in stored.front
    )
    model = Model(
        **candidates[stored.chosen]._asdict(),
        **{name: getattr(stored, name) for name in _PLAIN},
        errors={name: math.nan if error is None else error for name, error in stored.errors.items()},
        candidates=candidates if len(candidates) > 1 else (),
    )
    return model if stored.data is None else _with_rows(model, stored.data)


def _scores(stored: Mapping[str, float | None]) -> Scores:
    return {name: math.nan if (value := stored.get(name)) is None else value for name in METRICS}


def _check_columns(formula: Formula, inputs: tuple[Column, ...], target: Column) -> None:
    columns = {column.header: column for column in inputs}
    symbols = {column.symbol for column in inputs}
    if len(columns) < len(inputs) or len(symbols) < len(inputs):
        raise ValueError("two columns share a header or a symbol")
    for column in (*inputs, target):
        if not column.symbol.isidentifier():
            raise ValueError(f"the symbol {column.symbol!r} is not a plain name")
        if (column.low is None) != (column.high is None) or (column.low or 0) > (column.high or 0):
            raise ValueError(f"the range of {column.header!r} is incomplete or reversed")
    for header, as_category in formula.uses:
        if header not in columns or columns[header].is_category != as_category:
            raise ValueError(f"the formula's input {header!r} does not match the list of columns")


def _with_rows(model: Model, stored: _Rows) -> Model:
    count = len(stored.target)
    columns = list(zip(model.inputs, stored.inputs, strict=True))
    if {*map(len, stored.inputs), len(stored.rows), len(stored.groups)} != {count}:
        raise ValueError("its stored columns differ in length")
    if any(isinstance(value, str) != column.is_category for column, values in columns for value in values):
        raise ValueError("its stored rows mix numbers and text")
    values = {c.header: np.array(found, dtype=object if c.is_category else np.float64) for c, found in columns}
    rows, groups = np.array(stored.rows, dtype=np.int64), np.array(stored.groups, dtype=np.int64)
    data = Dataset(model.inputs, model.target, values, np.array(stored.target), rows, groups)
    return replace(model, data=data, held_out=np.isin(np.arange(count), stored.held_out))
