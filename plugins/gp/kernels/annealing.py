"""Simulated annealing of a model, one term at a time.

A turn takes one term out and holds the rest, with their constants linearised. Mutants of the term are
then scored for the price of that term alone. Only the turn's outcome is refitted whole and validated.
"""

import numpy as np

from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.kernels.compiler import kernel, unit
from formulafit.plugins.search.kernels.fitting import RESOLUTION, fit_terms, hold_terms, squared_error
from formulafit.plugins.search.kernels.hazards import hazards, judge
from formulafit.plugins.search.kernels.intricacy import intricacy, intricacy_of
from formulafit.plugins.search.kernels.layout import MAX_NODES, MEASURED, Model, Models, Term, Workspace
from formulafit.plugins.search.kernels.random import below, uniform
from formulafit.plugins.search.kernels.scoring import fit_model, linearise, remember, validate
from formulafit.plugins.search.kernels.slopes import is_monotonic, trend_cost
from formulafit.plugins.search.kernels.style import is_balanced, is_tidy
from formulafit.plugins.search.kernels.terms import (
    assemble,
    copy_model,
    copy_term,
    cost_of,
    extend,
    remove_term,
    subtree_start,
)
from formulafit.plugins.search.kernels.vectors import dot, vector

from .layout import Chain
from .mutation import merge, mutate


@kernel
def _allowance(w: Workspace, chain: Chain) -> float:
    """How much worse a move may be. Drawing it first lets a hopeless fit stop early."""
    return -chain.temperature * np.log(uniform(w))


@kernel
def _against(w: Workspace, model: Model, most: float) -> float:
    return trend_cost(w, model, most) if w.trend_price else 0.0


@kernel
def _penalty(w: Workspace, model: Model) -> float:
    return intricacy(w, model) + hazards(model)


@kernel
def _standing(w: Workspace, model: Model) -> float:
    """ln(error) of a validated model, with broken trends at this island's price."""
    return np.log(model.error) + (w.trend_price - w.tuning.broken_trend) * model.breaks


@unit
def _improve_term(w: Workspace, chain: Chain, base: int, tries: int) -> float:
    """Walk `chain.held` through its mutants, as the trial's last term. Returns its energy, if it moved."""
    trial, held = chain.trial, chain.held
    last = trial.count - 1
    term, energy, moved = trial.terms[last], np.inf, False
    if held.length:
        copy_term(term, held)
        energy = np.log(fit_terms(w, trial, last, base, 1, np.inf)) + cost_of(w, trial)
        energy += intricacy_of(w, trial, last) + _against(w, trial, np.inf) + held.hazard
    for _ in range(tries):
        mutate(w, chain, term, held)
        if not (is_tidy(w, chain.model, term) and assemble(w, term)):
            continue
        cost = cost_of(w, trial) + intricacy_of(w, trial, last)
        goal = np.exp(energy + _allowance(w, chain) - cost)
        before = w.work
        error = fit_terms(w, trial, last, base, w.tuning.steps, goal)
        w.candidates += w.work > before
        if error < goal and is_tidy(w, chain.model, term) and is_balanced(w, term) and is_monotonic(w, trial):
            room = np.log(goal / error)
            risk = judge(w, trial, term)
            risk += _against(w, trial, room - risk) if risk < room else 0.0
            if risk < room:
                found = np.log(error) + cost + risk
                moved |= abs(found - energy) > 2e-4
                energy = found
                copy_term(held, term)
    copy_term(term, held)
    return energy if moved else np.inf


@kernel
def _split_last(w: Workspace, chain: Chain, model: Model) -> None:
    """Write a last term `a + b*k` as two terms, which is the same size and frees each to change alone."""
    while model.count < w.max_terms:
        term, part = model.terms[model.count - 1], model.terms[model.count]
        root = term.length - 1
        if root < 4 or term.op[root] not in (ops.ADD, ops.SUB):
            return
        if term.op[root - 1] != ops.MUL or term.op[root - 2] != ops.CONSTANT:
            return
        middle, spare = subtree_start(w, term, root - 1), chain.between
        part.length = spare.length = 0
        extend(part, term, 0, middle)
        extend(spare, term, middle, root - 2)
        if not (is_tidy(w, chain.model, part) and is_tidy(w, chain.model, spare)):
            return
        part.hazard, spare.hazard = term.hazard, 0.0
        copy_term(term, spare)
        model.count += 1


@kernel
def _take(w: Workspace, model: Model, term: Term) -> None:
    k = below(w, model.count)
    copy_term(term, model.terms[k])
    remove_term(model, k)


@kernel
def _open_turn(w: Workspace, chain: Chain) -> bool:
    """Choose what to take out of the trial. True if the held term starts as the model has it."""
    trial, held, donor, draw = chain.trial, chain.held, chain.donor, uniform(w)
    held.length = donor.length = 0
    if trial.count == 0 or (draw < w.tuning.add and trial.count < w.max_terms):
        return False  # a further term
    draw -= w.tuning.add
    if draw < w.tuning.replace:
        _take(w, trial, donor)  # a new term in place of an old one
        return False
    draw -= w.tuning.replace
    _take(w, trial, held)
    if draw > w.tuning.merge + w.tuning.absorb or trial.count == 0:
        return True
    _take(w, trial, donor)  # one term in place of two
    if draw < w.tuning.merge and chain.can_merge and held.length + donor.length + 3 < MAX_NODES:
        merge(w, held, donor)
    return False


@unit
def _propose(w: Workspace, chain: Chain, allowance: float) -> bool:
    """Make the trial differ from the model in a term. False if nothing promising was found."""
    model, trial = chain.model, chain.trial
    copy_model(trial, model)
    in_place = _open_turn(w, chain)
    base = hold_terms(w, trial)
    if base < 0:
        return False
    limit = chain.energy - _penalty(w, trial) + allowance
    if trial.count < model.count and np.log(squared_error(w, base)) + cost_of(w, trial) < limit:
        return True  # it does as well without what was taken out
    trial.count += 1
    energy = _improve_term(w, chain, base, w.tuning.tries if in_place else 2 * w.tuning.tries)
    if energy > limit + chain.temperature or energy == np.inf:
        return False
    _split_last(w, chain, trial)
    return True


@kernel
def _is_plain(w: Workspace, model: Model) -> bool:
    for k in range(model.count):  # noqa: SIM110
        if not (is_tidy(w, model, model.terms[k]) and is_balanced(w, model.terms[k])):
            return False
    return True


@unit
def _decide(w: Workspace, chain: Chain, front: Models, allowance: float) -> None:
    """Refit and validate the trial, and let it take the model's place if it is not too much worse."""
    model, trial = chain.model, chain.trial
    w.candidates += 1
    if not fit_model(w, trial, w.tuning.steps):
        return
    limit = _standing(w, model) + cost_of(w, model) + allowance - cost_of(w, trial)
    change = np.log((trial.loss + RESOLUTION) / (model.loss + RESOLUTION))
    # Validation takes long, and seldom changes the outcome by this much.
    change += _penalty(w, trial) - _penalty(w, model) + _against(w, trial, np.inf) - w.trend_price * model.breaks
    if _standing(w, model) + change - 0.15 > limit:
        return
    if not _is_plain(w, trial):
        return
    validate(w, trial)
    remember(w, front, trial)
    if _standing(w, trial) < limit:
        copy_model(model, trial)


@unit
def _settle(w: Workspace, chain: Chain) -> None:
    """Linearise about the model, and measure it as its rivals will be."""
    model = chain.model
    linearise(w, model)
    error = squared_error(w, max(hold_terms(w, model), 0))
    chain.energy = np.log(error) + cost_of(w, model) + _penalty(w, model) + w.trend_price * model.breaks


@unit
def adopt(w: Workspace, front: Models, model: Model) -> None:
    """Fit a model that was found on other rows to these, and keep it in `front` if it is good enough."""
    for _ in range(3):
        linearise(w, model)
        if not fit_model(w, model, w.tuning.steps):
            return
    if _is_plain(w, model):
        validate(w, model)
        remember(w, front, model)


@unit
def anneal(w: Workspace, chain: Chain, front: Models, work: int) -> None:
    """Spend `work` on `chain.model` as the temperature falls, keeping the best of each size in `front`.

    The model must have no term, or be one that this function left.
    """
    model, begun, hot, cold = chain.model, w.work, w.tuning.hot, w.tuning.cold
    if model.count == 0:
        # A start for the exponential's intercept; a plain one is exact after the first fit.
        measured = vector(w, MEASURED, w.rows)
        model.intercept, model.loss = 0.5 * np.log(dot(measured, measured) / w.rows + 1e-30), 1.0
        for _ in range(3):
            linearise(w, model)
            fit_model(w, model, 0)
        validate(w, model)
    remember(w, front, model)
    _settle(w, chain)
    while w.work < begun + work:
        chain.temperature = w.excess_price * hot * (cold / hot) ** ((w.work - begun) / work)
        w.work += 1
        allowance = _allowance(w, chain)
        if _propose(w, chain, allowance):
            _decide(w, chain, front, allowance)
            _settle(w, chain)
