"""Keeps a recommended formula from turning in the table's own columns.

A search holds the trends of what it sees. A factor that only falls, times a scale that only rises, can still peak.
"""

from collections.abc import Sequence

import numpy as np

from formulafit.core.dataset import Dataset
from formulafit.core.formula import Formula, evaluate
from formulafit.core.formula.loss import Loss

# What each turn must save, in ln(error): the same as a broken trend in a search.
_PRICE = 0.15
_ROWS, _STEPS = 200, 21
# A swing under this share of a row's prediction is none.
_SLIGHT = 0.005


def steadiest(formulas: Sequence[Formula], train: Dataset, measure: Loss) -> Formula:
    """The first formula, or a smaller one with fewer turns that is better once they are paid for."""
    rows = train.take(np.linspace(0, len(train) - 1, min(len(train), _ROWS)).astype(int))
    best, most = formulas[0], turns(formulas[0], rows)
    least = measure(best) * np.exp(_PRICE * most)
    for formula in formulas if most else ():
        if formula.size < formulas[0].size and (error := measure(formula)) < least:
            count = turns(formula, rows)
            if count < most and (cost := error * np.exp(_PRICE * count)) < least:
                best, least = formula, cost
    return best


def turns(formula: Formula, rows: Dataset) -> int:
    """With how many columns the prediction both rises and falls, as each goes over its range from these rows."""
    count, repeated = 0, {header: np.tile(values, _STEPS) for header, values in rows.values.items()}
    for column in rows.inputs:
        if column.header in formula.headers and column.low is not None and column.high is not None:
            swept = np.repeat(np.linspace(column.low, column.high, _STEPS), len(rows))
            paths = evaluate(formula, repeated | {column.header: swept}, len(swept)).reshape(_STEPS, -1)
            slight = _SLIGHT * np.abs(paths).mean(axis=0)
            rises = (paths - np.minimum.accumulate(paths) > slight).any()
            count += bool(rises and (np.maximum.accumulate(paths) - paths > slight).any())
    return count
