"""Populations on islands: runs their generations within a budget, and moves members between them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from formulafit.core.family import Context
from formulafit.core.formula import Node
from formulafit.core.formula.algebra import simplify
from formulafit.plugins.search.front import Front
from formulafit.plugins.search.islands import Rounds, island_seeds
from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.kernels.layout import Model, Models, Workspace
from formulafit.plugins.search.kernels.records import Record
from formulafit.plugins.search.kernels.scoring import fit_model, linearise, remember, validate
from formulafit.plugins.search.problem import Problem
from formulafit.plugins.search.translation import to_node

from .kernels.layout import Population, Scorer, new_population
from .kernels.members import extremes

DEFAULT_WORK = 1_500_000
_ENDLESS = 2**62
# How much likelier these are drawn than other functions, outside the textbook.
_LIKELIER = {ops.MUL: 5, ops.DIV: 5, ops.ADD: 4, ops.POW: 2}


@dataclass(frozen=True)
class Plan:
    """A family's chromosome and how it is bred. `width` and `constants` are those of one gene.

    `generation` breeds and scores one; with its last argument true, it makes the first.
    """

    family: str
    generation: Callable[[Workspace, Scorer, Any, Population, Models, bool], None]
    rules: Record
    scorer: Scorer
    islands: int
    members: int
    genes: int
    width: int
    constants: int
    generations: int | None
    max_terms: int
    max_nesting: int = 0
    product: bool = False
    migrates_each_generation: bool = False


@dataclass
class Island:
    workspace: Workspace
    scorer: Scorer
    rules: Record  # its own copy, as a family may keep working space there
    population: Population
    front: Models


class Archipelago:
    def __init__(self, problem: Problem, plan: Plan, context: Context) -> None:
        self.problem, self.plan, self.context, self.textbook = problem, plan, context, bool(plan.scorer.textbook)
        self.front = Front(problem)
        self.generator = np.random.default_rng(context.seed)
        self.islands = [self._island(seed) for seed in island_seeds(context, plan.islands)]
        self.generations = 0

    def _island(self, seed: int) -> Island:
        plan, problem, scorer, codes = self.plan, self.problem, self.plan.scorer.copy(), self.problem.operators.codes
        functions = [code for code in codes for _ in range(1 if self.textbook else _LIKELIER.get(code, 1))]
        scorer.functions[: len(functions)], scorer.function_count = functions, len(functions)
        scorer.allowed[list(codes)] = 1
        scorer.unit_weight, scorer.origin = 1 / problem.scale, -problem.shift / problem.scale
        scorer.model.exponential = scorer.anchor.exponential = plan.product
        mean = (problem.data.y.mean() - problem.shift) / problem.scale
        scorer.anchor.intercept, scorer.anchor.loss = math.log(mean) if plan.product else mean, 1.0
        w = problem.workspace(seed, plan.max_terms, plan.max_nesting)
        population = new_population(plan.members, plan.genes, plan.width, plan.constants)
        return Island(w, scorer, plan.rules.copy(), population, self.front.blank())

    def evolve(self) -> None:
        """Fill `front`."""
        plan, islands, tuning = self.plan, self.islands, self.problem.tuning
        last, exact_rounds = plan.generations or _ENDLESS, 0
        with Rounds(plan.family, self.problem, self.context, _ENDLESS if plan.generations else DEFAULT_WORK) as rounds:
            self._start_with_constant(islands[0].workspace, islands[0].scorer.anchor.copy())
            for _ in rounds.shares(len(islands), self._report):
                if self._work() >= rounds.done and self.generations:
                    continue
                for number, island in enumerate(islands):
                    self._prepare(number, island)
                while not self.generations or (self._work() < rounds.done and self.generations <= last):
                    rounds.run(self._breed, islands)
                    self.generations += 1
                    if plan.migrates_each_generation:
                        self._migrate(1.0)
                for island in islands:
                    self.front.absorb(island.front)
                self.front.ease((island.workspace for island in islands), self.front.models)
                if not self.textbook:
                    self._migrate(tuning.migration)
                    exact_rounds += self.front.is_exact()
                if self.generations > last or exact_rounds >= tuning.exact_rounds:
                    break

    def _report(self, fraction: float) -> None:
        self.front.preview()
        bred = self.generations - 1
        self.context.progress(max(fraction, bred / (self.plan.generations or _ENDLESS)), f"generation {bred}")

    def _work(self) -> int:
        return sum(int(island.workspace.work) for island in self.islands)

    def _start_with_constant(self, w: Workspace, constant: Model) -> None:
        linearise(w, constant)
        fit_model(w, constant, 0)
        validate(w, constant)
        remember(w, self.front.models, constant)

    def _breed(self, island: Island) -> None:
        first = self.generations == 0
        self.plan.generation(island.workspace, island.scorer, island.rules, island.population, island.front, first)

    def _prepare(self, number: int, island: Island) -> None:
        """Set what size costs in the coming round, and the model about which least squares is linearised."""
        w, scorer, front, random = island.workspace, island.scorer, self.front, self.generator
        champion, size = front.best(island.front), self.problem.max_size
        if self.textbook:
            # The price only breaks ties.
            w.target_size, w.price, w.excess_price = size, 1e-7, 0.3
        else:
            # Every fourth island works on the small end of the front, and all do once a law is in sight.
            if front.best().error < w.tuning.nearly_exact and random.random() < 0.5:
                size = int(front.best().size * random.uniform(0.4, 1))
            elif number % 4 == 3:
                size = int(size * random.uniform(0.1, 0.4) + size * 0.3 * (number % 8 == 7))
            size = max(size, min(7, self.problem.max_size + 2))
            saving = front.saving(size)
            slope = min(saving / (size / 2), 0.3) if math.isfinite(saving) and self.generations else 0.02
            w.target_size, w.price = size, front.price + slope * random.uniform(0.1, 0.5)
            w.excess_price = (front.price + slope) * random.choice([0.5, 1, 4])
            donor = front.best(self.islands[random.integers(len(self.islands))].front)
            if math.isfinite(donor.error):
                scorer.donor = donor
        if math.isfinite(champion.error):
            scorer.anchor = champion
        scorer.best, scorer.memory[:] = math.inf, 0
        linearise(w, scorer.anchor)

    def _migrate(self, chance: float) -> None:
        """With this chance, an island's best member takes the place of the worst on the next."""
        ends = [extremes(island.workspace, island.population) for island in self.islands]
        for number, island in enumerate(self.islands):
            if self.generator.random() < chance:
                for arriving, leaving in zip(island.population, self.islands[number - 1].population, strict=True):
                    arriving[ends[number][1]] = leaving[ends[number - 1][0]]  # type: ignore[index]


def unweighted(problem: Problem, model: Model) -> list[Node]:
    """A textbook model's terms as expressions."""
    nodes = [to_node(problem, term.read()) for term in model.terms[: model.count]]
    return [simplify(node, powers=ops.POW in problem.operators) for node in nodes]
