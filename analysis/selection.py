"""Choosing among models by their errors in the same folds. No test row comes near this module."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Floats, Ints
from formulafit.core.formula import Formula
from formulafit.core.formula.leaves import linear

SIGNIFICANCE = 0.05
# A formula up to this many times the size of another is no harder to read.
_ABOUT_AS_SHORT = 1.25


class Standing(NamedTuple):
    """A model against the best: the gap in mean error, the test's p-value, and whether the two are tied."""

    gap: float
    p_value: float
    tied: bool

    @property
    def word(self) -> str:
        """A model that is "behind" is far off on average, by gaps that vary too much for the test to prove it."""
        return "tied" if self.tied else "worse" if self.p_value < SIGNIFICANCE else "behind"


class Length(NamedTuple):
    """A formula's size and, if it is linear in the inputs, its number of terms."""

    size: int
    linear_terms: int | None = None

    @classmethod
    def of(cls, formula: Formula) -> "Length":
        weights = linear(formula.result)
        return cls(formula.size, len(weights) if weights else None)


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
    return np.argmin(errors @ (1 - np.eye(errors.shape[1])), axis=0)


def worse_p_value(errors: Floats, best: Floats) -> float:
    """The one-sided paired t-test, with Nadeau and Bengio's (2003) correction for folds that share training rows."""
    from scipy.stats import t

    gaps, count = errors - best, len(errors)
    standard_error = gaps.std(ddof=1) * np.sqrt(1 / count + 1 / (count - 1)) if count > 1 else 0.0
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
        tied = gap <= negligible or (p_value >= SIGNIFICANCE and len(best) > 1 and gap <= best.std(ddof=1))
        result[label] = Standing(gap, p_value, bool(tied))
    return result


def recommended(found: Mapping[str, Standing], lengths: Mapping[str, Length], negligible: float = 0.0) -> str:
    """Of the models tied with the best, the smallest; or a more accurate one that is as easy to read.

    That is one about as short, or a linear one with no more terms than the smallest has parts.
    """
    tied = {label: lengths[label] for label in found if found[label].tied}
    least = min(length.size for length in tied.values())
    plain = [k for k, (size, terms) in tied.items() if size <= _ABOUT_AS_SHORT * least or (terms or size) <= least]
    smallest = min(plain, key=lambda label: (tied[label].size, found[label].gap))
    closest = min(plain, key=lambda label: (found[label].gap, tied[label].size))
    return closest if found[smallest].gap - found[closest].gap > negligible else smallest


def recommended_by_other_folds(
    sweeps: Mapping[str, Floats], lengths: Mapping[str, Length], negligible: float = 0.0
) -> list[str]:
    """For each fold, the model that would be recommended without it. A sweep has a row of errors for each trial."""
    found = []
    for fold in range(next(iter(sweeps.values())).shape[1]):
        rest = {label: np.delete(errors, fold, axis=1) for label, errors in sweeps.items()}
        errors = {label: e[chosen_by_other_folds(e), range(e.shape[1])] for label, e in rest.items()}
        found.append(recommended(standings(errors, negligible), lengths, negligible))
    return found
