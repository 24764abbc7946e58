"""The function names that formula text may use, and the nodes that each stands for."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

from formulafit.core.formula.nodes import ONE, ZERO, Branch, Compare, Const, Node, Term, as_test, call, total
from formulafit.core.formula.operators import FUNCTIONS, OPERATORS

PI = Const(float(f"{math.pi:.15g}"))
_MANY = 255


class Spelling(NamedTuple):
    """With `ranges`, an argument such as A2:C2 stands for its cells."""

    fewest: int
    most: int
    build: Callable[..., Node]
    ranges: bool = False


def is_pi(node: Node) -> bool:
    """Or its negative."""
    return isinstance(node, Const) and not node.name and abs(node.value) == PI.value


def _folded(op: str) -> Spelling:
    return Spelling(2, _MANY, lambda *args: reduce(partial(call, op), args), ranges=True)


def _sum(*args: Node) -> Node:
    return total(Term(ONE, arg) for arg in args)


def sum_of_products(*ranges: list[Node]) -> Node:
    return _sum(*(reduce(partial(call, "mul"), cells) for cells in zip(*ranges, strict=True)))


def _logarithm(x: Node, base: Node | None = None) -> Node:
    return call("log10", x) if base is None or base == Const(10.0) else call("ln", x) / call("ln", base)


def _logical(op: str) -> Spelling:
    return Spelling(2, _MANY, lambda *tests: _folded(op).build(*map(as_test, tests)))


SPELLINGS: dict[str, Spelling] = {name: Spelling(1, 1, partial(call, name)) for name in FUNCTIONS}
SPELLINGS |= {
    "min": _folded("min"),
    "max": _folded("max"),
    "product": _folded("mul"),
    "sum": Spelling(1, _MANY, _sum, ranges=True),
    "average": Spelling(1, _MANY, lambda *args: _sum(*args) / len(args), ranges=True),
    "sumproduct": Spelling(1, _MANY, sum_of_products, ranges=True),
    "pow": Spelling(2, 2, partial(call, "pow")),
    "power": Spelling(2, 2, partial(call, "pow")),
    "square": Spelling(1, 1, lambda x: x**2),
    "cube": Spelling(1, 1, lambda x: x**3),
    "log": Spelling(1, 2, _logarithm),
    "sinh": Spelling(1, 1, lambda x: (call("exp", x) - call("exp", -x)) / 2),
    "cosh": Spelling(1, 1, lambda x: (call("exp", x) + call("exp", -x)) / 2),
    "radians": Spelling(1, 1, lambda x: x * PI / 180),
    "degrees": Spelling(1, 1, lambda x: x * 180 / PI),
    "pi": Spelling(0, 0, lambda: PI),
    "if": Spelling(3, 3, lambda test, then, otherwise: Branch(as_test(test), then, otherwise)),
    "and": _logical("min"),
    "or": _logical("max"),
    "not": Spelling(1, 1, lambda test: Compare("==", test, ZERO)),
}
SPELLINGS |= {op.spelt("latex"): SPELLINGS[op.name] for op in OPERATORS.values() if op.spelt("latex").startswith("arc")}
