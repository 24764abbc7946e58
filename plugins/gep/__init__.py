"""`gep`: gene expression programming with random constants (Ferreira 2001, 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from formulafit.core.family import Family
from formulafit.core.hookspecs import hookimpl
from formulafit.core.settings import setting
from formulafit.plugins.genetic.settings import MOST_ISLANDS, MOST_MEMBERS, MOST_TERMS, ExpressionSettings, rate
from formulafit.plugins.search.settings import search_family

LONGEST_HEAD = 30


@dataclass(frozen=True)
class GepSettings(ExpressionSettings):
    textbook: bool = setting(False, "Ferreira's method as published: no weights, fitted constants or local search.")
    chromosomes: int = setting(30, "The size of each island's population.", low=2, high=MOST_MEMBERS)
    islands: int = setting(8, "Populations that evolve side by side.", low=1, high=MOST_ISLANDS)
    head_size: int = setting(10, "The symbols of a gene that may be functions.", low=1, high=LONGEST_HEAD)
    genes: int | None = setting(
        None, "Genes in a chromosome; none means 12, or 3 in the textbook.", low=1, high=MOST_TERMS
    )
    linking: Literal["addition", "subtraction", "multiplication", "division"] = setting(
        "addition", "What joins the genes. Each gets a fitted weight in a sum, and a fitted exponent in a product."
    )
    constants: int = setting(10, "Random constants in each gene.", low=0, high=50)
    constant_range: float = setting(10.0, "Random constants lie between minus and plus this.", low=0.001, high=1e6)
    selection: Literal["auto", "roulette", "tournament"] = setting(
        "auto", "How parents are chosen; auto means tournaments, or roulette in the textbook."
    )
    tournament: int = setting(4, "The chromosomes in a tournament.", low=1, high=MOST_MEMBERS)
    mutation: float | None = setting(
        None, "The chance that a symbol mutates; none means one a chromosome, or 0.044 in the textbook.", low=0, high=1
    )
    inversion: float = rate(0.1, "that a chromosome has part of a head reversed")
    is_transposition: float = rate(0.1, "that a chromosome has a few symbols copied into a head")
    ris_transposition: float = rate(0.1, "that a chromosome has a few symbols copied to a gene's root")
    gene_transposition: float = rate(0.1, "that a chromosome has a gene moved to its start")
    one_point_recombination: float = rate(0.3, "that a pair exchange everything after a point")
    two_point_recombination: float = rate(0.3, "that a pair exchange everything between two points")
    gene_recombination: float = rate(0.1, "that a pair exchange a gene")
    dc_mutation: float = rate(0.044, "that a symbol of the constant domain (Dc) mutates")
    dc_inversion: float = rate(0.1, "that a chromosome has part of a constant domain reversed")
    dc_transposition: float = rate(0.1, "that a chromosome has part of a constant domain copied within it")
    constant_mutation: float = rate(0.01, "that a constant is drawn anew")


@hookimpl
def formulafit_families() -> Sequence[Family]:
    summary = "Gene expression programming: a few evolved genes, each a named sub-expression."
    trials = (30, 8, 3), (50, 10, 4), (100, 8, 5), (200, 12, 6), (30, 10, 12)
    sweep = [dict(zip(("chromosomes", "head_size", "genes"), trial, strict=True)) for trial in trials]
    family = search_family("gep", "gene expression programming", summary, GepSettings, sweep)
    return [replace(family, short_constants=lambda settings: not settings.textbook)]
