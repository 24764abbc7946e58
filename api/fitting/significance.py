"""The tests of a least-squares family's terms, which a model keeps for every formula on its front."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from formulafit.analysis.regression.design import Design
from formulafit.analysis.regression.least_squares import regression
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Family
from formulafit.core.formula import Node, Var, rewrite
from formulafit.core.knowledge import Knowledge
from formulafit.core.model import Model
from formulafit.core.stored.modelformat import checksum
from formulafit.knowledge.variables import change_for


def with_regressions(model: Model, family: Family, settings: Any, train: Dataset) -> Model:
    """`model` with its statistics on the rows that it was fitted to, if it is a plain least-squares sum."""
    if family.terms is None or is_scaled(model):
        return model
    knowledge = model.constraints.knowledge
    design, offered = Design(train, knowledge.steps), offered_terms(family, settings, train, knowledge)
    found = {}
    for member in model.front:
        # A formula whose terms can barely be told apart goes without.
        with suppress(FormulaFitError):
            if member.used:
                found[checksum(member.formula)] = regression(member, design, offered)
    return replace(model, regressions=found)


def is_scaled(model: Model) -> bool:
    """Whether the family fitted a factor on something else, and not the target."""
    return bool(model.constraints.knowledge.base or model.constraints.knowledge.dimensional)


def offered_terms(family: Family, settings: Any, data: Dataset, knowledge: Knowledge) -> list[Node]:
    """All that the family would try on these rows, as a formula writes them."""
    assert family.terms is not None
    change = change_for(data, knowledge)

    def written(node: Node) -> Node:
        return change.nodes.get(node.header, node) if isinstance(node, Var) else node

    return [rewrite(term, written) for term in family.terms(change.data, settings)]
