"""Backward elimination: drops the terms of a model that do not pay for their size."""

import numpy as np

from formulafit.plugins.search.kernels.compiler import kernel, unit
from formulafit.plugins.search.kernels.fitting import squared_error
from formulafit.plugins.search.kernels.intricacy import intricacy_of
from formulafit.plugins.search.kernels.layout import Workspace
from formulafit.plugins.search.kernels.least_squares import solve
from formulafit.plugins.search.kernels.terms import copy_term, model_size, size_cost

from .layout import Scorer

_WEIGHT_SIZE = 3  # the `+ w *` before a term


@kernel
def _invert(w: Workspace, scorer: Scorer, count: int) -> None:
    """Fill `scorer.covariance` with the inverse of the Gram matrix, from its Cholesky factor."""
    inverse = scorer.inverse
    for j in range(count):
        for i in range(j, count):
            total = 1.0 if i == j else 0.0
            for m in range(j, i):
                total -= w.factor[i, m] * inverse[m, j]
            inverse[i, j] = total * w.factor[i, i]
    for i in range(count):
        for j in range(i + 1):
            total = 0.0
            for m in range(i, count):
                total += inverse[m, i] * inverse[m, j]
            scorer.covariance[i, j] = scorer.covariance[j, i] = total


@kernel
def _is_needed(scorer: Scorer, k: int) -> bool:
    """Whether term `k` alone holds a required input."""
    only = scorer.model.terms[k].uses
    for other in range(scorer.model.count if only else 0):
        if other != k and scorer.kept[other]:
            only &= ~scorer.model.terms[other].uses
    return only != 0


@kernel
def drop_unkept(scorer: Scorer) -> None:
    model, count = scorer.model, 0
    for k in range(model.count):
        if scorer.kept[k]:
            copy_term(model.terms[count], model.terms[k])
            scorer.gene[count] = scorer.gene[k]
            count += 1
    model.count = count


@unit
def eliminate(w: Workspace, scorer: Scorer) -> float:
    """With the model's terms in the system, drop the idle ones and any past a limit. Returns the squared error."""
    model, count, covariance, weights = scorer.model, scorer.model.count, scorer.covariance, w.solution
    _invert(w, scorer, count)
    solve(w, 0, count)
    error, size, nodes = squared_error(w, count), model_size(model), 0
    for k in range(count):
        scorer.kept[k], scorer.intricacy[k] = 1, intricacy_of(w, model, k)
        nodes += model.terms[k].length - model.exponential
    for left in range(count, 0, -1):
        weakest, least = -1, np.inf if left > w.max_terms or nodes > scorer.max_nodes else 0.0
        for k in range(count):
            if scorer.kept[k]:
                change = np.log1p(weights[k] ** 2 / covariance[k, k] / error) - scorer.intricacy[k]
                change += size_cost(w, size - model.terms[k].size - _WEIGHT_SIZE) - size_cost(w, size)
                change += w.tuning.missing_input * _is_needed(scorer, k)
                if change < least:
                    weakest, least = k, change
        if weakest < 0:
            break
        scorer.kept[weakest] = 0
        error += weights[weakest] ** 2 / covariance[weakest, weakest]
        size -= model.terms[weakest].size + _WEIGHT_SIZE
        nodes -= model.terms[weakest].length - model.exponential
        for i in range(count):
            if scorer.kept[i]:
                share = covariance[i, weakest] / covariance[weakest, weakest]
                weights[i] -= share * weights[weakest]
                for j in range(count):
                    covariance[i, j] -= share * covariance[weakest, j]
    drop_unkept(scorer)
    return error
