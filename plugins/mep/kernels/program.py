"""Reads a chromosome's genes as expressions, and writes expressions back as genes."""

from formulafit.plugins.genetic.kernels.layout import Population, Scorer
from formulafit.plugins.genetic.kernels.symbols import arity, mixed, push_symbol, symbol_at
from formulafit.plugins.search.kernels.compiler import kernel, unit
from formulafit.plugins.search.kernels.layout import MAX_NODES, Term, Vector, Workspace
from formulafit.plugins.search.kernels.opcodes import CONSTANT

from .layout import Rules


@kernel
def measure(w: Workspace, scorer: Scorer, rules: Rules, code: Vector, constants: Vector, gene: int) -> None:
    """Note the length and signature of a gene's expression. Those of earlier genes must be known."""
    length, signature = 1, mixed(1, code[gene, 0])
    if code[gene, 0] == CONSTANT and scorer.textbook:
        signature = mixed(signature, int(constants[gene, 0] * 1e12))
    for place in range(1, 1 + arity(w, code[gene, 0])):
        length += rules.length[code[gene, place]]
        signature = mixed(mixed(signature, place), rules.signature[code[gene, place]])
    rules.length[gene], rules.signature[gene] = min(length, MAX_NODES), signature


@kernel
def express(w: Workspace, scorer: Scorer, rules: Rules, code: Vector, constants: Vector, gene: int, term: Term) -> None:
    """Write a measured gene as a postfix term, which is left empty if it would be too long."""
    length, pending, waiting = rules.length[gene] % MAX_NODES, scorer.order, 1
    pending[0] = gene
    for node in range(length - 1, -1, -1):
        waiting -= 1
        source, term.length = pending[waiting], node
        push_symbol(term, code[source, 0], source, constants[source, 0])
        for place in range(1, 1 + arity(w, code[source, 0])):
            pending[waiting] = code[source, place]
            waiting += 1
    term.length = length


@kernel
def _find(rules: Rules, code: Vector, symbol: int, arguments: Vector, reuse: bool) -> int:
    """A gene that holds this instruction, else the first free one after its arguments, else -1."""
    first, free = 0, -1
    for argument in arguments:
        first = max(first, argument + 1)
    for gene in range(first, len(code)):
        same = code[gene, 0] == symbol and symbol != CONSTANT and (reuse or rules.claimed[gene] == 1)
        for place in range(len(arguments)):
            same = same and code[gene, 1 + place] == arguments[place]
        if same:
            return gene
        if free < 0 and not rules.claimed[gene]:
            free = gene
    return free


@unit
def inscribe(w: Workspace, scorer: Scorer, rules: Rules, population: Population, member: int, reuse: bool) -> bool:
    """Write the scored model into a chromosome, and mark the genes that are its terms. False if they do not fit.

    With `reuse`, genes stay where they are, so that crossover still lines up with the member's relatives.
    Without, the model is packed at the start, where it always fits.
    """
    code, constants, marks = population.code[member], population.constants[member], population.marks[member]
    for gene in range(len(code)):
        rules.claimed[gene] = marks[gene].active = 0
    for k in range(scorer.model.count):
        term, stack, depth = scorer.model.terms[k], scorer.order, 0
        for node in range(term.length):
            symbol, count, gene = symbol_at(term, node), w.arity[term.op[node]], int(term.index[node])
            depth -= count
            # A constant that was read from a gene remembers which.
            if not (reuse and symbol == CONSTANT and gene >= 0 and code[gene, 0] == symbol and not rules.claimed[gene]):
                gene = _find(rules, code, symbol, stack[depth : depth + count], reuse)
            if gene < 0:
                return False
            rules.claimed[gene], code[gene, 0] = 1, symbol
            if symbol == CONSTANT:
                constants[gene, 0] = term.value[node]
            for place in range(count):
                code[gene, 1 + place] = stack[depth + place]
            stack[depth] = gene
            depth += 1
        marks[stack[0]].active = 1
    for gene in range(len(code)):
        measure(w, scorer, rules, code, constants, gene)
        if marks[gene].active:
            marks[gene].signature = rules.signature[gene]
    return True
