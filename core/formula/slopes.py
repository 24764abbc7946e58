"""The derivative of a formula's value by each of its fitted constants, in one pass."""

from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np

from formulafit.core.columns import Floats, Values
from formulafit.core.formula.evaluation import Scope
from formulafit.core.formula.formula import Formula
from formulafit.core.formula.nodes import ZERO, Branch, Call, Const, Node, Ref, Sum, children
from formulafit.core.formula.operators import OPERATORS

# Derivatives by the constant's number. One that is absent is 0.
_Slopes = dict[int, Floats | float]
_ARGUMENTS = ("a", "b")


@cache
def _partials(op: str) -> tuple[Node, ...]:
    return OPERATORS[op].partials(*map(Ref, _ARGUMENTS[: OPERATORS[op].arity]))


@np.errstate(all="ignore")
def slopes_by_constants(
    formula: Formula, numbers: Iterator[int], count: int, values: Mapping[str, Values], rows: int
) -> Floats:
    """A row a row and a column a constant; 0 where undefined. `numbers` gives each fitted constant's column."""
    scope = Scope(Formula(ZERO), values, rows)
    steps: dict[str, tuple[Floats, _Slopes]] = {}

    def chain(found: _Slopes, outer: Floats | float, inner: _Slopes) -> None:
        for number, slope in inner.items():
            found[number] = found[number] + outer * slope if number in found else outer * slope

    def at(node: Node) -> tuple[Floats, _Slopes]:
        found: _Slopes = {}
        if isinstance(node, Const):
            return np.full(rows, node.value), {next(numbers): 1.0} if node.kind == "fitted" else found
        if isinstance(node, Ref):
            return steps[node.name]
        if isinstance(node, Sum):
            value = np.zeros(rows)
            for term in node.terms:
                (weight, by_weight), (factor, by_factor) = at(term.weight), at(term.factor) if term.factor else (1, {})
                value += weight * factor
                chain(found, factor, by_weight)
                chain(found, weight, by_factor)
            return value, found
        parts = [at(child) for child in children(node)]
        if isinstance(node, Call):
            scope.steps = {name: value for name, (value, _) in zip(_ARGUMENTS, parts, strict=False)}
            for partial, (_, inner) in zip(_partials(node.op), parts, strict=True):
                if inner:
                    chain(found, scope.value(partial), inner)
            return OPERATORS[node.op].value(*scope.steps.values()), found
        if isinstance(node, Branch):
            (test, _), (then, by_then), (otherwise, by_otherwise) = parts
            for taken, inner in ((test == 1, by_then), (test == 0, by_otherwise)):
                chain(found, 1.0, {number: np.where(taken, slope, 0.0) for number, slope in inner.items()})
            return np.where(test == 1, then, otherwise), found
        scope.steps = {name: value for name, (value, _) in steps.items()}
        return scope.value(node), found

    for step in formula.steps:
        steps[step.name] = at(step.node)
    matrix = np.zeros((rows, count), order="F")
    for number, slope in at(formula.result)[1].items():
        matrix[:, number] = slope
    matrix[~np.isfinite(matrix)] = 0.0
    return matrix
