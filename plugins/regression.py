"""Least squares on given terms, with backward elimination to fill the front."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from formulafit.core.columns import Floats
from formulafit.core.dataset import Dataset
from formulafit.core.family import Context
from formulafit.core.formula import Formula, Node, evaluate, weighted_sum
from formulafit.core.formula.terms import factors

Elimination = Literal["none", "aic", "bic"]

# A standardised column with less than this left over, once the earlier ones are taken out, adds nothing.
_COLLINEAR = 1e-9
# Below this share of the variance the error is rounding, and a term that only lowers it further is no term at all.
_ROUNDING = 1e-22
_FRONT_LENGTH = 25


def regress(
    offered: Sequence[Node], data: Dataset, eliminate: Elimination, context: Context, *, hierarchy: bool = True
) -> list[Formula]:
    """The chosen weighted sum of `offered`, then the ones met on the way down to a single term.

    With `hierarchy`, an input stays for as long as its square or one of its products does.
    """
    columns = [evaluate(Formula(term), data.values, len(data)) for term in offered]
    matrix = np.array(columns).reshape(len(offered), len(data)).T
    # A factor on a known formula is judged by its relative errors.
    emphasis = 1 / data.y**2 if context.relative else None
    n, mean, scale = len(data), np.average(matrix, 0, emphasis) if matrix.size else np.zeros(0), matrix.std(axis=0)
    scale[scale == 0], centre = 1.0, np.average(data.y, 0, emphasis)
    centred = np.column_stack([(matrix - mean) / scale, data.y - centre])
    if emphasis is not None:
        centred *= np.sqrt(emphasis / emphasis.mean())[:, None]
    # The triangular factor holds all that least squares needs, however many rows there are.
    reduced = np.linalg.qr(centred, mode="r") / n**0.5
    uses, required = [set(Formula(term).headers) for term in offered], set(context.constraints.require)
    position = {term: i for i, term in enumerate(offered)}
    mains = [{position[part] for part in factors(term)} - {i} for i, term in enumerate(offered)]
    # Of two terms that say the same, a main effect stays, then one whose main effects did, then one that is required.
    order = sorted(range(len(offered)), key=lambda i: not uses[i] & required)
    first = set(_independent(reduced, [i for i in order if not mains[i]]))
    kept = _independent(reduced, sorted(order, key=lambda i: (bool(mains[i]), not mains[i] <= first)))
    held = mains if hierarchy else [set()] * len(offered)
    if len(kept) < len(offered):
        context.warn(
            f"{len(offered) - len(kept)} of the {len(offered)} terms were left out: on these {n} rows they "
            "follow from the others."
        )
    if len(kept) > n / 2:
        context.warn(f"{len(kept)} terms on {n} rows will fit noise. Set eliminate=bic, or use fewer inputs.")
    path = []
    for terms, weights, mse in _eliminate(reduced, kept, held, uses, required):
        slopes = weights / scale[terms]
        intercept = centre - slopes @ mean[terms]
        intercept = 0.0 if abs(intercept) < 1e-12 * np.abs(data.y).max() else intercept
        formula = Formula(weighted_sum(slopes, [offered[i] for i in terms], intercept))
        penalty = {"none": 0.0, "aic": 2.0, "bic": np.log(n)}[eliminate]
        misfit = n * np.log(max(mse, _ROUNDING * data.y.var()))
        path.append((misfit + penalty * len(terms), len(terms), formula))
    fitting = [entry for entry in path if entry[2].size <= (context.max_size or np.inf)] or path[-1:]
    chosen = min(fitting, key=lambda entry: entry[:2])[2]
    smallest_first = [entry[2] for entry in reversed(fitting)]
    spread = np.unique(np.geomspace(1, len(fitting), _FRONT_LENGTH).round().astype(int) - 1)
    return [
        chosen,
        *(smallest_first if len(fitting) <= _FRONT_LENGTH else [smallest_first[i] for i in spread]),
    ]


def _independent(columns: Floats, order: list[int]) -> list[int]:
    """The columns that are not combinations of those before them in `order`."""
    basis = np.empty((len(columns), 0))
    kept = []
    for index in order:
        column = columns[:, index]
        for _ in range(2):  # Gram-Schmidt needs a second pass to stay orthogonal.
            column = column - basis @ (basis.T @ column)
        if (length := np.linalg.norm(column)) > _COLLINEAR:
            basis = np.column_stack([basis, column / length])
            kept.append(index)
    return sorted(kept)


def _eliminate(
    reduced: Floats, terms: list[int], held: Sequence[set[int]], uses: Sequence[set[str]], required: set[str]
) -> Iterator[tuple[list[int], Floats, float]]:
    """Terms, weights and mean squared error, dropping each time the term that is missed least.

    Each term keeps those that it has in `held`, unless their weight is nil, as in an exact law.
    """
    nil = _ROUNDING * np.sum(reduced[:, -1] ** 2)
    while True:
        q, r = np.linalg.qr(reduced[:, terms])
        inverse = np.linalg.inv(r)
        weights = inverse @ (q.T @ reduced[:, -1])
        yield terms, weights, float(np.sum((reduced[:, -1] - reduced[:, terms] @ weights) ** 2))
        losses, needed = weights**2 / np.sum(inverse**2, axis=1), set().union(*(held[i] for i in terms))
        for drop in np.argsort(losses):
            if terms[drop] in needed and losses[drop] > nil:
                continue
            rest = terms[:drop] + terms[drop + 1 :]
            if not required or required <= set().union(*(uses[i] for i in rest)):
                terms = rest
                break
        else:
            return
