"""The rows of a study for one target: which are held out, and each training row's fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from formulafit.analysis.profile import find_outliers
from formulafit.core.columns import Ints
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.scoring.split import folds
from formulafit.core.table import DataTable, cell_text
from formulafit.core.wording.messages import option
from formulafit.core.wording.notes import counted, name_rows
from formulafit.fitting.grouping import column_labels, grouped
from formulafit.fitting.options import MAX_FOLDS
from formulafit.fitting.preparation import Prepared, find_constraints, prepare
from formulafit.reports.findings import Folds, Outlier
from formulafit.study.options import StudyOptions

# With fewer, a fold's training rows could not tell any two formulas apart.
_FEWEST_ROWS = 8


@dataclass(frozen=True, eq=False)
class Plan:
    """The rows are sorted by their values, so that nothing in a study depends on the table's order.

    Folds number the training rows alone.
    `contrast` is the other kind of fold: plain random ones if the study's keep groups whole, else grouped ones.
    """

    prepared: Prepared
    constraints: Constraints
    folds: Folds
    contrast: Folds | None
    outliers: tuple[Outlier, ...]

    @cached_property
    def training(self) -> Dataset:
        """The rows that the folds are cut from, gaps and all. No test row is among them."""
        return self.prepared.raw.take(~self.prepared.held_out)


def make_plan(table: DataTable, target: str, other_targets: Sequence[str], options: StudyOptions) -> Plan:
    prepared = prepare(table, target, options.rows(), other_targets)
    outliers = outliers_of(prepared.raw, dropped=options.drop_outliers)
    if options.drop_outliers and outliers:
        rows = sorted({outlier.row for outlier in outliers})
        prepared = prepare(table.take(~np.isin(table.rows, rows)), target, options.rows(), other_targets)
        note = f"Left out {counted(len(rows), 'row')} with an outlier, on request: {name_rows(rows)}."
        prepared = replace(prepared, notes=(*prepared.notes, note))
    if len(prepared.train) < _FEWEST_ROWS:
        raise FormulaFitError(
            f"A study needs {_FEWEST_ROWS} training rows, and there are {len(prepared.train)}. Add data, or use `fit`."
        )
    constraints = find_constraints(prepared.data, options)
    # The study runs the folds itself.
    prepared = replace(prepared, raw=prepared.raw.sorted(), held_out=prepared.held_out[prepared.raw.order], fold=None)
    train = prepared.data.take(~prepared.held_out)
    main = _by_source(table, train, options.leave_out) if options.leave_out else _by_group(train, options)
    # If `auto` found no groups in the whole table, any in a part of it would be there by chance.
    unsought = main.kind == "random" and options.group_by != "auto"
    found = grouped(table, train, "auto", options.drop, other_targets)[0] if unsought else train
    return Plan(prepared, constraints, main, _contrast(found, main, options.seed), outliers)


def outliers_of(data: Dataset, *, dropped: bool = False) -> tuple[Outlier, ...]:
    """The far-out values, by the rule that `inspect` uses."""
    columns = [(c, data.values[c.header]) for c in data.inputs if not c.is_category] + [(data.target, data.y)]
    return tuple(
        Outlier(int(data.rows[row]), column, float(values[row]), dropped)
        for column, values in columns
        if np.isfinite(values).any()
        for row in np.flatnonzero(find_outliers(values))
    )


def _by_group(train: Dataset, options: StudyOptions) -> Folds:
    groups = train.groups
    available = len(np.unique(groups))
    count = max(2, min(options.folds, available)) if options.folds == StudyOptions.folds else options.folds
    return _numbered(folds(train, count, options.seed), "grouped" if available < len(groups) else "random")


def _by_source(table: DataTable, train: Dataset, name: str) -> Folds:
    header, labels = column_labels(table, train, name)
    _, first, numbers = np.unique(labels, return_index=True, return_inverse=True)
    if not 2 <= len(first) <= MAX_FOLDS:
        raise FormulaFitError(
            f"Leaving one source out needs 2 to {MAX_FOLDS} sources in the training rows, and {header!r} has "
            f"{len(first)}. Choose another column, or give it to {option('group_by')}."
        )
    written = dict(zip(table.rows.tolist(), table[header], strict=True))
    return Folds(numbers, tuple(cell_text(written[row]) for row in train.rows[first]), "source")


def _contrast(train: Dataset, main: Folds, seed: int) -> Folds | None:
    count = len(main.names)
    if main.kind != "random":
        return _numbered(folds(replace(train, groups=np.arange(len(train))), count, seed), "random")
    enough = count <= len(np.unique(train.groups)) < len(train)
    return _numbered(folds(train, count, seed), "grouped") if enough else None


def _numbered(numbers: Ints, kind: Any) -> Folds:
    return Folds(numbers, tuple(str(number + 1) for number in range(numbers.max() + 1)), kind)
