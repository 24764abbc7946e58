"""Predictions of a table's rows that were made without them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Floats, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Progress
from formulafit.core.formula import evaluate
from formulafit.core.model import Model
from formulafit.core.table import DataTable
from formulafit.core.wording.notes import counted
from formulafit.fitting.front import Front, predictions, rounded
from formulafit.fitting.grouping import grouped
from formulafit.fitting.preparation import Prepared
from formulafit.fitting.scoring import MAX_KEPT_ROWS, in_folds, scored
from formulafit.study.single import own_parts, parts_of, row_sources
from formulafit.tidying.rows import own_folds
from formulafit.typed.constants import best_constants
from formulafit.updating.intervals import fitted_again
from formulafit.updating.new_rows import read_results

# With so many rows that the formula never saw, it is not fitted again for the sake of the others.
_ENOUGH = 30


class Unseen(NamedTuple):
    """`how` says in a sentence where the predictions come from."""

    data: Dataset
    predicted: Floats
    how: str
    notes: list[str]


def unseen_rows(model: Model, table: DataTable | None, target: str | None, progress: Progress | None) -> Unseen:
    """The rows of `table`, or the model's own, less those that it was fitted to and that no fold left out."""
    if table is not None:
        data, notes = read_results(model, table, target)
        data = grouped(table, data, "auto")[0]
        fitted, by_folds, _ = parts_of(model, data)
    elif model.data is not None:
        data, notes = model.data, []
        fitted, by_folds, _ = own_parts(model, data)
    else:
        raise FormulaFitError("This model holds no rows. Give a table of test results too.")
    predicted = predictions(model.formula, data)
    if fitted is None:
        # An edited formula, or one whose fitted rows cannot be told. The marks refuse a table that hides them.
        fitted = model.was_fitted(data)
        if "train" in model.scores and not model.marks:
            notes.append("The model's file is too old to know its rows. If these are among them, the factors are high.")
    if not fitted.any():
        return Unseen(data, predicted, "The formula was not fitted to these tests.", notes)
    if by_folds is None or np.isnan(by_folds[fitted]).all():
        by_folds = _by_folds(model, data, fitted, progress)
    known = ~fitted | np.isfinite(by_folds)
    if not known.any():
        raise FormulaFitError(
            "The formula was fitted to all these rows, and no fit without them can be had. Give new tests or, if "
            "these are only a part of the table that it was fitted to, all of it."
        )
    if not known.all():
        notes.append(f"Left out {counted(int((~known).sum()), 'row')} of fitted mixes, which no fold predicts.")
    how, folded = "The formula was not fitted to these tests.", int((fitted & known).sum())
    if folded:
        some = "these" if folded == known.sum() else f"{folded:,} of these"
        how = f"The formula was fitted to {some} tests, so each is predicted by the fit that left its fold out."
    return Unseen(data.take(known), np.where(fitted, by_folds, predicted)[known], how, notes)


def _by_folds(model: Model, data: Dataset, fitted: Mask, progress: Progress | None) -> Floats:
    """By the formulas of the model's own folds, or else by fitting it again. NaN where neither can be had."""
    found, rows = np.full(len(data), np.nan), data.take(fitted)
    # The model's own rows have the groups that it was fitted with, which the user may have named.
    known = model.training or rows
    source = row_sources(known, rows)[0] if model.training else np.arange(len(rows))
    if (fold := own_folds(model, known)) is not None:
        each = np.array([evaluate(f.formula, known.values, len(known)) for f in model.folds if f.formula])
        own = each[fold, np.arange(len(known))]
    elif (~fitted).sum() < _ENOUGH and (again := _fitted_again(model, known, progress)) is not None:
        own = again
    else:
        return found
    found[fitted] = np.where(source >= 0, own[source], np.nan)
    return found


def _fitted_again(model: Model, rows: Dataset, progress: Progress | None) -> Floats | None:
    """Only the same procedure, on the same inputs and on most of the same rows, errs as the formula does."""
    if model.origin not in ("fitted", "typed") or len(rows.inputs) < len(model.inputs):
        return None
    prepared = in_folds(replace(rows, rows=np.arange(len(rows))), model.seed)
    if prepared.fold is None or 2 * len(rows) < min(model.scores["train"]["rows"], MAX_KEPT_ROWS):
        return None

    def constants(part: Prepared) -> Front:
        again = best_constants(model.formula, part.train, bool(model.error_power), restarts=0).formula
        return Front.of(rounded(again, part.train, "auto")[0])

    refit = fitted_again(model, prepared, progress) if model.origin == "fitted" else constants
    again, found = scored(Front.of(model.formula), prepared, refit), np.full(len(rows), np.nan)
    if again.data is not None and again.unseen is not None:
        # Of a very large table, a model keeps a sample.
        found[again.data.rows] = again.unseen
    return found
