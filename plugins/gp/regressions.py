"""The plain regressions that a search starts from: a plane and a power law, in the inputs that tell most.

With few rows each term is dear, and a law that needs all its factors at once would not be built one by one.
"""

from collections.abc import Callable, Iterator

import numpy as np

from formulafit.core.columns import Floats
from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.kernels.hazards import WIDE_SPAN
from formulafit.plugins.search.kernels.layout import Model
from formulafit.plugins.search.problem import Problem
from formulafit.plugins.search.survey import is_log_like

# The inputs that elimination starts from, and the rows that it leaves spare.
_MOST_INPUTS, _SPARE_ROWS = 30, 3
_SHAPES: dict[int, Callable[[Floats], Floats]] = {ops.LN: np.log, ops.INPUT: np.positive, ops.INVERSE: np.reciprocal}


def regressions(problem: Problem, exponential: bool, max_terms: int) -> Iterator[Model]:
    """By backward elimination, one for each number of inputs that the cap allows."""
    features, y = problem.scaled_rows
    if exponential and y.min() <= 0:
        return
    logged = [x.min() > 0 if exponential else is_log_like(x) and ops.LN in problem.operators for x in features]
    shapes, target = [ops.LN if log else ops.INPUT for log in logged], np.log(y) if exponential else y
    columns = np.array([_SHAPES[shape](x) for x, shape in zip(features, shapes, strict=True)])
    merit = np.abs((target - target.mean()) @ columns.T) / (columns.std(axis=1) + 1e-300)
    kept = np.argsort(-np.round(merit, 6), kind="stable")[: max(min(_MOST_INPUTS, len(y) - _SPARE_ROWS), 1)]
    if exponential:
        exponents = _least_squares(columns[kept], target)[0]
        for j in (j for j in kept[np.abs(exponents) > problem.tuning.largest_power] if logged[j]):
            shapes[j] = _steep_shape(problem, features[j], columns[kept[kept != j]], target)
            columns[j] = _SHAPES[shapes[j]](features[j])
    means, spreads = columns.mean(axis=1), columns.std(axis=1) + 1e-300
    columns = (columns - means[:, None]) / spreads[:, None]
    while len(kept):
        inverse = np.linalg.inv(columns[kept] @ columns[kept].T + 1e-6 * len(y) * np.eye(len(kept)))
        # Rounded, so that the last bits of the linear algebra do not steer a search.
        slopes = np.round(inverse @ columns[kept] @ target, 6)
        if len(kept) <= min(max_terms, problem.max_size // 4):
            weights = slopes / spreads[kept]
            model = Model.new(count=len(kept), exponential=exponential, loss=1.0)
            model.intercept = target.mean() - weights @ means[kept]
            for term, j, weight in zip(model.terms, kept.tolist(), weights, strict=False):
                term.write([(ops.INPUT, j, 0.0), (shapes[j], 0, 0.0)][: 1 + (shapes[j] != ops.INPUT)])
                term.weight = weight
            yield model
        kept = np.delete(kept, np.argmin(np.round(slopes**2 / inverse.diagonal(), 6)))


def _steep_shape(problem: Problem, x: Floats, others: Floats, target: Floats) -> int:
    """How an input with a high exponent enters a product best: so, or as `exp(k*x)`, or as Arrhenius's `exp(k/x)`."""
    shapes = (
        [ops.INPUT] + [ops.INVERSE] * (ops.DIV in problem.operators) + [ops.LN] * int(x.max() > WIDE_SPAN * x.min())
    )
    return min(shapes, key=lambda shape: _least_squares(np.vstack([others, _SHAPES[shape](x)]), target)[1])


def _least_squares(columns: Floats, y: Floats) -> tuple[Floats, float]:
    """The slopes, and the share of the variance that they leave."""
    centred, spreads = columns.T - columns.mean(axis=1), columns.std(axis=1) + 1e-300
    slopes = np.linalg.lstsq(centred / spreads, y - y.mean())[0] / spreads
    return slopes, round(float(np.var(y - centred @ slopes) / np.var(y)), 9)
