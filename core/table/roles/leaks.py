"""Columns that were computed from the target, and so would give it away."""

from collections.abc import Sequence
from itertools import combinations, groupby, product

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from formulafit.core.columns import Floats, Values
from formulafit.core.table.names import name_key
from formulafit.core.table.table import DataTable, TableColumn
from formulafit.core.table.units import split_unit

_SAMPLE = 2000


def correlation(x: Floats, y: Floats) -> float:
    x, y = x[both := np.isfinite(x + y)], y[both]
    return float(np.corrcoef(x, y)[0, 1]) if len(x) > 2 and np.ptp(x) and np.ptp(y) else 0.0


def _step(values: Floats) -> float:
    """What nearly all the values were rounded to, such as 0.1 or 50."""
    for step in (*(50.0, 10.0, 5.0, 1.0, 0.5), *10.0 ** -np.arange(1, 9)):
        steps = values / step
        if np.mean(np.abs(steps - steps.round()) <= 1e-6 * np.minimum(np.abs(steps), 1)) > 0.9:
            return float(step)
    return 0.0


def _is_sweep(values: Floats) -> bool:
    """Whether the values were set, at even steps and equally often."""
    levels, counts = np.unique(values, return_counts=True)
    return not np.ptp(counts) and bool(np.ptp(np.diff(levels)) < 0.01 * np.diff(levels).mean())


def _is_curve(x: Floats, y: Floats) -> bool:
    """Whether `x` lies on a smooth curve of the sorted `y`, to within their rounding, and too finely for chance."""
    levels, first, level = np.unique(y, return_index=True, return_inverse=True)
    step_x, step_y = _step(x), _step(y)
    xs, ys = ([v, np.log(v)] if v.min() > 0 else [v] for v in (x, y))
    for u, t, degree in product(xs, ys, {1, min(max(len(levels) // 4, 1), 8)}):
        basis, kept = chebvander(2 * (t - t[0]) / np.ptp(t) - 1, degree), np.ones(len(u), dtype=bool)
        for _ in range(3):  # without the worst rows, so that a mistyped cell hides nothing
            curve = basis @ np.linalg.lstsq(basis[kept], u[kept])[0]
            kept = np.abs(u - curve) <= np.quantile(np.abs(u - curve), 0.9, method="higher")
        slope, spread = np.abs(np.gradient(curve[first], levels))[level], u[kept].std()
        slack = 0.6 * (step_x * (1 if u is x else 1 / x) + slope * step_y) + 2e-4 * spread
        # The fewer the rows beyond the curve's constants, the finer the agreement must be.
        fineness = spread / np.median(slack) if spread else 0
        if np.mean(np.abs(u - curve) <= slack) >= 0.85 and fineness > max(12, 1e6 ** (1 / (len(levels) - degree - 1))):
            return True
    return False


def _is_classes(x: Values, y: Floats) -> bool:
    """Whether `x` cuts the sorted `y` into classes. A real cause leaves overlaps or gaps between its levels."""
    gaps, cuts = np.diff(y), x[1:] != x[:-1]
    parted = len(y) >= 50 and 0 < cuts.sum() < len(y) / 8 and cuts.sum() == len(set(x)) - 1 and gaps[cuts].all()
    return bool(
        parted and len(np.unique(y)) > 4 * len(set(x)) and np.median(gaps[cuts]) <= 6 * np.median(gaps[gaps > 0])
    )


def follows_from(column: TableColumn, target: TableColumn) -> bool:
    """Whether a column is a function of the target alone: a copy, another unit, a logarithm, a class."""
    both = np.flatnonzero(column.present & target.present)
    order = both[np.argsort(target.values[both])]
    x, y = column.values[order], target.values[order]
    if len(y) < 3 or y[0] == y[-1] or (x == x[0]).all():
        return False
    if column.is_text:
        return _is_classes(x, y)
    if name_key(split_unit(column.header)[0]) == name_key(split_unit(target.header)[0]) and correlation(x, y) >= 0.99:
        return True
    jagged = len(y) > 30 and np.abs(np.diff(x)).mean() > x.std() / 2
    if jagged or (_is_sweep(x) and not _is_sweep(y)):
        return False
    some = slice(None, None, len(y) // _SAMPLE + 1)
    return _is_classes(x, y) or (len(np.unique(y[some])) > 2 and _is_curve(x[some], y[some]))


def replicates(table: DataTable, target: str, inputs: Sequence[str]) -> list[str]:
    """The neighbouring columns, such as three cubes, whose mean is the target."""
    y = table[target]

    def alike(header: str) -> bool:
        return not table.columns[header].is_text and correlation(table[header], y) > 0.8

    for run in (list(run) for similar, run in groupby(inputs, alike) if similar):
        for first, end in combinations(range(min(len(run), 12) + 1), 2):
            mean = np.ma.masked_invalid([table[header] for header in run[first:end]]).mean(axis=0).filled(np.nan)
            if end - first > 1 and np.mean(np.abs(mean - y) <= 0.51 * _step(y) + 0.001 * np.abs(y)) >= 0.85:
                return run[first:end]
    return []
