"""Buckingham's theorem, with the data choosing among the many valid scales and sets of groups.

All evidence comes from logarithms of SI values, so the table's units have no say.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Floats
from formulafit.core.errors import FormulaFitError
from formulafit.core.wording.messages import option
from formulafit.knowledge.quantities import STRESS, Product, Quantity

# Shares an exponent between columns that move together, such as a height and a depth.
_RIDGE = 0.005
# With less scatter than this about the law, the ridge weakens, or it would bend a clear L^3 to L^2.5.
_SCATTER = 0.1
# What a factor in the scale must gain, as a distance from the power law's exponents.
_PRICE = 0.75
# Roots enter the scale only if they leave this share both of that distance and of the target's scatter about it.
_ROOTS_LEAVE = 0.75
# A ratio that never passes this, as of reinforcement, enters in percent, as design codes have it.
_SMALL = 0.15
# A size effect is worth a word if its exponent is this large, and this many standard errors strong.
_SIZE_EXPONENT, _SIZE_ERRORS = 0.1, 5


class Scale(NamedTuple):
    """The target's scale. Each quantity in `softened` enters it as its reference times this power of their ratio."""

    product: Product
    softened: dict[Quantity, float]


def exponents(inputs: Sequence[Quantity], y: Floats, levels: Floats) -> dict[Quantity, float]:
    """Those of a power law, for the positive inputs. The others, and the `levels` of categories, enter linearly."""
    rows = y != 0
    terms = [np.log(q.values) if q.positive else q.values / (np.abs(q.values).max() or 1) for q in inputs]
    x = np.column_stack([*terms, levels])[rows]
    x, logs = x - x.mean(axis=0), np.log(np.abs(y[rows]))
    logs -= logs.mean()
    variance = np.sum((logs - x @ np.linalg.lstsq(x, logs)[0]) ** 2) / max(spare := len(x) - x.shape[1] - 1, 1)
    ridge = _RIDGE * (np.clip(variance / _SCATTER**2, 0.01, 1) if spare > 2 else 1)
    found = np.linalg.solve(x.T @ x + ridge * len(x) * np.eye(x.shape[1]), x.T @ logs)
    return {q: round(float(b), 4) for q, b in zip(inputs, found, strict=False) if q.positive}


def find_scale(target: Quantity, evidence: dict[Quantity, float]) -> Scale:
    """The product with the target's dimension whose simple exponents lie nearest to the power law's."""
    if target.reference or not target.dimension:
        return Scale(Product({}, target.reference * target.size if target.reference else 1.0), {})
    pool = [q for q in evidence if q.dimension]
    whole, halves = (_nearest(pool, target, evidence, parts) for parts in (1, 2))
    found = whole or halves or _nearest(pool, target, evidence, 12)
    if whole and halves and not any(q.reference and q.dimension == STRESS for q in pool):
        distances = [sum(abs(powers.get(q, 0) - evidence[q]) for q in pool) for powers in (whole, halves)]
        scatters = [_scatter(target.values / Product(powers).values) for powers in (whole, halves)]
        found = halves if all(after < _ROOTS_LEAVE * before for before, after in (distances, scatters)) else whole
    if found is None:
        raise FormulaFitError(
            f"No product of the inputs that are always positive has the unit of {target.symbol}. Check the units "
            f"(a load in kg is in kgf), or give the target a value of its own to be a multiple of, as in "
            f"{option('reference', {target.symbol: 1})}."
        )
    # A strength comes first, as in fc*b*d.
    found = dict(sorted(found.items(), key=lambda item: "kilogram" not in item[0].dimension))
    # Beside a reference a strength may enter by its root. Any weaker power is left to the family.
    strengths = [q for q, power in found.items() if q.reference and q.dimension == STRESS and power == 1]
    return Scale(Product(found), {q: 0.5 * (evidence[q] > 0.4) for q in strengths if evidence[q] < 0.75})


def _nearest(
    pool: Sequence[Quantity], target: Quantity, evidence: dict[Quantity, float], parts: int
) -> dict[Quantity, float] | None:
    """An integer programme in the exponents times `parts`, their distances from the evidence, and their sizes."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    if not (n := len(pool)):
        return None
    *own, wanted = _dimensions([*pool, target]).T
    law, one, none = np.array([evidence[q] for q in pool]), np.eye(n), np.zeros((n, n))
    constraints = [LinearConstraint(np.pad(np.transpose(own) / parts, ((0, 0), (0, 2 * n))), wanted, wanted)]
    for sign in (1, -1):
        constraints.append(LinearConstraint(np.hstack([sign * one / parts, one, none]), sign * law))
        constraints.append(LinearConstraint(np.hstack([sign * one / parts, none, one]), 0))
    # The slope in the price settles a tie for the earlier column.
    cost = np.concatenate([np.zeros(n), np.ones(n), _PRICE + 1e-5 * np.arange(n)])
    best = milp(
        cost, constraints=constraints, integrality=np.repeat([1, 0, 0], n), bounds=Bounds(-6 * parts, 6 * parts),
        options={"mip_rel_gap": 0, "node_limit": 10_000},
    )  # fmt: skip
    return None if best.x is None else {q: round(x) / parts for q, x in zip(pool, best.x, strict=False) if round(x)}


def find_groups(inputs: Sequence[Quantity], scale: Product, evidence: dict[Quantity, float]) -> list[Product]:
    """A complete set of dimensionless groups, one for each input that can have one, in the table's order.

    Each input is set against those before it, so no group follows from the others. Those with a reference come first,
    since they need no partner, and then the scale's.
    """
    groups: dict[Quantity, Product] = {}
    partners: list[Quantity] = []
    # Of b and d in a scale, the one whose exponent the groups must correct is the one that they are built on.
    left = {q: abs(evidence.get(q, 0) - scale.powers.get(q, 0)) for q in inputs}
    for q in sorted(inputs, key=lambda q: (not q.reference, q not in scale.powers, not q.positive, -left[q])):
        if q.reference:
            groups[q] = Product({q: 1}, 1 / (q.reference * q.size))
        elif not q.dimension:
            groups[q] = Product({q: 1}, 100 if _is_small(q) else 1)
        elif group := _plainest(q, partners):
            groups[q] = group
        if q.positive and q.dimension and (q in scale.powers or all(q.dimension != p.dimension for p in partners)):
            partners.append(q)
    found = {q: groups[q] for q in inputs if q in groups}
    return list(_with_mechanical_ratios(found, inputs).values())


def size_effect(length: Quantity, groups: Sequence[Product], factor: Floats, levels: Floats) -> float:
    """The power of a size or strength with which the factor goes while the groups stay fixed; 0 if none is clear."""
    terms = [np.log(g.values) if (g.values > 0).all() else g.values for g in groups]
    x = np.column_stack([np.ones(len(factor)), *terms, levels])
    if (spare := len(x) - x.shape[1] - 1) < 1 or not (factor > 0).all():
        return 0.0
    logs = np.log(np.column_stack([length.values, factor]))
    size, rest = (logs - x @ np.linalg.lstsq(x, logs)[0]).T
    if size.std() < 0.05:
        return 0.0
    power = float(size @ rest / (size @ size))
    error = np.linalg.norm(rest - power * size) / np.sqrt(spare * (size @ size))
    return power if abs(power) > max(_SIZE_EXPONENT, _SIZE_ERRORS * error) else 0.0


def _plainest(q: Quantity, partners: Sequence[Quantity]) -> Product | None:
    """The group of `q` with the fewest partners, then the simplest exponents, then the least scatter."""
    for count in range(1, min(len(partners), 5) + 1):
        found = []
        for chosen in combinations(partners, count):
            matrix = _dimensions([*chosen, q])
            powers = np.round(12 * np.linalg.lstsq(matrix[:, :-1], -matrix[:, -1])[0]) / 12
            if np.allclose(matrix @ [*powers, 1], 0):
                # An area is set against a length by its root, as in sqrt(A)/d.
                root = 2 if powers.tolist() == [-2] and q.positive else 1
                group = Product({q: 1 / root} | {p: x / root for p, x in zip(chosen, powers.tolist(), strict=True)})
                found.append(((np.count_nonzero(powers % 1), np.abs(powers).sum(), _scatter(group.values)), group))
        if found:
            return min(found, key=lambda pair: pair[0])[1]
    return None


def _with_mechanical_ratios(groups: dict[Quantity, Product], inputs: Sequence[Quantity]) -> dict[Quantity, Product]:
    """A small ratio joins the nearest ratio of stresses that is 0 on much the same rows, as in rho*fy/fc."""
    stresses = [q for q, group in groups.items() if q.dimension == STRESS and len(group.powers) == 2]
    ratios = [q for q in groups if not q.dimension and _is_small(q)]
    pairs = [(p, q) for p in ratios for q in stresses if np.mean((p.values == 0) == (q.values == 0)) >= 0.8]
    for p, q in sorted(pairs, key=lambda pair: abs(inputs.index(pair[0]) + 0.5 - inputs.index(pair[1]))):
        if p in ratios and q in stresses:
            # The reinforcement's stress is the larger, and belongs above the line.
            way = -1 if ((groups[q].values > 0) & (groups[q].values < 1)).all() else 1
            groups[q] = Product({p: 1} | {stress: way * power for stress, power in groups[q].powers.items()})
            ratios.remove(p)
            stresses.remove(q)
    return groups


def _scatter(values: Floats) -> float:
    return round(float(np.log(np.abs(values[values != 0])).std()), 4) if values.any() else 0.0


def _is_small(q: Quantity) -> bool:
    return bool(q.values.min() >= 0 and round(q.values.max(), 6) <= _SMALL)


def _dimensions(some: Sequence[Quantity]) -> Floats:
    """A row for each base unit, and a column for each quantity."""
    bases = sorted({base for q in some for base in q.dimension})
    return np.array([[q.dimension.get(base, 0) for q in some] for base in bases], dtype=np.float64)
