"""Signs of the fitted rows in a table that was rounded or converted since, so that the model's marks miss them."""

import math

import numpy as np

from formulafit.core.columns import Floats, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.model import Model

# The share by which three significant digits can move a value, and the mean or the deviation of many.
_ROUNDING, _OF_MANY = 0.005, 0.002
# Fitted rows flatter a formula if their errors are under this share of those on unseen rows.
_FLATTERING = 0.8


@np.errstate(all="ignore")
def fitted_table(model: Model, data: Dataset) -> Mask:
    """The run of rows that is the model's whole table, with any held-out part, if `data` has one.

    It has that table's length, the mean and the deviation of its results, and the ends of its ranges.
    """
    found = np.zeros(len(data), dtype=bool)
    parts = [model.scores[part] for part in ("train", "test")[: 1 + (model.validation.method == "holdout")]]
    if not 0 < (count := int(sum(part["rows"] for part in parts))) <= len(data):
        return found
    # The scores give away the results' mean and spread.
    rows, rmse, rrmse, sse, rse = (np.array([p[n] for p in parts]) for n in ("rows", "rmse", "rrmse", "sse", "rse"))
    means = rmse / rrmse
    mean = rows @ means / count
    deviation = np.sqrt(np.sum(np.nan_to_num(sse / rse) + rows * (means - mean) ** 2) / count)
    shift, square = (np.convolve((data.y - mean) ** power, np.ones(count), "valid") / count for power in (1, 2))
    apart = np.maximum(np.abs(shift), np.abs(np.sqrt(square - shift**2) - deviation))
    run = slice(start := int(apart.argmin()), start + count)
    ranged = [(model.target, data.y), *((c, data.values[c.header]) for c in model.used if not c.is_category)]
    ends = [(end, values[run]) for column, values in ranged for end in (column.low, column.high) if end is not None]
    found[run] = apart[start] <= _OF_MANY * mean and all(np.isclose(v, end, _ROUNDING, 0).any() for end, v in ends)
    return found


def errs_as_fitted(model: Model, measured: Floats, predicted: Floats) -> bool:
    """Whether these errors are clearly smaller than the model's on unseen rows, and nearer to those on fitted ones."""
    train, test = (model.scores.get(part, {}).get("mape", math.nan) for part in ("train", "test"))
    usable = (measured > 0) & np.isfinite(predicted)
    errors = 100 * np.abs(predicted[usable] / measured[usable] - 1)
    if len(errors) < 2 or not train < _FLATTERING * test:
        return False
    return bool(errors.mean() < min((train + test) / 2, test - 3 * errors.std(ddof=1) / math.sqrt(len(errors))))
