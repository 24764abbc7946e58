"""A problem tied to its models: every quantity in it, at many points at once."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from formulafit.analysis.optimize.evidence import Evidence
from formulafit.analysis.optimize.inputs import Inputs
from formulafit.analysis.optimize.problem import Problem
from formulafit.analysis.optimize.terms import Limit, Vocabulary, output, outputs_in
from formulafit.analysis.reach import Reach
from formulafit.core.columns import Floats, Values
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Formula, Node, Var, evaluate
from formulafit.core.formula.intervals import Interval
from formulafit.core.formula.naming import substituted
from formulafit.core.model import Model

_STARTS = 1200


class Landscape:
    """`aim` is to be made small. `pool` holds points to start from: real mixes, their like, and others."""

    def __init__(self, problem: Problem, models: Mapping[str, Model]) -> None:
        self.problem, self.models = problem, models
        self.inputs = Inputs(problem, models)
        self.box = self.inputs.box
        self.words = Vocabulary(problem, self.inputs, models)
        self.tolerances = self._tolerances()
        exact = (self.box.low == self.box.high) & (self.tolerances == 0)
        self.evidence = {
            name: Evidence(name, model, self.inputs.headers[name], self.box, exact, problem.level)
            for name, model in models.items()
        }
        self.pool = self._pool()
        stated = [limit for text in problem.limits for limit in self.words.limits(text)]
        self.limits = self._with_targets([self._cautious(limit) for limit in stated])
        self.objective = self.settled(self.words.formula(problem.objective), low_is_bad=problem.maximize)
        self.aim = Formula(-self.objective.result) if problem.maximize else self.objective
        self.quantities = {name: self.settled(formula) for name, formula in self.words.quantities.items()}
        self.inputs.check_extra(self.words.mentioned, self._priced)
        self.inputs.check_twins(self.words.mentioned)
        for name, model in models.items():
            if problem.near_data and model.region:
                usual, distance = model.region.usual, Var(output("distance", name))
                label = f"near the training rows{f' of {name}' if len(models) > 1 else ''} (distance <= {usual:g})"
                self.limits.append(Limit(label, Formula(usual - distance), Formula(distance), nominal=True))

    def own(self, name: str, points: Floats) -> dict[str, Values]:
        """The points as arrays by a model's own headers."""
        shared = self.box.values(points)
        return {old: shared[new] for old, new in self.inputs.headers[name].items()}

    def tolerated(self, points: Floats) -> Interval:
        """The least and the most of each input that may really be batched."""
        return Interval(points - self.tolerances * np.abs(points), points + self.tolerances * np.abs(points))

    def output(self, kind: str, name: str, points: Floats) -> Floats:
        """One output of a model at the points themselves."""
        if kind == "distance" and (region := self.models[name].region):
            return region.distance(self.own(name, points))
        return self.evidence[name].bound(kind, self.evidence[name].alone(points, points).low[0])

    def values(self, points: Floats, formulas: Iterable[Formula]) -> dict[str, Values]:
        """The inputs at `points`, and those outputs of the models that `formulas` use."""
        used = {found for formula in formulas for found in outputs_in(formula)}
        return self.box.values(points) | {output(*found): self.output(*found, points) for found in used}

    def at(self, points: Floats, formulas: list[Formula]) -> Floats:
        """A row a formula and an entry a point."""
        values = self.values(points, formulas)
        return np.array([evaluate(formula, values, len(points)) for formula in formulas]).reshape(-1, len(points))

    def depends_on(self, formulas: Iterable[Formula]) -> set[str]:
        """The inputs that `formulas` use, themselves or through a prediction."""
        found: set[str] = set()
        for formula in formulas:
            found |= set(formula.headers)
            for kind, name in outputs_in(formula):
                found |= set() if kind == "distance" else self.evidence[name].inputs
        return found & set(self.box.index)

    def settled(self, formula: Formula, *, low_is_bad: bool | None = None) -> Formula:
        """`formula` with each model that is merely named as its bound on the bad side, or as its prediction."""
        return substituted(formula, self._sides(formula, low_is_bad))

    @property
    def _priced(self) -> set[str]:
        return {header for name in self.problem.totals for header in self.words.quantities[name].headers}

    def _tolerances(self) -> Floats:
        """Each input's share. A fixed one is a condition such as the age, unless a price shows it to be weighed."""
        box = self.box
        weighed = ~box.whole & ((box.low < box.high) | [column.header in self._priced for column in box.columns])
        shares = np.where(weighed, self.problem.tolerance, 0.0)
        for name, share in self.problem.tolerances.items():
            if (column := self.inputs.require(name)).is_category:
                raise FormulaFitError(f"{name} is a category, so it has no tolerance. Take it out of the tolerances.")
            shares[box.index[column.header]] = share
        return shares

    def _with_targets(self, limits: list[Limit]) -> list[Limit]:
        """A band on the inputs that the tolerance would all but fill, such as a yield, is meant as an equation is."""
        own = [limit for limit in limits if not outputs_in(limit.slack) and not limit.exact]
        points, slacks = self.pool[:50], [limit.slack for limit in own]
        written, worst = self.at(points, slacks), Reach(slacks, self.box.columns)(*self.tolerated(points)).low
        targets: list[Limit] = []
        for i, j in combinations(range(len(own)), 2):
            width, left = written[i] + written[j], worst[i] + worst[j]
            if np.ptp(width) <= 1e-9 * np.ptp(written[i]) and np.median(left) < width[0] / 4:
                targets += own[i], own[j]
        return [replace(limit, nominal=True) if limit in targets else limit for limit in limits]

    def _cautious(self, limit: Limit) -> Limit:
        # Both bounds inside a band as narrow as a slump class would rule out every design.
        unsided = "predicted" if limit.exact else "banded"
        sides = self._sides(limit.slack, None if limit.exact or limit.two_sided else True, unsided)
        return replace(limit, slack=substituted(limit.slack, sides), subject=substituted(limit.subject, sides))

    def _sides(self, formula: Formula, low_is_bad: bool | None, unsided: str = "predicted") -> dict[str, Node]:
        names = [name for kind, name in outputs_in(formula) if kind == "cautious"]
        unsided = unsided if self.problem.level else "predicted"
        sides: dict[str, Node] = {output("cautious", name): Var(output(unsided, name)) for name in names}
        if low_is_bad is None or self.problem.level is None:
            return sides
        plain, points = substituted(formula, sides), self.pool[:100]
        values = self.values(points, [plain])
        for name in names:
            here = values[key := output(unsided, name)]
            raised = {**values, key: here + 1e-4 * (np.abs(here) + np.nanmean(np.abs(here)) + 1e-9)}
            change = np.nan_to_num(evaluate(plain, raised, len(points)) - evaluate(plain, values, len(points)))
            if not ((change > 0).any() and (change < 0).any()):
                helps = not (change < 0).any()
                sides[output("cautious", name)] = Var(output("lower" if helps == low_is_bad else "upper", name))
        return sides

    def _pool(self) -> Floats:
        generator, box = np.random.default_rng(0), self.box
        parts = [generator.permutation(e.results.points)[:_STARTS] for e in self.evidence.values() if e.results]
        for name, region in ((name, model.region) for name, model in self.models.items() if model.region):
            cluster, headers = generator.integers(len(region.axes[0].centres), size=_STARTS), self.inputs.headers[name]
            like = {
                headers[axis.header]: generator.normal(np.take(axis.centres, cluster), np.take(axis.widths, cluster))
                for axis in region.axes
                if axis.level is None
            }
            parts.append(box.points(like, _STARTS))
        pool = np.vstack([*parts, box.sample(_STARTS // max(2 * len(parts), 1), generator)])
        return np.where(np.isnan(pool), box.sample(len(pool), generator), np.clip(pool, box.low, box.high))
