"""Drawing symbols, and reading the shape of a term."""

import numpy as np

from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.kernels.compiler import kernel
from formulafit.plugins.search.kernels.layout import MAX_NODES, Term, Workspace
from formulafit.plugins.search.kernels.random import below, uniform
from formulafit.plugins.search.kernels.terms import push, subtree_start

from .layout import FIRST_INPUT, Scorer


@kernel
def draw_function(w: Workspace, scorer: Scorer) -> int:
    return scorer.functions[below(w, scorer.function_count)]


@kernel
def draw_symbol(w: Workspace, scorer: Scorer, functions: float, constants: float) -> int:
    """A function with the chance `functions`; failing that, a constant with the chance `constants`, or an input."""
    if uniform(w) < functions:
        return draw_function(w, scorer)
    return ops.CONSTANT if uniform(w) < constants else FIRST_INPUT + below(w, w.features)


@kernel
def arity(w: Workspace, symbol: int) -> int:
    return w.arity[symbol] if symbol < FIRST_INPUT else 0


@kernel
def push_symbol(term: Term, symbol: int, index: int, value: float) -> None:
    """`index` and `value` matter for a constant alone."""
    if symbol >= FIRST_INPUT:
        push(term, ops.INPUT, symbol - FIRST_INPUT, 0.0, 0.0)
    elif symbol == ops.CONSTANT:
        push(term, symbol, index, value, 1e-9)
    else:
        push(term, symbol, 0, 0.0, 0.0)


@kernel
def symbol_at(term: Term, node: int) -> int:
    return FIRST_INPUT + term.index[node] if term.op[node] == ops.INPUT else term.op[node]


@kernel
def mixed(signature: int, number: int) -> int:
    """One step of a 64-bit hash."""
    bits = (np.int64(signature) ^ np.int64(number)) * 0x5851F42D4C957F2D + 0x14057B7EF767814F
    return bits ^ (bits >> 29)  # type: ignore[return-value]  # a Python int would not wrap around


@kernel
def signature_of(term: Term) -> int:
    """A hash of a term's shape. The values of fitted constants do not count."""
    signature = 1
    for i in range(min(term.length, MAX_NODES)):
        signature = mixed(signature, int(term.value[i] * 1e6) if term.op[i] == ops.FIXED else symbol_at(term, i))
    return signature


@kernel
def breadth_first(w: Workspace, scorer: Scorer, term: Term) -> int:
    """List a term's nodes level by level in `scorer.order`. Returns the length of the shortest head that holds it."""
    order, listed, head = scorer.order, 1, 0
    order[0] = term.length - 1
    for place in range(term.length):
        count, child = w.arity[term.op[order[place]]], order[place] - 1
        for argument in range(count - 1, -1, -1):
            order[listed + argument] = child
            child = subtree_start(w, term, child) - 1
            head = place + 1
        listed += count
    return head
