"""The rows that a model is tidied on, and how the tidied formula can be scored on rows that had no say in it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from formulafit.applying.rows import with_table
from formulafit.core.columns import Ints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Progress
from formulafit.core.formula import Formula, evaluate
from formulafit.core.model import Model
from formulafit.core.scoring.metrics import score
from formulafit.core.scoring.split import folds
from formulafit.core.scoring.validation import Validation
from formulafit.fitting.preparation import Prepared
from formulafit.fitting.scoring import in_folds
from formulafit.updating.intervals import fitted_again

_NO_SCORE = "so the tidied formula has no score on unseen rows, and no intervals. Calibrate it on new results."


class Plan(NamedTuple):
    """`untidied` gives, for a fold, the formula that was made without its rows."""

    prepared: Prepared
    untidied: Callable[[Prepared], Formula] | None = None


def plan(model: Model, table: Any, target: str | None, progress: Progress | None) -> Plan:
    """How to tidy and score `model`, on `table` or else on its own rows."""
    given = model if table is None else with_table(model, table, target)
    if given.data is None:
        raise FormulaFitError(
            "This model has no rows with it, and only measured results can show what a step costs. Give their table."
        )
    notes = () if table is None else given.notes[len(model.without_rows().notes) :]
    new = np.zeros(len(given.data), dtype=bool) if given.held_out is None else given.held_out
    data = given.data
    if "train" in model.scores and not model.marks and table is not None:
        unscored = Validation("none", f"The model's file is too old to know its rows, {_NO_SCORE}")
        found = Plan(Prepared(data, np.zeros_like(new), validation=unscored))
    elif new.all():
        split = "The formula was not fitted to these {:,} rows. It is tidied on all, and scored on {} folds of them."
        found = Plan(_described(in_folds(data, model.seed), split), lambda _: model.formula)
    else:
        found = _on_fitted_rows(model, Prepared(data, new), progress)
    return found._replace(prepared=replace(found.prepared, notes=(*notes, *found.prepared.notes)))


def _on_fitted_rows(model: Model, rows: Prepared, progress: Progress | None) -> Plan:
    """By the model's own folds, else by rows that it was not fitted to, else by fitting it again."""
    fitted, new = rows.raw.take(~rows.held_out), int(rows.held_out.sum())
    split = "The formula is tidied on {:,} fitted rows. For the score, so is that of each of {} folds, on its own."
    # The model's own rows have the groups that it was fitted with, which the user may have named.
    for data in (fitted, *([model.training] if model.training and len(model.training) == len(fitted) else ())):
        if (fold := own_folds(model, data)) is not None:
            notes = (f"Left out {new:,} rows that the formula was not fitted to. `check` tests it on them.",) * bool(
                new
            )
            prepared = _described(Prepared(data, np.zeros(len(data), dtype=bool), fold, notes=notes), split)
            return Plan(prepared, lambda part, fold=fold: model.folds[fold[part.held_out][0]].formula)  # type: ignore[misc]
    if new:
        split = (
            f"{new:,} of {len(rows.raw):,} rows are held out for the test: neither the fit nor the tidying saw them."
        )
        return Plan(replace(rows, validation=Validation("holdout", split)))
    if model.origin == "fitted" and "test" in model.scores:
        prepared = _described(in_folds(fitted, model.seed), split)
        refit = fitted_again(model, prepared, progress)
        return Plan(prepared, lambda part: refit(part).chosen)
    return Plan(replace(rows, validation=Validation("none", f"The formula was fitted to all these rows, {_NO_SCORE}")))


def _described(prepared: Prepared, split: str) -> Prepared:
    if prepared.fold is None:
        return replace(prepared, validation=Validation("none", f"The rows are all of one mix, {_NO_SCORE}"))
    return replace(prepared, validation=Validation("folds", split.format(len(prepared.raw), prepared.runs - 1)))


def own_folds(model: Model, data: Dataset) -> Ints | None:
    """Each row's fold when the model was scored, if dealing them again gives every fold its stored score."""
    count = len(model.folds)
    if not 2 <= count <= len(np.unique(data.groups)):
        return None
    fold = folds(data, count, model.seed or 0)
    for number, stored in enumerate(model.folds):
        test = data.take(fold == number)
        if not stored.formula or stored.rows != len(test) or not set(stored.formula.headers) <= set(test.values):
            return None
        rmse = score(test.y, evaluate(stored.formula, test.values, len(test)))["rmse"]
        if not math.isclose(rmse, stored.rmse or 0, rel_tol=1e-3, abs_tol=1e-12 * float(np.abs(test.y).max())):
            return None
    return fold
