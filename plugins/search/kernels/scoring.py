"""A model's loss on the training rows, and the error to expect of it on mixes it has not seen."""

import numpy as np

from . import layout
from .compiler import kernel, reduction, unit
from .fitting import RESOLUTION, fit_terms, hold_terms
from .hazards import hazards, judge
from .interpreter import evaluate
from .intervals import bound_of, is_defined
from .intricacy import intricacy
from .layout import COLUMNS, RESIDUAL, SCRATCH, WEIGHT, Model, Models, Vector, Workspace
from .least_squares import centre
from .slopes import is_monotonic, trend_cost
from .terms import assemble, copy_model, missing_inputs, model_size
from .vectors import F, accumulate, dot, exp, fill, ln, multiply, scale, vector


@reduction
def _loss(w: Workspace, residual: Vector) -> float:
    """Absolute error is squared after averaging, so that all losses share one scale."""
    if not w.absolute:
        return dot(residual, residual) / len(residual) / w.baseline
    total = F(0)
    for i in range(len(residual)):
        total += abs(residual[i])
    return (float(total) / len(residual)) ** 2 / w.baseline


@kernel
def _guidance(w: Workspace, loss: float) -> float:
    """The probes' weight. It fades once a model is better than the guide, so that a law is found unbiased."""
    return w.guidance * loss * loss / (loss * loss + w.guide_error * w.guide_error)


@kernel
def _is_curved(w: Workspace, model: Model) -> bool:
    """Whether the weighted sum goes through `exp` before it is set against the measurements."""
    return model.exponential and not w.logarithmic


@kernel
def _aim(w: Workspace, model: Model) -> tuple[Vector, Vector]:
    """What a model is fitted to, and the emphasis of each error."""
    if model.exponential and w.logarithmic:
        return vector(w, layout.LN_MEASURED, w.padded), vector(w, layout.LN_EMPHASIS, w.padded)
    return vector(w, layout.MEASURED, w.padded), vector(w, layout.EMPHASIS, w.padded)


@unit
def predict(w: Workspace, model: Model) -> float:
    """Fill PREDICTED and RESIDUAL from the weights as they stand; set and return `model.loss`.

    Every term must have passed `is_defined` over the DOMAIN box.
    """
    width = w.padded
    predicted, residual = vector(w, layout.PREDICTED, width), vector(w, RESIDUAL, width)
    measured, emphasis = _aim(w, model)
    fill(predicted, model.intercept)
    for k in range(model.count):
        assemble(w, model.terms[k])
        accumulate(predicted, model.terms[k].weight, vector(w, evaluate(w, width), width))
    if _is_curved(w, model):
        for i in range(len(predicted)):
            predicted[i] = exp(predicted[i])
    for i in range(len(residual)):
        residual[i] = emphasis[i] * (measured[i] - predicted[i])
    model.loss = _loss(w, vector(w, RESIDUAL, w.rows))
    return model.loss


@unit
def linearise(w: Workspace, model: Model) -> None:
    """Set the row weights and target under which least squares approximates the loss near `model`.

    Needed before any fit. `model.loss` sets the weight of the probes and the ridge.
    """
    width = w.padded
    weight, target = vector(w, WEIGHT, width), vector(w, layout.TARGET, width)
    measured, emphasis = _aim(w, model)
    predicted, residual = vector(w, layout.PREDICTED, width), vector(w, RESIDUAL, width)
    robustness = vector(w, layout.ROBUSTNESS, width)
    if _is_curved(w, model) or w.absolute:
        predict(w, model)
    fill(robustness, np.sqrt(_guidance(w, model.loss) * w.rows / (width - w.rows)) + 1e-6)
    fill(vector(w, layout.ROBUSTNESS, w.rows), 1.0)
    if w.absolute:
        typical = F(np.sqrt((model.loss + RESOLUTION) * w.baseline))
        for i in range(len(residual)):
            robustness[i] *= np.sqrt(typical / (abs(residual[i]) + F(0.1) * typical))
    multiply(weight, emphasis, robustness)
    if _is_curved(w, model):
        for i in range(len(target)):
            target[i] = weight[i] * (predicted[i] * ln(predicted[i]) + measured[i] - predicted[i])
        for i in range(len(weight)):
            weight[i] *= predicted[i]
    else:
        multiply(target, weight, measured)
    w.weight_norm = dot(weight, weight)
    w.target_mean = centre(w, layout.TARGET)
    w.unexplained[0] = dot(target, target)
    w.ridge = max(RESOLUTION, w.tuning.shrinkage * min(model.loss, 1.0) / w.rows)


@unit
def fit_model(w: Workspace, model: Model, steps: int) -> bool:
    """After `linearise`, fit all weights and constants and set the loss and size. False if it has a pole.

    With the exponential or absolute error, the system is left linearised about this model.
    """
    if not fit_terms(w, model, 0, 0, steps, np.inf) < np.inf:
        return False
    if _is_curved(w, model) or w.absolute:
        linearise(w, model)
        if not fit_terms(w, model, 0, 0, min(steps, 1), np.inf) < np.inf:
            return False
    model.size = model_size(model)
    return predict(w, model) < np.inf


@kernel
def _orthonormalise(w: Workspace, columns: int) -> None:
    """Turn the system's columns into an orthonormal basis, the intercept last, and fill LEVERAGE."""
    width = w.padded
    leverage, scratch = vector(w, layout.LEVERAGE, width), vector(w, SCRATCH, width)
    fill(leverage, 0.0)
    for j in range(columns + 1):
        column = vector(w, COLUMNS + j, width)
        if j < columns:
            scale(scratch, 1.0, column)
            for k in range(j):
                accumulate(scratch, -w.factor[j, k], vector(w, COLUMNS + k, width))
            scale(column, w.factor[j, j], scratch)
        else:
            scale(column, 1 / np.sqrt(w.weight_norm), vector(w, WEIGHT, width))
        for i in range(len(leverage)):
            leverage[i] += column[i] * column[i]


@kernel
def _leave_out(w: Workspace, columns: int, start: int, stop: int) -> None:
    """Turn a group's residuals into those of a fit without the group.

    Exact for a linear model where the group pulls the fit in one direction, as rows of one mix nearly do.
    """
    residual, robustness = vector(w, RESIDUAL, stop)[start:], vector(w, layout.ROBUSTNESS, stop)[start:]
    shift = vector(w, SCRATCH, stop)[start:]
    pull = moved = 0.0
    for j in range(columns + 1):
        column, along = vector(w, COLUMNS + j, stop)[start:], F(0)
        for i in range(len(shift)):
            along += column[i] * residual[i] * robustness[i]
        for i in range(len(shift)):
            shift[i] = along * column[i] + (shift[i] if j else F(0))
        pull += float(along * along)
    for i in range(len(shift)):
        moved += shift[i] * shift[i]
    gain = 1 / max(1 - moved / (pull + 1e-30), 0.02)
    for i in range(len(shift)):
        residual[i] += gain * shift[i] / robustness[i]


@unit
def validate(w: Workspace, model: Model) -> float:
    """Straight after `fit_model`, set and return `model.error`: infinite if a direction is not proved.

    It is the leave-one-mix-out loss of the linearised model, with the probes among the rows. It is raised by terms
    that are intricate or steep, that cancel one another or that fail at zero, and by a broken trend or a floor.
    """
    model.error = np.inf
    if not is_monotonic(w, model):
        return np.inf
    columns = hold_terms(w, model)
    # With few rows to spare, some formula among millions matches them by luck.
    if not 0 <= columns <= min(w.rows // 2, w.rows - 2):
        return np.inf
    _orthonormalise(w, columns)
    residual, leverage = vector(w, RESIDUAL, w.padded), vector(w, layout.LEVERAGE, w.padded)
    start = 0
    for group in range(w.groups):
        stop = w.group_end[group]
        if stop == start + 1:
            residual[start] /= max(F(1) - leverage[start], F(0.02))
        else:
            _leave_out(w, columns, start, stop)
        start = stop
    error = _loss(w, residual[: w.rows]) + RESOLUTION
    error += _guidance(w, model.loss) * _loss(w, residual[w.rows :])
    spread, least = 0.0, model.intercept
    for k in range(model.count):
        spread += model.terms[k].weight ** 2 * w.norm[k] / w.unexplained[0]
        judge(w, model, model.terms[k])
        if is_defined(w, layout.WIDE):
            low, high = bound_of(w, w.tape.length - 1)
            least += min(model.terms[k].weight * low, model.terms[k].weight * high)
    # A law needs no floor.
    model.floored = w.positive and not model.exponential and least <= 0 and model.loss > w.tuning.nearly_exact
    model.size = model_size(model) + 2 * model.floored
    risk = w.tuning.floor_price if model.floored else 1.0
    risk *= 1.0 if model.exponential else w.tuning.sum_price
    trend_cost(w, model, np.inf)
    risk *= np.exp(intricacy(w, model) + hazards(model) + w.tuning.broken_trend * model.breaks)
    error *= risk * (1 + w.tuning.shrinkage * spread / w.rows)
    error /= 1 + _guidance(w, model.loss)
    if error < np.inf:
        model.error = error
    return model.error


@kernel
def remember(w: Workspace, front: Models, model: Model) -> None:
    """Keep a model in `front`, which has a place for each size, if it is the best of its size."""
    if model.size < len(front) and model.error < front[model.size].error and not missing_inputs(w, model):
        copy_model(front[model.size], model)
