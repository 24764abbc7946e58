"""Derivatives of a formula, as formulas."""

import math

from formulafit.core.formula.formula import Formula, Step
from formulafit.core.formula.nodes import ONE, ZERO, Branch, Call, Const, Node, Ref, Sum, Term, Var, call, children
from formulafit.core.formula.operators import OPERATORS

# Steps that use each other twice would unfold into very many factors.
_MAX_FACTORS = 200


def derivative(formula: Formula, header: str) -> Formula:
    """The slope along one input. It holds between a branch's jumps, and knows nothing of them."""
    steps = list(formula.steps)
    taken = {step.name for step in steps}
    slopes: dict[str, Node] = {}

    def slope(node: Node) -> Node:
        match node:
            case Var() if node.header == header:
                return ONE
            case Ref(name):
                return slopes[name]
            case Sum(terms):
                return _sum([Term(t.weight, slope(t.factor)) for t in terms if t.factor is not None])
            case Branch(test, then, otherwise):
                sides = slope(then), slope(otherwise)
                return ZERO if sides == (ZERO, ZERO) else Branch(test, *sides)
            case Call(op, args):
                inner = [slope(arg) for arg in args]
                if all(part == ZERO for part in inner):
                    return ZERO
                outer = OPERATORS[op].partials(*args)
                chain = zip(outer, inner, strict=True)
                return _sum([Term(ONE, a if b == ONE else a * b) for a, b in chain if b != ZERO])
        return ZERO

    for step in formula.steps:
        slopes[step.name] = found = slope(step.node)
        if found != ZERO:
            name = f"d{step.name}"
            while name in taken:
                name = f"d{name}"
            taken.add(name)
            steps.append(Step(name, found))
            slopes[step.name] = Ref(name)
    return Formula(slope(formula.result), tuple(steps))


def elasticity(formula: Formula, header: str) -> Formula:
    """The slope of the formula's logarithm along the input's. A product's powers of the input add up to one number.

    So interval bounds settle its sign at once where, as for `d^2*(a/d)^0.4`, they cannot settle the derivative's.
    """
    steps, logarithms, powers = {step.name: step.node for step in formula.steps}, list[Term](), list[float]()

    def split(node: Node, power: float) -> None:
        match node:
            case Var() if node.header == header:
                powers.append(power)
            case Ref(name) if len(powers) + len(logarithms) < _MAX_FACTORS:
                split(steps[name], power)
            case Call("mul" | "div" as op, (a, b)):
                split(a, power)
                split(b, power if op == "mul" else -power)
            case Call("pow", (a, Const(exponent))):
                split(a, power * exponent)
            case Call("sqrt" | "cbrt" as op, (a,)):
                split(a, power / (2 if op == "sqrt" else 3))
            case Sum((term,)) if term.factor is not None:
                split(term.factor, power)
            case _:
                is_exp = isinstance(node, Call) and node.op == "exp"
                logarithms.append(Term(Const(power), children(node)[0] if is_exp else call("ln", node)))

    split(formula.result, 1.0)
    rest = derivative(Formula(Sum((Term(ZERO), *logarithms)), formula.steps), header)
    return Formula(Var(header) * rest.result + math.fsum(powers), rest.steps)


def _sum(terms: list[Term]) -> Node:
    kept = tuple(Term(t.weight) if t.factor == ONE else t for t in terms if t.factor != ZERO)
    if len(kept) == 1:
        return kept[0].product(signed=True)
    return Sum(kept) if kept else ZERO
