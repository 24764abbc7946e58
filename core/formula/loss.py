"""A formula's error on some rows, and the quick refit of constants that are nearly right."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from formulafit.core.columns import Floats, Mask, Values
from formulafit.core.formula.constants import Constants
from formulafit.core.formula.evaluation import evaluate
from formulafit.core.formula.formula import Formula

_STEPS = 12


def error_sizes(y: Floats, predicted: Floats) -> Floats:
    """What a positive target's errors are relative to. With this mix, a fit agrees with one in logarithms."""
    return np.clip(predicted, y / 3, 3 * y) ** 0.75 * y**0.25


@dataclass(frozen=True, eq=False)
class Loss:
    """The mean square of the errors, each times its row's `emphasis`; if `absolute`, the square of their mean size."""

    values: Mapping[str, Values]
    y: Floats
    emphasis: Floats
    absolute: bool = False

    @classmethod
    def named(cls, name: str, values: Mapping[str, Values], y: Floats) -> "Loss":
        """The loss "squared", "absolute" or "relative"."""
        return cls(values, y, 1 / np.abs(y) if name == "relative" and y.all() else np.ones(len(y)), name == "absolute")

    def growing(self, power: float, formula: Formula) -> "Loss":
        """With each error relative to this power of its row's size, as `formula` gives it."""
        if not power:
            return self
        sizes = error_sizes(self.y, np.nan_to_num(self.predictions(formula)))
        return replace(self, emphasis=(np.median(sizes) / sizes) ** power)

    def __call__(self, formula: Formula) -> float:
        return self.of(self.predictions(formula))

    def predictions(self, formula: Formula) -> Floats:
        return evaluate(formula, self.values, len(self.y))

    def of(self, predicted: Floats | float) -> float:
        """Infinite if a row is undefined."""
        with np.errstate(over="ignore"):
            errors = (self.y - predicted) * self.emphasis
            loss = float(np.mean(np.abs(errors)) ** 2 if self.absolute else errors @ errors / len(errors))
        return loss if math.isfinite(loss) else math.inf

    @property
    def baseline(self) -> float:
        """The loss of the best constant."""
        centre = np.median(self.y) if self.absolute else np.average(self.y, weights=self.emphasis**2)
        return self.of(float(centre)) or 1.0

    def slopes(self, constants: Constants, vector: Floats) -> Floats:
        return constants.slopes(vector, self.values, len(self.y)) * self.emphasis[:, None]

    @np.errstate(all="ignore")
    def refit(self, formula: Formula, free: Mask | None = None, enough: float = 0.0) -> Formula:
        """Gauss-Newton steps on the `free` constants, shortened until they help. The result is never worse.

        It stops once a step could gain no more than `enough`.
        """
        constants, predicted = Constants(formula), self.predictions(formula)
        vector, loss = constants.start, self.of(predicted)
        free = np.ones(len(vector), dtype=bool) if free is None else free
        for _ in range(_STEPS if free.any() else 0):
            if not enough < (before := loss) < math.inf:
                break
            errors = (self.y - predicted) * self.emphasis
            weights = (np.abs(errors) + 0.01 * math.sqrt(loss)) ** -0.5 if self.absolute else np.ones(1)
            slopes = self.slopes(constants, vector)[:, free] * weights[:, None]
            norms = np.abs(slopes).max(axis=0) + 1e-300
            step = np.zeros(len(vector))
            step[free] = np.linalg.lstsq(slopes / norms, errors * weights, rcond=1e-6)[0] / norms
            if not self.absolute and np.mean((slopes @ step[free]) ** 2) <= enough:
                break
            for stride in (1, 0.5, 0.2, 0.05):
                moved = np.clip(vector + stride * step, constants.low, constants.high)
                found = constants.predictions(moved, self.values, len(self.y))
                if self.of(found) < loss:
                    vector, predicted, loss = moved, found, self.of(found)
                    break
            if loss > before * (1 - 1e-3):
                break
        return formula if vector is constants.start else constants.formula_at(vector)
