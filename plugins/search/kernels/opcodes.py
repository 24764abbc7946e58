"""The one table of what a term is made of. An opcode is a row's number, and the order of the rows means nothing.

To let searches use a function of `core.formula.operators`, give it a row here and its line in `curve`.
"""
# ruff: noqa: E701

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from formulafit.core.formula import Node

# Kinds, which the rules of style tell apart.
SUM, PRODUCT, POWER, LOGARITHM, OTHER = range(5)
MAX_CUSTOM = 16


class Opcode(NamedTuple):
    name: str  # in core, unless `build` makes its node
    arity: int = 1
    kind: int = OTHER
    symbol: str = ""  # how users write it, if not by name
    size: int = 1  # as printed
    exponent: float = 0.0  # p, if the derivative is p*f(x)/x
    turn: float = 0.0  # value and slope are monotonic between multiples of this, or else on each side of zero
    build: Callable[..., Node] | None = None


TABLE: list[Opcode] = []


def _add(row: Opcode) -> int:
    TABLE.append(row)
    return len(TABLE) - 1


CONSTANT = _add(Opcode("fitted constant", 0))
FIXED = _add(Opcode("fixed constant", 0))
INPUT = _add(Opcode("input", 0))
ARGUMENT = _add(Opcode("argument of a user's operator", 0))
ADD = _add(Opcode("add", 2, SUM, "+", build=lambda a, b: a + b))
SUB = _add(Opcode("sub", 2, SUM, "-", build=lambda a, b: a - b))
MUL = _add(Opcode("mul", 2, PRODUCT, "*"))
DIV = _add(Opcode("div", 2, PRODUCT, "/"))
POW = _add(Opcode("pow", 2, POWER, "^"))
MIN = _add(Opcode("min", 2))
MAX = _add(Opcode("max", 2))
NEG = _add(Opcode("neg", exponent=1))
INVERSE = _add(Opcode("inverse", 1, PRODUCT, size=2, exponent=-1, build=lambda a: 1 / a))
SQUARE = _add(Opcode("square", 1, POWER, size=2, exponent=2, build=lambda a: a**2))
CUBE = _add(Opcode("cube", 1, POWER, size=2, exponent=3, build=lambda a: a**3))
SQRT = _add(Opcode("sqrt", 1, POWER, exponent=1 / 2))
CBRT = _add(Opcode("cbrt", 1, POWER, exponent=1 / 3))
EXP = _add(Opcode("exp", 1, POWER))
LN = _add(Opcode("ln", 1, LOGARITHM))
LOG10 = _add(Opcode("log10", 1, LOGARITHM))
ABS = _add(Opcode("abs", exponent=1))
TANH = _add(Opcode("tanh"))
SIN = _add(Opcode("sin", turn=math.pi / 2))
COS = _add(Opcode("cos", turn=math.pi / 2))
TAN = _add(Opcode("tan", turn=math.pi / 2))
ASIN = _add(Opcode("asin"))
ACOS = _add(Opcode("acos"))
ATAN = _add(Opcode("atan"))


# fmt: off
def curve(op: int, x: float) -> tuple[float, float]:
    """A function's value and slope. Its derivative on rows, its range and the range of its slope follow from these."""
    if op == LN: return np.log(x), 1 / x
    if op == EXP: return np.exp(x), np.exp(x)
    if op == SQRT: return np.sqrt(x), 0.5 / np.sqrt(x)
    if op == INVERSE: return 1 / x, -1 / (x * x)
    if op == SQUARE: return x * x, 2 * x
    if op == CUBE: return x * x * x, 3 * x * x
    if op == CBRT: return math.copysign(abs(x) ** (1 / 3), x), abs(x) ** (-2 / 3) / 3
    if op == NEG: return -x, -1.0
    if op == ABS: return abs(x), math.copysign(1.0, x)
    if op == LOG10: return np.log(x) / math.log(10), 1 / (x * math.log(10))
    if op == TANH: return math.tanh(x), 1 - math.tanh(x) ** 2.0
    if op == SIN: return math.sin(x), math.cos(x)
    if op == COS: return math.cos(x), -math.sin(x)
    if op == TAN: return math.tan(x) if abs(math.tan(x)) < 1e6 else math.inf, 1 + math.tan(x) ** 2.0
    if op == ASIN: return np.arcsin(x), 1 / np.sqrt(1 - x * x)
    if op == ACOS: return np.arccos(x), -1 / np.sqrt(1 - x * x)
    if op == ATAN: return math.atan(x), 1 / (1 + x * x)
    return math.nan, math.nan
# fmt: on


# The user's k-th operator is CUSTOM + k. Kernels read the table by column.
CUSTOM = len(TABLE)
ARITY, KIND, SIZE, EXPONENT, TURN = (
    np.array([getattr(row, column) for row in TABLE + [Opcode("custom", 0)] * MAX_CUSTOM])
    for column in ("arity", "kind", "size", "exponent", "turn")
)
# What users can ask for. An inverse comes with division.
CODES = {row.symbol or row.name: code for code, row in enumerate(TABLE) if row.arity and code != INVERSE}
