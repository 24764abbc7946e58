"""Scores a member's model, and keeps it if it is the best of its size."""

import numpy as np

from formulafit.plugins.search.kernels.compiler import kernel, unit
from formulafit.plugins.search.kernels.fitting import RESOLUTION, load_terms, squared_error
from formulafit.plugins.search.kernels.intervals import is_defined
from formulafit.plugins.search.kernels.intricacy import intricacy
from formulafit.plugins.search.kernels.layout import DATA, Model, Models, Term, Workspace
from formulafit.plugins.search.kernels.opcodes import EXP, POW
from formulafit.plugins.search.kernels.scoring import fit_model, linearise, remember, validate
from formulafit.plugins.search.kernels.slopes import is_monotonic
from formulafit.plugins.search.kernels.style import is_balanced, is_tidy
from formulafit.plugins.search.kernels.terms import copy_term, cost_of, missing_inputs, model_size, size_cost

from .elimination import drop_unkept, eliminate
from .layout import MEMORY, Score, Scorer
from .symbols import signature_of


@unit
def is_presentable(w: Workspace, model: Model, term: Term) -> bool:
    """Judges a fitted term. Random genes often put a raw input in an exponent, which then picks out a few rows."""
    if w.max_nesting == 0:
        return True
    if not (is_tidy(w, model, term) and is_balanced(w, term) and is_defined(w, DATA)):
        return False
    for i in range(1, w.tape.length):
        op, low, high = w.tape.op[i], w.bound[i - 1, 0], w.bound[i - 1, 1]
        steep = op == POW and low < high and max(-low, high) > w.tuning.largest_power
        if steep or (op == EXP and high > w.tuning.largest_growth):
            return False
    return True


@kernel
def _drop_contrary(w: Workspace, scorer: Scorer) -> bool:
    """If the model goes against a demanded direction, drop the last term that does so alone."""
    model, single, contrary = scorer.model, scorer.single, -1
    if is_monotonic(w, model):
        return False
    single.count = 1
    for k in range(model.count):
        copy_term(single.terms[0], model.terms[k])
        if not is_monotonic(w, single):
            contrary = k
    for k in range(model.count):
        scorer.kept[k] = k != contrary
    drop_unkept(scorer)
    return contrary >= 0


@kernel
def _signature(model: Model) -> int:
    signature = 1
    for k in range(model.count):
        signature += signature_of(model.terms[k])
    return signature


@unit
def score_member(w: Workspace, scorer: Scorer, front: Models, score: Score) -> None:
    """Score the terms that were added. `scorer.model` is left with those that the member should keep.

    Only a model that is new and might be the island's best has all its constants fitted and is validated.
    The error of the others is estimated from their squared error.
    """
    model = scorer.model
    rough = np.log(squared_error(w, model.count) if scorer.textbook else eliminate(w, scorer))
    signature = _signature(model)
    known = scorer.memory[signature % MEMORY]
    estimate = rough + scorer.offset + min(0.8 * scorer.optimism, w.tuning.largest_optimism) + intricacy(w, model)
    if known.signature == signature and rough > known.rough - 2e-3:
        loss, error = known.loss + max(rough - known.rough, 0.0), known.error + max(rough - known.rough, 0.0)
    elif estimate + cost_of(w, model) - w.tuning.gain * w.price > scorer.best:
        loss, error = rough + scorer.offset, rough + scorer.offset + max(scorer.optimism, 0.0) + intricacy(w, model)
    else:
        bends, sound = model.exponential or w.absolute, True
        while sound:
            sound = fit_model(w, model, w.tuning.steps)
            if not (sound and _drop_contrary(w, scorer)):
                break
        for k in range(model.count):
            sound = sound and is_presentable(w, model, model.terms[k])
        loss = error = np.inf
        if sound:
            model.error = model.loss + RESOLUTION if scorer.textbook else validate(w, model)
            loss, error = np.log(model.loss + RESOLUTION), np.log(model.error)
            remember(w, front, model)
        if bends:
            linearise(w, scorer.anchor)
        if sound and (bends or scorer.max_constants or signature != _signature(model)):
            load_terms(w, model, 0, 0)
            rough = np.log(squared_error(w, model.count))
        known.signature, known.rough, known.loss, known.error = signature, rough, loss, error
    score.size, score.error = model_size(model), error + w.tuning.missing_input * missing_inputs(w, model)
    if score.error + size_cost(w, score.size) < scorer.best:
        scorer.best = score.error + size_cost(w, score.size)
        scorer.offset, scorer.optimism = (
            loss - rough,
            error - loss - intricacy(w, model) - w.tuning.broken_trend * model.breaks,
        )
