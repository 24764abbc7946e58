"""A formula together with everything that is known about it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np

from formulafit.core.calibration import Calibration, required_limit
from formulafit.core.columns import Column, Floats, Mask, Values
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.files import PathLike, write_file
from formulafit.core.formula import Formula, evaluate, to_text
from formulafit.core.metrics import Scores
from formulafit.core.settings import make_settings
from formulafit.core.table import as_table, input_values
from formulafit.core.validation import Fold, Origin, Validation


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
    constraints: Constraints = field(default_factory=Constraints)
    origin: Origin = "typed"
    validation: Validation = field(default_factory=Validation)
    folds: tuple[Fold, ...] = ()
    scores: Mapping[str, Scores] = field(default_factory=dict)
    calibration: Calibration | None = None
    errors: Mapping[str, float] = field(default_factory=dict)
    candidates: tuple[Candidate, ...] = ()
    notes: tuple[str, ...] = ()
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
    def used(self) -> tuple[Column, ...]:
        return tuple(column for column in self.inputs if column.header in self.formula.headers)

    @property
    def front(self) -> list[Model]:
        """The size/accuracy alternatives, smallest first, this model among them. Each is a full model."""
        return [self if c.formula == self.formula else replace(self, **c._asdict()) for c in self.candidates] or [self]

    def pick(self, size: int) -> Model:
        """The most accurate model on the front that is no larger than `size`."""
        front = self.front
        fitting = [model for model in front if model.size <= size]
        if not fitting:
            sizes = ", ".join(str(model.size) for model in front)
            raise FormulaFitError(f"No formula on the front has size {size} or less. Its sizes are: {sizes}.")
        return fitting[-1]

    def without_rows(self) -> Model:
        """This model without the table's rows, to publish a formula but not the data behind it."""
        candidates = tuple(candidate._replace(unseen=None) for candidate in self.candidates)
        return replace(self, data=None, held_out=None, unseen=None, candidates=candidates)

    def read_inputs(self, table: Any) -> tuple[dict[str, Values], int]:
        """The columns in use, matched by header, and the number of rows."""
        if not self.used or not isinstance(table, Mapping):
            table = as_table(table)
        values = input_values(table, self.used, others=list(self.symbols))
        return values, len(next(iter(values.values()), table))

    def predict(self, table: Any) -> Floats:
        """One prediction a row of a DataFrame, a file, or a mapping from headers to values.

        It is NaN where the formula is undefined, or an input that it uses is blank or an unseen category.
        """
        return evaluate(self.formula, *self.read_inputs(table))

    def outside(self, table: Any) -> list[tuple[str, ...]]:
        """For each row, the headers of the inputs in use that lie outside their training range."""
        values, rows = self.read_inputs(table)
        found: list[tuple[str, ...]] = [()] * rows
        for column in self.used:
            if column.low is not None and column.high is not None:
                for row in np.flatnonzero((values[column.header] < column.low) | (values[column.header] > column.high)):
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

    def save(self, path: PathLike) -> Path:
        """Write the model file, which `formulafit.load` reads."""
        from formulafit.core.modelfile import dumps

        return write_file(path, dumps(self), protect=self.sources, kind="model", formula=self.formula)

    @overload
    def export(self, exporter: str, path: None = None, **settings: Any) -> str | bytes: ...
    @overload
    def export(self, exporter: str, path: PathLike, **settings: Any) -> Path: ...
    def export(self, exporter: str, path: PathLike | None = None, **settings: Any) -> str | bytes | Path:
        """Write the model with a named exporter, such as "excel"; without a path, return the content."""
        from formulafit.core.host import blaming, host

        found = host().exporter(exporter)
        with blaming(f"exporter {found.name}"):
            content = found.write(self, make_settings(found.settings, settings, found.name))
            if not isinstance(content, str | bytes):
                raise TypeError(f"it returned {type(content).__name__}, not text or bytes")
        if path is None:
            return content
        if found.suffix == ".xlsx" and Path(path).suffix.lower() != ".xlsx":
            raise FormulaFitError(f"Excel would not open a workbook named {Path(path).name}. End the name in .xlsx.")
        return write_file(path, content, protect=self.sources, kind=found.name, formula=self.formula)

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

        return notebook_equation(self.formula, self.symbols, self.target.symbol)
