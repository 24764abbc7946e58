"""Fits weights by least squares, and the constants inside terms by damped variable projection."""

import math

from .compiler import kernel, unit
from .interpreter import differentiate, evaluate
from .intervals import is_defined
from .layout import COLUMNS, DOMAIN, MAX_COLUMNS, WEIGHT, Model, Workspace
from .least_squares import append_column, centre, skip_column, solve
from .opcodes import CONSTANT
from .terms import assemble
from .vectors import fill, multiply, vector

# Single precision cannot tell smaller shares of the variance apart.
RESOLUTION = 1e-6


@unit
def load_terms(w: Workspace, model: Model, first: int, base: int) -> int:
    """From column `base`, write the values of the terms from `first` on, then their derivatives.

    The values join the system. Returns the end of the columns, or -1 if a term has a pole or is constant.
    """
    stop, width = base + model.count - first, w.padded
    for k in range(first, model.count):
        term, j, start = model.terms[k], base + k - first, stop
        if not (assemble(w, term) and is_defined(w, DOMAIN)):
            return -1
        values = vector(w, evaluate(w, width), width)
        multiply(vector(w, COLUMNS + j, width), values, vector(w, WEIGHT, width))
        for i in range(term.length):
            if term.op[i] == CONSTANT:
                w.owner[stop], w.node[stop], w.column_of[i] = k, i, COLUMNS + stop
                fill(vector(w, COLUMNS + stop, width), 0.0)
                stop += 1
                if stop > MAX_COLUMNS - 8:
                    return -1
        if stop > start:
            differentiate(w, width)
        w.mean[j] = centre(w, COLUMNS + j)
        if not append_column(w, j, 0.0) or w.norm[j] < 1e-7 * w.mean[j] * w.mean[j] * w.weight_norm:
            return -1
    return stop


@kernel
def append_constants(w: Workspace, model: Model, start: int, stop: int, damping: float) -> None:
    """Let the derivatives join the system, each held back in proportion to its constant."""
    price = damping * max(w.unexplained[start], RESOLUTION * w.unexplained[0])
    for j in range(start, stop):
        term = model.terms[w.owner[j]]
        reach = term.weight * max(abs(term.value[w.node[j]]), term.reach[w.node[j]])
        centre(w, COLUMNS + j)
        if not append_column(w, j, price / (reach * reach)):
            skip_column(w, j)


@unit
def hold_terms(w: Workspace, model: Model) -> int:
    """Make the system that of a fitted model, weights and constants. Returns its columns, or -1."""
    stop = load_terms(w, model, 0, 0)
    append_constants(w, model, model.count, stop, w.tuning.damping)
    return stop


@kernel
def squared_error(w: Workspace, columns: int) -> float:
    return max(w.unexplained[columns], 0.0) + RESOLUTION * w.unexplained[0]


@unit
def fit_terms(w: Workspace, model: Model, first: int, base: int, steps: int, goal: float) -> float:
    """Fit the terms from `first` on, beside the `base` columns held. Returns the squared error, or infinity.

    Takes up to `steps` steps on the constants, and gives up once the error cannot fall below `goal`.
    The intercept is right only when `first` is 0.
    """
    start = base + model.count - first
    best, stop, stride, damping = math.inf, start, 1.0, w.tuning.damping
    for step in range(steps + 1):
        loaded = load_terms(w, model, first, base)
        error = squared_error(w, start) if loaded >= 0 else math.inf
        if error < best:
            best, stop, stride = error, loaded, 1.0
            solve(w, base, start)
            model.intercept = w.target_mean
            for j in range(base, start):
                model.terms[first + j - base].weight = w.solution[j]
                model.intercept -= w.solution[j] * w.mean[j]
            if stop == start or step == steps:
                return best
            append_constants(w, model, start, stop, damping)
            promised = squared_error(w, stop)
            if promised > goal or promised > best * (1 - 3e-4):
                return best
            solve(w, start, stop)
            for j in range(start, stop):
                term = model.terms[w.owner[j]]
                w.kept[j], w.step[j] = term.value[w.node[j]], w.solution[j] / term.weight
        elif step == 0:
            return math.inf
        else:
            stride, damping = stride * 0.3, damping * 4
        for j in range(start, stop):
            model.terms[w.owner[j]].value[w.node[j]] = w.kept[j] + stride * w.step[j]
    for j in range(start, stop):
        model.terms[w.owner[j]].value[w.node[j]] = w.kept[j]
    return best
