"""Turns MEP's settings into a search."""

from formulafit.core.dataset import Dataset
from formulafit.core.family import Context
from formulafit.core.formula import Formula
from formulafit.plugins.genetic.archipelago import Archipelago, Plan, unweighted
from formulafit.plugins.genetic.kernels.layout import Scorer
from formulafit.plugins.search.kernels.layout import MAX_NODES
from formulafit.plugins.search.problem import Problem
from formulafit.plugins.search.tuning import genetic_tuning

from . import MepSettings
from .kernels.generation import generation
from .kernels.layout import Rules


def evolve(data: Dataset, settings: MepSettings, context: Context) -> list[Formula]:
    problem = Problem(data, settings, context, genetic_tuning(settings.textbook))
    search = Archipelago(problem, make_plan(problem, settings), context)
    search.evolve()
    if settings.textbook:
        return search.front.unpolished(lambda model: Formula(unweighted(problem, model)[0]))
    return search.front.formulas()


def make_plan(problem: Problem, settings: MepSettings) -> Plan:
    scorer = Scorer.like(settings, max_nodes=settings.code_length)
    scorer.max_constants = MAX_NODES if settings.constant_share else 0
    return Plan(
        "mep", generation, Rules.like(settings), scorer, settings.subpopulations, members=settings.population,
        genes=settings.code_length, width=1 + max(map(problem.operators.arity, problem.operators.codes)), constants=1,
        generations=settings.generations, max_terms=settings.max_terms, max_nesting=settings.max_nesting,
        migrates_each_generation=settings.textbook,
    )  # fmt: skip
