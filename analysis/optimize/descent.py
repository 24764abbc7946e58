"""One run of SLSQP on a smooth problem."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from formulafit.core.columns import Floats, Mask

# For a point's bytes: the aim and each limit's slack, and their slopes.
Computed = Callable[[bytes], tuple[Floats, Floats]]

_MAX_CALLS = 45


class _StalledError(Exception):
    pass


def descend(
    computed: Computed, start: Floats, low: Floats, high: Floats, exact: Mask, price: float, margin: float
) -> Floats:
    """The local optimum from `start` or, where the limits cannot be met, the point that breaks them least.

    SLSQP flounders on limits that cannot be met, so a last variable lets them all give way, at a `price`.
    """
    from scipy.optimize import minimize

    values, slopes = computed(start.tobytes())
    # SLSQP fails on an equation that repeats others.
    equations: list[int] = []
    for row in np.flatnonzero(exact):
        if np.linalg.matrix_rank(slopes[[*equations, int(row)]], 1e-6) > len(equations):
            equations.append(int(row))
    others = np.flatnonzero(~exact)[1:]
    # A limit that no move affects is met or broken whatever happens here.
    margins = np.where(slopes.any(axis=1), margin, np.minimum(values, 0))
    margins[[0, *equations]] = 0
    giving = np.where(exact, 0.0, 1.0)
    giving[0] = price
    visited = [np.append(start, np.max((margins - values)[others], initial=0))]
    calls = iter(range(_MAX_CALLS))

    def value(rows: Any) -> Callable[[Floats], Floats]:
        return lambda x: (computed(x[:-1].tobytes())[0] + giving * x[-1] - margins)[rows]

    def slope(rows: Any) -> Callable[[Floats], Floats]:
        return lambda x: np.column_stack([computed(x[:-1].tobytes())[1], giving])[rows]

    def aim(x: Floats) -> Floats:
        if next(calls, None) is None:
            raise _StalledError
        return value(0)(x)

    kinds = [("eq", equations), ("ineq", others.tolist())]
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Values in x were outside bounds")
            found = minimize(
                aim, visited[0], method="SLSQP", jac=slope(0), bounds=[*zip(low, high, strict=True), (0, None)],
                constraints=[{"type": k, "fun": value(rows), "jac": slope(rows)} for k, rows in kinds if len(rows)],
                callback=lambda x: visited.append(x.copy()), options={"maxiter": 40, "ftol": 1e-9},
            )  # fmt: skip
        visited.append(found.x)
    except _StalledError:
        pass
    return np.clip(visited[-1][:-1], low, high) if np.isfinite(visited[-1]).all() else start
