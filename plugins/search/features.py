"""The columns that a search may use, in a form that single precision can hold."""

import math
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Floats
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Context
from formulafit.core.formula import Const, IsIn, Node, Var, size_of

from .kernels.layout import MAX_FEATURES


class Features(NamedTuple):
    """Each feature's expression, the header of its input, its row of `values`, and what it adds to a size."""

    nodes: list[Node]
    headers: list[str]
    values: Floats
    sizes: list[int]


def choose_features(data: Dataset, context: Context) -> Features:
    nodes, matrix = data.features(every_level=True)
    if not nodes:
        raise FormulaFitError("No input varies over the training rows, so there is nothing to search.")
    headers, required = [node.header for node in nodes if isinstance(node, Var | IsIn)], context.constraints.require
    if lacking := [header for header in required if header not in headers]:
        raise FormulaFitError(f"{lacking[0]!r} is the same in every training row, so it cannot be required.")
    kept = np.arange(len(nodes))
    if len(nodes) > MAX_FEATURES:
        centred = matrix - matrix.mean(axis=0)
        merit = np.abs(data.y @ centred) / np.linalg.norm(centred, axis=0)
        merit[np.isin(headers, required)] = np.inf
        kept = np.sort(np.argsort(-merit, kind="stable")[:MAX_FEATURES])
        context.warn(
            f"The search used the {len(kept)} of {len(nodes)} inputs and category levels that correlate most "
            "with the target."
        )
    written, values, sizes = zip(*(_conditioned(nodes[j], matrix[:, j]) for j in kept), strict=True)
    return Features(list(written), [headers[j] for j in kept], np.array(values), list(sizes))


def _conditioned(node: Node, values: Floats) -> tuple[Node, Floats, int]:
    """A feature less any large offset, and in a unit near its size. The formula shows both.

    The unit is not counted in the size: it mostly folds into a constant, and must not steer the search.
    """
    low, span = float(values.min()), float(np.ptp(values))
    if span < 2e-3 * abs(low):
        offset = round(low - span, -math.floor(math.log10(span)))
        node, values = node - offset if offset > 0 else node + -offset, values - offset
    power, size = round(math.log10(float(np.abs(values).max()))), size_of(node)
    if abs(power) > 7:
        unit = float(f"1e{-power}")
        node, values = Const(unit) * node, values * unit
    return node, values, size
