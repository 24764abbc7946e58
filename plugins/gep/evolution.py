"""Turns GEP's settings into a search."""

import math

from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Context
from formulafit.core.formula import Formula
from formulafit.plugins.genetic.archipelago import Archipelago, Plan
from formulafit.plugins.genetic.kernels.layout import Scorer
from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.problem import Problem
from formulafit.plugins.search.tuning import genetic_tuning

from . import GepSettings
from .kernels.generation import generation
from .kernels.layout import Rules
from .steps import linked_genes, with_named_genes

_LINKS = {"addition": ops.ADD, "subtraction": ops.SUB, "multiplication": ops.MUL, "division": ops.DIV}


def evolve(data: Dataset, settings: GepSettings, context: Context) -> list[Formula]:
    problem = Problem(data, settings, context, genetic_tuning(settings.textbook))
    search = Archipelago(problem, make_plan(problem, settings), context)
    search.evolve()
    if settings.textbook:
        return search.front.unpolished(lambda model: linked_genes(problem, model, settings.linking))
    return [with_named_genes(formula, product=search.plan.product) for formula in search.front.formulas()]


def make_plan(problem: Problem, settings: GepSettings) -> Plan:
    textbook, head, link = settings.textbook, settings.head_size, _LINKS[settings.linking]
    genes = settings.genes or (3 if textbook else 12)
    tail = head * (max(map(problem.operators.arity, problem.operators.codes)) - 1) + 1
    product = link in (ops.MUL, ops.DIV) and not textbook
    if product and not problem.is_positive:
        raise FormulaFitError(
            f"linking={settings.linking} needs a target that is never negative and is not nearly constant, "
            f"which {problem.data.target.header!r} is not. Use linking=addition."
        )
    if textbook and 2 * genes - 1 > problem.max_size:
        raise FormulaFitError(f"{genes} genes do not fit in max_size={problem.cap}. Raise it, or use fewer genes.")
    usual = 0.044 if textbook else 1 / (genes * (head + tail))
    mutation = usual if settings.mutation is None else settings.mutation
    roulette = settings.selection == "roulette" or (settings.selection == "auto" and textbook)
    rules = Rules.like(settings, head=head, tail=tail, link=link, mutation=mutation)
    rules.tournament, rules.unit = 0 if roulette else settings.tournament, problem.scale * math.sqrt(problem.baseline)
    rules.constant_share = max(1 / (len(problem.nodes) + 1), 0.15) if settings.constants else 0
    scorer = Scorer.like(settings, head=head, max_constants=settings.constants)
    return Plan(
        "gep", generation, rules, scorer, settings.islands, members=settings.chromosomes, genes=genes,
        width=head + 2 * tail, constants=settings.constants, generations=settings.generations, max_terms=genes,
        max_nesting=settings.max_nesting, product=product,
    )  # fmt: skip
