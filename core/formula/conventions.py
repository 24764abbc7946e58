"""Writes a fitted product as design codes do. The value stays the same, and the formula may grow by a few nodes.

0.4/((w/c)^0.75*sqrt(w/age + 0.02))   becomes   2.8/((w/c)^0.75*sqrt(1 + 50*w/age))
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from formulafit.core.columns import Floats, Values
from formulafit.core.formula.algebra import Product, divided, has_powers, in_order
from formulafit.core.formula.evaluation import evaluate
from formulafit.core.formula.formula import Formula
from formulafit.core.formula.nodes import ONE, Call, Const, Node, Ref, Sum, Term, Var, fitted, rewrite, total

# `age + 7` reads well as it is, and `rho + 0.001` does not.
_SMALL_SHIFT = 0.1

Factor = tuple[Node, Const]


def conventional(formula: Formula, values: Mapping[str, Values], rows: int) -> Formula:
    """Each input has one exponent, a correction is `1 + k*u`, and no bracket is negative on all the rows.

    A weighted sum of inputs starts with the largest, whose weight is 1. In the outer sum, the terms
    that move the result most come first.
    """

    def on_rows(node: Node) -> Floats:
        return evaluate(Formula(node, formula.steps), values, rows)

    def rewritten(term: Term) -> Term:
        if term.factor is None or term.weight.kind != "fitted" or term.weight.name:
            return term
        product = Product(term.weight, [], True, False)
        product.take(term.factor, 1)
        weight, factors = product.weight.value, []
        for base, power in _each_input_once(product.factors):
            if isinstance(base, Sum) and (on_rows(base) < 0).all() and power.value.is_integer():
                weight, base = -weight if power.value % 2 else weight, divided(base, Const(-1.0))
            for part, own in _exponents(base, power.value):
                if isinstance(part, Sum) and all(isinstance(t.factor, Var) and t.weight.value > 0 for t in part.terms):
                    terms = sorted(part.terms, key=lambda t: -on_rows(t.factor or ONE).mean())
                    led = divided(Sum(tuple(terms)), terms[0].weight)
                    weight, base = weight * np.float64(terms[0].weight.value) ** own, _replaced(base, part, led)
            if isinstance(base, Sum) and len(product.factors) + (power.value != 1) > 1 and (shift := _shift(base)):
                weight, base = weight * np.float64(shift) ** power.value, _from_one(base, shift)
            factors.append((base, power))
        product.weight, product.factors = fitted(weight), sorted(factors, key=lambda pair: -abs(pair[1].value))
        return Term(product.weight, product.factor()) if 1e-100 < abs(weight) < 1e100 else term

    def ordered(node: Node) -> Node:
        # Numbered steps keep their order.
        if isinstance(node, Sum) and not all(isinstance(t.factor, Ref | None) for t in node.terms):
            return in_order(sorted(node.terms, key=lambda t: -abs(t.weight.value) * on_rows(t.factor or ONE).std()))
        return Call(node.op, tuple(map(ordered, node.args))) if isinstance(node, Call) and node.op == "max" else node

    with np.errstate(all="ignore"):
        usual = formula.rewritten(lambda n: total(map(rewritten, n.terms)) if isinstance(n, Sum) else n)
        usual = Formula(ordered(usual.result), usual.steps)
    # The user's operators may hold no power.
    return formula if has_powers(usual) and not has_powers(formula) else usual


def _replaced(node: Node, old: Node, new: Node) -> Node:
    return rewrite(node, lambda part: new if part == old else part)


def _shift(node: Sum) -> float:
    """The fitted constant of a sum of positive terms, if it should be taken out. Else 0."""
    shift = sum(t.weight.value for t in node.terms if t.factor is None and t.weight.kind == "fitted")
    compound = any(t.factor is not None and not isinstance(t.factor, Var) for t in node.terms)
    return shift if all(t.weight.value > 0 for t in node.terms) and (compound or shift < _SMALL_SHIFT) else 0.0


def _from_one(node: Sum, shift: float) -> Node:
    rest = [term for term in node.terms if term.factor is not None]
    if all(term.weight == ONE for term in rest):
        return total([Term(ONE), Term(fitted(1 / shift), total(rest))])
    return total([Term(ONE), *(Term(fitted(t.weight.value / shift), t.factor) for t in rest)])


def _exponents(node: Node, power: float) -> list[tuple[Node, float]]:
    """`node^power` as bases, each with its exponent."""
    match node:
        case Call("mul" | "div" as op, (left, right)):
            return _exponents(left, power) + _exponents(right, power if op == "mul" else -power)
        case Call("sqrt", (base,)):
            return _exponents(base, power / 2)
        case Call("pow", (base, Const(own, name=None))):
            return _exponents(base, power * own)
    return [] if node == ONE else [(node, power)]


def _each_input_once(factors: list[Factor]) -> list[Factor]:
    """`(a*b)^p*b^q` as `a^p*b^(p + q)`, and `(a^2*b)^p` as `a^2p*b^p`."""
    opened = [_exponents(base, power.value) for base, power in factors]
    uses = Counter(base for parts in opened for base, _ in parts)
    kept, exponents = [], dict[Node, float]()
    for factor, parts in zip(factors, opened, strict=True):
        uneven = factor[1].kind == "fitted" and len({abs(power) for _, power in parts}) > 1
        if uneven or any(uses[base] > 1 for base, _ in parts):
            for base, power in parts:
                exponents[base] = exponents.get(base, 0.0) + power
        else:
            kept.append(factor)
    return kept + [(base, fitted(power)) for base, power in exponents.items() if power]
