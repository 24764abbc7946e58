"""Tests that allow for the error which the rows of one mix share.

The residual is split into the scatter within mixes and that among them, by Henderson's method III. A coefficient's
variance follows from both, and its degrees of freedom from Satterthwaite's rule. With equally many specimens of every
mix, this is the ordinary test on the mixes' means.
"""

from typing import NamedTuple

import numpy as np

from formulafit.analysis.regression.design import within
from formulafit.core.columns import Floats, Ints
from formulafit.core.scoring.regression import Source, f_test

# The repeated centre of a design is one mix. The lack of fit speaks for that.
_FEWEST_REPEATED = 3
_LEVEL = 0.05
# Standard errors that are too small by less than this factor change no conclusion.
_WORTH_SAYING = 1.1


class SharedError(NamedTuple):
    """The coefficients' covariance is `of_among` times the mean square `among`, plus the same for `inside`."""

    among: Source
    inside: Source
    of_among: Floats
    of_inside: Floats

    @property
    def covariance(self) -> Floats:
        return self.of_among * self.among.mean + self.of_inside * self.inside.mean

    def changed(self, change: Floats) -> "SharedError":
        """For the coefficients that this matrix makes of them."""
        return self._replace(of_among=change @ self.of_among @ change.T, of_inside=change @ self.of_inside @ change.T)

    def p(self, weights: Floats, chosen: list[int]) -> float:
        """That the chosen coefficients are all 0."""
        from scipy.special import fdtrc

        block = np.ix_(chosen, chosen)
        among, inside = self.of_among[block] * self.among.mean, self.of_inside[block] * self.inside.mean
        doubt = np.diag(among) ** 2 / self.among.freedom + np.diag(inside) ** 2 / self.inside.freedom
        ratio = weights[chosen] @ np.linalg.solve(among + inside, weights[chosen]) / len(chosen)
        return float(fdtrc(len(chosen), np.min(np.diag(among + inside) ** 2 / doubt), ratio))

    def widening(self, plain: Floats) -> float:
        """The most by which a standard error exceeds that from the `plain` covariance."""
        return float(np.sqrt(np.max(np.diag(self.covariance)[:-1] / np.diag(plain)[:-1])))


def shared_error(matrix: Floats, inverse: Floats, errors: Floats, groups: Ints) -> SharedError | None:
    """None unless the mixes clearly share errors, and that matters. `inverse` is that of XᵀX."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if np.sum(sizes > 1) < _FEWEST_REPEATED:
        return None
    residual, apart = Source(float(errors @ errors), len(errors) - matrix.shape[1]), within(errors, groups)
    varied = np.column_stack([within(column, groups) / np.linalg.norm(column) for column in matrix.T])
    axes, lengths, _ = np.linalg.svd(varied, full_matrices=False)
    axes = axes[:, lengths > 1e-9]
    # Copies of a row leave no scatter at all, and the floor keeps the ratios finite.
    squares = max(float(np.sum((apart - axes @ (axes.T @ apart)) ** 2)), 1e-10 * residual.squares)
    inside = Source(squares, len(errors) - len(sizes) - axes.shape[1])
    among = Source(residual.squares - squares, residual.freedom - inside.freedom)
    if min(inside.freedom, among.freedom) < 1 or not f_test(among, inside)[1] < _LEVEL or among.mean <= inside.mean:
        return None
    sums = np.column_stack([np.bincount(groups, column) for column in matrix.T])
    pulls = sums @ inverse
    rows_per_mix = (len(errors) - np.sum(pulls * sums)) / among.freedom
    of_among = pulls.T @ pulls / rows_per_mix
    found = SharedError(among, inside, of_among, inverse - of_among)
    return found if found.widening(inverse * residual.mean) >= _WORTH_SAYING else None
