"""The full quadratic response surface."""

from dataclasses import dataclass
from itertools import combinations

from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Context, Family
from formulafit.core.formula import Formula, IsIn, Node
from formulafit.core.formula.terms import effect
from formulafit.core.hookspecs import hookimpl
from formulafit.core.settings import Names, setting
from formulafit.core.table import find_column
from formulafit.core.wording.messages import option
from formulafit.plugins.regression import Elimination, regress

MAX_TERMS = 600


@dataclass(frozen=True)
class SurfaceSettings:
    squares: bool = setting(True, "Include each input squared.")
    interactions: bool = setting(True, "Include the product of each pair of inputs.")
    eliminate: Elimination = setting("none", "Drop the terms that do not pay for themselves by this criterion.")
    hierarchy: bool = setting(True, "Keep the main effects of every square and product that stays.")
    blocks: Names = setting(
        (), "Categories, such as the day, that shift the result and enter no product.", parse=lambda names: names or ()
    )


def terms(data: Dataset, settings: SurfaceSettings) -> list[Node]:
    inputs = data.features()[0]
    blocks = {find_column([c.header for c in (*data.inputs, *data.conditions)], name) for name in settings.blocks}
    if numbers := [c.header for c in data.inputs if c.header in blocks and not c.is_category]:
        raise FormulaFitError(f"Blocks are labels, not amounts. Give {option('categories', numbers)} too.")
    factors = [node for node in inputs if not (isinstance(node, IsIn) and node.header in blocks)]
    found: list[Node] = [*inputs, *(a**2 for a in factors if settings.squares and not isinstance(a, IsIn))]
    if settings.interactions:
        # No row has two levels of one category.
        found += [a * b for a, b in combinations(factors, 2) if effect(a) != effect(b)]
    if len(found) > MAX_TERMS:
        raise FormulaFitError(
            f"rsm would have {len(found)} terms, and the limit is {MAX_TERMS}. "
            "Use fewer inputs, or set interactions=false."
        )
    return found


def fit(data: Dataset, settings: SurfaceSettings, context: Context) -> list[Formula]:
    return regress(terms(data, settings), data, settings.eliminate, context, hierarchy=settings.hierarchy)


@hookimpl
def formulafit_families() -> list[Family]:
    summary = "A quadratic response surface: the inputs, their squares and their products."
    sweep = [{}, {"eliminate": "bic"}]
    return [
        Family(
            "rsm",
            summary,
            fit,
            SurfaceSettings,
            constraints=frozenset({"require"}),
            sweep=sweep,
            terms=terms,
            title="response surface (RSM)",
        )
    ]
