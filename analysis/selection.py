"""Choosing among models by their errors in the same folds. No test row comes near this module."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Floats, Ints

SIGNIFICANCE = 0.05


class Standing(NamedTuple):
    """A model against the best: the gap in mean error, the test's p-value, and whether the two are tied."""

    gap: float
    p_value: float
    tied: bool


def fold_errors(measured: Floats, predicted: Floats, folds: Ints) -> Floats:
    """The RMSE in each fold."""
    with np.errstate(over="ignore"):
        squares = np.minimum((measured - predicted) ** 2, 1e280)
    return np.sqrt(np.bincount(folds, squares) / np.bincount(folds))


def chosen_by_other_folds(errors: Floats) -> Ints:
    """For each fold, the trial (a row of `errors`) that does best in the other folds.

    The winner of a sweep owes part of its score to luck in the very folds that chose it. Scoring each fold
    with the trial that the others choose describes the whole procedure, sweep included, without more fits.
    """
    return np.array([np.delete(errors, fold, axis=1).mean(axis=1).argmin() for fold in range(errors.shape[1])])


def worse_p_value(errors: Floats, best: Floats) -> float:
    """The one-sided paired t-test, with Nadeau and Bengio's (2003) correction for folds that share training rows."""
    from scipy.stats import t

    gaps, count = errors - best, len(errors)
    standard_error = gaps.std(ddof=1) * np.sqrt(1 / count + 1 / (count - 1))
    if not standard_error:
        return 0.0 if gaps.mean() > 0 else 1.0
    return float(t.sf(gaps.mean() / standard_error, count - 1))


def standings(errors: Mapping[str, Floats], negligible: float = 0.0) -> dict[str, Standing]:
    """Each model against the one with the least mean error. A gap up to `negligible` is always tied.

    One wild fold inflates the variance until the t-test can tell nothing apart, so a tied model must also
    lie within one standard deviation of the best model's own fold errors.
    """
    best = min(errors.values(), key=lambda found: float(found.mean()))
    result = {}
    for label, found in errors.items():
        gap, p_value = float(found.mean() - best.mean()), worse_p_value(found, best)
        tied = gap <= negligible or (p_value >= SIGNIFICANCE and gap <= best.std(ddof=1))
        result[label] = Standing(gap, p_value, bool(tied))
    return result


def simplest_tied(found: Mapping[str, Standing], sizes: Mapping[str, int]) -> str:
    """The smallest model that is tied with the best; of equal ones, the more accurate."""
    return min((label for label in found if found[label].tied), key=lambda label: (sizes[label], found[label].gap))
