"""Refuses terms that an engineer would not write: unfolded constants, idle parts, towers of functions."""

import numpy as np

from . import opcodes as ops
from .compiler import kernel, unit
from .intervals import Interval, bound_of, is_defined, magnitude
from .layout import DATA, MAX_NODES, TYPICAL, Model, Term, Workspace
from .opcodes import ARITY, KIND, LOGARITHM, OTHER, POWER, PRODUCT, SUM
from .terms import assemble, subtree_start, write_tape


@kernel
def _is_function(op: int) -> bool:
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
            elif abs(a - b) > 1e-6:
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
                constants += not _is_function(op)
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
            nesting += _is_function(op)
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


@kernel
def _is_weighted(term: Term, root: int) -> bool:
    """Whether a subtree is an input times a constant, or more of a sum: the parts of a binder."""
    op = term.op[root]
    return KIND[op] == SUM or (op == ops.MUL and term.op[root - 1] == ops.CONSTANT and term.op[root - 2] == ops.INPUT)


@kernel
def _doubt(w: Workspace, term: Term, root: int) -> float:
    """The most doubt of any input in a subtree."""
    most = 0.0
    for i in range(subtree_start(w, term, root), root + 1):
        most = max(most, w.doubt[term.index[i]] if term.op[i] == ops.INPUT else 0.0)
    return most


@kernel
def _sum_intricacy(w: Workspace, term: Term, at: int) -> float:
    """What a sum costs for hiding a step, or adding what may be unlike. As a whole term it could weigh each part."""
    right, left = at - 1, subtree_start(w, term, at - 1) - 1
    first, second = _doubt(w, term, left), _doubt(w, term, right)
    if term.op[left] == ops.INPUT and term.op[right] == ops.CONSTANT and term.op[term.length - 1] == ops.LN:
        # With a small constant and a small exponent, `(x + k)^p` only tells whether there is any x.
        feature = term.index[left]
        return w.tuning.step * (w.low[DATA, feature] == 0 and term.value[right] < w.high[DATA, feature])
    if at < term.length - 1:
        return min(first, second)
    return 0.0 if _is_weighted(term, right) or min(first, second) == 0 else w.tuning.unlike


@unit
def intricacy_of(w: Workspace, model: Model, term: Term) -> float:
    """What a term adds to ln(error) for constants, high powers, and inputs that are many, repeated or deep in brackets.

    Such terms are hard to read. There are also far more of them than of flat ones, so more fit by luck.
    """
    root, total, seen, inputs = term.length - 1, 0.0, 0, 0
    if model.exponential and root == 1 and term.op[root] == ops.LN:
        return -w.power_discount
    if root == 0 and w.is_test[term.index[root]]:
        return 0.0  # a factor or an addend for one level of a category
    # In a product, a logarithm is printed as a power, and any other term stands in an exponent.
    w.nesting[root] = model.exponential * (-1 if term.op[root] == ops.LN else 1)
    total += w.tuning.in_exponent * (w.nesting[root] > 0)
    for i in range(root, -1, -1):
        kind, child, depth = KIND[term.op[i]], i - 1, w.nesting[i]
        if term.op[i] == ops.INPUT:
            bit = 1 << int(np.int64(term.index[i]) % 63)
            inputs += 1
            # One input more in a weighted sum is easier to read than one more in a product.
            binder = i + 2 <= root and _is_weighted(term, i + 2) and term.op[i + 2] == ops.MUL
            total += (depth * (depth - 0.7) + max(inputs - 3, 0) * 0.5) * (0.3 if binder else 1.0)
            total += 2 if seen & bit else 0
            total += w.tuning.awkward_product * w.is_test[term.index[i]] * (w.nesting[root] > 0)
            seen |= bit
        elif i < root and (kind == LOGARITHM or term.op[i] == ops.EXP):
            total += w.tuning.inner_function
        elif term.op[i] == ops.CONSTANT:
            total += 0.5
            if i < root and term.op[i + 1] == ops.POW:
                total += 1.5 * max(abs(term.value[i]) - 2, 0.0)
        elif kind == SUM:
            total += _sum_intricacy(w, term, i)
        elif term.op[i] == ops.MUL and term.op[child] != ops.CONSTANT:
            brackets = SUM in (KIND[term.op[child]], KIND[term.op[subtree_start(w, term, child) - 1]])
            total += w.tuning.awkward_product * (brackets or w.nesting[root] > 0)
        for place in range(w.arity[term.op[i]]):
            child = subtree_start(w, term, child) - 1 if place else child
            w.nesting[child] = depth + (_is_function(term.op[i]) or (kind == PRODUCT and KIND[term.op[child]] == SUM))
            if kind == SUM and i < root and not (ARITY[term.op[child]] == 0 or _is_weighted(term, child)):
                total += w.tuning.inner_function
    return w.intricacy_price * total


@kernel
def intricacy(w: Workspace, model: Model) -> float:
    total = 0.0
    for k in range(model.count):
        total += intricacy_of(w, model, model.terms[k])
    return total
