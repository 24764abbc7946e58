"""The columns that a search may use, in a form that single precision can hold."""

import math
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Floats, Ints, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Context
from formulafit.core.formula import Const, IsIn, Node, Var, size_of
from formulafit.core.table import unit_key

from .kernels.layout import MAX_FEATURES

_ALIKE = math.log(8)
# Amounts are 0 or within this factor of their largest; ages and frequencies are not.
_WIDE_SPREAD = 30


class Features(NamedTuple):
    """Each feature's expression, the header of its input, its row of `values`, and what it adds to a size.

    Features may be added to one another if their `quantities` are equal.
    """

    nodes: list[Node]
    headers: list[str]
    values: Floats
    sizes: list[int]
    quantities: list[float]
    unitless: Mask


def choose_features(data: Dataset, context: Context) -> Features:
    nodes, matrix = data.features(every_level=True)
    if not nodes:
        raise FormulaFitError("No input varies over the training rows, so there is nothing to search.")
    headers, required = [node.header for node in nodes if isinstance(node, Var | IsIn)], context.constraints.require
    if lacking := [header for header in required if header not in headers]:
        raise FormulaFitError(f"{lacking[0]!r} is the same in every training row, so it cannot be required.")
    kept = _originals(nodes, headers, matrix, context)
    if len(kept) > MAX_FEATURES:
        centred = matrix - matrix.mean(axis=0)
        merit = np.abs(data.y @ centred) / np.linalg.norm(centred, axis=0)
        merit[np.isin(headers, required)] = np.inf
        kept = np.sort(kept[np.argsort(-merit[kept], kind="stable")[:MAX_FEATURES]])
        context.warn(
            f"The search used the {len(kept)} of {len(nodes)} inputs and category levels that correlate most "
            "with the target."
        )
    written, values, sizes = zip(*(_conditioned(nodes[j], matrix[:, j]) for j in kept), strict=True)
    columns = {column.header: column for column in data.inputs}
    units = [None if isinstance(nodes[j], IsIn) else columns[headers[j]].unit for j in kept]
    unitless = np.array([unit == "" for unit in units])
    quantities = _quantities(units, matrix.T[kept])
    return Features(list(written), [headers[j] for j in kept], np.array(values), list(sizes), quantities, unitless)


def _originals(nodes: list[Node], headers: list[str], matrix: Floats, context: Context) -> Ints:
    """The features but for copies of an earlier column, unless the user's demands name those."""
    demands, first = context.constraints, dict[bytes, int]()
    named, kept = {*demands.require, *demands.increasing, *demands.decreasing}, []
    for j, node in enumerate(nodes):
        original = first.setdefault(matrix[:, j].tobytes(), j) if isinstance(node, Var) else j
        if original == j or headers[j] in named:
            kept.append(j)
        else:
            context.warn(f"The search left out {headers[j]!r}, which has the same values as {headers[original]!r}.")
    return np.array(kept, dtype=np.int64)


def _quantities(units: list[str | None], values: Floats) -> list[float]:
    """A number for each kind of quantity, such that no kind is a product of others. A pure number's is 0.

    Inputs without a unit are taken to be alike if their sizes are, and they spread in the same way.
    """
    sizes = np.log(np.abs(values).max(axis=1))
    kinds = [0 if unit is None or unit_key(unit) in ("-", "1") else unit_key(unit) if unit else None for unit in units]
    spread = [bool(0 < _WIDE_SPREAD * row.min() < row.max()) for row in values]
    leaders: dict[bool, int] = {}
    for j in (j for j in np.argsort(-sizes, kind="stable").tolist() if kinds[j] is None):
        if spread[j] not in leaders or sizes[leaders[spread[j]]] - sizes[j] > _ALIKE:
            leaders[spread[j]] = j
        kinds[j] = f"?{leaders[spread[j]]}"
    order = list(dict.fromkeys([0, *kinds]))
    return [math.sqrt(order.index(kind) * math.pi) + order.index(kind) * math.e for kind in kinds]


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
