"""Rows as a designed experiment: their factors in coded units, and their replicates."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from formulafit.core.columns import Floats, Ints
from formulafit.core.dataset import Dataset
from formulafit.core.formula import Formula, IsIn, Node, Step, evaluate
from formulafit.core.formula.terms import factors, parents, product
from formulafit.core.groups.standard import numbered_rows
from formulafit.core.scoring.regression import Coding, Source

# Values within this share of the range are one level, rounded or weighed differently.
_SAME_LEVEL = 0.01


class Design:
    """`steps` define the derived inputs."""

    def __init__(self, data: Dataset, steps: tuple[Step, ...]) -> None:
        self.data, self._steps = data, steps
        self._values: dict[Node, Floats] = {}
        self._codings: dict[Node, Coding] = {}

    def values(self, factor: Node) -> Floats:
        if factor not in self._values:
            self._values[factor] = evaluate(Formula(factor, self._steps), self.data.values, len(self.data))
        return self._values[factor]

    def has(self, factor: Node) -> bool:
        """Whether it has a value on every row."""
        known = self.data.values.keys() >= set(Formula(factor, self._steps).headers)
        return known and bool(np.isfinite(self.values(factor)).all())

    def coding(self, factor: Node) -> Coding:
        if factor not in self._codings:
            self._codings[factor] = Coding(factor, *_unit_levels(self.values(factor)))
        return self._codings[factor]

    @cached_property
    def pure_error(self) -> Source:
        """Among rows that are equal in every input, whether or not a formula uses it."""
        cells = (self.data.values[c.header].astype(str if c.is_category else float) for c in self.data.inputs)
        runs = numbered_rows(np.column_stack([np.unique(column, return_inverse=True)[1] for column in cells]))
        return Source(float(np.sum(within(self.data.y, runs) ** 2)), len(runs) - int(runs.max()) - 1)


class Coded:
    """The columns of some terms in coded units, the intercept's last.

    A factor is centred only if each term has its parent without that factor: otherwise the fit would change. A
    category is centred on the plain mean of its levels, as for sums of squares of type III.
    """

    def __init__(self, design: Design, terms: Sequence[Node]) -> None:
        self._design = design
        self._parts = [*map(factors, terms), []]
        self._positions = {product(parts): at for at, parts in enumerate(self._parts)}
        self.factors = list(dict.fromkeys(factor for parts in self._parts for factor in parts))
        self.uncentred = {f for term in terms for f, rest in parents(term).items() if rest not in self._positions}
        self._levels = Counter(factor.header for factor in self.factors if isinstance(factor, IsIn))
        self.matrix = np.column_stack([self.column(parts) for parts in self._parts])

    def column(self, parts: Sequence[Node]) -> Floats:
        found = np.ones(len(self._design.data))
        for factor in parts:
            centre, unit = self._scale(factor)
            found *= (self._design.values(factor) - centre) / unit
        return found

    def to_actual(self) -> Floats:
        """The matrix that turns coded coefficients into those of the formula: each product, multiplied out."""
        change = np.zeros((len(self._parts),) * 2)
        for at, parts in enumerate(self._parts):
            expanded: list[tuple[list[Node], float]] = [([], 1.0)]
            for factor in parts:
                centre, unit = self._scale(factor)
                shifted = [(kept, -weight * centre / unit) for kept, weight in expanded if centre]
                expanded = [([*kept, factor], weight / unit) for kept, weight in expanded] + shifted
            for kept, weight in expanded:
                change[self._positions[product(kept)], at] += weight
        return change

    def _scale(self, factor: Node) -> tuple[float, float]:
        if isinstance(factor, IsIn):
            centre, unit = 1 / (self._levels[factor.header] + 1), 1.0
        else:
            coding = self._design.coding(factor)
            centre, unit = (coding.low + coding.high) / 2, (coding.high - coding.low) / 2 or 1.0
        return 0.0 if factor in self.uncentred else centre, unit


def within(values: Floats, groups: Ints) -> Floats:
    """Each value less its group's mean. Equal values give exactly 0."""
    apart = values - values[np.unique(groups, return_index=True)[1]][groups]
    return apart - (np.bincount(groups, apart) / np.bincount(groups))[groups]


def _unit_levels(values: Floats) -> tuple[float, float]:
    """The ends of the range, or the factorial levels of a central composite design, whose ends are axial points."""
    ordered = np.sort(values)
    close = _SAME_LEVEL * (ordered[-1] - ordered[0])
    starts = np.flatnonzero(np.diff(ordered) > close) + 1
    if len(starts) == 4 and all(np.ptp(level) <= close for level in np.split(ordered, starts)):
        below, low, centre, high, above = np.split(ordered, starts)
        first, middle, last = (float(level[len(level) // 2]) for level in (low, centre, high))
        if 2 * len(below) <= len(low) and 2 * len(above) <= len(high) and abs(first + last - 2 * middle) <= 2 * close:
            return first, last
    return float(ordered[0]), float(ordered[-1])
