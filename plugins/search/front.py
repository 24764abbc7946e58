"""The best model of each size, and the formulas that a search hands back from it."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

import numpy as np

from formulafit.core.constraints import Constraints
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Formula
from formulafit.core.formula.loss import Loss

from .guarantees import certified, describe
from .kernels.layout import Model, Models, Vector, Workspace
from .polishing import EXACT, Polisher
from .problem import Problem
from .translation import to_formula

# A loss that the kernels cannot tell from zero.
_UNRESOLVED = 1e-6
_INTERCEPT_SIZE = 2
_PREVIEW_SECONDS = 0.25


class Front:
    """`models[size]` is the model with the least expected error at that size, if its error is finite.

    It reaches a little past the cap, because a model may fit once its intercept is gone.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.models = self.blank()
        self.price = problem.prices.node
        measure = Loss.named(problem.loss, problem.data.values, problem.data.y)
        self._polisher = Polisher(measure, powers=problem.operators.has_powers)
        self._exact: dict[tuple[int, float], bool] = {}
        self._previewed = -math.inf

    def blank(self) -> Models:
        """An empty front for an island to fill."""
        return Model.many(self.problem.max_size + _INTERCEPT_SIZE + 1, error=math.inf)

    def absorb(self, models: Models) -> None:
        better = np.flatnonzero(models["error"] < self.models["error"])
        self.models[better] = models[better]

    def ease(self, workspaces: Iterable[Workspace], models: Models) -> None:
        """If one of these models nearly matches even unseen rows, let the islands look for an exact law from now on."""
        problem, misses = self.problem, np.maximum(models["loss"], models["error"])
        if not problem.is_noiseless and (misses < problem.tuning.nearly_exact).any():
            problem.is_noiseless = True
            for w in workspaces:
                problem.set_caution(w)

    def fitness(self, models: Models, largest: int | None = None) -> Vector:
        """ln(error) plus the price of the size, for each size up to `largest`. Less is better."""
        errors = models["error"][: (self.problem.max_size if largest is None else largest) + 1]
        return np.log(errors) + self.price * np.arange(len(errors))

    def best(self, models: Models | None = None, largest: int | None = None) -> Model:
        """The recommended model, here or on an island, up to a size. Its error is infinite if there is none."""
        models = self.models if models is None else models
        return models[int(self.fitness(models, largest).argmin())]

    def saving(self, size: int) -> float:
        """What the larger half of the sizes up to `size` gains in fitness. NaN if the smaller half is empty."""
        half, full = (self.fitness(self.models, largest).min() for largest in (size // 2, size))
        return half - full if math.isfinite(half) else math.nan

    def is_exact(self) -> bool:
        """Whether the best model reproduces the data to their last digits, so that a search can stop."""
        model = self.best()
        if not model.loss < _UNRESOLVED or math.isinf(model.error):
            return False
        key = int(model.size), float(model.error)
        if key not in self._exact:
            refitted = self._polisher.refit(to_formula(self.problem, model))
            self._exact[key] = self._polisher.loss(refitted) < EXACT
        return self._exact[key]

    def preview(self) -> None:
        """Show whoever is watching the front as it stands, a few times a second. It changes nothing."""
        if time.monotonic() - self._previewed > _PREVIEW_SECONDS:
            self.problem.context.preview(self._unproved)
            self._previewed = time.monotonic()

    def _unproved(self) -> list[Formula]:
        found, least = [], math.inf
        for model in self.models[: self.problem.max_size + 1]:
            if model.error < least:
                with suppress(FormulaFitError):
                    found.append((math.log(model.error) + self.price * model.size, to_formula(self.problem, model)))
                    least = model.error
        return [formula for _, formula in sorted(found, key=lambda pair: pair[0])]

    def _certified(self, write: Callable[[Model], Formula], broken: int = -1) -> list[tuple[float, Formula]]:
        """The models that keep every promise and beat all smaller ones, with their errors.

        They go against no trend but those in `broken`.
        """
        found: list[tuple[float, Formula]] = []
        for model in self.models[: self.problem.max_size + 1]:
            if model.error < (found[-1][0] if found else math.inf) and not model.broken & ~broken:
                with suppress(FormulaFitError):  # a constant has left the range that a spreadsheet can hold
                    if formula := certified(self.problem, write(model)):
                        found.append((float(model.error), formula))
        return found

    def _nothing_found(self) -> FormulaFitError:
        return FormulaFitError(
            f"No formula of size {self.problem.cap} or less was found that {describe(self.problem.constraints)}. "
            "Allow a larger size or more time, or ask for less."
        )

    def unpolished(self, write: Callable[[Model], Formula]) -> list[Formula]:
        """The front as a textbook gives it: nothing is refitted, and the least training error comes first."""
        # The best constant has no genes. It is the answer if no chromosome does better.
        found = self._certified(lambda model: write(model) if model.count else to_formula(self.problem, model))
        if not found:
            raise self._nothing_found()
        return [formula for _, formula in reversed(found)]

    def formulas(self) -> list[Formula]:
        """The recommended formula, then the rest of the front."""
        problem = self.problem
        broken = int(self.best().broken)
        problem.context.trends = problem.kept_trends(broken)
        found = self._certified(partial(to_formula, problem), broken)
        found += self._without_intercepts(found[-1][0] if found else math.inf)
        if not found:
            raise self._nothing_found()
        error, chosen = min(found, key=lambda pair: math.log(pair[0]) + self.price * pair[1].size)
        best = self._polished(chosen, error)
        larger = problem.cap if error > problem.tuning.nearly_exact else best.size - 1
        return [best, *(formula for _, formula in found if formula is not chosen and formula.size <= larger)]

    def _without_intercepts(self, least: float) -> list[tuple[float, Formula]]:
        """Models just past the cap that fit it through the origin. Only a small cap makes that matter."""
        found = []
        for model in self.models[self.problem.max_size + 1 :]:
            if model.error < 0.8 * least and not (model.broken or model.floored):
                # A product has no intercept, but may lose an exponent of 1.
                shorten = self._polisher.tidy if model.exponential else self._polisher.without_intercept
                formula = shorten(to_formula(self.problem, model))
                error = model.error + max(self._polisher.loss(formula) - model.loss, 0)
                needs_floor = self.problem.floor and Constraints(lower=0).unmet(formula, self.problem.data.inputs)
                if error < least and not needs_floor and (checked := certified(self.problem, formula, refitted=True)):
                    found.append((float(error), checked))
        return found

    def _polished(self, formula: Formula, error: float) -> Formula:
        polisher = self._polisher.growing(self.problem.context.error_power, formula)
        if error < self.problem.tuning.nearly_exact:
            better = polisher.tidy(formula)
        elif self.problem.is_sampled:
            better = polisher.refit(formula)
        else:
            return formula
        turns = self.problem.context.trends.unmet(better, self.problem.data.inputs)
        return (None if turns else certified(self.problem, better, refitted=True)) or formula
