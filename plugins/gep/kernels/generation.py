"""One generation of GEP: selection with elitism, the genetic operators, then scoring."""

import numpy as np

from formulafit.plugins.genetic.kernels.fitness import score_member
from formulafit.plugins.genetic.kernels.layout import NO_GENE, Population, Scorer
from formulafit.plugins.genetic.kernels.local_search import add_gene, begin_member, local_search
from formulafit.plugins.genetic.kernels.members import copy_member, count_active, extremes, fitness, tournament
from formulafit.plugins.genetic.kernels.symbols import signature_of
from formulafit.plugins.genetic.kernels.textbook import is_viable, plain_error
from formulafit.plugins.genetic.kernels.variation import to_gene
from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.kernels.compiler import kernel, unit
from formulafit.plugins.search.kernels.layout import Models, Workspace
from formulafit.plugins.search.kernels.random import below, uniform
from formulafit.plugins.search.kernels.scoring import remember
from formulafit.plugins.search.kernels.terms import copy_model, extend, push

from .karva import encode, express
from .layout import Rules
from .operators import mutate, recombine, transpose

_FIRST_DRAWS = 20


@kernel
def raw_fitness(w: Workspace, rules: Rules, population: Population, member: int) -> float:
    """1000/(1 + RMSE), and 0 for a chromosome that is undefined."""
    return 1000 / (1 + rules.unit * np.exp(fitness(w, population, member) / 2))


@kernel
def roulette(w: Workspace, rules: Rules, population: Population, best: int) -> int:
    """A member, with a chance in proportion to its fitness (by rejection, which needs no running total)."""
    most = raw_fitness(w, rules, population, best)
    while True:
        member = below(w, len(population.scores) // 2)
        if not raw_fitness(w, rules, population, member) < most * uniform(w):
            return member


@unit
def _score_unweighted(
    w: Workspace, scorer: Scorer, rules: Rules, population: Population, member: int, front: Models
) -> None:
    model, score = scorer.model, population.scores[member]
    model.count, model.intercept, model.size = population.code.shape[1], scorer.origin, -1
    score.error, score.size = np.inf, 0
    w.work += 1
    for gene in range(model.count):
        term = model.terms[gene]
        express(w, scorer, rules, population.code[member, gene], population.constants[member, gene], term)
        if not (term.length and is_viable(w, term)):
            return
        term.weight = -scorer.unit_weight if gene and rules.link == ops.SUB else scorer.unit_weight
        model.size += term.size + 1
    linked = model
    if rules.link in (ops.MUL, ops.DIV):
        linked = scorer.single
        copy_model(linked, model)
        linked.count = 1
        for gene in range(1, model.count):
            extend(linked.terms[0], model.terms[gene], 0, model.terms[gene].length)
            push(linked.terms[0], rules.link, 0, 0.0, 0.0)
        if not is_viable(w, linked.terms[0]):
            return
    score.error, score.size = plain_error(w, linked), model.size
    model.loss, model.error = linked.loss, linked.error
    remember(w, front, model)


@unit
def _inherit(w: Workspace, scorer: Scorer, rules: Rules, population: Population, member: int) -> None:
    """Write the scored model back into the chromosome. A new term takes the place of a silent gene."""
    marks, model = population.marks[member], scorer.model
    for gene in range(len(marks)):
        marks[gene].active = 0
    for k in range(model.count):
        if scorer.gene[k] != NO_GENE:
            marks[scorer.gene[k]].active = 1
    for k in range(model.count):
        gene = scorer.gene[k]
        if gene == NO_GENE:
            gene = below(w, len(marks))
            while marks[gene].active:
                gene = (gene + 1) % len(marks)
        to_gene(scorer.term, model, k)
        encode(w, scorer, rules, population.code[member, gene], population.constants[member, gene], scorer.term)
        marks[gene].active, marks[gene].signature = 1, signature_of(scorer.term)


@unit
def generation(w: Workspace, scorer: Scorer, rules: Rules, population: Population, front: Models, first: bool) -> None:
    code, constants, term = population.code, population.constants, scorer.term
    members, genes = len(code) // 2, code.shape[1]
    children = range(members + (not first), 2 * members)
    if not first:
        best = extremes(w, population)[0]
        copy_member(population, members, best)
        for child in children:
            if rules.tournament:
                copy_member(population, child, tournament(w, population, rules.tournament))
            else:
                copy_member(population, child, roulette(w, rules, population, best))
            for gene in range(genes):
                mutate(w, scorer, rules, code[child, gene], constants[child, gene], False)
            transpose(w, scorer, rules, population, child)
        for child in range(members + 2, 2 * members, 2):
            recombine(w, rules, population, child - 1, child)
    for child in children:
        for gene in range(genes if first else 0):
            for _ in range(_FIRST_DRAWS):
                mutate(w, scorer, rules, code[child, gene], constants[child, gene], True)
                express(w, scorer, rules, code[child, gene], constants[child, gene], term)
                if term.length and is_viable(w, term):
                    break
        if scorer.textbook:
            _score_unweighted(w, scorer, rules, population, child, front)
            continue
        begin_member(w, scorer, count_active(population, child))
        # The genes that have changed come last, so that their constants are fitted beside the others.
        for changed in (False, True):
            for gene in range(genes):
                mark = population.marks[child, gene]
                if changed or mark.active:
                    express(w, scorer, rules, code[child, gene], constants[child, gene], term)
                    if (signature_of(term) != mark.signature) == changed:
                        mark.signature = signature_of(term)
                        add_gene(w, scorer, gene, changed)
        local_search(w, scorer)
        score_member(w, scorer, front, population.scores[child])
        _inherit(w, scorer, rules, population, child)
    for member in range(members):
        copy_member(population, member, members + member)
