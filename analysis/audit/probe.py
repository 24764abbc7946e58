"""A model over a box of inputs, with the samples and the proofs that every check shares."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from formulafit.analysis.ensemble import Ensemble
from formulafit.analysis.ranges import Box
from formulafit.core.columns import Column, Floats
from formulafit.core.formula import Formula, Node, evaluate
from formulafit.core.formula.bounds import Verdict, prove
from formulafit.core.formula.text import TextPrinter
from formulafit.core.model import Model

# At effort 1, a proof may bound this many nodes in all, and pass over this many for the price of their calls.
_BOUNDED_NODES, _VISITED_NODES = 1_500_000, 2500


class Probe:
    """`effort` scales every budget. They are counts, so that an audit gives the same result on any machine."""

    def __init__(self, model: Model, columns: Sequence[Column], effort: float) -> None:
        self.model, self.box, self.effort = model, Box(columns), effort
        self.ensemble = Ensemble(model.formula)
        self.formula = self.ensemble.outer
        self.generator = np.random.default_rng(0)
        # How many points one check may compute.
        cost = self.formula.size + 300 * len(self.ensemble.trees)
        self.budget = int(np.clip(effort * 1.5e8 / cost, 1000, effort * 350_000))
        count = min(self.budget // 4, int(4000 * effort))
        inner, outer = self.box.sample(count, self.generator), self.box.sample(count // 2, self.generator)
        # Faults gather on the edges and in the corners.
        pushed = self.generator.random(outer.shape) < self.generator.random((len(outer), 1)) * 1.3
        ends = np.where(self.generator.random(outer.shape) < 0.5, self.box.low, self.box.high)
        self.even = count
        self.points = np.vstack([inner, np.where(pushed, ends, outer)])
        self.values = self(self.points)
        finite = np.abs(self.values[np.isfinite(self.values)])
        # Smaller changes are rounding.
        self.noise = 1e-10 * float(np.median(finite)) if len(finite) else 0.0

    def __call__(self, points: Floats) -> Floats:
        return self.ensemble(self.box.values(points), len(points)) if len(points) else np.empty(0)

    @cached_property
    def real(self) -> Floats:
        """The model's own rows as points, in or out of the box."""
        data = self.model.data
        return np.empty((0, len(self.box.columns))) if data is None else self.box.points(data.values, len(data))

    @cached_property
    def typical(self) -> Floats:
        """The centres of the model's region: likely inputs that, unlike real rows, an example may show."""
        axes = [axis for axis in (self.model.region.axes if self.model.region else ()) if axis.level is None]
        points = self.points[: len(axes[0].centres) if axes else 0].copy()
        for axis in axes:
            if axis.header in self.box.index:
                points[:, self.box.index[axis.header]] = axis.centres[: len(points)]
        return np.clip(points, self.box.low, self.box.high)

    def part(self, node: Node) -> Callable[[Floats], Floats]:
        """A part of the formula, as a function of points."""
        formula = Formula(node, self.formula.steps)
        if not set(formula.headers) <= set(self.box.index):
            return lambda points: np.full(len(points), np.nan)
        return lambda points: evaluate(formula, self.box.values(points), len(points))

    def prove(
        self, claim: Formula, low: float = -math.inf, high: float = math.inf, columns: Sequence[Column] | None = None
    ) -> Verdict:
        share = self.effort * min(1, 6 / max(len(self.box.columns), 1)) / claim.size
        boxes = int(_BOUNDED_NODES * share / (2 * len(claim.headers) + 1))
        known = [*(columns or self.box.columns), *self.ensemble.trees]
        return prove(claim, known, low, high, max_boxes=boxes, max_rounds=min(int(_VISITED_NODES * share), 200))

    def point(self, verdict: Verdict) -> Floats:
        """A verdict's example, with the inputs that it leaves open taken from a sample."""
        given = {header: np.array([value], dtype=object) for header, value in (verdict.example or {}).items()}
        point = self.box.points(given, 1)[0]
        return np.where(np.isnan(point), self.points[0], point)

    def text(self, node: Node) -> str:
        text = TextPrinter(self.formula, self.model.symbols)(node).replace("\0", "")
        return text if len(text) <= 100 else f"{text[:97]}..."

    def amount(self, value: float, digits: int = 3) -> str:
        return f"{float(f'{value:.{digits}g}'):g} {self.model.target.unit}".strip()

    def crossings(self, function: Callable[[Floats], Floats], points: Floats, count: int) -> tuple[Floats, Floats]:
        """Pairs of points, as close as numbers can be and apart in one input, between which a sign changes."""
        values = function(points)
        above, below = points[values > 0][:count], points[values < 0][:count]
        if not len(above) or not len(below):
            return points[:0], points[:0]
        width = points.shape[1]
        above, below = (np.resize(side, (max(len(above), len(below)), width)) for side in (above, below))
        # Go from one to the other an input at a time, and keep the step on which the sign flips.
        path = np.where(np.tri(width + 1, width, -1, dtype=bool), below[:, None], above[:, None])
        signs = function(path.reshape(-1, width)).reshape(len(path), -1)
        pair, step = np.nonzero((signs[:, :-1] > 0) & (signs[:, 1:] <= 0) & ~self.box.whole)
        a, b = path[pair, step], path[pair, step + 1]
        for _ in range(56 if len(a) else 0):
            middle = (a + b) / 2
            positive = (function(middle) > 0)[:, None]
            a, b = np.where(positive, middle, a), np.where(positive, b, middle)
        return a, b
