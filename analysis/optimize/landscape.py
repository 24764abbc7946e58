"""A problem tied to its models: every quantity in it, at many points at once."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from formulafit.analysis.ensemble import Ensemble
from formulafit.analysis.nearness import Neighbourhood, training_rows
from formulafit.analysis.optimize.inputs import Inputs
from formulafit.analysis.optimize.problem import Problem
from formulafit.analysis.optimize.terms import Limit, Vocabulary, output, outputs_in
from formulafit.core.calibration import Side, required_limit
from formulafit.core.columns import Floats, Values
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Formula, Node, Var, evaluate
from formulafit.core.formula.evaluation import Scope
from formulafit.core.formula.naming import substituted
from formulafit.core.model import Model

Predictor = Callable[[Mapping[str, Values], int], Floats]

# A design lies no further from a training row than this share of the rows lie from another group's.
_USUAL_SHARE = 0.9
_REAL_STARTS, _OTHER_STARTS = 1500, 1000


class Landscape:
    """`aim` is to be made small. `pool` holds points to start from: real rows, their neighbours, and others."""

    def __init__(self, problem: Problem, models: Mapping[str, Model]) -> None:
        self.problem, self.models = problem, models
        self.inputs = Inputs(problem, models)
        self.box = self.inputs.box
        self.words = Vocabulary(problem, self.inputs, models)
        self.predictors: dict[str, Ensemble] = {}
        self.near: dict[str, Neighbourhood] = {}
        real = []
        for name, model in models.items():
            renamed = {old: Var(new) for old, new in self.inputs.headers[name].items() if old != new}
            self.predictors[name] = Ensemble(substituted(model.formula, renamed) if renamed else model.formula)
            if (rows := training_rows(model)) is not None:
                self.near[name] = Neighbourhood(rows, model.inputs)
                real.append(self.box.points(self.shared(name, rows.values), len(rows)))
        self.pool = self._pool(real)
        self.real_starts = len(self.pool) - 2 * _OTHER_STARTS
        stated = [limit for text in problem.limits for limit in self.words.limits(text)]
        self.limits = [self._cautious(limit) for limit in stated]
        self.objective = self.settled(self.words.formula(problem.objective), low_is_bad=problem.maximize)
        self.aim = Formula(-self.objective.result) if problem.maximize else self.objective
        self.quantities = {name: self.settled(formula) for name, formula in self.words.quantities.items()}
        priced = {header for name in problem.totals for header in self.quantities[name].headers}
        self.inputs.check_extra(self.words.mentioned, priced)
        self.inputs.check_twins(self.words.mentioned)
        for name, near in self.near.items() if problem.near_data else ():
            radius, distance = float(f"{near.radius(_USUAL_SHARE):.3g}"), Var(output("distance", name))
            label = f"near the training rows{f' of {name}' if len(models) > 1 else ''} (distance <= {radius:.3g})"
            self.limits.append(Limit(label, Formula(radius - distance), Formula(distance)))

    def shared(self, name: str, own: Mapping[str, Values]) -> dict[str, Values]:
        """A model's values under the design's headers."""
        return {new: own[old] for old, new in self.inputs.headers[name].items()}

    def own(self, name: str, shared: Mapping[str, Values]) -> dict[str, Values]:
        return {old: shared[new] for old, new in self.inputs.headers[name].items()}

    def values(
        self, points: Floats, formulas: Iterable[Formula], predictors: Mapping[str, Predictor] | None = None
    ) -> dict[str, Values]:
        """The inputs at `points`, and those outputs of the models that `formulas` use."""
        values = self.box.values(points)
        for kind, name in {found for formula in formulas for found in outputs_in(formula)}:
            if kind == "distance":
                values[output(kind, name)] = self.near[name].distance(self.own(name, values))
                continue
            if (key := output("predicted", name)) not in values:
                values[key] = (predictors or self.predictors)[name](values, len(points))
            if kind != "predicted":
                values[output(kind, name)] = self.bound(kind, name, values[key])
        return values

    def at(self, points: Floats, formulas: list[Formula]) -> Floats:
        """A row a formula and an entry a point."""
        values = self.values(points, formulas)
        return np.array([Scope(f, values, len(points)).value(f.result) for f in formulas]).reshape(-1, len(points))

    def bound(self, kind: str, name: str, predicted: Floats) -> Floats:
        """The one-sided "lower" or "upper" bound of a model's predictions."""
        try:
            side: Side = "lower" if kind == "lower" else "upper"
            return required_limit(self.models[name].calibration, side, self.problem.level or 0.95).value(predicted)
        except FormulaFitError as error:
            raise FormulaFitError(
                f"The problem needs the {kind} bound of {name}. {error} To design on the bare prediction, with no "
                f'margin, write predicted({name}), or set level = "none".'
            ) from None

    def depends_on(self, formulas: Iterable[Formula]) -> set[str]:
        """The inputs that `formulas` use, themselves or through a prediction."""
        found: set[str] = set()
        for formula in formulas:
            found |= set(formula.headers)
            for kind, name in outputs_in(formula):
                found |= set() if kind == "distance" else set(self.predictors[name].formula.headers)
        return found & set(self.box.index)

    def settled(self, formula: Formula, *, low_is_bad: bool | None = None) -> Formula:
        """`formula` with each model that is merely named as its bound on the bad side, or as its prediction."""
        return substituted(formula, self._sides(formula, low_is_bad))

    def _cautious(self, limit: Limit) -> Limit:
        # Both bounds inside a band as narrow as a slump class would rule out every design.
        sides = self._sides(limit.slack, None if limit.exact or limit.two_sided else True)
        return replace(limit, slack=substituted(limit.slack, sides), subject=substituted(limit.subject, sides))

    def _sides(self, formula: Formula, low_is_bad: bool | None) -> dict[str, Node]:
        names = [name for kind, name in outputs_in(formula) if kind == "cautious"]
        sides: dict[str, Node] = {output("cautious", name): Var(output("predicted", name)) for name in names}
        if low_is_bad is None or self.problem.level is None:
            return sides
        plain, points = substituted(formula, sides), self.pool[:100]
        values = self.values(points, [plain])
        for name in names:
            here = values[key := output("predicted", name)]
            raised = {**values, key: here + 1e-4 * (np.abs(here) + np.nanmean(np.abs(here)) + 1e-9)}
            change = np.nan_to_num(evaluate(plain, raised, len(points)) - evaluate(plain, values, len(points)))
            if not ((change > 0).any() and (change < 0).any()):
                helps = not (change < 0).any()
                sides[output("cautious", name)] = Var(output("lower" if helps == low_is_bad else "upper", name))
        return sides

    def _pool(self, real: list[Floats]) -> Floats:
        generator, box = np.random.default_rng(0), self.box
        if not real:
            return box.sample(2 * _OTHER_STARTS, generator)
        rows = np.vstack(real)
        rows = np.where(np.isnan(rows), box.sample(len(rows), generator), rows)
        rows = generator.permutation(np.unique(np.clip(rows, box.low, box.high), axis=0))[:_REAL_STARTS]
        shaken = generator.choice(rows, _OTHER_STARTS)
        shaken += generator.normal(0, 0.05, shaken.shape) * np.where(box.whole, 0, box.high - box.low)
        return np.vstack([rows, np.clip(shaken, box.low, box.high), box.sample(_OTHER_STARTS, generator)])
