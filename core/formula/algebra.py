"""Writes an expression as an engineer would: constants folded and in front, like parts gathered."""

import math
from dataclasses import dataclass

import numpy as np

from formulafit.core.formula.formula import Formula, Step, size_of
from formulafit.core.formula.nodes import (
    ONE,
    Branch,
    Call,
    Const,
    Node,
    Ref,
    Sum,
    Term,
    Var,
    call,
    fitted,
    rewrite,
    total,
    walk,
)
from formulafit.core.formula.operators import OPERATORS


def simplified(formula: Formula, *, powers: bool = True) -> Formula:
    """`formula` with each of its parts simplified. A step that has become 0 goes."""
    gone: dict[Node, Node] = {}

    def part(node: Node) -> Node:
        return simplify(rewrite(node, lambda found: gone.get(found, found)) if gone else node, powers=powers)

    steps = []
    for step in formula.steps:
        steps.append(Step(step.name, node := part(step.node)))
        if isinstance(node, Const) and node.value == 0:
            gone[Ref(step.name)] = node
    return Formula(part(formula.result), tuple(steps))


def has_powers(formula: Formula) -> bool:
    return any(isinstance(node, Call) and node.op == "pow" for node in formula.nodes())


def simplify(node: Node, *, powers: bool = True) -> Node:
    """An equal expression that is no larger. With `powers`, `x*x` may become `x^2`. Named constants stay."""
    with np.errstate(all="ignore"):
        forms = [rewrite(node, lambda part: _simplify(part, powers, False))]
        if powers and any(map(_is_power_of_product, walk(forms[0]))):
            forms.append(rewrite(forms[0], lambda part: _simplify(part, powers, True)))
    return min(*forms, node, key=size_of)


def _is_power_of_product(node: Node) -> bool:
    match node:
        case Call("pow", (Call("mul" | "div"), Const(-3.0 | -2.0 | 2.0 | 3.0))):
            return True
    return False


def _simplify(node: Node, powers: bool, opened: bool) -> Node:
    match node:
        case Call(op, args) if all(isinstance(arg, Const) and not arg.name for arg in args):
            numbers = [arg for arg in args if isinstance(arg, Const)]
            value = float(OPERATORS[op].value(*(number.value for number in numbers)))
            return _folded(value, *numbers) if math.isfinite(value) else node
        case Call("pow", (base, Const(0.5, "fixed", None))):
            return call("sqrt", base)
        case Call("ln", (Call("exp", (inner,)),)) | Call("exp", (Call("ln", (inner,)),)):
            return inner
        case Call("min" | "max" as op, (first, second)):
            return first if first == second else call(op, second, first) if isinstance(first, Const) else node
        case Branch(_, then, otherwise) if then == otherwise:
            return then
        case Sum() | Call("mul" | "div" | "neg" | "pow"):
            return _gather(node, powers, opened)
    return node


def _folded(value: float, *sources: Const) -> Const:
    return Const(value, "fitted" if any(source.kind == "fitted" for source in sources) else "fixed")


def _gather(node: Node, powers: bool, opened: bool) -> Node:
    """`node` as a sum of products, each with one weight and each product once."""
    weights: dict[Node | None, Const] = {}

    def add(part: Node, weight: Const) -> None:
        product = Product(weight, [], powers, opened)
        product.take(part, 1)
        product.absorb_sign()
        weight, factor = product.weight, product.factor()
        if isinstance(factor, Sum) and (abs(weight.value) == 1 or len(_unweighted(factor)) <= 1):
            for term in factor.terms:
                add(term.factor or ONE, _folded(weight.value * term.weight.value, weight, term.weight))
        elif factor in weights:
            weights[factor] = _folded(weights[factor].value + weight.value, weights[factor], weight)
        else:
            weights[factor] = weight

    for term in node.terms if isinstance(node, Sum) else (Term(ONE, node),):
        add(term.factor or ONE, term.weight)
    match terms := [Term(weight, factor) for factor, weight in weights.items() if weight.value != 0]:
        case [Term(Const(-1.0) as weight, Call("div", (Const(1.0), below)))]:
            return weight / below
    return in_order(terms)


def _unweighted(node: Sum) -> list[Term]:
    return [term for term in node.terms if term.factor is not None and abs(term.weight.value) == 1]


def divided(node: Sum, divisor: Const) -> Node:
    terms = [Term(_folded(t.weight.value / divisor.value, t.weight, divisor), t.factor) for t in node.terms]
    return in_order(
        [Term(Const(t.weight.value), t.factor) if abs(t.weight.value) == 1 and t.factor else t for t in terms]
    )


def in_order(terms: list[Term]) -> Node:
    """The constant goes last, unless that would start the sum with a minus sign, or it is the 1 of `1 + k*u`."""
    from_one = Term(ONE) in terms and not any(term.weight == ONE and isinstance(term.factor, Var) for term in terms)
    terms = sorted(terms, key=lambda term: (term.factor is None) != from_one)
    leader = next((term for term in terms if term.weight.value > 0), None)
    return total(sorted(terms, key=lambda term: term is not leader))


@dataclass
class Product:
    """A weight times bases, each raised to a power. If `opened`, `(a*b)^2` counts as `a^2*b^2`."""

    weight: Const
    factors: list[tuple[Node, Const]]
    powers: bool
    opened: bool

    def take(self, node: Node, sign: int) -> None:
        match node:
            case Const(value, name=None) if value or sign > 0:
                self.weight = _folded(self.weight.value * value**sign, self.weight, node)
            case Call("mul" | "div" as op, (left, right)):
                self.take(left, sign)
                self.take(right, sign if op == "mul" else -sign)
            case Call("neg", (inner,)):
                self.take(Const(-1.0), 1)
                self.take(inner, sign)
            case Sum((term,)):
                self.take(term.weight, sign)
                self.take(term.factor or ONE, sign)
            case Call("pow", (base, Const(power, name=None))) if abs(power) in ((1, 2, 3) if self.opened else (1,)):
                self.take(base, sign * int(power))
            case Call("pow", (Call("mul" | "div") as base, Const(power, "fitted", None))) if self._unnest(
                base, sign * power
            ):
                pass
            case Call("pow", (Call("sqrt", (base,)), Const(power, "fitted", None))):
                self._raise(base, fitted(sign * power / 2))
            case Call("pow", (base, Const(power, kind, None))):
                self._raise(base, Const(sign * power, kind))
            case Call("sqrt", (base,)) if self.powers:
                self._raise(base, Const(sign * 0.5))
            case _:
                self._raise(node, Const(float(sign)))

    def _unnest(self, base: Node, power: float) -> bool:
        """Take `(x^a*y)^b` as `x^ab*y^b`, which is as short and shows each input's exponent. False if it is not so."""
        inner = Product(ONE, [], self.powers, False)
        inner.take(base, 1)
        free = [(part, own) for part, own in inner.factors if own.kind == "fitted" and not own.value.is_integer()]
        if not free or inner.weight.value != 1:
            return False
        for part, own in free:
            self.take(call("pow", part, Const(own.value * power, "fitted")), 1)
        rest = [pair for pair in inner.factors if pair not in free]
        if all(own.value < 0 for _, own in rest):
            rest, power = [(part, Const(-own.value, own.kind)) for part, own in rest], -power
        if left := Product(ONE, rest, self.powers, False).factor():
            self._raise(left, Const(power, "fitted"))
        return True

    def absorb_sign(self) -> None:
        """-(a - b)*c is (b - a)*c."""
        for place, (base, power) in enumerate(self.factors):
            mixed = isinstance(base, Sum) and any(term.weight.value < 0 for term in base.terms)
            if isinstance(base, Sum) and mixed and self.weight.value == -1 and abs(power.value) == 1:
                self.weight, self.factors[place] = ONE, (divided(base, Const(-1.0)), power)

    def _raise(self, base: Node, power: Const) -> None:
        if isinstance(base, Sum) and abs(self.weight.value) != 1 and not (_unweighted(base) or Term(ONE) in base.terms):
            # With a weight outside, one weight inside is spare.
            first = next(term.weight for term in base.terms if term.factor is not None)
            spare = Const(abs(first.value), first.kind)
            self.weight = _folded(self.weight.value * spare.value**power.value, self.weight, spare, power)
            base = divided(base, spare)
        for place, (known, earlier) in enumerate(self.factors):
            if known == base and (self.powers or earlier.value == -power.value):
                self.factors[place] = base, _folded(earlier.value + power.value, earlier, power)
                return
        self.factors.append((base, power))

    def factor(self) -> Node | None:
        """The product without its weight, as one fraction."""
        above = [_power(base, power.value, power) for base, power in self.factors if power.value > 0]
        below = [_power(base, -power.value, power) for base, power in self.factors if power.value < 0]
        if below and not above and abs(self.weight.value) == 1 and size_of(below[0]) > 2:
            # x^-0.3 is shorter than 1/x^0.3.
            base, power = next(pair for pair in self.factors if pair[1].value < 0)
            if power.value not in (-1, -0.5):
                above, below = [call("pow", base, power)], below[1:]
        return _times(above) if not below else call("div", _times(above) or ONE, _times(below) or ONE)


def _power(base: Node, value: float, source: Const) -> Node:
    return base if value == 1 else call("sqrt", base) if value == 0.5 else call("pow", base, _folded(value, source))


def _times(factors: list[Node]) -> Node | None:
    ordered = sorted(factors, key=size_of)
    product = ordered[0] if ordered else None
    for factor in ordered[1:]:
        product = call("mul", product or ONE, factor)
    return product
