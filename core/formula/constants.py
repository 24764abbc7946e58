"""Fitting a formula's constants by least squares."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from formulafit.core.columns import Floats, Mask, Values
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula.evaluation import evaluate
from formulafit.core.formula.formula import SMALLEST, Formula
from formulafit.core.formula.nodes import Compare, Const, Node, walk
from formulafit.core.formula.projection import Projection
from formulafit.core.formula.slopes import slopes_by_constants

RESTARTS = 8
# A direction that changes the predictions this much less than the strongest is not fixed by the data.
# The constants of a linear formula are solved exactly, so more of its digits can be trusted.
_RANK_TOLERANCE, _LINEAR_RANK_TOLERANCE = 1e-7, 1e-14


class Constants:
    """A formula's fitted constants as one vector. Those that share a name are one entry."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        entries: dict[str | int, Const] = {}
        keys: list[str | int] = []
        for node in formula.nodes():
            if isinstance(node, Const) and node.kind == "fitted":
                keys.append(node.name or len(keys))
                entries.setdefault(keys[-1], node)
        position = {key: index for index, key in enumerate(entries)}
        self.slots = [position[key] for key in keys]
        self.entries = list(entries.values())
        self.names = [constant.name for constant in entries.values()]
        self.start = np.array([constant.value for constant in entries.values()], dtype=np.float64)
        limits = [constant.bounds or (None, None) for constant in entries.values()]
        self.low = np.array([-math.inf if low is None else low for low, _ in limits], dtype=np.float64)
        self.high = np.array([math.inf if high is None else high for _, high in limits], dtype=np.float64)

    def __len__(self) -> int:
        return len(self.start)

    def formula_at(self, vector: Floats) -> Formula:
        numbers = iter(np.where(np.abs(vector) < SMALLEST, 0.0, vector)[self.slots].tolist())

        def change(node: Node) -> Node:
            return replace(node, value=next(numbers)) if isinstance(node, Const) and node.kind == "fitted" else node

        return self.formula.rewritten(change)

    def predictions(self, vector: Floats, values: Mapping[str, Values], rows: int) -> Floats:
        if not np.all(np.abs(vector) < 1e300):
            return np.full(rows, np.nan)
        return evaluate(self.formula_at(vector), values, rows)

    def slopes(self, vector: Floats, values: Mapping[str, Values], rows: int) -> Floats:
        """The prediction's derivative by each constant, a row a row; 0 where it is undefined."""
        formula = self.formula if vector is self.start else self.formula_at(vector)
        return slopes_by_constants(formula, iter(self.slots), len(self), values, rows)

    def minimise(
        self,
        residuals: Callable[[Floats], Floats],
        slopes: Callable[[Floats], Floats],
        start: Floats,
        steps: int,
        which: Mask | None = None,
    ) -> tuple[Floats, float, bool]:
        """The vector within the bounds, its sum of squares, and whether the solver converged.

        The vector may hold only some of the constants: `which`.
        """
        from scipy.optimize import least_squares

        bounds = (self.low, self.high) if which is None else (self.low[which], self.high[which])
        with np.errstate(all="ignore"):
            found = least_squares(
                residuals, start, slopes, bounds,
                x_scale="jac", ftol=1e-12, xtol=1e-12, gtol=None, max_nfev=steps,
            )  # fmt: skip
        return found.x, 2 * float(found.cost), found.status > 0


class Fit(NamedTuple):
    """`errors` are standard errors by name: NaN for a constant that the data do not fix, or that is at a bound."""

    formula: Formula
    errors: dict[str, float]
    notes: list[str]


@np.errstate(all="ignore")
def fit_constants(formula: Formula, values: Mapping[str, Values], y: Floats, *, restarts: int = RESTARTS) -> Fit:
    """The least-squares constants, from the values that they have and from a few scattered starts."""
    constants = Constants(formula)
    if not len(constants):
        return Fit(formula, {}, [])
    starts = _starts(constants, restarts)
    defined = [np.abs(constants.predictions(start, values, len(y))) < 1e100 for start in starts]
    # A row that no start can compute, such as ln(0), is beyond the constants' reach.
    rows = max(defined, key=np.count_nonzero)
    if rows.sum() < len(constants):
        raise FormulaFitError(
            f"There are {len(constants)} constants to fit, and the formula has a value on {rows.sum()} of the "
            f"{len(y)} training rows. Check the starting values, fix some constants, or add rows."
        )
    kept, y = {header: values[header][rows] for header in formula.headers}, y[rows]

    def residuals(vector: Floats) -> Floats:
        return constants.predictions(vector, kept, len(y)) - y

    def slopes(vector: Floats) -> Floats:
        return constants.slopes(vector, kept, len(y))

    usable = [start for start, found in zip(starts, defined, strict=True) if found[rows].all()]
    projection = Projection(lambda at: constants.predictions(at, kept, len(y)), y, constants.low, constants.high)
    linear = max((projection.linear(start) for start in usable[:3]), key=np.count_nonzero)

    def descend(start: Floats, steps: int) -> tuple[Floats, float]:
        """Searches the constants that are not linear, with the others solved at every step."""

        @lru_cache(1)
        def solved(*others: float) -> tuple[Floats, Floats]:
            vector = start.copy()
            vector[~linear] = others
            return projection.solved(vector, linear)

        def projected_slopes(others: Floats) -> Floats:
            vector, columns = solved(*others)
            full = slopes(vector)[:, ~linear]
            return np.asarray(full - columns @ np.linalg.lstsq(columns, full)[0])

        others = start[~linear]
        if not np.isfinite(residuals(solved(*others)[0])).all():
            return start, float(np.sum(residuals(start) ** 2))
        if len(others):
            others = constants.minimise(lambda v: residuals(solved(*v)[0]), projected_slopes, others, steps, ~linear)[0]
        return solved(*others)[0], float(np.sum(residuals(solved(*others)[0]) ** 2))

    (vector, error), converged = descend(usable[0], 100), True
    if not linear.all():
        for start in usable[1:]:
            other, other_error = descend(start, 30)
            # The user's own start wins a tie, as it settles signs and other symmetries.
            if other_error < 0.999 * error - 1e-18 * float(y @ y):
                vector, error = other, other_error
        vector, error, converged = constants.minimise(residuals, slopes, descend(vector, 100)[0], 500)
    vector, at_bound = _snapped(constants, vector, residuals, y)
    if linear.all():
        vector = np.clip(projection.shortened(vector, ~at_bound), constants.low, constants.high)
        _, columns, units = projection.basis(vector, linear)
        errors, loose = _standard_errors(columns / units, error, at_bound, _LINEAR_RANK_TOLERANCE)
    else:
        errors, loose = _standard_errors(slopes(vector), error, at_bound, _RANK_TOLERANCE)
    names = [name or f"constant {index}" for index, name in enumerate(constants.names, 1)]
    notes = [] if converged else ["The constants had not settled when the fit ended. Try other starting values."]
    if at_bound.any():
        notes.append(f"Stopped at a bound, so without a standard error: {', '.join(np.array(names)[at_bound])}.")
    if loose.any():
        notes.append(f"The data do not fix {', '.join(np.array(names)[loose])}: other values would fit as well.")
    tests = [node for node in formula.nodes() if isinstance(node, Compare)]
    in_tests = np.isin(names, [part.name or "" for test in tests for part in walk(test) if isinstance(part, Const)])
    if in_tests.any():
        errors[in_tests] = np.nan
        notes.append(
            f"Least squares cannot place a threshold well. Try other starts for {', '.join(np.array(names)[in_tests])}."
        )
    by_name = {name: float(error) for name, error in zip(constants.names, errors, strict=True) if name}
    return Fit(constants.formula_at(vector), by_name, notes)


def _starts(constants: Constants, restarts: int) -> list[Floats]:
    generator = np.random.default_rng(0)
    size = (restarts, len(constants))
    scattered = np.where(constants.start == 0, 0.1, constants.start) * np.exp(generator.normal(0, 1.5, size))
    scattered *= np.where(generator.random(size) < 0.15, -1, 1)
    bounded = np.isfinite(constants.low) & np.isfinite(constants.high)
    scattered[:, bounded] = generator.uniform(
        constants.low[bounded], constants.high[bounded], (restarts, bounded.sum())
    )
    return list(np.clip(np.vstack([constants.start, scattered]), constants.low, constants.high))


def _snapped(
    constants: Constants, vector: Floats, residuals: Callable[[Floats], Floats], y: Floats
) -> tuple[Floats, Mask]:
    """The solver stays strictly inside the bounds; a constant that it pressed against one is put on it."""
    slack = 1e-6 * np.maximum(np.abs(vector), np.abs(constants.start)) + 1e-12
    on_low, on_high = vector - constants.low <= slack, constants.high - vector <= slack
    moved = np.where(on_low, constants.low, np.where(on_high, constants.high, vector))
    before, after = np.sum(residuals(vector) ** 2), np.sum(residuals(moved) ** 2)
    # A tiny constant is near a bound of 0, and may still carry the whole fit.
    if after > 1.01 * before + 1e-9 * float(y @ y):
        return vector, np.zeros(len(vector), dtype=bool)
    return moved if np.isfinite(after) else vector, on_low | on_high


def _standard_errors(slopes: Floats, squared_error: float, at_bound: Mask, tolerance: float) -> tuple[Floats, Mask]:
    """The square roots of the diagonal of s²(JᵀJ)⁻¹, and which constants the data do not fix."""
    errors, loose = np.full(len(at_bound), np.nan), np.zeros(len(at_bound), dtype=bool)
    if at_bound.all():
        return errors, loose
    free = slopes[:, ~at_bound]
    norms = np.maximum(np.abs(free).max(axis=0), 1e-300)
    _, singular, directions = np.linalg.svd(free / norms, full_matrices=False)
    fixed = singular > tolerance * singular[0]
    loose[~at_bound] = (np.abs(directions[~fixed]) > 1e-3).any(axis=0)
    if (freedom := len(slopes) - fixed.sum()) > 0:
        spread = np.linalg.norm(directions[fixed] / singular[fixed, None], axis=0)
        errors[~at_bound] = math.sqrt(squared_error / freedom) * spread / norms
    return np.where(loose, np.nan, errors), loose
