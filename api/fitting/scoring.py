"""Scoring a front: on held-out rows, or by repeating the whole fit without each fold."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from formulafit.analysis.intervals import calibrate, from_errors
from formulafit.analysis.repeats import Repeats
from formulafit.core.columns import Floats, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError, Interrupted
from formulafit.core.formula import Const, Formula, evaluate
from formulafit.core.model import Candidate, Model
from formulafit.core.scoring.metrics import score
from formulafit.core.scoring.split import folds
from formulafit.core.scoring.validation import Fold, Validation
from formulafit.fitting.front import Front, predictions
from formulafit.fitting.options import Scoring
from formulafit.fitting.preparation import Prepared

# The fit again, on the training rows that it is given. It raises `Interrupted` once the user has stopped it.
Refit = Callable[[Prepared], Front]

# A model keeps this many rows at most, for its workbook and its nearest real results.
MAX_KEPT_ROWS = 10_000
# A fold's formula is kept up to this size, which leaves out full trees and forests.
_MAX_FOLD_SIZE = 2000


class LeftOut(NamedTuple):
    """A fold's rows, as predicted by a formula that was fitted without them."""

    rows: Mask
    predicted: Floats
    formula: Formula | None

    @classmethod
    def of(cls, part: Prepared, formula: Formula | None) -> "LeftOut":
        test = part.data.take(part.held_out)
        # A level that only this fold has is predicted as the formula stands, since the final one will know it.
        predicted = evaluate(formula, test.values, len(test)) if formula else np.full(len(test), np.nan)
        return cls(part.held_out, predicted, formula if formula and formula.size <= _MAX_FOLD_SIZE else None)


class Folded(NamedTuple):
    """Each finished fold's rows and front. A fit that failed has None: its rows count against the score."""

    fronts: list[tuple[Prepared, Front | None]]
    notes: list[str]


def scored(front: Front, prepared: Prepared, refit: Refit | None = None, **details: Any) -> Model:
    """The model of a front, scored as `prepared` says. `details` are further fields of `Model`."""
    return scored_by(front, prepared, fit_folds(prepared, refit) if refit else None, **details)


def scored_by(front: Front, prepared: Prepared, folded: Folded | None, **details: Any) -> Model:
    """`scored`, once the folds have been fitted."""
    candidates = [_assessed(formula, prepared) for formula in front.formulas]
    validation, (fronts, notes) = prepared.validation, folded or Folded([], [])
    if fronts:
        candidates = [_cross_validated(c, c.formula is front.chosen, prepared, fronts) for c in candidates]
    elif folded and prepared.fold is not None:
        validation = Validation("none", "The fit was stopped before any fold, so there is no score on unseen rows.")
    validation = msgspec.structs.replace(validation, filled=prepared.raw.has_gaps)
    data = replace(prepared.data, inputs=details.pop("inputs", prepared.data.inputs))
    details.setdefault("conditions", data.conditions)
    model = Model(front.chosen, data.inputs, data.target, validation=validation, sources=prepared.sources, **details)
    model = replace(model, candidates=tuple(candidates), data=data, held_out=prepared.held_out).summarised()
    kept = np.arange(len(data))
    if len(data) > MAX_KEPT_ROWS:
        kept = np.sort(np.random.default_rng(0).choice(data.order, MAX_KEPT_ROWS, replace=False))
    repeats = Repeats(data, ~prepared.held_out)
    candidates = [
        c._replace(
            calibration=c.calibration and repeats.added(c.calibration, c).within(data.target, model.constraints),
            unseen=None if c.unseen is None else c.unseen[kept],
        )
        for c in candidates
    ]
    model = model.with_front(candidates, next(c for c in candidates if c.formula is front.chosen))
    notes = [*prepared.notes, *model.notes, *notes]
    return replace(model, notes=tuple(notes), data=data.take(kept), held_out=prepared.held_out[kept])


def in_folds(data: Dataset, seed: int | None) -> Prepared:
    """All the rows, in the default folds."""
    count = min(Scoring().folds, len(np.unique(data.groups)))
    return Prepared(data, np.zeros(len(data), dtype=bool), folds(data, count, seed or 0) if count > 1 else None)


def with_fold_intervals(model: Model, prepared: Prepared, refit: Refit) -> Model:
    """`model`, with intervals from folds of all its rows if too few were held out for the usual lower bound.

    That is honest only where the rows had no say in the formula's shape, so that `refit` repeats all that they decided.
    """
    if prepared.fold is not None or (model.calibration and model.calibration.limit("lower", 0.95)):
        return model
    again = scored(Front.of(model.formula), in_folds(prepared.raw, model.seed), refit, constraints=model.constraints)
    return replace(model, calibration=again.calibration)


def _assessed(formula: Formula, prepared: Prepared) -> Candidate:
    """Score exactly this formula on the training rows and the held-out ones."""
    data, held_out = prepared.data, prepared.held_out
    predicted = predictions(formula, data)
    parts = {"train": ~held_out, "test": held_out}
    scores = {part: score(data.y[rows], predicted[rows]) for part, rows in parts.items() if rows.any()}
    return Candidate(formula, scores, calibrate(data, predicted, held_out) if held_out.any() else None)


def fit_folds(prepared: Prepared, refit: Refit, workers: int = 1) -> Folded:
    """`workers` folds are fitted at a time, so that one can search while another is being set up."""
    if (fold := prepared.fold) is None:
        return Folded([], [])

    def attempt(part: Prepared) -> Front | FormulaFitError:
        try:
            constant = part.train.target.low == part.train.target.high
            return Front.of(Formula(Const(float(part.train.y[0])))) if constant else refit(part)
        except FormulaFitError as error:
            return error

    parts = [Prepared(prepared.raw, fold == number) for number in range(prepared.runs - 1)]
    with ThreadPoolExecutor(workers) as threads:
        outcomes = list(threads.map(attempt, parts) if workers > 1 else map(attempt, parts))
    found, notes = folded = Folded([], [])
    for number, (part, outcome) in enumerate(zip(parts, outcomes, strict=True), 1):
        if isinstance(outcome, Front):
            found.append((part, outcome))
        elif not isinstance(outcome, Interrupted):
            notes.append(f"The fit failed without fold {number}, whose rows count against the score. {outcome}")
            found.append((part, None))
    if 0 < len(found) < len(parts):
        notes.append(f"The scoring was stopped after {len(found)} of {len(parts)} folds, and covers their rows alone.")
    return folded


def _cross_validated(
    candidate: Candidate, chosen: bool, prepared: Prepared, fronts: list[tuple[Prepared, Front | None]]
) -> Candidate:
    """The chosen formula is scored by each fold's own choice, and any other by each fold's match for it."""
    left_out = []
    for part, front in fronts:
        formula = front and (front.chosen if chosen else front.match(candidate.formula, part.train, prepared.train))
        left_out.append(LeftOut.of(part, formula))
    return with_folds(candidate, prepared.data, left_out)


def with_folds(candidate: Candidate, data: Dataset, left_out: Sequence[LeftOut]) -> Candidate:
    """`candidate` with the test score, the intervals and the folds that follow from each fold's predictions."""
    unseen, tested = np.full(len(data), np.nan), np.zeros(len(data), dtype=bool)
    folds = []
    for rows, predicted, formula in left_out:
        unseen[rows], tested[rows] = predicted, True
        found = score(data.y[rows], predicted)
        r2, rmse = (None if math.isnan(found[name]) else float(f"{found[name]:.4g}") for name in ("r2", "rmse"))
        folds.append(Fold(len(predicted), r2, rmse, formula))
    return candidate._replace(
        scores={**candidate.scores, "test": score(data.y[tested], unseen[tested])},
        calibration=from_errors(data.y[tested], unseen[tested], data.groups[tested]),
        folds=tuple(folds),
        unseen=unseen,
    )
