"""`epr`: evolutionary polynomial regression (Giustolisi and Savic 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass

from formulafit.core.family import Family
from formulafit.core.hookspecs import hookimpl
from formulafit.core.settings import setting
from formulafit.plugins.genetic.settings import GENERATIONS_HELP, MOST_ISLANDS, MOST_MEMBERS, MOST_TERMS, rate
from formulafit.plugins.search.settings import GUIDED_HELP, LOSS_HELP, Loss, search_family


@dataclass(frozen=True)
class EprSettings:
    terms: int = setting(15, "The most terms, besides the constant.", low=1, high=MOST_TERMS)
    exponents: tuple[float, ...] = setting(
        (-2, -1, -0.5, -0.25, 0, 0.25, 0.5, 1, 2, 3), "The powers that an input may have in a term.", low=-6, high=6
    )
    degree: float = setting(6.0, "The most that a term's exponents may add up to, without their signs.", low=0.01)
    logarithms: bool = setting(False, "Let the logarithm of a positive input be a factor too.")
    loss: Loss = setting("auto", LOSS_HELP)
    guided: bool = setting(True, GUIDED_HELP)
    textbook: bool = setting(False, "The method as published: every term stays, and the training error decides.")
    population: int = setting(60, "The chromosomes on each island.", low=2, high=MOST_MEMBERS)
    islands: int = setting(8, "Populations that evolve side by side.", low=1, high=MOST_ISLANDS)
    generations: int | None = setting(None, GENERATIONS_HELP, low=1)
    tournament: int = setting(3, "The chromosomes in a tournament.", low=1, high=MOST_MEMBERS)
    crossover: float = rate(0.85, "that a pair exchange all exponents after a point")
    mutation: float = rate(0.1, "that a term has one exponent changed")


@hookimpl
def formulafit_families() -> Sequence[Family]:
    summary = "Evolutionary polynomial regression: a weighted sum of products of powers."
    return [
        search_family(
            "epr",
            "evolutionary polynomial regression",
            summary,
            EprSettings,
            [{"terms": terms} for terms in (5, 10, 15, 25)],
        )
    ]
