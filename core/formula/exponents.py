"""Simple exponents, and how they are written: as a root, as a fraction, and once for factors that share one."""

import math
from fractions import Fraction

from formulafit.core.formula.formula import Formula, size_of
from formulafit.core.formula.nodes import ONE, Call, Const, Node, call

# Each with how much less welcome it is than a whole number.
SIMPLE = {
    **dict.fromkeys((1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 1 / 2), 1.0),
    **dict.fromkeys((1 / 3, 2 / 3, 3 / 2), 2.0),
    **dict.fromkeys((1 / 4, 3 / 4, 4 / 3, 5 / 2), 4.0),
}
_ROOTS = {1 / 2: "sqrt", 1 / 3: "cbrt"}


def written(formula: Formula, cap: float = math.inf) -> Formula:
    """`formula` with shared exponents gathered, and fixed ones as roots and fractions.

    A fraction is larger than a number, so one that has a short decimal, such as 3/2, is written only within `cap`.
    """
    if not any(isinstance(node, Call) and node.op in ("pow", "sqrt") for node in formula.nodes()):
        return formula
    formula = formula.rewritten(_upright).rewritten(_gathered).rewritten(lambda node: _spelt(node, (3,)))
    fractions = formula.rewritten(lambda node: _spelt(node, (2, 4)))
    return fractions if fractions.size <= cap else formula


def _spelt(node: Node, denominators: tuple[int, ...]) -> Node:
    match node:
        case Call("pow", (base, Const(1.0, "fixed", None))):
            return base
        case Call("pow", (base, Const(power, "fixed", None))) if not power.is_integer():
            if power in _ROOTS:
                return call(_ROOTS[power], base)
            fraction = Fraction(power).limit_denominator(4)
            if fraction.denominator in denominators and math.isclose(fraction, power, rel_tol=1e-14):
                return base ** (Const(float(fraction.numerator)) / fraction.denominator)
    return node


def _upright(node: Node) -> Node:
    """`c/(a/b)^0.3` as `c*(b/a)^0.3`."""
    if not (isinstance(node, Call) and node.op == "div"):
        return node
    factors = _factors(node, 1)
    for place, (factor, sign) in enumerate(factors):
        match factor:
            case Call("pow", (Call("div", (above, below)), Const(value) as power)) if sign < 0 < value:
                factors[place] = _fraction([*_factors(below, 1), *_factors(above, -1)]) ** power, 1
    return node if factors == _factors(node, 1) else _fraction(factors)


def _gathered(node: Node) -> Node:
    """`a^0.3*c/b^0.3` as `(a/b)^0.3*c`."""
    if not (isinstance(node, Call) and node.op in ("mul", "div")):
        return node
    groups: dict[float | int, list[tuple[Node, Node, int]]] = {}
    powers: dict[float | int, Const] = {}
    factors = _factors(node, 1)
    for place, (factor, sign) in enumerate(factors):
        match factor:
            case Call("sqrt", (base,)):
                power = Const(0.5)
            case Call("pow", (base, Const(name=None, bounds=None) as power)):
                pass
            case _:
                # A key that no exponent has.
                groups[-1 - place] = [(factor, factor, sign)]
                continue
        powers.setdefault(abs(power.value), Const(abs(power.value), power.kind))
        groups.setdefault(abs(power.value), []).append((factor, base, sign if power.value > 0 else -sign))
    if len(groups) == len(factors):
        return node
    signs, parts = dict(factors), []
    for key, group in groups.items():
        if len(group) == 1:
            parts.append((group[0][0], group[0][2] if key < 0 else signs[group[0][0]]))
        else:
            side = max(sign for _, _, sign in group)
            inner = _fraction([part for _, base, sign in group for part in _factors(base, sign * side)])
            parts.append((call("sqrt", inner) if key == 0.5 else inner ** powers[key], side))
    return min(node, _fraction(parts), key=size_of)


def _factors(node: Node, sign: int) -> list[tuple[Node, int]]:
    """The factors of a product, each with 1 if it multiplies and -1 if it divides."""
    match node:
        case Call("mul" | "div" as op, (left, right)):
            return _factors(left, sign) + _factors(right, sign if op == "mul" else -sign)
    return [] if node == ONE else [(node, sign)]


def _fraction(factors: list[tuple[Node, int]]) -> Node:
    sides: dict[int, Node] = {}
    for factor, sign in factors:
        sides[sign] = sides[sign] * factor if sign in sides else factor
    return sides.get(1, ONE) / sides[-1] if -1 in sides else sides[1]
