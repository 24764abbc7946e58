"""The population: islands that anneal a model each, trade terms, and give way to better islands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from formulafit.core.dataset import Dataset
from formulafit.core.family import Context
from formulafit.core.formula import Formula
from formulafit.plugins.search.front import Front
from formulafit.plugins.search.islands import Rounds, island_seeds
from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.kernels.layout import Models, Workspace
from formulafit.plugins.search.problem import Problem

from . import GpSettings
from .kernels.annealing import adopt, anneal
from .kernels.layout import POOL, Chain
from .leads import Lead
from .regressions import regressions
from .shapes import write_shapes

# In evaluations of a term over all rows.
DEFAULT_WORK = 800_000
ISLANDS = 8


@dataclass
class Island:
    workspace: Workspace
    chain: Chain
    front: Models
    work: int = 0

    def anneal(self) -> None:
        anneal(self.workspace, self.chain, self.front, self.work)


def evolve(data: Dataset, settings: GpSettings, context: Context) -> list[Formula]:
    return Evolution(data, settings, context).run()


class Evolution:
    def __init__(self, data: Dataset, settings: GpSettings, context: Context) -> None:
        self.context = context
        self.problem = problem = Problem(data, settings, context)
        self.front = Front(problem)
        self.generator = np.random.default_rng(context.seed)
        operators = problem.operators
        products = settings.products and problem.is_positive and ops.EXP in operators and ops.POW in operators
        products = products and (problem.spreads or not problem.simplest)
        self.products = products
        self.islands, blank = [], Chain.new()
        write_shapes(blank, operators)
        for number, seed in enumerate(island_seeds(context, ISLANDS)):
            chain, workspace = blank.copy(), problem.workspace(seed, settings.max_terms, settings.max_nesting)
            chain.model.exponential = products and number % (4 if problem.lawful and problem.simplest else 2) != 0
            self.islands.append(Island(workspace, chain, self.front.blank()))

    @property
    def _workspaces(self) -> list[Workspace]:
        return [island.workspace for island in self.islands]

    @property
    def candidates(self) -> int:
        """How many formulas have been evaluated on all rows and given their least-squares weights."""
        return sum(int(w.candidates) for w in self._workspaces)

    def run(self) -> list[Formula]:
        exact_rounds = 0
        with Rounds("gp", self.problem, self.context, DEFAULT_WORK) as rounds:
            if self.context.leads:
                self._follow(self.context.leads)
            else:
                self._regress()
            for share in rounds.shares(ISLANDS, self._report):
                for island in self.islands:
                    self._prepare(island, share)
                rounds.run(Island.anneal, self.islands)
                for island in self.islands:
                    self.front.absorb(island.front)
                self.front.ease(self._workspaces, self.front.models)
                self._migrate()
                exact_rounds += self.front.is_exact()
                if exact_rounds >= self.problem.tuning.exact_rounds:
                    break
        self.context.lead = Lead.of(self.front.models, self.problem.nodes)
        return self.front.formulas()

    def _follow(self, leads: Sequence[Lead]) -> None:
        """Start each island from what one earlier search found."""
        for lead in leads:
            self.front.ease(self._workspaces, lead.models)
        for island, lead in zip(self.islands, cycle(leads), strict=False):
            for model in lead.renumbered(self.problem.nodes):
                if self.products or not model.exponential:
                    adopt(island.workspace, island.front, model)
            if math.isfinite((start := self.front.best(island.front)).error):
                island.chain.model = start
            self.front.absorb(island.front)

    def _regress(self) -> None:
        """Give the first island the planes, and the second the power laws."""
        for island in self.islands[: 1 + self.products]:
            for model in regressions(self.problem, bool(island.chain.model.exponential), island.workspace.max_terms):
                adopt(island.workspace, island.front, model)
            self.front.absorb(island.front)

    def _report(self, fraction: float) -> None:
        self.front.preview()
        best, plain = self.front.best(), self.problem.loss == "squared" and not self.problem.power
        news = f"size {best.size}, training {'R²' if plain else 'weighted R²'} {1 - best.loss:.3f}"
        self.context.progress(fraction, "no formula meets the constraints yet" if math.isinf(best.error) else news)

    def _prepare(self, island: Island, work: int) -> None:
        """Give an island the size to aim at in this round, the price of a node, and a model to start from."""
        front, chain, random, tuning = self.front, island.chain, self.generator, self.problem.tuning
        target, best = self.problem.max_size, front.best()
        # A close fit may be a long imitation of a short law, which it would never turn into step by step.
        hunting = best.error < tuning.nearly_exact and random.random() < tuning.hunt
        if hunting:
            target = int(min(best.size, 30) * random.uniform(0.4, 1))
        elif random.random() < tuning.smaller:
            target = int(target * random.uniform(0.15, 0.9))
        elif self.problem.simplest and math.isfinite(best.error):
            target = min(target, best.size + int(random.integers(30)))
        target = max(target, min(7, self.problem.max_size + 2))
        start, strayed = front.best(island.front, target), abs(chain.model.size - target) > 12
        if hunting and random.random() < tuning.restart:
            chain.model.count = 0
        elif math.isfinite(start.error) and (strayed or random.random() < 0.5):
            chain.model = start
        # A node costs about what the front has paid for its later ones, so that sizes hover near the target.
        w, saving, island.work = island.workspace, front.saving(target), work
        w.trend_price = w.tuning.broken_trend * (random.random() >= tuning.free)
        price = min(front.price + (0.015 if math.isnan(saving) else saving / target), 0.3)
        w.target_size, w.price, w.excess_price = target, max(0.7 * price, front.price), price

    def _migrate(self) -> None:
        """Share the terms of each island's best model. In every other round or so, replace the worst island."""
        champions = [self.front.best(island.front) for island in self.islands]
        terms = np.concatenate([best.terms[: best.count] for best in champions])[:POOL]
        for island in self.islands:
            island.chain.pool[: len(terms)], island.chain.pooled = terms, len(terms)
        if self.generator.random() < self.problem.tuning.migration:
            ranked = sorted(self.islands, key=lambda island: self.front.fitness(island.front).min())
            loser, winner = ranked[-1], ranked[self.generator.integers(ISLANDS // 2)]
            loser.front[:] = winner.front
            loser.chain.model = winner.chain.model
