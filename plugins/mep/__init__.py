"""`mep`: multi expression programming (Oltean and Dumitrescu 2002)."""

from collections.abc import Sequence
from dataclasses import dataclass

from formulafit.core.family import Family
from formulafit.core.hookspecs import hookimpl
from formulafit.core.settings import setting
from formulafit.plugins.genetic.settings import MOST_ISLANDS, MOST_MEMBERS, MOST_TERMS, ExpressionSettings, rate
from formulafit.plugins.search.settings import search_family


@dataclass(frozen=True)
class MepSettings(ExpressionSettings):
    textbook: bool = setting(False, "Oltean's method as published: the best gene alone, with no weight or fitting.")
    subpopulations: int = setting(8, "Populations that evolve side by side.", low=1, high=MOST_ISLANDS)
    population: int = setting(30, "The chromosomes in each subpopulation.", low=2, high=MOST_MEMBERS)
    code_length: int = setting(50, "The genes (instructions) in a chromosome.", low=1, high=300)
    max_terms: int = setting(15, "The most genes in the weighted sum. Not in the textbook.", low=1, high=MOST_TERMS)
    tournament: int = setting(2, "The chromosomes in a tournament.", low=1, high=MOST_MEMBERS)
    crossover: float = rate(0.9, "that two parents are crossed, gene by gene")
    mutation: float = rate(0.01, "that a symbol, a pointer or a constant is drawn anew")
    constant_share: float = rate(0.2, "that a terminal is a constant; 0 forbids constants inside genes")
    constant_range: float = setting(10.0, "Random constants lie between minus and plus this.", low=0.001, high=1e6)


@hookimpl
def formulafit_families() -> Sequence[Family]:
    summary = "Multi expression programming: a linear program whose best instructions make the formula."
    sweep = [{"population": size, "code_length": length} for size, length in ((30, 25), (30, 50), (100, 50), (30, 100))]
    return [search_family("mep", "multi expression programming", summary, MepSettings, sweep)]
