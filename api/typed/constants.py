"""Fitting a typed formula's constants, by squared or by relative error."""

import numpy as np

from formulafit.core.columns import Floats
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Formula, Var, call
from formulafit.core.formula.constants import RESTARTS, Constants, Fit, fit_constants
from formulafit.core.scoring.metrics import LEAST_SHARE
from formulafit.core.wording.messages import option
from formulafit.core.wording.notes import name_rows


def check_positive(data: Dataset) -> None:
    if len(rows := np.sort(data.rows[data.y <= 0])):
        raise FormulaFitError(
            f"A relative error needs results above 0, and {data.target.header!r} is not in {name_rows(rows)}. "
            f"Remove those, or leave out {option('loss', 'relative')}."
        )


def best_constants(formula: Formula, train: Dataset, relative: bool, restarts: int = RESTARTS) -> Fit:
    """By least squares of the errors or, if `relative`, of ln(measured/predicted)."""
    if not relative:
        return fit_constants(formula, train.values, train.y, restarts=restarts)
    measured = Var(train.target.header)
    values = {**train.values, measured.header: train.y}

    def fitted_within(outer: Formula, y: Floats, restarts: int) -> Fit:
        fit = fit_constants(outer, values, y, restarts=restarts)
        return fit._replace(formula=Constants(formula).formula_at(Constants(fit.formula).start))

    # Predicted/measured keeps linear constants linear, and so finds a start from anywhere. A logarithm does not.
    start = fitted_within(Formula(formula.result / measured, formula.steps), np.ones(len(train)), restarts).formula
    logarithm = call("ln", call("max", start.result, LEAST_SHARE * measured))
    return fitted_within(Formula(logarithm, start.steps), np.log(train.y), 0)
