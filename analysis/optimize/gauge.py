"""Formulas of a problem at their worst: throughout the weighing tolerance, and by all the evidence."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np

from formulafit.analysis.optimize.landscape import Landscape
from formulafit.analysis.optimize.terms import output, outputs_in
from formulafit.analysis.reach import Reach
from formulafit.core.columns import Column, Floats
from formulafit.core.formula import Formula
from formulafit.core.formula.intervals import Interval


class Gauge:
    """Called with points, it gives a row of bounds for each formula. A `nominal` one is taken at the point alone."""

    def __init__(self, landscape: Landscape, formulas: Sequence[Formula], nominal: Sequence[bool]) -> None:
        self.landscape, self._nominal = landscape, np.array(nominal, dtype=bool)
        self._plain = [f for f, plain in zip(formulas, nominal, strict=True) if plain]
        loose = [f for f, plain in zip(formulas, nominal, strict=True) if not plain]
        used = [sorted({found for f in group for found in outputs_in(f)}) for group in (self._plain, loose)]
        self._stated, self.outputs = used
        self._at, self._within = (
            Reach(group, [*landscape.box.columns, *(Column(output(*found), "") for found in outputs)])
            for group, outputs in zip((self._plain, loose), used, strict=True)
        )
        self.reaches = {name: landscape.evidence[name].reach for _, name in self.outputs}
        self.hears_results = landscape.problem.near_data

    def __call__(self, points: Floats, *, thorough: bool = False) -> Interval:
        least, most = np.empty((2, len(self._nominal), len(points)))
        plain = {found: self.landscape.output(*found, points) for found in self._stated}
        if self._plain:
            known = np.column_stack([points, *plain.values()])
            least[self._nominal] = most[self._nominal] = self._at(known, known).low
        low, high = self.landscape.tolerated(points)
        spans = {name: reach(low, high, thorough=thorough) for name, reach in self.reaches.items()}
        ends = [self._ends(k, name, points, spans[name], plain.get(("distance", name))) for k, name in self.outputs]
        low, high = np.column_stack([low, *(e.low for e in ends)]), np.column_stack([high, *(e.high for e in ends)])
        least[~self._nominal], most[~self._nominal] = self._within(low, high, thorough=thorough)
        return Interval(least, most)

    def opinions(
        self, kind: str, name: str, points: Floats, spans: Interval, distance: Floats | None = None
    ) -> dict[str, dict[str, Floats]]:
        """For each side of a model's output that matters, what each source says."""
        landscape, near = self.landscape, points if self.hears_results else None
        if distance is None and landscape.problem.near_data and landscape.models[name].region:
            distance = landscape.output("distance", name, points)
        sides = {"predicted": (), "banded": ("lower", "upper")}.get(kind, (kind,))
        return {s: landscape.evidence[name].opinions(s, spans, distance, near, margin=kind == s) for s in sides}

    def around(self, point: Floats) -> tuple[Self, Floats, Floats]:
        """A gauge that does not jump, and the ranges in which it holds: no further threshold comes within reach."""
        box, shares, held = self.landscape.box, self.landscape.tolerances, copy(self)
        (low,), (high,) = self.landscape.tolerated(point[None])
        found = {name: reach.around(low, high) for name, reach in self.reaches.items()}
        held.reaches, held.hears_results = {name: reach for name, (reach, _) in found.items()}, False
        least, most = np.where(box.whole, point, box.low), np.where(box.whole, point, box.high)
        for i, threshold in {*self._within.thresholds, *(pair for _, pairs in found.values() for pair in pairs)}:
            if i < len(point):
                clear = 1e-7 * (abs(threshold) or box.high[i] - box.low[i])
                if high[i] <= threshold:
                    most[i] = min(most[i], max(threshold / (1 + np.sign(threshold) * shares[i]) - clear, point[i]))
                elif low[i] > threshold:
                    least[i] = max(least[i], min(threshold / (1 - np.sign(threshold) * shares[i]) + clear, point[i]))
        return held, least, most

    def _ends(self, kind: str, name: str, points: Floats, spans: Interval, distance: Floats | None) -> Interval:
        if not (said := self.opinions(kind, name, points, spans, distance)):
            return Interval(spans.low[0], spans.high[0])
        ends = [(np.min if side == "lower" else np.max)([*found.values()], axis=0) for side, found in said.items()]
        return Interval(ends[0], ends[-1])


def judged(landscape: Landscape, points: Floats, formulas: Sequence[Formula]) -> Floats:
    """Things to keep low, a row each: a total as the weights stand, and anything that a model says at its worst."""
    return Gauge(landscape, formulas, [not outputs_in(formula) for formula in formulas])(points).high
