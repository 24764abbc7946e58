"""A formula together with everything that is known about it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, overload

import msgspec
import numpy as np

from formulafit.core.columns import Column, Floats, Mask, Values
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Branch, Const, Formula, evaluate, to_text
from formulafit.core.host import blaming, host
from formulafit.core.marks import Marks, keys, recipe
from formulafit.core.region import FEWEST_MIXES, Region
from formulafit.core.saving.files import PathLike, write_file, write_files
from formulafit.core.scoring.calibration import Calibration, required_limit
from formulafit.core.scoring.metrics import Scores
from formulafit.core.scoring.regression import Regression
from formulafit.core.scoring.validation import Fold, Origin, Validation
from formulafit.core.settings import make_settings
from formulafit.core.stored.modelformat import FACTS, Member, ModelFile, checksum
from formulafit.core.stored.rowsfile import rows_digest, rows_path, write_rows
from formulafit.core.table import input_values, load_table, split_unit
from formulafit.core.wording.notes import storable
from formulafit.core.wording.numbers import exact
from formulafit.core.wording.symbols import written

# The heading of a formula's `unseen` in the rows file.
UNSEEN = "Predicted unseen (size {})"
LEAVES = "A tree's leaves are its formula, so every export holds them. A leaf of one row is that row's measurement."


class Candidate(NamedTuple):
    """What differs between the members of a front."""

    formula: Formula
    scores: Mapping[str, Scores]
    calibration: Calibration | None = None
    folds: tuple[Fold, ...] = ()
    unseen: Floats | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A formula with its columns, training ranges, scores and the alternatives on its front.

    `inputs` are all the columns that the fit was offered; `used` are those in the formula. `scores` has
    `"train"` if anything was fitted, and `"test"` as `validation` says. `data` holds the rows, or a sample of a
    large table. `held_out` marks those that the formula was not fitted to, and `unseen` has each row's prediction
    by the fold that left it out. `errors` are the standard errors of named constants.

    `trends` are those that a search found in the data and kept, if it looked, and `error_power` is as in `Context`.
    `conditions` are the table's constant columns. `region` and `marks` stand in for the rows where there are none.
    `regressions` has the tests of each least-squares formula on the front, by the formula's checksum.
    """

    formula: Formula
    inputs: tuple[Column, ...]
    target: Column
    family: str = "typed"
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    max_size: int | None = None
    work: int | None = None
    guide_rows: int = 0
    trends: Constraints | None = None
    error_power: float = 0.0
    constraints: Constraints = field(default_factory=Constraints)
    origin: Origin = "typed"
    validation: Validation = field(default_factory=Validation)
    folds: tuple[Fold, ...] = ()
    scores: Mapping[str, Scores] = field(default_factory=dict)
    calibration: Calibration | None = None
    errors: Mapping[str, float] = field(default_factory=dict)
    candidates: tuple[Candidate, ...] = ()
    notes: tuple[str, ...] = ()
    conditions: tuple[Column, ...] = ()
    region: Region | None = None
    marks: tuple[Marks, ...] = ()
    regressions: dict[str, Regression] = field(default_factory=dict)
    data: Dataset | None = None
    held_out: Mask | None = None
    unseen: Floats | None = None
    # The files that this model came from, which it will not write over. They are not saved.
    sources: tuple[Path, ...] = ()

    @property
    def size(self) -> int:
        """The operators, functions, variables and constants in the printed formula."""
        return self.formula.size

    @property
    def split(self) -> str:
        """How the rows were divided and grouped, in words."""
        return self.validation.split

    @property
    def text(self) -> str:
        """The formula, naming columns by their headers, as `formulafit.from_text` reads it back."""
        return to_text(self.formula)

    @property
    def symbols(self) -> dict[str, str]:
        """Each input's symbol, by header."""
        return {column.header: column.symbol for column in self.inputs}

    @property
    def written(self) -> tuple[dict[str, str], str]:
        """The inputs' symbols by header, and the target's, with the signs that a page shows: `w/b` for `w_b`."""
        return {column.header: written(column) for column in self.inputs}, written(self.target)

    @property
    def used(self) -> tuple[Column, ...]:
        return tuple(column for column in self.inputs if column.header in self.formula.headers)

    @property
    def watched(self) -> tuple[Column, ...]:
        """The columns that the formula does without, but that are flagged where a table has them out of range."""
        others = (c.rough() for c in (*self.inputs, *self.conditions) if c.header not in self.formula.headers)
        return tuple(column for column in others if column.low is not None or column.mark is not None)

    @property
    def conditions_text(self) -> str:
        """A sentence on what was the same in every row; empty if nothing was."""
        found = [
            f"one {c.header}" if c.low is None else f"{split_unit(c.header)[0]} = {exact(c.low)} {c.unit}".strip()
            for c in self.watched
            if c.low == c.high
        ]
        return f"Fitted only at {', '.join(found)}." if found else ""

    @property
    def flag_region(self) -> Region | None:
        """The region over the inputs in use, outside which a row is flagged as far."""
        return self.region and self.region.over(self.formula.headers)

    @property
    def regression(self) -> Regression | None:
        """The tests of this formula's terms on the rows that it was fitted to, if least squares gave it."""
        return self.regressions.get(checksum(self.formula)) if self.regressions else None

    @property
    def training(self) -> Dataset | None:
        """Those of its rows that the formula was fitted on."""
        return self.data if self.data is None or self.held_out is None else self.data.take(~self.held_out)

    @property
    def front(self) -> list[Model]:
        """The size/accuracy alternatives, smallest first, this model among them. Each is a full model."""
        return [self if c.formula == self.formula else replace(self, **c._asdict()) for c in self.candidates] or [self]

    def with_front(self, front: Sequence[Candidate], chosen: Candidate) -> Model:
        """This model as the `chosen` member of a new front."""
        return replace(self, **chosen._asdict(), candidates=tuple(front) if len(front) > 1 else ())

    def pick(self, size: int) -> Model:
        """The most accurate model on the front that is no larger than `size`."""
        front = self.front
        fitting = [model for model in front if model.size <= size]
        if not fitting:
            sizes = ", ".join(str(model.size) for model in front)
            raise FormulaFitError(f"No formula on the front has size {size} or less. Its sizes are: {sizes}.")
        return fitting[-1]

    def summarised(self) -> Model:
        """This model with the region of its rows, and with the marks of its training rows added to any that it has."""
        if self.data is None or (train := self.training) is None or not self.inputs:
            return self
        # A typed formula that was only scored has no training rows, but is known where it was scored.
        data, needed = train if len(train) else self.data, self._needed()
        columns = [column for column in self.inputs if column.header in needed or not column.is_category]
        headers = recipe(data, columns)
        # A few groups are laboratories or studies, and each has many mixes.
        mixes = data.groups if len(np.unique(data.groups)) >= FEWEST_MIXES else keys(data, headers).view(np.int64)
        columns.sort(key=lambda column: column.header not in self.formula.headers)
        region = Region.of(columns, data.values, mixes, [member.formula.headers for member in self.front])
        marks = [*self.marks, Marks.of(train, headers)] if len(train) and headers else self.marks
        forks = ((node.then, node.otherwise) for node in self.formula.nodes() if isinstance(node, Branch))
        is_tree = self.origin == "fitted" and any(isinstance(a, Const) and isinstance(b, Const) for a, b in forks)
        notes = (*self.notes, LEAVES) if is_tree and LEAVES not in self.notes else self.notes
        return replace(self, region=region, marks=tuple(dict.fromkeys(marks)), notes=notes)

    def was_fitted(self, data: Dataset) -> Mask:
        """Which rows are of a mix that the formula was fitted on. `data` should have all the inputs that it can."""
        filled = data.filled([column for column in self.inputs if column.header in data.values])
        found = np.zeros(len(data), dtype=bool)
        for marks in self.marks:
            found |= marks.match(filled, self.training)
        return np.isin(data.groups, data.groups[found])

    def with_rows(self, data: Dataset, held_out: Mask) -> Model:
        """This model with rows that have all its inputs, and with what `without_rows` hid of those."""
        train, needed = data if held_out.all() else data.take(~held_out), self._needed()
        whole = (c if c.header in needed else c.measured(train.values[c.header]) for c in self.inputs)
        inputs = tuple(
            msgspec.structs.replace(new, mark=None) if new.rough() == old else old
            for old, new in zip(self.inputs, whole, strict=True)
        )
        return replace(self, inputs=inputs, data=replace(data, inputs=inputs), held_out=held_out)

    def without_rows(self) -> Model:
        """This model without the table's rows, quoted cells and unused levels: all that its file holds."""
        needed = self._needed()
        hidden = {column.header for column in self.inputs if column.is_category} - needed

        def bare(folds: tuple[Fold, ...]) -> tuple[Fold, ...]:
            telling = [f for f in folds if f.formula is not None and hidden.intersection(f.formula.headers)]
            return tuple(msgspec.structs.replace(f, formula=None) if f in telling else f for f in folds)

        return replace(
            self,
            inputs=tuple(column if column.header in needed else column.rough() for column in self.inputs),
            conditions=tuple(column.rough() for column in self.conditions),
            candidates=tuple(c._replace(folds=bare(c.folds), unseen=None) for c in self.candidates),
            folds=bare(self.folds),
            notes=storable(self.notes),
            regressions={checksum(m.formula): m.regression for m in self.front if m.regression},
            data=None,
            held_out=None,
            unseen=None,
        )

    def _needed(self) -> set[str]:
        """The inputs of any formula on the front."""
        return {*self.formula.headers, *(h for candidate in self.candidates for h in candidate.formula.headers)}

    def read_inputs(self, table: Any) -> tuple[dict[str, Values], int]:
        """The columns in use, matched by header, and the number of rows."""
        if not self.used or not isinstance(table, Mapping):
            table = load_table(table)
        values = input_values(table, self.used, others=list(self.symbols))
        return values, len(next(iter(values.values()), table))

    def predict(self, table: Any) -> Floats:
        """One prediction a row of a DataFrame, a file, or a mapping from headers to values.

        It is NaN where the formula is undefined, or an input that it uses is blank or an unseen category.
        """
        return evaluate(self.formula, *self.read_inputs(table))

    def outside(self, table: Any) -> list[tuple[str, ...]]:
        """For each row, the headers of the inputs that lie outside their training range, in use or not."""
        table = table if isinstance(table, Mapping) else load_table(table)
        values, rows = self.read_inputs(table)
        for column in (watched := self.watched):
            with suppress(FormulaFitError):
                values |= input_values(table, [column], others=[c.header for c in (*self.inputs, *self.conditions)])
        found: list[tuple[str, ...]] = [()] * rows
        for column in (*self.used, *watched):
            if column.header in values and len(beyond := column.beyond(values[column.header])) in (1, rows):
                for row in np.flatnonzero(np.broadcast_to(beyond, rows)):
                    found[row] += (column.header,)
        return found

    def interval(self, table: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """For each row, the limits between which this share of new measurements should fall."""
        predicted = self.predict(table)
        low, high = required_limit(self.calibration, "from", level), required_limit(self.calibration, "to", level)
        return low.value(predicted), high.value(predicted)

    def lower_bound(self, table: Any, level: float = 0.95) -> Floats:
        """For each row, a value that this share of new measurements should exceed: a characteristic value."""
        return required_limit(self.calibration, "lower", level).value(self.predict(table))

    def stored(self, rows: bytes | None = None) -> ModelFile:
        """The model file, tied to the content of a rows file if there is one."""
        bare = self.without_rows()
        front = bare.front if bare in bare.front else [bare]
        return ModelFile(
            **{name: getattr(bare, name) for name in FACTS},
            errors=dict(self.errors),
            rows="" if rows is None else rows_digest(rows),
            chosen=front.index(bare),
            front=[Member(m.formula, checksum(m.formula), dict(m.scores), m.calibration, m.folds) for m in front],
        )

    def files(self, path: PathLike) -> dict[Path, bytes | None]:
        """The content of the model file at `path` and of the rows file beside it, which is None without rows."""
        rows = None
        if self.data is not None:
            unseen = {UNSEEN.format(m.size): m.unseen for m in self.front if m.unseen is not None}
            held_out = np.zeros(len(self.data), dtype=bool) if self.held_out is None else self.held_out
            rows = write_rows(self.data, held_out, unseen)
        return {Path(path): self.stored(rows).encode(), rows_path(path): rows}

    def save(self, path: PathLike) -> Path:
        """Write the model file, which `formulafit.load` reads, and any rows to a file of their own beside it."""
        return write_files(self.files(path), protect=self.sources, kind="model", formula=self.formula)

    @overload
    def export(self, exporter: str, path: None = None, **settings: Any) -> str | bytes: ...
    @overload
    def export(self, exporter: str, path: PathLike, **settings: Any) -> Path: ...
    def export(self, exporter: str, path: PathLike | None = None, **settings: Any) -> str | bytes | Path:
        """Write the model with a named exporter, such as "excel"; without a path, return the content."""
        found = host().exporter(exporter)
        with blaming(f"exporter {found.name}"):
            content = found.write(self._unquoted(), make_settings(found.settings, settings, found.name))
            if not isinstance(content, str | bytes):
                raise TypeError(f"it returned {type(content).__name__}, not text or bytes")
        if path is None:
            return content
        if found.suffix == ".xlsx" and Path(path).suffix.lower() != ".xlsx":
            raise FormulaFitError(f"Excel would not open a workbook named {Path(path).name}. End the name in .xlsx.")
        return write_file(path, content, protect=self.sources, kind=found.name, formula=self.formula)

    def _unquoted(self) -> Model:
        notes = storable(self.notes)
        return self if notes == self.notes else replace(self, notes=notes)

    def to_sympy(self) -> Any:
        """The formula as a sympy expression in the inputs' symbols."""
        from formulafit.core.formula.symbolic import to_sympy

        return to_sympy(self.formula, self.symbols)

    def __repr__(self) -> str:
        text = to_text(self.formula, self.symbols) if self.size <= 200 else "..."
        scores = "".join(f", {part} R² {found['r2']:.3f}" for part, found in self.scores.items())
        return f"<Model of {self.target.symbol} ({self.family}, size {self.size}{scores}): {text}>"

    def _repr_latex_(self) -> str | None:
        from formulafit.core.formula.latex import notebook_equation

        return notebook_equation(self.formula, *self.written)
