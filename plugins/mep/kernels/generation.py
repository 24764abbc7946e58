"""One generation of steady-state MEP: the better of two children replaces the worst member, if it is better."""

import math

from formulafit.plugins.genetic.kernels.fitness import score_member
from formulafit.plugins.genetic.kernels.layout import Population, Scorer
from formulafit.plugins.genetic.kernels.local_search import add_gene, begin_member, local_search
from formulafit.plugins.genetic.kernels.members import (
    copy_member,
    count_active,
    extremes,
    fitness,
    swap_genes,
    tournament,
)
from formulafit.plugins.genetic.kernels.symbols import draw_symbol
from formulafit.plugins.genetic.kernels.textbook import is_viable, plain_error
from formulafit.plugins.search.kernels.compiler import kernel, unit
from formulafit.plugins.search.kernels.layout import Models, Vector, Workspace
from formulafit.plugins.search.kernels.random import below, uniform
from formulafit.plugins.search.kernels.scoring import remember

from .layout import Rules
from .program import express, inscribe, measure

_FUNCTION_SHARE = 0.5
_UNCHANGED_TERM, _CHANGED_TERM, _OTHER_GENE = range(3)


@kernel
def mutate(w: Workspace, scorer: Scorer, rules: Rules, code: Vector, constants: Vector, chance: float) -> None:
    """The first gene stays a terminal, and pointers lead to earlier genes."""
    for gene in range(len(code)):
        if uniform(w) < chance:
            code[gene, 0] = draw_symbol(w, scorer, _FUNCTION_SHARE if gene else 0.0, rules.constant_share)
        for place in range(1, code.shape[1]):
            if uniform(w) < chance:
                code[gene, place] = below(w, gene)
        if uniform(w) < chance:
            constants[gene, 0] = rules.constant_range * (2 * uniform(w) - 1)


@unit
def _score_each_gene(
    w: Workspace, scorer: Scorer, rules: Rules, population: Population, member: int, front: Models
) -> None:
    """The member is as good as its best gene. A gene that is undefined becomes a random input."""
    code, constants, score = population.code[member], population.constants[member], population.scores[member]
    model, term = scorer.model, scorer.model.terms[0]
    model.count, model.intercept, term.weight = 1, scorer.origin, scorer.unit_weight
    score.error, score.size = math.inf, 0
    w.work += 1
    for gene in range(len(code)):
        mark = population.marks[member, gene]
        measure(w, scorer, rules, code, constants, gene)
        if mark.signature != rules.signature[gene]:
            express(w, scorer, rules, code, constants, gene, term)
            if term.length and not is_viable(w, term):
                code[gene, 0] = draw_symbol(w, scorer, 0.0, 0.0)
                measure(w, scorer, rules, code, constants, gene)
                express(w, scorer, rules, code, constants, gene, term)
            mark.signature, mark.loss = rules.signature[gene], math.inf
            if term.length and is_viable(w, term) and term.size <= w.target_size:
                mark.loss, model.size = plain_error(w, model), term.size
                remember(w, front, model)
        if mark.loss < score.error or (mark.loss == score.error and rules.length[gene] < score.size):
            score.error, score.size = mark.loss, rules.length[gene]


@kernel
def _is_new(w: Workspace, population: Population, child: int) -> bool:
    """Fitting makes many children the same formula, and those would soon fill the population."""
    new = True
    for member in range(len(population.scores) // 2):
        new &= not abs(fitness(w, population, member) - fitness(w, population, child)) < 0.1 * w.price
    return new


@unit
def generation(w: Workspace, scorer: Scorer, rules: Rules, population: Population, front: Models, first: bool) -> None:
    members, genes = len(population.code) // 2, population.code.shape[1]
    son, daughter = members, members + 1
    for birth in range(members if first else members + members % 2):
        child = birth if first else son + birth % 2
        if child == son:
            copy_member(population, son, tournament(w, population, rules.tournament))
            copy_member(population, daughter, tournament(w, population, rules.tournament))
            for gene in range(genes if uniform(w) < rules.crossover else 0):
                if uniform(w) < 0.5:
                    swap_genes(population, son, gene, daughter, gene)
        code, constants, marks = population.code[child], population.constants[child], population.marks[child]
        mutate(w, scorer, rules, code, constants, 1.0 if first else rules.mutation)
        if scorer.textbook:
            _score_each_gene(w, scorer, rules, population, child, front)
        else:
            begin_member(w, scorer, count_active(population, child))
            for gene in range(genes):
                measure(w, scorer, rules, code, constants, gene)
            # A gene that is no term and has not changed was scored, and passed over, in an ancestor.
            for kind in (_UNCHANGED_TERM, _CHANGED_TERM, _OTHER_GENE):
                if kind == _OTHER_GENE:
                    local_search(w, scorer)
                for gene in range(genes):
                    changed = marks[gene].signature != rules.signature[gene]
                    if (changed, marks[gene].active == 1) == (kind != _UNCHANGED_TERM, kind != _OTHER_GENE):
                        marks[gene].signature = rules.signature[gene]
                        express(w, scorer, rules, code, constants, gene, scorer.term)
                        add_gene(w, scorer, gene, changed)
            score_member(w, scorer, front, population.scores[child])
            if not inscribe(w, scorer, rules, population, child, True):
                inscribe(w, scorer, rules, population, child, False)
        if child == daughter:
            better = son if fitness(w, population, son) <= fitness(w, population, daughter) else daughter
            worst = extremes(w, population)[1]
            improves = fitness(w, population, better) < fitness(w, population, worst)
            if improves and (scorer.textbook or _is_new(w, population, better)):
                copy_member(population, worst, better)
