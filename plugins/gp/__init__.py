"""`gp`: islands of simulated annealing over multigene formulas. It is the default family."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from formulafit.core.family import Family
from formulafit.core.hookspecs import hookimpl
from formulafit.core.settings import setting
from formulafit.plugins.search.settings import OPERATORS_HELP, SearchSettings, search_family


@dataclass(frozen=True)
class GpSettings(SearchSettings):
    operators: tuple[str, ...] = setting((*SearchSettings().operators, "min", "max"), OPERATORS_HELP)
    max_terms: int = setting(30, "The most terms (genes) in the weighted sum.", low=1, high=38)
    max_nesting: int = setting(2, "The most functions and powers inside one another.", low=1, high=8)
    products: bool = setting(True, "Also try a product of factors, such as a power law, in place of the sum.")


@hookimpl
def formulafit_families() -> Sequence[Family]:
    summary = "Islands of simulated annealing over multigene formulas: a short weighted sum of terms."
    return [replace(search_family("gp", "genetic programming", summary, GpSettings), resumes=True)]
