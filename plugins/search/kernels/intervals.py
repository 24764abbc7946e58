"""Interval arithmetic on the tape: proves that a term has no pole anywhere in a box of inputs."""

import numpy as np

from . import opcodes as ops
from .compiler import kernel, unit
from .layout import Workspace

Interval = tuple[float, float]

UNDEFINED = (np.nan, np.nan)
# Squares of larger values would overflow single precision.
LARGEST = 1e15

curve = kernel(ops.curve)


@kernel
def product(a: Interval, b: Interval) -> Interval:
    p, q, r, s = a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]
    return min(min(p, q), min(r, s)), max(max(p, q), max(r, s))


@kernel
def magnitude(a: Interval) -> Interval:
    return max(0.0, max(a[0], -a[1])), max(-a[0], a[1])


@kernel
def span(op: int, a: Interval, part: int) -> Interval:
    """The range of a function's value (`part` 0) or slope (1). Its extremes lie at the ends or at a turn."""
    first, last, step = curve(op, a[0])[part], curve(op, a[1])[part], ops.TURN[op]
    low, high = min(first, last), max(first, last)
    turn = np.ceil(a[0] / step) * step if step else np.float64(0)
    for _ in range(5 if step else 1):
        if a[0] < turn < a[1]:
            inside = curve(op, turn)[part]
            low, high = min(low, inside), max(high, inside)
        turn += step
    return (low, high) if abs(first) + abs(last) + high - low < np.inf else UNDEFINED


@kernel
def _binary(op: int, a: Interval, b: Interval) -> Interval:
    if op == ops.ADD:
        return a[0] + b[0], a[1] + b[1]
    if op == ops.SUB:
        return a[0] - b[1], a[1] - b[0]
    if op == ops.MUL:
        return product(a, b)
    if op == ops.DIV:
        return product(a, (1 / b[1], 1 / b[0])) if b[0] > 0 or b[1] < 0 else UNDEFINED
    if op == ops.MIN:
        return min(a[0], b[0]), min(a[1], b[1])
    if op == ops.MAX:
        return max(a[0], b[0]), max(a[1], b[1])
    # A smaller power of a base that reaches zero is a step in disguise.
    if a[0] < 0 or a[1] <= 0 or (a[0] == 0 and b[0] < 0.1):
        return UNDEFINED
    low, high = product((np.log(max(a[0], 1e-300)), np.log(a[1])), b)
    return (np.exp(low) if a[0] > 0 else 0.0), np.exp(high)


@kernel
def _unary(op: int, a: Interval) -> Interval:
    # An exponential that is tiny or huge all over the box would need an absurd weight. A wave with many turns
    # would fit noise, and lose its digits in single precision.
    absurd = (op == ops.EXP and (a[1] <= -5 or a[0] >= 5)) or (ops.TURN[op] > 0 and a[1] - a[0] >= 200)
    return UNDEFINED if absurd else span(op, a, 0)


@kernel
def bound_of(w: Workspace, node: int) -> Interval:
    return w.bound[node, 0], w.bound[node, 1]


@unit
def is_defined(w: Workspace, box: int) -> bool:
    """Whether every node of the tape is finite over a box. Leaves each node's range in `w.bound`."""
    tape = w.tape
    for i in range(tape.length):
        op = tape.op[i]
        if op == ops.INPUT:
            low, high = w.low[box, tape.index[i]], w.high[box, tape.index[i]]
        elif ops.ARITY[op] == 0:
            low = high = tape.value[i]
        elif ops.ARITY[op] == 2:
            low, high = _binary(op, bound_of(w, w.left[i]), bound_of(w, i - 1))
        else:
            low, high = _unary(op, bound_of(w, i - 1))
        if not (low > -LARGEST and high < LARGEST):
            return False
        w.bound[i, 0], w.bound[i, 1] = low, high
    return True
