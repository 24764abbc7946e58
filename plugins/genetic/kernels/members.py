"""Copying, ranking and selecting the members of a population."""

from formulafit.plugins.search.kernels.compiler import kernel, unit
from formulafit.plugins.search.kernels.layout import Workspace
from formulafit.plugins.search.kernels.random import below
from formulafit.plugins.search.kernels.terms import size_cost

from .layout import Population


@kernel
def fitness(w: Workspace, population: Population, member: int) -> float:
    """Less is better."""
    score = population.scores[member]
    return score.error + size_cost(w, score.size)


@unit
def extremes(w: Workspace, population: Population) -> tuple[int, int]:
    """The best member and the worst."""
    best = worst = 0
    for member in range(len(population.scores) // 2):
        if fitness(w, population, member) < fitness(w, population, best):
            best = member
        if fitness(w, population, member) >= fitness(w, population, worst):
            worst = member
    return best, worst


@kernel
def tournament(w: Workspace, population: Population, entrants: int) -> int:
    members = len(population.scores) // 2
    winner = below(w, members)
    for _ in range(entrants - 1):
        rival = below(w, members)
        if fitness(w, population, rival) < fitness(w, population, winner):
            winner = rival
    return winner


@kernel
def swap_genes(population: Population, first: int, i: int, second: int, j: int) -> None:
    """Exchange gene `i` of the first member and gene `j` of the second, with their constants."""
    code, constants, marks = population.code, population.constants, population.marks
    a, b = marks[first, i], marks[second, j]
    for at in range(code.shape[2]):
        code[first, i, at], code[second, j, at] = code[second, j, at], code[first, i, at]
    for at in range(constants.shape[2]):
        constants[first, i, at], constants[second, j, at] = constants[second, j, at], constants[first, i, at]
    a.signature, b.signature, a.active, b.active = b.signature, a.signature, b.active, a.active
    a.loss, b.loss = b.loss, a.loss


@kernel
def exchange(population: Population, first: int, second: int, start: int, stop: int) -> None:
    """Exchange a stretch of two chromosomes. A gene that lies wholly within it takes its constants along."""
    code, width = population.code, population.code.shape[2]
    for gene in range(code.shape[1]):
        low, high = max(start - gene * width, 0), min(stop - gene * width, width)
        if high - low == width:
            swap_genes(population, first, gene, second, gene)
            continue
        for at in range(low, high):
            code[first, gene, at], code[second, gene, at] = code[second, gene, at], code[first, gene, at]


@kernel
def copy_member(population: Population, member: int, source: int) -> None:
    code, constants = population.code, population.constants
    for gene in range(code.shape[1]):
        for at in range(code.shape[2]):
            code[member, gene, at] = code[source, gene, at]
        for at in range(constants.shape[2]):
            constants[member, gene, at] = constants[source, gene, at]
        population.marks[member, gene] = population.marks[source, gene]
    population.scores[member] = population.scores[source]


@kernel
def count_active(population: Population, member: int) -> int:
    count = 0
    for gene in range(population.marks.shape[1]):
        count += population.marks[member, gene].active
    return count
