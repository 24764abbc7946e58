"""Mutates a term by replacing one subtree with a shape, such as `u*x^k` or `ln(u + k)`."""

import math

from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.kernels.compiler import kernel, unit
from formulafit.plugins.search.kernels.layout import MAX_NODES, Term, Workspace
from formulafit.plugins.search.kernels.random import below, log_uniform, sign, uniform
from formulafit.plugins.search.kernels.style import typical_range
from formulafit.plugins.search.kernels.terms import copy_term, extend, push, subtree_start

from . import layout as shape
from .layout import TICKETS, Chain


@kernel
def _push_constant(w: Workspace, term: Term, role: int) -> None:
    """Start a constant where it has a chance, given the subtree that it will act on."""
    if role == shape.EXPONENT:
        push(term, ops.CONSTANT, 0, (0.2 + uniform(w)) * (1.0 if uniform(w) < 0.7 else -1.0), 1.0)
        return
    low, high = typical_range(w, term, term.length - 1)
    size, spread = max(max(-low, high), 1e-15), max(high - low, 1e-15)
    if role == shape.SHIFT:
        reach = size
        if uniform(w) < 0.3:
            value = -(low + spread * (3 * uniform(w) - 1))
        else:
            value = size * log_uniform(w, 0.03, 5.0) * (1.0 if uniform(w) < 0.75 else -1.0)
    elif role == shape.THRESHOLD:
        value, reach = low + spread * (3 * uniform(w) - 1), spread
    elif role == shape.RATE:
        value, reach = sign(w) * log_uniform(w, 0.3 / size, 1.5 / spread), 1 / size
    else:
        before = typical_range(w, term, subtree_start(w, term, term.length - 1) - 1)
        reach = max(before[1] - before[0], 1e-15) / spread
        value = sign(w) * reach * log_uniform(w, 0.02, 0.5)
    push(term, ops.CONSTANT, 0, value, reach)


@unit
def _reshape(w: Workspace, chain: Chain, child: Term, parent: Term, at: int, graft: Term) -> None:
    """Make `child` from `parent`, with the subtree that ends at `at` put in a random shape."""
    arity = min(w.arity[parent.op[at]], 2)
    start = subtree_start(w, parent, at)
    middle = subtree_start(w, parent, at - 1) if arity else at
    tokens = chain.shapes[chain.tickets[arity, below(w, TICKETS)]]
    child.length = 0
    extend(child, parent, 0, start)
    for token in tokens:
        if token < 0 or child.length >= MAX_NODES:
            break
        if token == shape.SELF:
            extend(child, parent, start, at + 1)
        elif token == shape.FIRST:
            stop = middle if arity == 2 else at
            extend(child, parent, subtree_start(w, parent, stop - 1), stop)
        elif token == shape.SECOND:
            extend(child, parent, middle, at)
        elif token == shape.VARIABLE:
            push(child, ops.INPUT, below(w, w.features), 0.0, 0.0)
        elif token == shape.GRAFT:
            extend(child, graft, 0, graft.length)
        elif token >= shape.SHIFT:
            _push_constant(w, child, token)
        else:
            push(child, token, 0, 0.0, 0.0)
    if child.length >= MAX_NODES:
        child.length = MAX_NODES + 1
    extend(child, parent, at + 1, parent.length)


@kernel
def _pick_node(w: Workspace, term: Term) -> int:
    at = below(w, term.length)
    while term.op[at] == ops.CONSTANT and at < term.length - 1:
        at += 1
    return at


@kernel
def _borrow(w: Workspace, graft: Term, source: Term) -> None:
    at = source.length - 1 if uniform(w) < 0.25 else _pick_node(w, source)
    extend(graft, source, subtree_start(w, source, at), at + 1)


@kernel
def draw_graft(w: Workspace, chain: Chain, graft: Term) -> None:
    """An input, a small function of inputs, or a part of a term that has proved useful."""
    graft.length = 0
    draw = uniform(w)
    if chain.donor.length and uniform(w) < w.tuning.from_donor:
        _borrow(w, graft, chain.donor)
    elif draw < w.tuning.from_model and chain.model.count:
        _borrow(w, graft, chain.model.terms[below(w, chain.model.count)])
    elif draw < w.tuning.from_model + w.tuning.from_pool and chain.pooled:
        _borrow(w, graft, chain.pool[below(w, chain.pooled)])
    elif draw < 1 - w.tuning.shaped:
        push(graft, ops.INPUT, below(w, w.features), 0.0, 0.0)
    else:
        seed = chain.seed
        seed.length = 0
        push(seed, ops.INPUT, below(w, w.features), 0.0, 0.0)
        _reshape(w, chain, graft, seed, 0, seed)


@kernel
def _lift_inverse(w: Workspace, term: Term, spare: Term) -> None:
    """Write (1/u)*v as v/u, and (1/u)/v as 1/(v*u). Without this, an inverse could never gain a factor."""
    root = term.length - 1
    middle, divides = subtree_start(w, term, root - 1), term.op[root] == ops.DIV
    if term.op[middle - 1] == ops.INVERSE:
        spare.length = 0
        extend(spare, term, middle, root)
        extend(spare, term, 0, middle - 1)
        push(spare, ops.MUL if divides else ops.DIV, 0, 0.0, 0.0)
        if divides:
            push(spare, ops.INVERSE, 0, 0.0, 0.0)
        copy_term(term, spare)


@unit
def _mutate_once(w: Workspace, chain: Chain, child: Term, parent: Term) -> None:
    draw_graft(w, chain, chain.graft)
    at = parent.length - 1 if uniform(w) < w.tuning.at_root else _pick_node(w, parent)
    _reshape(w, chain, child, parent, at, chain.graft)
    root = child.length - 1
    if 1 < root < MAX_NODES and child.op[root] in (ops.MUL, ops.DIV):
        _lift_inverse(w, child, chain.graft)


@kernel
def mutate(w: Workspace, chain: Chain, child: Term, parent: Term) -> None:
    """One mutation, or two at once. The child may be untidy or too long."""
    if parent.length == 0:
        draw_graft(w, chain, chain.between)
    elif uniform(w) < w.tuning.twice:
        _mutate_once(w, chain, chain.between, parent)
    else:
        _mutate_once(w, chain, child, parent)
        return
    if chain.between.length > MAX_NODES or (parent.length == 0 and uniform(w) < 0.4):
        child.length = 0
        extend(child, chain.between, 0, chain.between.length)
        child.length = chain.between.length  # so that an overflow stays one
    else:
        _mutate_once(w, chain, child, chain.between)


@kernel
def merge(w: Workspace, term: Term, other: Term) -> None:
    """Write two weighted terms as one, `term + other*k`, so that they can share a factor or a function."""
    share = other.weight / term.weight
    extend(term, other, 0, other.length)
    push(term, ops.CONSTANT, 0, share if math.isfinite(share) else 1.0, 0.0)
    push(term, ops.MUL, 0, 0.0, 0.0)
    push(term, ops.ADD, 0, 0.0, 0.0)
