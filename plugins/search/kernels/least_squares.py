"""A least-squares system that grows by one column at a time.

Each column adds a row to a Cholesky factor. The columns before it stay valid, so a search can keep the
terms it is not changing and try many last terms against them. Columns are centred: the intercept is free.
"""

import numpy as np

from .compiler import kernel, unit
from .layout import COLUMNS, TARGET, WEIGHT, Workspace
from .vectors import accumulate, dot, dots, fill, vector


@kernel
def centre(w: Workspace, slot: int) -> float:
    """Take its weighted mean out of a vector that carries the row weights, and return that mean."""
    mean = dot(vector(w, slot, w.padded), vector(w, WEIGHT, w.padded)) / w.weight_norm
    accumulate(vector(w, slot, w.padded), -mean, vector(w, WEIGHT, w.padded))
    return mean


@unit
def append_column(w: Workspace, j: int, penalty: float) -> bool:
    """Add column j, with a ridge penalty on its coefficient. False if it is not finite or has no effect."""
    n, row = w.padded, w.factor[j]
    column = vector(w, COLUMNS + j, n)
    for k in range(0, j + 2, 4):
        # The two places after the earlier columns take the column itself and the target.
        row[k], row[k + 1], row[k + 2], row[k + 3] = dots(
            column,
            vector(w, COLUMNS + k if k <= j else TARGET, n),
            vector(w, COLUMNS + k + 1 if k + 1 <= j else TARGET, n),
            vector(w, COLUMNS + k + 2 if k + 2 <= j else TARGET, n),
            vector(w, COLUMNS + k + 3 if k + 3 <= j else TARGET, n),
        )
    w.norm[j], along = row[j], row[j + 1]
    pivot = row[j] * (1 + w.ridge) + penalty
    for k in range(j):
        earlier, entry = w.factor[k], row[k]
        for m in range(k):
            entry -= row[m] * earlier[m]
        entry *= earlier[k]
        row[k] = entry
        pivot -= entry * entry
        along -= entry * w.projection[k]
    if not 1e-30 < pivot < np.inf:
        return False
    row[j] = 1 / np.sqrt(pivot)  # the diagonal is kept inverted
    w.projection[j] = along * row[j]
    w.unexplained[j + 1] = w.unexplained[j] - w.projection[j] * w.projection[j]
    return True


@kernel
def skip_column(w: Workspace, j: int) -> None:
    """Let column j hold its place with a coefficient of zero."""
    for k in range(j + 1):
        w.factor[j, k] = 0.0
    w.projection[j] = 0.0
    w.unexplained[j + 1] = w.unexplained[j]
    fill(vector(w, COLUMNS + j, w.padded), 0.0)


@kernel
def solve(w: Workspace, first: int, stop: int) -> None:
    """Put the coefficients of columns `first` to `stop` in `w.solution`."""
    for j in range(stop - 1, first - 1, -1):
        total = w.projection[j]
        for k in range(j + 1, stop):
            total -= w.factor[k, j] * w.solution[k]
        w.solution[j] = total * w.factor[j, j]
