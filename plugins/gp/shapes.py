"""The shapes that a mutation can give a subtree, and how likely each is.

A shape is postfix text. `u` is the subtree, `a` and `b` are its arguments, `x` is an input and `g` is a graft:
an input, a small function of inputs or a borrowed subtree. The other words are operators or new constants.
"""

import numpy as np

from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.operators import OperatorSet

from .kernels import layout
from .kernels.layout import Chain

_WORDS = ops.CODES | {
    "inverse": ops.INVERSE, "u": layout.SELF, "a": layout.FIRST, "b": layout.SECOND, "x": layout.VARIABLE,
    "g": layout.GRAFT, "shift": layout.SHIFT, "rate": layout.RATE, "share": layout.SHARE,
    "threshold": layout.THRESHOLD, "exponent": layout.EXPONENT,
}  # fmt: skip

ANY_NODE = {
    "g": 6, "u g *": 6, "u g /": 6, "g u /": 2, "u g +": 2.5, "u g -": 2, "g u -": 0.5, "u inverse": 1,
    # Weighted sums, as in water/(cement + k*slag).
    "u g share * +": 6, "u shift +": 4, "u g shift + *": 3, "u g shift + /": 3, "g u shift + /": 0.5,
    "u shift + g *": 1, "u shift + g /": 1, "u shift + inverse": 1, "u shift g / +": 0.5,
    # Power laws, logarithms and decay.
    "u exponent ^": 3, "u x exponent ^ *": 2, "u x sqrt *": 0.5, "u x sqrt /": 0.5, "u shift + exponent ^": 0.5,
    "u shift + square": 1.5, "u shift + ln": 1, "u shift + sqrt": 0.5, "u x ln *": 0.5, "u x ln /": 0.3,
    "u rate * exp": 1.5, "u g rate * exp *": 1.5,
    # Saturation, and kinks.
    "u u shift + /": 0.5, "u rate * tanh": 1, "u g rate * tanh *": 0.5, "u shift + abs": 1,
    "u threshold min": 2, "u threshold max": 2, "u g min": 0.7, "u g max": 0.7,
    "u x threshold min *": 0.5, "u x threshold max *": 0.5, "u x threshold min /": 0.5, "u x threshold max /": 0.5,
    # Waves.
    "u x sin *": 0.7, "u x cos *": 0.7, "u rate * sin": 0.5, "u rate * cos": 0.5,
}  # fmt: skip
LEAF = {"x": 10}
UNARY = {"a": 25, "a exponent ^": 5, "a threshold min": 1, "a threshold max": 1}
BINARY = {
    "a": 16, "b": 10, "a b +": 1, "a b -": 1, "a b *": 1.5, "a b /": 1.5, "b a /": 1, "a b share * +": 2,
    "a shift +": 2, "a b min": 0.3, "a b max": 0.3, "a threshold min": 0.7, "a threshold max": 0.7,
}  # fmt: skip


def _shapes(operators: OperatorSet, arity: int) -> list[tuple[list[int], float]]:
    implied = {ops.POW: ops.SQUARE, ops.DIV: ops.INVERSE}
    codes = {*operators.codes, *(implied.get(code, code) for code in operators.codes)}
    table = [*ANY_NODE.items(), *(LEAF, UNARY, BINARY)[arity].items()]
    shapes = [([_WORDS[word] for word in text.split()], weight) for text, weight in table]
    for code in sorted(codes - {ops.INVERSE}):
        grafts = [layout.GRAFT, layout.VARIABLE, layout.VARIABLE][: operators.arity(code) - 1]
        if code >= ops.CUSTOM or ops.ARITY[code] == 1:
            shapes.append(([layout.SELF, *grafts, code], 1.5))
            shapes += [([layout.FIRST, *grafts, code], 2 if arity == 1 else 0.5)] if arity else []
        if code >= ops.CUSTOM:
            shapes.append(([layout.SELF, layout.RATE, ops.MUL, *grafts, code], 1.5))
            shapes.append(([layout.SELF, layout.SHIFT, ops.ADD, layout.RATE, ops.MUL, *grafts, code], 1))
            shapes += [([layout.SELF, *grafts[1:], layout.THRESHOLD, code], 1.5)] if grafts else []
    return [(tokens, w) for tokens, w in shapes if all(token in codes or token >= layout.SELF for token in tokens)]


def write_shapes(chain: Chain, operators: OperatorSet) -> None:
    """Give a chain the shapes that the operator set allows, and a lottery over them for each arity."""
    chain.shapes[:] = -1
    rows: dict[tuple[int, ...], int] = {}
    for arity in range(3):
        shapes = _shapes(operators, arity)
        numbers = np.array([rows.setdefault(tuple(tokens), len(rows)) for tokens, _ in shapes])
        edges = np.cumsum([weight for _, weight in shapes])
        draws = (np.arange(layout.TICKETS) + 0.5) / layout.TICKETS * edges[-1]
        chain.tickets[arity] = numbers[np.searchsorted(edges, draws)]
    for tokens, row in rows.items():
        chain.shapes[row, : len(tokens)] = tokens
    chain.can_merge = ops.ADD in operators and ops.MUL in operators
