"""Refuses terms that an engineer would not write: unfolded constants, idle parts, towers of functions."""

import numpy as np

from . import opcodes as ops
from .compiler import kernel, unit
from .intervals import Interval, bound_of, is_defined, magnitude
from .layout import MAX_NODES, TYPICAL, Model, Term, Workspace
from .opcodes import ARITY, KIND, LOGARITHM, OTHER, POWER, PRODUCT, SUM
from .terms import assemble, subtree_start, write_tape


@kernel
def is_function(op: int) -> bool:
    return KIND[op] != SUM and KIND[op] != PRODUCT


@kernel
def _is_redundant(op: int, inner: int) -> bool:
    """Whether op(inner(u)) has a shorter or plainer form."""
    if inner == ops.INVERSE:
        return op != ops.ADD and op != ops.SUB and op != ops.EXP
    if op == ops.EXP:
        return inner == ops.EXP or KIND[inner] == LOGARITHM
    if KIND[op] == POWER or KIND[op] == LOGARITHM:
        return KIND[inner] == POWER or KIND[inner] == KIND[op]
    return op == inner and ARITY[op] == 1


@kernel
def _are_equal(term: Term, left: int, right: int, length: int) -> bool:
    """Whether the subtrees that end at `left` and `right` are the same and hold no constant."""
    same = length <= left + 1
    for i in range(length if same else 0):
        op = term.op[left - i]
        same &= op == term.op[right - i] and op != ops.CONSTANT
        same &= term.index[left - i] == term.index[right - i]
    return same


@kernel
def _acts_as(op: int) -> int:
    """What a constant inside is to the outside: `sqrt(k*x)` has a factor, and `ln(k*x)` an addend."""
    kind = KIND[op]
    return PRODUCT if kind == POWER else SUM if kind == LOGARITHM else kind


@kernel
def _passes_on(op: int) -> int:
    """The kind of constant that could be moved from an argument of `op` to the outside, or -1."""
    kind = KIND[op]
    return -1 if kind == OTHER else SUM if kind == SUM or op == ops.EXP else PRODUCT


@kernel
def _holds_exp_or_ln(term: Term, start: int, stop: int) -> bool:
    found = False
    for i in range(start, stop):
        found |= term.op[i] == ops.EXP or KIND[term.op[i]] == LOGARITHM
    return found


@kernel
def _is_level(w: Workspace, term: Term, root: int) -> bool:
    """Whether a subtree is the test for a category's level, alone or with a weight."""
    at = root - 2 * (term.op[root] == ops.MUL and term.op[root - 1] == ops.CONSTANT)
    return term.op[at] == ops.INPUT and w.is_test[term.index[at]] == 1


@kernel
def _adds_like_to_like(w: Workspace, term: Term) -> bool:
    """Whether each sum is of one kind of quantity. A constant fits any, and so does one that cannot be told (NaN)."""
    for i in range(term.length):
        op, right = term.op[i], i - 1
        found = w.quantity[term.index[i]] if op == ops.INPUT else np.nan
        if ARITY[op] == 2:
            left = subtree_start(w, term, right) - 1
            a, b = w.unit[left], w.unit[right]
            if op != ops.POW and ops.CONSTANT in (term.op[left], term.op[right]):
                found = a if term.op[right] == ops.CONSTANT else -b if op == ops.DIV else b
            elif KIND[op] == PRODUCT:
                found = (a + b if op == ops.MUL else a - b) if w.has_units else np.nan
            elif op == ops.POW:
                found = a * 0.618 if w.has_units else np.nan  # a fitted power of a unit is no other unit
            elif abs(a - b) > 1e-6 or _is_level(w, term, left) != _is_level(w, term, right):
                return False
            else:
                found = a
        elif ARITY[op] == 1 and w.has_units:
            found = w.unit[right] * ops.EXPONENT[op]
        w.unit[i] = found
    return True


@unit
def is_tidy(w: Workspace, model: Model, term: Term) -> bool:
    """Judges the form alone. A family with no `max_nesting` builds its terms in a fixed form, and keeps all."""
    if term.length > MAX_NODES or w.max_nesting == 0:
        return term.length <= MAX_NODES
    for i in range(term.length):
        op, child = term.op[i], i - 1
        # `constants` counts those that could be folded into one.
        nesting = constants = variable = 0
        for place in range(w.arity[op]):
            inner, start = term.op[child], subtree_start(w, term, child)
            if inner == ops.CONSTANT:
                constants += not is_function(op)
                if op == ops.POW and (place == 1 or abs(term.value[child]) > w.tuning.largest_power):
                    return False
            elif _is_redundant(op, inner) or (op == ops.EXP and _holds_exp_or_ln(term, start, i)):
                return False
            else:
                variable += 1
                nesting = max(nesting, w.nesting[child] + (op == ops.POW and place == 0))
                constants += w.constants[child] if _acts_as(inner) == _passes_on(op) else 0
            if place == 0 and ARITY[op] == 2 and _are_equal(term, start - 1, child, i - start):
                return False
            child = start - 1
        if w.arity[op]:
            nesting += is_function(op)
            if variable == 0 or constants > 1:
                return False
        w.nesting[i], w.constants[i] = nesting, constants
    root = term.length - 1
    if not _adds_like_to_like(w, term):
        return False
    in_exponent = model.exponential and term.op[root] != ops.LN
    if w.nesting[root] + in_exponent > w.max_nesting or (in_exponent and _holds_exp_or_ln(term, 0, root + 1)):
        return False
    # A constant factor at the root repeats the weight, and a constant addend the intercept.
    return term.op[root] != ops.CONSTANT and not w.constants[root]


@unit
def typical_range(w: Workspace, term: Term, root: int) -> Interval:
    """The values of a subtree over the middle of the data."""
    if write_tape(w, term, subtree_start(w, term, root), root + 1) and is_defined(w, TYPICAL):
        return bound_of(w, w.tape.length - 1)
    return 0.0, 1.0


@unit
def is_balanced(w: Workspace, term: Term) -> bool:
    """Whether both sides of every sum in a fitted term matter."""
    if not (assemble(w, term) and is_defined(w, TYPICAL)):
        return False
    for i in range(w.tape.length):
        if KIND[w.tape.op[i]] == SUM:
            a, b = magnitude(bound_of(w, w.left[i])), magnitude(bound_of(w, i - 1))
            if a[0] + a[1] > 2 * w.tuning.lopsided * b[1] or b[0] + b[1] > 2 * w.tuning.lopsided * a[1]:
                return False
    return True
