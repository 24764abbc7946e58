"""Takes a very large or small weight inside the power that made it so, where it is a value in the input's own unit.

5.8e-5*x^2 becomes (x/131)^2, and 800000/(t*x^1.8) becomes (1900/x)^1.8/t. Neither value nor size changes.
"""

import math
from collections.abc import Mapping

import numpy as np

from formulafit.core.columns import Values
from formulafit.core.formula.algebra import Product, in_order
from formulafit.core.formula.evaluation import evaluate
from formulafit.core.formula.formula import Formula, size_of
from formulafit.core.formula.nodes import (
    ONE,
    Call,
    Const,
    Node,
    Sum,
    Term,
    Var,
    call,
    fitted,
    total,
    with_leading_weight,
)

# Outside this range, a number is hard to read without an exponent.
_LEAST, _MOST = 1e-4, 1e4
# A value further than this factor from an input's range means nothing to its reader.
_NEAR = 10


def with_reference_values(formula: Formula, values: Mapping[str, Values]) -> Formula:
    def rewritten(node: Node) -> Node:
        terms = _terms(node)
        rescaled = tuple(_rescaled(term, values) for term in terms)
        return node if rescaled == terms else min(total(rescaled), node, key=size_of)

    return formula.rewritten(rewritten)


def _terms(node: Node) -> tuple[Term, ...]:
    return node.terms if isinstance(node, Sum) else (with_leading_weight(Term(ONE, node)),)


def _is_readable(value: float) -> bool:
    return _LEAST <= abs(value) < _MOST


def _rescaled(term: Term, values: Mapping[str, Values]) -> Term:
    weight = term.weight
    if term.factor is None or weight.kind != "fitted" or weight.name or not weight.value or _is_readable(weight.value):
        return term
    product = Product(ONE, [], True, False)
    product.take(term.factor, 1)
    # The highest power gives the mildest value.
    for place, (base, power) in sorted(enumerate(product.factors), key=lambda pair: -abs(pair[1][1].value)):
        if product.weight == ONE and (factor := _holding(abs(weight.value), base, power, values)):
            product.factors[place] = factor
            return Term(Const(math.copysign(1.0, weight.value)), product.factor())
    return term


def _holding(weight: float, base: Node, power: Const, values: Mapping[str, Values]) -> tuple[Node, Const] | None:
    """`weight*base^power` as one factor, if that has a readable constant, of the input's own magnitude."""
    match base:
        case Var(header) if abs(power.value) > 1 and _is_readable(value := weight ** (-1 / power.value)):
            sizes = np.abs(values[header])
            if not sizes.min() / _NEAR < value < sizes.max() * _NEAR:
                return None
            ratio = base / fitted(value) if power.value > 0 else fitted(value) / base
            return total([Term(ONE, ratio)]), Const(abs(power.value), power.kind)
        case Call("exp", (inner,)) if power == ONE:
            terms, shift = _terms(inner), math.log(weight)
            typical = float(np.median(evaluate(Formula(inner), values, len(next(iter(values.values()))))))
            if abs(typical + shift) < abs(shift) / 2:
                shift += sum(term.weight.value for term in terms if term.factor is None)
                return call("exp", in_order([*(term for term in terms if term.factor), Term(fitted(shift))])), power
    return None
