"""From a user's table to clean, grouped rows with some held out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from formulafit.core.columns import Mask
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.split import hold_out
from formulafit.core.table import as_table, find_column, make_dataset
from formulafit.core.validation import Validation
from formulafit.fitting.grouping import column_labels, grouped
from formulafit.fitting.options import Demands, RowOptions

_TRAIN_MARKS = {"train", "training", "0", "false"}
_TEST_MARKS = {"test", "testing", "validation", "1", "true"}


@dataclass(frozen=True, eq=False)
class Prepared:
    """Every usable row, and which are held out. Columns are measured, and gaps filled, on training rows alone."""

    data: Dataset
    held_out: Mask
    validation: Validation = field(default_factory=Validation)
    notes: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()

    @classmethod
    def of(
        cls, data: Dataset, held_out: Mask, split: str = "", notes: Sequence[str] = (), sources: Sequence[Path] = ()
    ) -> "Prepared":
        train = data.take(~held_out).measured()
        if len(train) < 2 or train.target.low == train.target.high:
            raise FormulaFitError(
                f"{data.target.header!r} has the same value on every training row. Hold out fewer rows, or add data."
            )
        data = replace(data, inputs=train.inputs, target=train.target).filled(train.inputs)
        return cls(
            data, held_out, Validation("holdout" if held_out.any() else "none", split), tuple(notes), tuple(sources)
        )

    @cached_property
    def train(self) -> Dataset:
        return self.data.take(~self.held_out).sorted()


def prepare(table: Any, target: str, options: RowOptions | None = None, other_targets: Sequence[str] = ()) -> Prepared:
    """The rows of `table` for one target, split as the options say."""
    table, options = as_table(table), options or RowOptions()
    group_by, split_by, seed = options.group_by, options.split_by, options.seed
    test_fraction = 0.2 if options.test_fraction is None else options.test_fraction
    named_groups = None if group_by in ("auto", "none") else group_by
    data, notes = make_dataset(
        table,
        target,
        inputs=options.inputs,
        drop=options.drop,
        other_targets=other_targets,
        reserved=[name for name in (named_groups, split_by) if name],
        symbols=options.symbols,
        units=options.units,
        fill=options.fill,
    )
    if split_by:
        held_out, split = _marked_rows(table, data, split_by)
        data, _ = grouped(table, data, group_by)
        if shared := int(np.isin(data.groups[held_out], data.groups[~held_out]).sum()):
            notes.append(f"{shared} test rows have their group in training too, which flatters the test score.")
    else:
        data, grouping = grouped(table, data, group_by)
        held_out = hold_out(data, test_fraction, seed)
        split = f"{held_out.sum():,} of {len(data):,} rows are held out for the test. {grouping}"
        if not held_out.any():
            split = "No rows are held out, so there is no test score."
            if test_fraction:
                notes.append("There are too few rows or groups to hold any out. The training score flatters the model.")
    source = table.attrs.get("source")
    return Prepared.of(data, held_out, split, notes, [Path(source)] if source else [])


def find_constraints(data: Dataset, demands: Demands) -> Constraints:
    """The user's demands, with each name resolved to an input's header."""
    by_symbol = {column.symbol: column.header for column in data.inputs}
    columns = {column.header: column for column in data.inputs}
    rising, falling, required = (
        tuple(dict.fromkeys(n if n in columns else by_symbol.get(n) or find_column(list(columns), n) for n in names))
        for names in (demands.increasing, demands.decreasing, demands.require)
    )
    for header in (*rising, *falling):
        if columns[header].is_category:
            raise FormulaFitError(
                f"{header!r} is a category, so nothing can rise or fall with it. Name a number column."
            )
        if header in rising and header in falling:
            raise FormulaFitError(f"{header!r} is given as both increasing and decreasing. Choose one.")
    return Constraints(rising, falling, required, *(demands.bounds or (None, None)))


def _marked_rows(table: Any, data: Dataset, split_by: str) -> tuple[Mask, str]:
    header, marks = column_labels(table, data, split_by)
    if len(strange := np.flatnonzero(~np.isin(marks, [*_TRAIN_MARKS, *_TEST_MARKS]))):
        raise FormulaFitError(
            f"{header!r} must say train or test (or 0 or 1) in every row; row {data.rows[strange[0]]} says "
            f"{str(marks[strange[0]])!r}. To keep its values together instead, group by it."
        )
    held_out = np.isin(marks, list(_TEST_MARKS))
    return held_out, f"{held_out.sum():,} of {len(data):,} rows are held out for the test, as {header} marks them."
