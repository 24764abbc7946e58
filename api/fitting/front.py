"""From a family's formulas to a model: round, score, and keep the front."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from formulafit.analysis.intervals import calibrate
from formulafit.core.columns import Floats
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Formula, evaluate
from formulafit.core.formula.rounding import FULL_DIGITS, fewest_digits, with_digits
from formulafit.core.metrics import score
from formulafit.core.model import Candidate, Model
from formulafit.fitting.options import Digits
from formulafit.fitting.preparation import Prepared

# A model keeps this many rows at most, for its workbook and for judging how far a new row is from the data.
MAX_KEPT_ROWS = 10_000

_LOSS_METRIC = {"squared": "rmse", "absolute": "mae", "relative": "mape"}


def rounded(formula: Formula, train: Dataset, digits: Digits, constraints: Constraints | None = None) -> Formula:
    """`formula` with its fitted constants as they will be printed. Digits are added if a constraint needs them."""
    if digits == "auto":
        digits = fewest_digits(formula, train.values, train.y)
    start = FULL_DIGITS if digits == "full" else digits
    for count in range(start, FULL_DIGITS, 3):
        short = with_digits(formula, count)
        if constraints is None or not constraints.unmet(short, train.inputs):
            return short
    return with_digits(formula, FULL_DIGITS)


def assess(formula: Formula, prepared: Prepared) -> Candidate:
    """Score exactly this formula on the training rows and the held-out ones."""
    data, held_out = prepared.data, prepared.held_out
    predicted = predictions(formula, data)
    parts = {"train": ~held_out, "test": held_out}
    scores = {part: score(data.y[rows], predicted[rows]) for part, rows in parts.items() if rows.any()}
    return Candidate(formula, scores, calibrate(data, predicted, held_out))


def predictions(formula: Formula, data: Dataset) -> Floats:
    """What `Model.predict` gives for these rows: a level that training never saw has no prediction."""
    predicted = evaluate(formula, data.values, len(data))
    for column in data.inputs:
        if column.levels and column.header in formula.headers:
            predicted[~np.isin(data.values[column.header], column.levels)] = np.nan
    return predicted


def choose(
    candidates: Sequence[Candidate], family: str, max_size: int | None, loss: str
) -> tuple[Candidate, tuple[Candidate, ...]]:
    """The first candidate that is allowed, and the front around it. Training rows alone decide both."""
    sound = [c for c in candidates if not c.scores["train"]["undefined"]]
    if not sound:
        raise FormulaFitError(f"{family} found no formula that is defined on every training row. Try another family.")
    allowed = [c for c in sound if max_size is None or c.formula.size <= max_size]
    if not allowed:
        smallest = min(c.formula.size for c in sound)
        raise FormulaFitError(
            f"{family} cannot meet max_size={max_size}: its smallest formula has size {smallest}. "
            "Raise max_size, or choose another family."
        )
    chosen = allowed[0]

    def error(candidate: Candidate) -> float:
        return candidate.scores["train"][_LOSS_METRIC.get(loss, "rmse")]

    # The family's choice stands (m5p's is Weka's tree), so a formula that would dominate it is not offered.
    rivals = [c for c in allowed if c.formula.size > chosen.formula.size or error(c) > error(chosen)]
    front: list[Candidate] = []
    for candidate in sorted([chosen, *rivals], key=lambda c: (c.formula.size, error(c))):
        if not front or error(candidate) < error(front[-1]):
            front.append(candidate)
    return chosen, tuple(front) if len(front) > 1 else ()


def make_model(chosen: Candidate, prepared: Prepared, notes: Sequence[str] = (), **details: Any) -> Model:
    """The model of an assessed formula. `details` are further fields of `Model`."""
    data, held_out = prepared.data, prepared.held_out
    if len(data) > MAX_KEPT_ROWS:
        sample = np.sort(np.random.default_rng(0).choice(len(data), MAX_KEPT_ROWS, replace=False))
        data, held_out = data.take(sample), held_out[sample]
    model = Model(**chosen._asdict(), inputs=data.inputs, target=data.target, data=data, held_out=held_out, **details)
    return replace(model, validation=prepared.validation, notes=(*prepared.notes, *notes), sources=prepared.sources)
