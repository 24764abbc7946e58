"""Ferreira's genetic operators. Each leaves a tail with terminals alone, so every gene stays a whole expression."""

from formulafit.plugins.genetic.kernels.layout import Population, Scorer
from formulafit.plugins.genetic.kernels.members import exchange, swap_genes
from formulafit.plugins.genetic.kernels.symbols import arity, draw_symbol
from formulafit.plugins.search.kernels.compiler import kernel, unit
from formulafit.plugins.search.kernels.layout import Vector, Workspace
from formulafit.plugins.search.kernels.random import below, uniform

from .layout import Rules

_LONGEST_TRANSPOSON = 3
_FUNCTION_SHARE = 0.5  # of the symbols drawn for a head


@kernel
def mutate(w: Workspace, scorer: Scorer, rules: Rules, code: Vector, constants: Vector, anew: bool) -> None:
    """Redraw a gene's symbols, constant domain and constants, each at its own rate, or all of them `anew`."""
    for at in range(rules.head + rules.tail):
        if anew or uniform(w) < rules.mutation:
            code[at] = draw_symbol(w, scorer, _FUNCTION_SHARE if at < rules.head else 0.0, rules.constant_share)
    for at in range(rules.head + rules.tail, len(code)):
        if anew or uniform(w) < rules.dc_mutation:
            code[at] = below(w, len(constants))
    for at in range(len(constants)):
        if anew or uniform(w) < rules.constant_mutation:
            constants[at] = rules.constant_range * (2 * uniform(w) - 1)


@kernel
def _invert(w: Workspace, code: Vector, start: int, stop: int) -> None:
    a, b = start + below(w, stop - start), start + below(w, stop - start)
    low, high = min(a, b), max(a, b)
    for step in range((high - low + 1) // 2):
        code[low + step], code[high - step] = code[high - step], code[low + step]


@kernel
def _insert(
    w: Workspace, scorer: Scorer, code: Vector, at: int, stop: int, source: Vector, start: int, end: int
) -> None:
    """Copy a few symbols from `source[start:end]` to `at`. What they push past `stop` is lost."""
    length, transposon = min(1 + below(w, _LONGEST_TRANSPOSON), end - start), scorer.order
    for step in range(length):
        transposon[step] = source[start + step]
    for place in range(stop - 1, at - 1, -1):
        code[place] = code[place - length] if place >= at + length else transposon[place - at]


@unit
def transpose(w: Workspace, scorer: Scorer, rules: Rules, population: Population, member: int) -> None:
    """Inversion and the kinds of transposition, each at its own rate."""
    code, head, domain = population.code[member], rules.head, rules.head + rules.tail
    genes, width = code.shape
    if uniform(w) < rules.inversion:
        _invert(w, code[below(w, genes)], 0, head)
    if uniform(w) < rules.is_transposition and head > 1:
        target, source = code[below(w, genes)], code[below(w, genes)]
        _insert(w, scorer, target, 1 + below(w, head - 1), head, source, below(w, domain), domain)
    if uniform(w) < rules.ris_transposition:
        gene, start = code[below(w, genes)], below(w, head)
        while start < head and arity(w, gene[start]) == 0:
            start += 1
        if start < head:
            _insert(w, scorer, gene, 0, head, gene, start, domain)
    if uniform(w) < rules.gene_transposition and genes > 1:
        for place in range(1 + below(w, genes - 1), 0, -1):
            swap_genes(population, member, place, member, place - 1)
    if uniform(w) < rules.dc_inversion:
        _invert(w, code[below(w, genes)], domain, width)
    if uniform(w) < rules.dc_transposition:
        gene = code[below(w, genes)]
        _insert(w, scorer, gene, domain + below(w, rules.tail), width, gene, domain + below(w, rules.tail), width)


@kernel
def recombine(w: Workspace, rules: Rules, population: Population, first: int, second: int) -> None:
    _, genes, width = population.code.shape
    if uniform(w) < rules.one_point_recombination:
        exchange(population, first, second, below(w, genes * width), genes * width)
    if uniform(w) < rules.two_point_recombination:
        a, b = below(w, genes * width), below(w, genes * width)
        exchange(population, first, second, min(a, b), max(a, b))
    if uniform(w) < rules.gene_recombination:
        gene = below(w, genes)
        swap_genes(population, first, gene, second, gene)
