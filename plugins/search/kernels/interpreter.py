"""Runs the tape over all rows: values forwards, derivatives backwards. The row loop is innermost.

A function without a fast loop of its own here runs through `curve`.
"""

import math

import numpy as np

from . import opcodes as ops
from .compiler import kernel, unit
from .intervals import curve
from .layout import ADJOINTS, FEATURES, VALUES, WEIGHT, Vector, Workspace
from .vectors import F, accumulate, exp, fill, ln, multiply, scale, sine, vector


@kernel
def _binary(op: int, out: Vector, a: Vector, b: Vector) -> None:
    n = len(out)
    if op == ops.MUL:
        multiply(out, a, b)
    elif op == ops.ADD:
        for i in range(n):
            out[i] = a[i] + b[i]
    elif op == ops.SUB:
        for i in range(n):
            out[i] = a[i] - b[i]
    elif op == ops.DIV:
        for i in range(n):
            out[i] = a[i] / b[i]
    elif op == ops.POW:
        for i in range(n):
            power = exp(b[i] * ln(a[i]))
            out[i] = power if a[i] > F(0) else F(0)
    elif op == ops.MIN:
        for i in range(n):
            out[i] = a[i] if a[i] < b[i] else b[i]
    else:
        for i in range(n):
            out[i] = a[i] if a[i] > b[i] else b[i]


@kernel
def _unary(op: int, out: Vector, a: Vector) -> None:
    n = len(out)
    if op in (ops.LN, ops.LOG10):
        base = F(1) if op == ops.LN else F(1 / math.log(10))
        for i in range(n):
            out[i] = ln(a[i]) * base
    elif op == ops.EXP:
        for i in range(n):
            out[i] = exp(a[i])
    elif op == ops.SQRT:
        for i in range(n):
            out[i] = np.sqrt(abs(a[i]))
    elif op == ops.SQUARE:
        multiply(out, a, a)
    elif op == ops.CUBE:
        for i in range(n):
            out[i] = a[i] * a[i] * a[i]
    elif op == ops.INVERSE:
        for i in range(n):
            out[i] = F(1) / a[i]
    elif op == ops.NEG:
        scale(out, -1.0, a)
    elif op == ops.ABS:
        for i in range(n):
            out[i] = abs(a[i])
    elif op == ops.TANH:
        for i in range(n):
            # The quotient loses its digits near zero, where the series is exact enough.
            x = a[i]
            far = F(1) - F(2) / (exp(x + x) + F(1))
            out[i] = far if abs(x) > F(0.05) else x - x * x * x * F(1 / 3)
    elif op == ops.CBRT:
        for i in range(n):
            out[i] = math.copysign(exp(ln(abs(a[i])) * F(1 / 3)), a[i])
    elif op in (ops.SIN, ops.COS):
        turns = F(0) if op == ops.SIN else F(0.25)
        for i in range(n):
            out[i] = sine(a[i], turns)
    else:
        for i in range(n):
            out[i] = curve(op, np.float64(a[i]))[0]


@unit
def evaluate(w: Workspace, width: int) -> int:
    """Run the tape, which `is_defined` must have passed, and return the slot of its result."""
    tape = w.tape
    for i in range(tape.length):
        op = tape.op[i]
        if op == ops.INPUT:
            w.slot[i] = FEATURES + tape.index[i]
            continue
        w.slot[i] = VALUES + i
        out = vector(w, VALUES + i, width)
        if ops.ARITY[op] == 0:
            fill(out, tape.value[i])
        elif ops.ARITY[op] == 2:
            _binary(op, out, vector(w, w.slot[w.left[i]], width), vector(w, w.slot[i - 1], width))
        else:
            _unary(op, out, vector(w, w.slot[i - 1], width))
    w.work += 1
    return w.slot[tape.length - 1]


@kernel
def _chain_binary(op: int, first: bool, out: Vector, seed: Vector, f: Vector, a: Vector, b: Vector) -> None:
    """`seed` times the derivative of f = op(a, b) in one argument. Sums pass their seed on unchanged."""
    n = len(out)
    if op == ops.MUL:
        multiply(out, seed, b if first else a)
    elif op == ops.SUB:
        scale(out, -1.0, seed)
    elif op == ops.DIV and first:
        for i in range(n):
            out[i] = seed[i] / b[i]
    elif op == ops.DIV:
        for i in range(n):
            out[i] = -seed[i] * f[i] / b[i]
    elif op == ops.POW and first:
        for i in range(n):
            out[i] = seed[i] * b[i] * f[i] / (a[i] + F(1e-30))
    elif op == ops.POW:
        for i in range(n):
            out[i] = seed[i] * f[i] * ln(a[i])
    else:
        for i in range(n):
            out[i] = seed[i] * (F(1) if (f[i] == a[i]) == first else F(0))


@kernel
def _chain_unary(op: int, out: Vector, seed: Vector, f: Vector, a: Vector) -> None:
    n = len(out)
    if op == ops.EXP:
        multiply(out, seed, f)
    elif op in (ops.LN, ops.LOG10):
        base = F(1) if op == ops.LN else F(1 / math.log(10))
        for i in range(n):
            out[i] = seed[i] * base / a[i]
    elif ops.EXPONENT[op]:
        power = F(ops.EXPONENT[op])
        for i in range(n):
            out[i] = seed[i] * power * f[i] / (a[i] + F(1e-30))
    elif op == ops.TANH:
        for i in range(n):
            out[i] = seed[i] * (F(1) - f[i] * f[i])
    elif op in (ops.SIN, ops.COS):
        turns = F(0.25) if op == ops.SIN else F(0.5)
        for i in range(n):
            out[i] = seed[i] * sine(a[i], turns)
    else:
        for i in range(n):
            out[i] = seed[i] * curve(op, np.float64(a[i]))[1]


@unit
def differentiate(w: Workspace, width: int) -> None:
    """After `evaluate`, add the weighted derivative in each constant to the slot in `w.column_of`."""
    tape = w.tape
    w.adjoint[tape.length - 1] = WEIGHT
    for i in range(tape.length - 1, -1, -1):
        if not w.fitted[i]:
            continue
        op, left, seed = tape.op[i], w.left[i], vector(w, w.adjoint[i], width)
        if op == ops.CONSTANT:
            accumulate(vector(w, w.column_of[tape.index[i]], width), 1.0, seed)
            continue
        f, a, b = vector(w, w.slot[i], width), vector(w, w.slot[left], width), vector(w, w.slot[i - 1], width)
        if ops.ARITY[op] == 1:
            w.adjoint[left] = ADJOINTS + left
            _chain_unary(op, vector(w, ADJOINTS + left, width), seed, f, a)
            continue
        for child in (left, i - 1):
            if op == ops.ADD or (op == ops.SUB and child == left):
                w.adjoint[child] = w.adjoint[i]
            elif w.fitted[child]:
                w.adjoint[child] = ADJOINTS + child
                _chain_binary(op, child == left, vector(w, ADJOINTS + child, width), seed, f, a, b)
