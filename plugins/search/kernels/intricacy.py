"""What a term adds to ln(error) besides its size: more if it is hard to read, and less if the data call for it.

There are far more intricate terms than flat ones, so more of them also fit by luck.
"""

import numpy as np

from . import opcodes as ops
from .compiler import kernel, unit
from .layout import CURVED, DATA, Model, Term, Workspace
from .opcodes import ARITY, KIND, LOGARITHM, PRODUCT, SUM
from .style import is_function
from .terms import subtree_start

# The nodes of `*x^p`, and of a category's level in the exponent.
FACTOR, _LEVEL = 4, 6
# Those of `+ k*x` that evidence pays for, and the further ones of a curve, as in `(x + k)^2`.
_EFFECT, _CURVE = 3, 4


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
        # For an ingredient, `(x + k)^p` is a step in disguise, or stands in for its share of a binder.
        return w.tuning.step * (w.low[DATA, term.index[left]] == 0)
    if at < term.length - 1:
        return min(first, second)
    return 0.0 if _is_weighted(term, right) or min(first, second) == 0 else w.tuning.unlike


@kernel
def _bit(term: Term, at: int) -> int:
    return (term.op[at] == ops.INPUT) << int(np.int64(term.index[at]) % 63)


@kernel
def _is_power(model: Model, term: Term) -> bool:
    """In a product, a logarithm is printed as a power, and any other term stands in an exponent."""
    return model.exponential and term.op[term.length - 1] == ops.LN


@kernel
def _is_plain(w: Workspace, model: Model, term: Term) -> bool:
    """Whether a term is an input or a category's level, as a regression would take it."""
    if term.length > 1:
        return term.length == 2 and _is_power(model, term)
    return not model.exponential or w.is_test[term.index[0]] == 1


@kernel
def _credit(w: Workspace, model: Model, k: int) -> float:
    """What a term gets back for the inputs that no earlier term has."""
    term, seen, inputs, sums, nodes, curved = model.terms[k], 0, 0, 0, 0, False
    for earlier in range(k):
        for i in range(model.terms[earlier].length):
            seen |= _bit(model.terms[earlier], i)
    for i in range(term.length):
        inputs, sums = inputs + (term.op[i] == ops.INPUT), sums + (KIND[term.op[i]] == SUM)
        if _bit(term, i) & ~seen:
            if w.lawful and model.exponential and _is_plain(w, model, term):
                return (FACTOR if term.length > 1 else _LEVEL) * w.factor_credit
            nodes += _EFFECT * (w.effect[term.index[i]] != 0)
            curved = w.effect[term.index[i]] == CURVED
            seen |= _bit(term, i)
    if inputs > 1:
        is_binder = _is_power(model, term) and KIND[term.op[term.length - 2]] == SUM and inputs == sums + 1
        return w.credit * nodes * (1.0 if is_binder else 0.5)
    return w.credit * (nodes + curved * max(min(term.size - 1 - _is_power(model, term), _CURVE), 0))


@kernel
def _form(w: Workspace, model: Model, term: Term) -> float:
    """The intricacy of constants, high powers, and inputs that are many, repeated or deep in brackets."""
    root, seen, inputs = term.length - 1, 0, 0
    w.nesting[root] = -1 if _is_power(model, term) else int(model.exponential)
    total = w.tuning.in_exponent * (w.nesting[root] > 0)
    for i in range(root, -1, -1):
        kind, child, depth = KIND[term.op[i]], i - 1, w.nesting[i]
        if term.op[i] == ops.INPUT:
            inputs += 1
            # One input more in a weighted sum is easier to read than one more in a product.
            binder = i + 2 <= root and _is_weighted(term, i + 2) and term.op[i + 2] == ops.MUL
            total += (depth * (depth - 0.7) + max(inputs - 3, 0) * 0.5) * (0.3 if binder else 1.0)
            total += 2 if seen & _bit(term, i) else 0
            total += w.tuning.buried_level * w.is_test[term.index[i]] * (depth > 0)
            seen |= _bit(term, i)
        elif i < root and (kind == LOGARITHM or term.op[i] == ops.EXP):
            total += w.tuning.inner_function
        elif term.op[i] == ops.CONSTANT:
            total += 0.5
            if i < root and term.op[i + 1] == ops.POW:
                total += 1.5 * max(abs(term.value[i]) - 2, 0.0)
        elif term.op[i] == ops.SQUARE and KIND[term.op[child]] == SUM and i < root and is_function(term.op[root]):
            total += 2 * w.tuning.step  # a bell or a notch, which can pick out one series of tests
        elif term.op[i] == ops.MIN or term.op[i] == ops.MAX:
            is_cap = term.op[child] == ops.CONSTANT and term.op[child - 1] == ops.INPUT
            total += w.tuning.kink * (1 if is_cap else 3)
        elif kind == SUM:
            total += _sum_intricacy(w, term, i)
        elif term.op[i] == ops.MUL and term.op[child] != ops.CONSTANT:
            brackets = SUM in (KIND[term.op[child]], KIND[term.op[subtree_start(w, term, child) - 1]])
            total += w.tuning.awkward_product * (brackets or w.nesting[root] > 0)
        for place in range(w.arity[term.op[i]]):
            child = subtree_start(w, term, child) - 1 if place else child
            w.nesting[child] = depth + (is_function(term.op[i]) or (kind == PRODUCT and KIND[term.op[child]] == SUM))
            if kind == SUM and i < root and not (ARITY[term.op[child]] == 0 or _is_weighted(term, child)):
                total += w.tuning.inner_function
    return total


@unit
def intricacy_of(w: Workspace, model: Model, k: int) -> float:
    """Of an assembled term, beside those before it."""
    term = model.terms[k]
    return (0.0 if _is_plain(w, model, term) else w.intricacy_price * _form(w, model, term)) - _credit(w, model, k)


@kernel
def intricacy(w: Workspace, model: Model) -> float:
    total = 0.0
    for k in range(model.count):
        total += intricacy_of(w, model, k)
    return total
