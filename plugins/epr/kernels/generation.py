"""One generation of EPR's genetic algorithm. Least squares gives every child its weights."""

from formulafit.plugins.genetic.kernels.fitness import score_member
from formulafit.plugins.genetic.kernels.layout import Population, Scorer
from formulafit.plugins.genetic.kernels.local_search import add_gene, begin_member
from formulafit.plugins.genetic.kernels.members import copy_member, exchange, extremes, tournament
from formulafit.plugins.search.kernels.compiler import kernel, unit
from formulafit.plugins.search.kernels.layout import Models, Vector, Workspace
from formulafit.plugins.search.kernels.random import below, uniform

from .layout import Rules
from .monomials import express, keep_to_degree, mutate

_USUAL_TERM_SIZE = 8
_RENEWALS = 3


@kernel
def _renew(w: Workspace, scorer: Scorer, rules: Rules, code: Vector, gene: int) -> None:
    """Fill a silent gene with a mutant of a term of the model, or with a new term."""
    row, copies = code[gene], scorer.model.count > 0 and uniform(w) < 0.7
    source = code[scorer.gene[below(w, scorer.model.count)]]
    for column in range(len(row)):
        row[column] = source[column] if copies else 0
    for _ in range(1 + below(w, 2 if copies else 3)):
        mutate(w, rules, row)
    keep_to_degree(w, rules, row)


@unit
def generation(w: Workspace, scorer: Scorer, rules: Rules, population: Population, front: Models, first: bool) -> None:
    members, genes, width = len(population.code) // 2, population.code.shape[1], population.code.shape[2]
    children = range(members + (not first), 2 * members)
    if not first:
        copy_member(population, members, extremes(w, population)[0])
        for child in children:
            copy_member(population, child, tournament(w, population, rules.tournament))
        for child in range(members + 2, 2 * members, 2):
            if uniform(w) < rules.crossover:
                exchange(population, child - 1, child, below(w, genes * width), genes * width)
    for child in children:
        code, marks = population.code[child], population.marks[child]
        begin_member(w, scorer, 0)
        for gene in range(genes):
            if first and gene * _USUAL_TERM_SIZE < w.target_size:
                _renew(w, scorer, rules, code, gene)
                marks[gene].active = 1
            elif uniform(w) < rules.mutation:
                mutate(w, rules, code[gene])
            keep_to_degree(w, rules, code[gene])
            if marks[gene].active or scorer.textbook:
                express(rules, code[gene], scorer.term)
                marks[gene].active = add_gene(w, scorer, gene, False)
        for gene in range(0 if scorer.textbook else genes):
            for _ in range(_RENEWALS):
                if not marks[gene].active:
                    _renew(w, scorer, rules, code, gene)
                    express(rules, code[gene], scorer.term)
                    marks[gene].active = add_gene(w, scorer, gene, True)
        score_member(w, scorer, front, population.scores[child])
        for gene in range(genes):
            marks[gene].active = 0
        for k in range(scorer.model.count):
            marks[scorer.gene[k]].active = 1
    for member in range(members):
        copy_member(population, member, members + member)
