"""Karva notation: a gene lists its expression tree level by level."""

from formulafit.plugins.genetic.kernels.layout import Scorer
from formulafit.plugins.genetic.kernels.symbols import arity, breadth_first, push_symbol, symbol_at
from formulafit.plugins.search.kernels.compiler import kernel
from formulafit.plugins.search.kernels.layout import MAX_NODES, Term, Vector, Workspace
from formulafit.plugins.search.kernels.opcodes import CONSTANT

from .layout import Rules


@kernel
def express(w: Workspace, scorer: Scorer, rules: Rules, code: Vector, constants: Vector, term: Term) -> None:
    """Write the coding part of a gene as a postfix term, which is left empty if it would be too long."""
    length, place, term.length = 1, 0, 0
    while place < length:
        length += arity(w, code[place])
        place += 1
    if length >= MAX_NODES:
        return
    # From the last symbol back, the size of each subtree; then from the root down, where each one ends.
    sizes, ends, child = scorer.sizes, scorer.order, length
    for place in range(length - 1, -1, -1):
        sizes[place] = 1
        for _ in range(arity(w, code[place])):
            child -= 1
            sizes[place] += sizes[child]
    ends[0], used = length - 1, 0
    for place in range(length):
        end, value = ends[place] - sizes[place], 0.0
        for _ in range(arity(w, code[place])):
            end += sizes[child]
            ends[child] = end
            child += 1
        if code[place] == CONSTANT:
            value = constants[code[rules.head + rules.tail + used]]
            used += 1
        term.length = ends[place]
        push_symbol(term, code[place], 0, value)
    term.length = length


@kernel
def encode(w: Workspace, scorer: Scorer, rules: Rules, code: Vector, constants: Vector, term: Term) -> None:
    """Write a term that fits the head into a gene. The symbols after it stay as they are."""
    breadth_first(w, scorer, term)
    used = 0
    for place in range(term.length):
        node = scorer.order[place]
        code[place] = symbol_at(term, node)
        if term.op[node] == CONSTANT:
            code[rules.head + rules.tail + used] = used % len(constants)
            constants[used % len(constants)] = term.value[node]
            used += 1
