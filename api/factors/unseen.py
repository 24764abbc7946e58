"""Predictions of a table's rows that were made without them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Floats
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Progress
from formulafit.core.formula import evaluate
from formulafit.core.marks import keys
from formulafit.core.model import Model
from formulafit.core.table import DataTable
from formulafit.core.wording.notes import counted
from formulafit.factors.likeness import errs_as_fitted, fitted_table
from formulafit.fitting.front import Front, predictions, rounded
from formulafit.fitting.grouping import grouped
from formulafit.fitting.preparation import Prepared
from formulafit.fitting.scoring import MAX_KEPT_ROWS, Refit, in_folds, scored
from formulafit.study.single import own_parts, parts_of, row_sources
from formulafit.tidying.rows import own_folds
from formulafit.typed.constants import best_constants
from formulafit.updating.fitted_rows import has_rows
from formulafit.updating.intervals import fitted_again
from formulafit.updating.new_rows import read_results

# With so many rows predicted unseen, it is not fitted again for the sake of the others.
_ENOUGH = 30
_UNKNOWN = (
    "The model's file is too old to know the rows that it was fitted to. If some of these tests are among them, the "
    "factors are too high."
)
_TOO_GOOD = (
    "These tests are predicted better than unseen rows were, and about as well as fitted ones. If some are fitted rows "
    "that were rounded or converted since, the factors are too high: give them as they were fitted."
)


class Unseen(NamedTuple):
    """`how` says in a sentence where the predictions come from, and `doubts` why some may not be unseen."""

    data: Dataset
    predicted: Floats
    how: str
    notes: list[str]
    doubts: tuple[str, ...]


def unseen_rows(model: Model, table: DataTable | None, target: str | None, progress: Progress | None) -> Unseen:
    """The rows of `table`, or the model's own, less those that it was fitted to and that no fold left out."""
    if table is not None:
        data, notes = read_results(model, table, target)
        data = grouped(table, data, "auto")[0]
        fitted, by_folds, _ = parts_of(model, _with_gaps(model, data))
    elif model.data is not None:
        data, notes = model.data, []
        fitted, by_folds, _ = own_parts(model, data)
    else:
        raise FormulaFitError("This model holds no rows. Give a table of test results too.")
    # An edited formula, or one whose fitted rows cannot be told. The marks refuse a table that hides them.
    fitted = model.was_fitted(data) if fitted is None else fitted
    predicted, own, doubts = predictions(model.formula, data), model.training, []
    if table is not None and "train" in model.scores and not has_rows(model):
        whole = fitted_table(model, data)
        if (fitted & whole).sum() < model.scores["train"]["rows"]:
            fitted = fitted | np.isin(data.groups, data.groups[whole])
        if whole.any():
            own = own or grouped(table, data.take(fitted & whole), "auto")[0]
        elif not model.marks:
            doubts = [_UNKNOWN]
        elif errs_as_fitted(model, data.y[~fitted], predicted[~fitted]):
            doubts = [_TOO_GOOD]
    predicted[fitted] = np.nan if by_folds is None else by_folds[fitted]
    if (missing := fitted & np.isnan(predicted)).any():
        again = np.isfinite(predicted).sum() < _ENOUGH
        predicted[missing] = _by_folds(model, own, data.take(missing), bool(again), progress)
    known = ~fitted | np.isfinite(predicted)
    if not known.any():
        raise FormulaFitError(
            "The formula was fitted to all these rows, and no fit without them can be had. Give new tests, or the "
            "whole table that it was fitted to, in the same units and with the same digits."
        )
    if not known.all():
        notes.append(f"Left out {counted(int((~known).sum()), 'row')} of fitted mixes, which no fold predicts.")
    how = "The tests are taken as new to the formula." if doubts else "The formula was not fitted to these tests."
    if folded := int((fitted & known).sum()):
        some = "these" if folded == known.sum() else f"{folded:,} of these"
        how = f"The formula was fitted to {some} tests, so each is predicted by the fit that left its fold out."
    return Unseen(data.take(known), predicted[known], how, notes, tuple(doubts))


def _with_gaps(model: Model, data: Dataset) -> Dataset:
    """Reading filled the gaps in unused inputs with their means, which would make a fitted row look new."""
    idle = (c for c in model.inputs if not c.is_category and c not in model.used and c.header in data.values)
    gaps = {c.header: np.where(data.values[c.header] == c.typical, np.nan, data.values[c.header]) for c in idle}
    return replace(data, values={**data.values, **gaps})


def _by_folds(model: Model, own: Dataset | None, rows: Dataset, again: bool, progress: Progress | None) -> Floats:
    """Rows of fitted mixes, by the model's own folds or else, if allowed, by fitting it `again`. NaN for the rest.

    `own` has the rows of the fit, if they are known, in the groups of the fit, which the user may have named.
    """
    source = row_sources(own, rows)[0] if own else np.arange(len(rows))
    own, marks, found = own or rows, model.marks, np.full(len(rows), np.nan)
    if (fold := own_folds(model, own)) is None:
        prepared = in_folds(replace(own, rows=np.arange(len(own))), model.seed)
        if not again or prepared.fold is None or not _can_repeat(model, own):
            return found
        model, fold = scored(Front.of(model.formula), prepared, _refit(model, prepared, progress)), prepared.fold
        if model.data is not None and model.unseen is not None:
            # A forest's folds keep their predictions but no formulas, and a very large table only a sample.
            unseen = np.full(len(own), np.nan)
            unseen[model.data.rows] = model.unseen
            found = np.where(source >= 0, unseen[source], np.nan)
    # A further result of a mix belongs to that mix's fold, unless an earlier fit of a recalibrated formula saw it.
    if len(marks) == 1 and rows.values.keys() >= set(recipe := marks[0].headers):
        mates = dict(zip(keys(own, recipe).tolist(), range(len(own)), strict=True))
        source = np.where(source >= 0, source, [mates.get(key, -1) for key in keys(rows, recipe).tolist()])
    for number, each in enumerate(model.folds):
        if each.formula and rows.values.keys() >= set(each.formula.headers):
            here = (source >= 0) & (fold[source] == number)
            found[here] = evaluate(each.formula, rows.values, len(rows))[here]
    return found


def _can_repeat(model: Model, rows: Dataset) -> bool:
    """Only the same procedure, on the same inputs and on most of the same rows, errs as the formula does."""
    if model.origin not in ("fitted", "typed") or len(rows.inputs) < len(model.inputs):
        return False
    return 2 * len(rows) >= min(model.scores["train"]["rows"], MAX_KEPT_ROWS)


def _refit(model: Model, prepared: Prepared, progress: Progress | None) -> Refit:
    def constants(part: Prepared) -> Front:
        again = best_constants(model.formula, part.train, bool(model.error_power), restarts=0).formula
        return Front.of(rounded(again, part.train, "auto")[0])

    return fitted_again(model, prepared, progress) if model.origin == "fitted" else constants
