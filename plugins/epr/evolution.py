"""Turns EPR's settings into a search."""

from dataclasses import dataclass
from functools import partial

from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Context
from formulafit.core.formula import Formula, IsIn
from formulafit.plugins.genetic.archipelago import Archipelago, Plan
from formulafit.plugins.genetic.kernels.layout import Scorer
from formulafit.plugins.search.kernels.layout import WIDE
from formulafit.plugins.search.problem import Problem
from formulafit.plugins.search.settings import SearchSettings
from formulafit.plugins.search.translation import to_formula
from formulafit.plugins.search.tuning import genetic_tuning

from . import EprSettings
from .kernels.generation import generation
from .kernels.layout import MOST_EXPONENTS, Rules


@dataclass(frozen=True)
class _Shared(SearchSettings):
    operators: tuple[str, ...] = ("*", "/", "^")


def evolve(data: Dataset, settings: EprSettings, context: Context) -> list[Formula]:
    shared = _Shared(loss=settings.loss, guided=settings.guided)
    problem = Problem(data, shared, context, genetic_tuning(settings.textbook))
    search = Archipelago(problem, make_plan(problem, settings), context)
    search.evolve()
    return search.front.unpolished(partial(to_formula, problem)) if settings.textbook else search.front.formulas()


def _is_safe(exponent: float, low: float, high: float) -> bool:
    """Whether the kernels can raise every value from `low` to `high` to a power."""
    if low > 0 or (low == 0 and exponent > 0):
        return True
    return abs(exponent) in (1, 2, 3) and (exponent > 0 or high < 0)


def make_plan(problem: Problem, settings: EprSettings) -> Plan:
    exponents = [0.0, *sorted({e for e in settings.exponents if 0 < abs(e) <= settings.degree})]
    if len(exponents) > MOST_EXPONENTS:
        raise FormulaFitError(f"epr takes at most {MOST_EXPONENTS} different exponents.")
    rules, bases = Rules.like(settings, exponents=0), 0
    rules.exponents[: len(exponents)] = exponents
    for feature, node in enumerate(problem.nodes):
        low, high = problem.boxes[WIDE][:, feature]
        ranges = [(low, high), *([(low - 1, high - 1)] if settings.logarithms and low > 0 else [])]
        # A logarithm has the sign of its argument less one.
        for logarithm, ends in enumerate(ranges):
            choices = [k for k, exponent in enumerate(exponents) if k and _is_safe(exponent, *ends)]
            # Every positive power of a category's 0 or 1 is the same, and is written without an exponent.
            is_test = isinstance(node, IsIn)
            choices = choices[:1] if is_test else choices
            if choices:
                base = rules.bases[bases]
                base.feature, base.logarithm, base.is_test = feature, bool(logarithm), is_test
                base.count, base.choices[: len(choices)] = len(choices), choices
                bases += 1
    if not bases:
        raise FormulaFitError(
            "No input can be raised to any of these exponents within this degree: a negative power needs an input "
            "that is never 0, and a root one that is never negative. Add 1 to the exponents, or raise the degree."
        )
    return Plan(
        "epr", generation, rules, Scorer.like(settings), settings.islands, members=settings.population,
        genes=settings.terms, width=bases, constants=0, generations=settings.generations, max_terms=settings.terms,
    )  # fmt: skip
