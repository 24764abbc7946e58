"""The plain regressions that a search starts from: a plane and a power law, in the inputs that tell most.

With few rows each term is dear, and a law that needs all its factors at once would not be built one by one.
"""

from collections.abc import Iterator

import numpy as np

from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.kernels.layout import Model
from formulafit.plugins.search.problem import Problem
from formulafit.plugins.search.steep import SHAPES
from formulafit.plugins.search.survey import is_log_like

# The inputs that elimination starts from, and the rows that it leaves spare.
_MOST_INPUTS, _SPARE_ROWS = 30, 3


def regressions(problem: Problem, exponential: bool, max_terms: int) -> Iterator[Model]:
    """By backward elimination, one for each number of inputs that the cap allows."""
    features, y = problem.scaled_rows
    if exponential and y.min() <= 0:
        return
    logged = [x.min() > 0 if exponential else is_log_like(x) and ops.LN in problem.operators for x in features]
    shapes, target = [ops.LN if log else ops.INPUT for log in logged], np.log(y) if exponential else y
    for j, shape in problem.steep.items() if exponential else ():
        shapes[j] = shape if ops.DIV in problem.operators else ops.INPUT
    columns = np.array([SHAPES[shape](x) for x, shape in zip(features, shapes, strict=True)])
    means, spreads = columns.mean(axis=1), columns.std(axis=1) + 1e-300
    merit = np.abs((target - target.mean()) @ columns.T) / spreads
    kept = np.argsort(-np.round(merit, 6), kind="stable")[: max(min(_MOST_INPUTS, len(y) - _SPARE_ROWS), 1)]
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
