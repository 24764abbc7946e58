"""From a user's table to clean, grouped rows that are divided for scoring."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from formulafit.core.columns import Ints, Mask
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.scoring.split import folds, hold_out
from formulafit.core.scoring.validation import Validation
from formulafit.core.table import DataTable, find_column, load_table, make_dataset
from formulafit.fitting.grouping import column_labels, grouped
from formulafit.fitting.options import Demands, RowOptions, Scoring
from formulafit.knowledge.reading import read_knowledge

_TRAIN_MARKS = {"train", "training", "0", "false"}
_TEST_MARKS = {"test", "testing", "validation", "1", "true"}


@dataclass(frozen=True, eq=False)
class Prepared:
    """Every usable row, and how they are divided: some are `held_out`, or each has a `fold`.

    `raw` has its gaps. In `data` they are filled, and the columns measured, from the training rows alone.
    """

    raw: Dataset
    held_out: Mask
    fold: Ints | None = None
    validation: Validation = field(default_factory=Validation)
    notes: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()

    @classmethod
    def of(cls, data: Dataset, held_out: Mask, split: str = "") -> "Prepared":
        """With no folds. The training rows must leave something to fit."""
        if len(np.unique(data.y[~held_out])) < 2:
            raise FormulaFitError(
                f"{data.target.header!r} has the same value on every training row. Hold out fewer rows, or add data."
            )
        return cls(data, held_out, validation=Validation("holdout" if held_out.any() else "none", split))

    @cached_property
    def data(self) -> Dataset:
        train = self.raw.take(~self.held_out).measured()
        return replace(self.raw, inputs=train.inputs, target=train.target).filled(train.inputs)

    @cached_property
    def train(self) -> Dataset:
        """What a family sees. It is sorted, so that the table's order changes nothing."""
        return self.data.take(~self.held_out).sorted()

    @property
    def runs(self) -> int:
        """How many fits it takes: one, and one for each fold."""
        return 1 if self.fold is None else int(self.fold.max()) + 2


def prepare(table: Any, target: str, options: RowOptions | None = None, other_targets: Sequence[str] = ()) -> Prepared:
    """The rows of `table` for one target, divided as the options say."""
    table, options = load_table(table), options or RowOptions()
    named_groups = None if options.group_by in ("auto", "none") else options.group_by
    data, notes = make_dataset(
        table,
        target,
        inputs=options.inputs,
        drop=options.drop,
        other_targets=other_targets,
        reserved=[name for name in (named_groups, options.split_by) if name],
        symbols=options.symbols,
        units=options.units,
        fill=options.fill,
    )
    return divided(table, *grouped(table, data, options.group_by, options.drop, other_targets), options, notes)


def divided(table: DataTable, data: Dataset, grouping: str, options: Scoring, notes: Sequence[str] = ()) -> Prepared:
    """Grouped rows of `table`, in folds or with some held out. `grouping` says what was grouped."""
    notes, none = list(notes), np.zeros(len(data), dtype=bool)
    count = min(options.folds, len(np.unique(data.groups)))
    if options.split_by:
        prepared = Prepared.of(data, *_marked_rows(table, data, options.split_by))
        if shared := int(np.isin(data.groups[prepared.held_out], data.groups[~prepared.held_out]).sum()):
            notes.append(
                f"{shared} test rows have their mix in training too, so the test score is too high for new mixes."
            )
    elif options.test_fraction is None and count > 1:
        split = f"All {len(data):,} rows are fitted, and dealt into {count} folds for the score. {grouping}"
        prepared = Prepared(data, none, folds(data, count, options.seed), Validation("folds", split))
    elif (held_out := hold_out(data, options.test_fraction or 0, options.seed)).any():
        prepared = Prepared.of(
            data, held_out, f"{held_out.sum():,} of {len(data):,} rows are held out for the test. {grouping}"
        )
    else:
        prepared = Prepared.of(data, none, "No rows are held out, so there is no test score.")
        if options.test_fraction != 0:
            notes.append("There are too few mixes to hold any out. Expect larger errors than on the training rows.")
    return replace(prepared, notes=tuple(notes), sources=(table.path,) if table.path else ())


def find_constraints(data: Dataset, demands: Demands) -> Constraints:
    """The user's demands, with each name resolved to an input's header."""
    knowledge = read_knowledge(data, demands)
    columns = {column.header: column for column in (*data.inputs, *knowledge.derived)}
    by_symbol = {column.symbol: header for header, column in columns.items()}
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
    lower, upper = demands.bounds or (None, None)
    return Constraints(rising, falling, required, lower, upper, knowledge=knowledge)


def _marked_rows(table: Any, data: Dataset, split_by: str) -> tuple[Mask, str]:
    header, marks = column_labels(table, data, split_by)
    if len(strange := np.flatnonzero(~np.isin(marks, [*_TRAIN_MARKS, *_TEST_MARKS]))):
        raise FormulaFitError(
            f"{header!r} must say train or test (or 0 or 1) in every row; row {data.rows[strange[0]]} says "
            f"{str(marks[strange[0]])!r}. To keep its values together instead, group by it."
        )
    held_out = np.isin(marks, list(_TEST_MARKS))
    return held_out, f"{held_out.sum():,} of {len(data):,} rows are held out for the test, as {header} marks them."
