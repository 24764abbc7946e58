"""Interval bounds on derivatives: proves that a model rises or falls with an input over its whole range."""

import numpy as np

from . import opcodes as ops
from .compiler import kernel, unit
from .intervals import UNDEFINED, Interval, bound_of, is_defined, product, span
from .layout import DATA, PIECES, SPARE, WIDE, Model, Term, Workspace
from .terms import write_tape


@kernel
def _power(a: Interval, b: Interval) -> Interval:
    """Undefined for a negative power of zero, as a root's slope is there."""
    if a[0] <= 0 and b[0] < 0:
        return UNDEFINED
    low, high = product((np.log(max(a[0], 1e-300)), np.log(max(a[1], 1e-300))), b)
    return np.exp(low), np.exp(high)


@kernel
def _chain_rule(partial: Interval, inner: Interval) -> Interval:
    return inner if inner[0] == 0 and inner[1] == 0 else product(partial, inner)


@kernel
def _binary_slopes(op: int, a: Interval, b: Interval, f: Interval) -> tuple[Interval, Interval]:
    """The derivatives of f = op(a, b) in a and in b."""
    if op == ops.ADD:
        return (1.0, 1.0), (1.0, 1.0)
    if op == ops.SUB:
        return (1.0, 1.0), (-1.0, -1.0)
    if op == ops.MUL:
        return b, a
    if op == ops.DIV:
        inverse = 1 / b[1], 1 / b[0]
        return inverse, product((-f[1], -f[0]), inverse)
    if op == ops.POW:
        logarithm = (np.log(a[0]), np.log(a[1])) if a[0] > 0 else UNDEFINED
        return product(b, _power(a, (b[0] - 1, b[1] - 1))), product(f, logarithm)
    if a[1] < b[0] or b[1] < a[0]:
        first = 1.0 if (a[1] < b[0]) == (op == ops.MIN) else 0.0
        return (first, first), (1 - first, 1 - first)
    return (0.0, 1.0), (0.0, 1.0)


@kernel
def _tape_slope(w: Workspace, feature: int) -> Interval:
    """The derivative of the tape in one feature, over the box that `is_defined` last saw."""
    tape = w.tape
    low = high = 0.0
    for i in range(tape.length):
        op, left = tape.op[i], w.left[i]
        if ops.ARITY[op] == 0:
            low = high = 1.0 if op == ops.INPUT and tape.index[i] == feature else 0.0
        elif ops.ARITY[op] == 2:
            in_a, in_b = _binary_slopes(op, bound_of(w, left), bound_of(w, i - 1), bound_of(w, i))
            first, second = _chain_rule(in_a, (w.slope[left, 0], w.slope[left, 1])), _chain_rule(in_b, (low, high))
            low, high = first[0] + second[0], first[1] + second[1]
        else:
            low, high = _chain_rule(span(op, bound_of(w, left), 1), (low, high))
        w.slope[i, 0], w.slope[i, 1] = low, high
    return low, high


@unit
def _keeps(w: Workspace, model: Model, feature: int, direction: int, pieces: int) -> bool:
    """Whether bounds over this many pieces prove the direction, well past the feature's own range."""
    start, length = w.low[WIDE, feature], w.high[WIDE, feature] - w.low[WIDE, feature]
    for other in range(w.features):
        w.low[SPARE, other], w.high[SPARE, other] = w.low[DATA, other], w.high[DATA, other]
    for piece in range(pieces):
        w.least_slope[piece] = 0.0
    for k in range(model.count):
        term = model.terms[k]
        if not _reads(term, feature):
            continue
        write_tape(w, term, 0, term.length)
        signed = term.weight * direction
        for piece in range(pieces):
            # Pieces are shorter at the low end, where logarithms and roots bend most.
            w.low[SPARE, feature] = start + length * (piece / pieces) ** 2
            w.high[SPARE, feature] = start + length * ((piece + 1) / pieces) ** 2
            if not is_defined(w, SPARE):
                return False
            low, high = _tape_slope(w, feature)
            w.least_slope[piece] += min(signed * low, signed * high)
    proved = True
    for piece in range(pieces):
        proved &= w.least_slope[piece] >= 0
    return proved


@kernel
def _goes_against(w: Workspace, model: Model, feature: int, direction: int) -> bool:
    return direction != 0 and not (
        _keeps(w, model, feature, direction, 1) or _keeps(w, model, feature, direction, PIECES)
    )


@unit
def is_monotonic(w: Workspace, model: Model) -> bool:
    """Whether the model provably moves only in `w.direction` with each feature that has one."""
    for feature in range(w.features):  # noqa: SIM110
        if _goes_against(w, model, feature, w.direction[feature]):
            return False
    return True


@unit
def trend_cost(w: Workspace, model: Model, most: float) -> float:
    """What a model pays, in ln(error), for the trends that it is not proved to keep. Sets `model.broken`.

    It stops counting past `most`.
    """
    cost, bit = 0.0, 1
    model.broken = model.breaks = 0
    for feature in range(w.features):
        if w.trend[feature] and cost <= most:
            if _goes_against(w, model, feature, w.trend[feature]):
                cost += w.trend_price
                model.broken |= bit
                model.breaks += 1
            bit <<= 1
    return cost


@kernel
def _reads(term: Term, feature: int) -> bool:
    found = False
    for i in range(term.length):
        found |= term.op[i] == ops.INPUT and term.index[i] == feature
    return found
