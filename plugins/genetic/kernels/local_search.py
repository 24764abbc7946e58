"""Gathers a member's genes into a least-squares model, and improves one of them by local search.

For each member: `begin_member`, `add_gene` for each gene, `local_search` if wanted, then `fitness.score_member`.
"""

import numpy as np

from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.kernels.compiler import kernel, unit
from formulafit.plugins.search.kernels.fitting import fit_terms, load_terms, squared_error
from formulafit.plugins.search.kernels.intricacy import intricacy_of
from formulafit.plugins.search.kernels.layout import MAX_NODES, MAX_TERMS, Term, Workspace
from formulafit.plugins.search.kernels.random import below, uniform
from formulafit.plugins.search.kernels.style import is_tidy
from formulafit.plugins.search.kernels.terms import assemble, copy_term, cost_of, missing_inputs

from .fitness import is_presentable
from .layout import NO_GENE, Scorer
from .symbols import breadth_first
from .variation import suit_constants, to_gene, to_term, vary


@kernel
def begin_member(w: Workspace, scorer: Scorer, active: int) -> None:
    """Start on a member with `active` genes in its formula. One of them may be kept back for `local_search`."""
    scorer.model.count = scorer.held.length = 0
    scorer.held_gene = NO_GENE
    scorer.turns = below(w, active) if scorer.refinements and uniform(w) < w.tuning.old_gene else -1
    w.candidates += 1
    w.work += 1


@kernel
def _constants_in(term: Term) -> int:
    count = 0
    for i in range(term.length):
        count += term.op[i] == ops.CONSTANT
    return count


@unit
def add_gene(w: Workspace, scorer: Scorer, gene: int, changed: bool) -> bool:
    """Add `scorer.term` to the model, unless it has a pole or is untidy.

    A gene that has `changed` has its constants fitted first, and must lower the error.
    """
    model, term, k = scorer.model, scorer.term, scorer.model.count
    if not 0 < term.length < MAX_NODES or k >= MAX_TERMS - 2:
        return False
    if not changed:
        scorer.turns -= 1
        if scorer.turns == -1:
            copy_term(scorer.held, term)
            scorer.held_gene = gene
            return True
    missing = missing_inputs(w, model)
    model.count += 1
    to_term(model, term)
    last, goal = model.terms[k], squared_error(w, k) * np.exp(-3 * w.price)
    sound = is_tidy(w, model, last)
    if sound and changed and _constants_in(last):
        suit_constants(w, last, True)
        sound = fit_terms(w, model, k, k, w.tuning.steps, goal) < goal
    sound = sound and load_terms(w, model, k, k) >= 0
    if sound and changed:
        helps = squared_error(w, k + 1) < goal or missing_inputs(w, model) < missing
        sound = helps and is_presentable(w, model, last)
    model.count = k + sound
    scorer.gene[k] = gene
    return sound


@kernel
def _is_encodable(w: Workspace, scorer: Scorer, term: Term) -> bool:
    if term.length >= min(MAX_NODES, scorer.max_nodes + 1) or _constants_in(term) > scorer.max_constants:
        return False
    return term.length <= scorer.head or breadth_first(w, scorer, term) <= scorer.head


@unit
def local_search(w: Workspace, scorer: Scorer) -> None:
    """Walk the gene that was kept back, or a new one, through small changes, and add the outcome to the model."""
    model, held, term, k = scorer.model, scorer.held, scorer.term, scorer.model.count
    if scorer.refinements == 0:
        return
    model.count += 1
    last, energy = model.terms[k], np.inf
    for attempt in range(scorer.refinements + 1):
        if attempt == 0 and held.length:
            copy_term(term, held)
        elif uniform(w) < (0.25 if held.length else 0.7):
            vary(w, scorer, scorer.between, held)
            if scorer.between.length >= MAX_NODES:
                continue
            vary(w, scorer, term, scorer.between)
        else:
            vary(w, scorer, term, held)
        if not _is_encodable(w, scorer, term):
            continue
        to_term(model, term)
        if not is_tidy(w, model, last):
            continue
        suit_constants(w, last, False)
        if not assemble(w, last):
            continue
        cost = cost_of(w, model) + intricacy_of(w, model, k)
        goal = np.exp(energy - cost - w.tuning.uphill * w.price * np.log(uniform(w)))
        error = fit_terms(w, model, k, k, w.tuning.steps, goal)
        w.candidates += 1
        if error < goal and is_presentable(w, model, last):
            energy = np.log(error) + cost
            to_gene(held, model, k)
    if energy < np.inf:
        to_term(model, held)
        scorer.gene[k] = scorer.held_gene
        if load_terms(w, model, k, k) >= 0:
            return
    model.count = k
