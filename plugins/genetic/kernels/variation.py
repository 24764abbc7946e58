"""Small changes to a term that leave the rest of it intact, and starting values for its constants."""

import math

from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.kernels.compiler import kernel, unit
from formulafit.plugins.search.kernels.layout import Model, Term, Workspace
from formulafit.plugins.search.kernels.random import below, log_uniform, sign, uniform
from formulafit.plugins.search.kernels.style import typical_range
from formulafit.plugins.search.kernels.terms import extend, push, subtree_start

from .layout import NO_GENE, Scorer
from .symbols import draw_function


@kernel
def to_term(model: Model, gene: Term) -> None:
    """Make a gene the model's last term. In a product, the term is the gene's logarithm."""
    term = model.terms[model.count - 1]
    term.length = 0
    extend(term, gene, 0, gene.length)
    if model.exponential and gene.op[gene.length - 1] == ops.EXP:
        term.length -= 1
    elif model.exponential:
        push(term, ops.LN, 0, 0.0, 0.0)


@kernel
def to_gene(gene: Term, model: Model, k: int) -> None:
    """The inverse of `to_term`."""
    term = model.terms[k]
    gene.length = 0
    extend(gene, term, 0, term.length)
    if model.exponential and term.op[term.length - 1] == ops.LN:
        gene.length -= 1
    elif model.exponential:
        push(gene, ops.EXP, 0, 0.0, 0.0)


@kernel
def _relatives(w: Workspace, term: Term, node: int) -> tuple[int, int]:
    """A node's parent, and the parent's other argument; -1 where there is none."""
    above = 0
    for parent in range(node + 1, term.length):
        count = w.arity[term.op[parent]]
        if count > above:
            return parent, -1 if count != 2 else parent - 1 if above else subtree_start(w, term, node) - 1
        above += 1 - count
    return -1, -1


@kernel
def _magnitude(w: Workspace, term: Term, node: int) -> float:
    low, high = typical_range(w, term, node)
    return max(max(-low, high), 1e-15)


@unit
def suit_constants(w: Workspace, term: Term, strict: bool) -> None:
    """Draw each constant that is NaN at the scale of what it acts on; if `strict`, also each that is far from it."""
    for i in range(term.length):
        if term.op[i] != ops.CONSTANT or not (strict or math.isnan(term.value[i])):
            continue
        parent, sibling = _relatives(w, term, i)
        op = term.op[parent] if sibling >= 0 else ops.POW
        reach, value = 1.0, sign(w) * log_uniform(w, 0.15, 1.5)
        if op in (ops.MUL, ops.DIV):
            outer, uncle = _relatives(w, term, parent)
            if uncle >= 0 and term.op[outer] in (ops.ADD, ops.SUB):
                reach = 0.5 * _magnitude(w, term, uncle)
            other = _magnitude(w, term, sibling)
            reach = reach / other if op == ops.MUL else reach * other if sibling > i else other / reach
        elif op != ops.POW:
            reach = _magnitude(w, term, sibling)
            if op in (ops.ADD, ops.SUB):
                value = log_uniform(w, 0.03, 4.0) * (1.0 if (uniform(w) < 0.75) == (op == ops.ADD) else -1.0)
            else:
                value = 0.2 + uniform(w)
        if not 0.02 < abs(term.value[i]) / reach < (4 if op == ops.POW else 30):
            term.value[i] = value * reach
        term.reach[i] = reach


@kernel
def _apply_constant(scorer: Scorer, term: Term, op: int) -> None:
    if scorer.allowed[op] and scorer.max_constants:
        push(term, ops.CONSTANT, NO_GENE, math.nan, 0.0)
        push(term, op, 0, 0.0, 0.0)


@kernel
def _push_operand(w: Workspace, scorer: Scorer, term: Term) -> None:
    """An input, or a part of a gene of this member or of the donor."""
    model = scorer.model if uniform(w) < 0.5 else scorer.donor
    # The last term of this member is the one being tried.
    if model.count > 1 and uniform(w) < 0.25:
        source = scorer.spare
        to_gene(source, model, below(w, model.count - 1))
        root = source.length - 1 if uniform(w) < 0.4 else below(w, source.length)
        if source.op[root] != ops.CONSTANT:
            extend(term, source, subtree_start(w, source, root), root + 1)
            return
    push(term, ops.INPUT, below(w, w.features), 0.0, 0.0)


@kernel
def _wrap(w: Workspace, scorer: Scorer, term: Term) -> None:
    """Apply a function to the subtree at the end of a term."""
    op, draw = draw_function(w, scorer), uniform(w)
    if w.arity[op] == 1:
        shifts = op in (ops.LN, ops.LOG10, ops.SQRT, ops.CBRT, ops.SQUARE, ops.CUBE, ops.ABS)
        if draw < (0.5 if shifts else 0.8):
            _apply_constant(scorer, term, ops.ADD if shifts else ops.MUL)
    for _ in range(w.arity[op] - 1):
        adds, multiplies = op in (ops.ADD, ops.SUB), op in (ops.MUL, ops.DIV)
        if scorer.max_constants and draw < (0.35 if adds else 0.0 if multiplies else 0.8):
            push(term, ops.CONSTANT, NO_GENE, math.nan, 0.0)
            continue
        _push_operand(w, scorer, term)
        if adds and draw < 0.75:
            _apply_constant(scorer, term, ops.MUL)
        elif multiplies and draw < 0.35:
            _apply_constant(scorer, term, ops.ADD if draw < 0.25 else ops.POW)
    push(term, op, 0, 0.0, 0.0)


@unit
def vary(w: Workspace, scorer: Scorer, child: Term, parent: Term) -> None:
    """Grow, prune, replace or re-label one subtree. An empty parent gives a seed. The child may be too long."""
    child.length = 0
    if parent.length == 0:
        _push_operand(w, scorer, child)
        return
    root = parent.length - 1 if uniform(w) < 0.2 else below(w, parent.length)
    while parent.op[root] == ops.CONSTANT and root < parent.length - 1:
        root += 1
    start, count, draw = subtree_start(w, parent, root), w.arity[parent.op[root]], uniform(w)
    extend(child, parent, 0, start)
    if draw < 0.2 and count:
        last = subtree_start(w, parent, root - 1)
        kept = root - 1 if last == start or uniform(w) < 0.4 else last - 1
        extend(child, parent, subtree_start(w, parent, kept), kept + 1)
        if draw < 0.06:
            _wrap(w, scorer, child)
    elif draw < 0.26:
        _push_operand(w, scorer, child)
    elif draw < 0.31 and scorer.allowed[ops.DIV]:
        _push_operand(w, scorer, child)
        extend(child, parent, start, root + 1)
        push(child, ops.DIV, 0, 0.0, 0.0)
    elif draw < 0.38 and count:
        op = draw_function(w, scorer)
        extend(child, parent, start, root)
        push(child, op if w.arity[op] == count else parent.op[root], 0, 0.0, 0.0)
    else:
        extend(child, parent, start, root + 1)
        _wrap(w, scorer, child)
    extend(child, parent, root + 1, parent.length)
