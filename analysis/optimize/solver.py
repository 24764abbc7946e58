"""The search: differential evolution looks around, and SLSQP finishes within each promising smooth region."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from formulafit.analysis.optimize.descent import descend
from formulafit.analysis.optimize.gauge import Gauge
from formulafit.analysis.optimize.landscape import Landscape
from formulafit.analysis.optimize.terms import Limit, outputs_in
from formulafit.core.columns import Floats
from formulafit.core.formula import Formula

# Aims and limits are measured in their spreads over the ranges.
_TOLERANCE, _EXACT_TOLERANCE = 1e-10, 1e-7
# The price of breaking a limit; the margin that keeps rounding from doing so; and how near a miss earns the next
# attempt. Limits that leave no room between them cannot spare a margin.
_ATTEMPTS = ((30.0, 1e-7, 0.1), (1000.0, 1e-6, 1e-5), (1000.0, 0.0, 0.0))
_PENALTY, _UNDEFINED = 10.0, 1e3
_STEP = 1e-7
_POPULATION = 100


class Effort(NamedTuple):
    """How many leaves and other starts to descend from, how long to evolve, and which share of the pool to try."""

    regions: int
    starts: int
    generations: int
    stride: int


THOROUGH, QUICK, GLANCE = Effort(12, 6, 40, 1), Effort(4, 3, 10, 2), Effort(2, 1, 0, 6)


class Answer(NamedTuple):
    """Answers sort from the best: `violation` is 0 for one that meets every limit."""

    violation: float
    value: float
    point: tuple[float, ...]


class Search:
    """The least of `aim` under some limits."""

    def __init__(self, landscape: Landscape, aim: Formula, limits: Sequence[Limit]) -> None:
        self.landscape, self.box = landscape, landscape.box
        formulas = [aim, *(limit.slack for limit in limits)]
        self.gauge = Gauge(landscape, formulas, [not outputs_in(aim), *(limit.nominal for limit in limits)])
        self.exact = np.array([limit.exact for limit in limits], dtype=bool)
        self.scales = np.array([_spread(row) for row in landscape.at(landscape.pool[::8], formulas)])
        self.span = np.where(self.box.high > self.box.low, self.box.high - self.box.low, 1.0)
        self._forest = any(landscape.evidence[name].alone.trees > 1 for name in self.gauge.reaches)
        self._equations = [limit.slack for limit in limits if limit.exact and not outputs_in(limit.slack)]
        self._correction = self._newton_step() if self._equations else None

    def best(self, effort: Effort, known: Sequence[Answer] = (), *, any_will_do: bool = False) -> Answer:
        pool = self._repaired(self.landscape.pool[:: effort.stride])
        pool = pool[np.argsort(self._merit(pool), kind="stable")]
        starts = [np.array(point) for point in dict.fromkeys(answer.point for answer in known)]
        best = min(self.answers(np.array([*starts, *pool[:100]])))
        if (any_will_do and not best.violation) or (self.box.low == self.box.high).all():
            return best
        if self._forest:
            # A forest's smooth regions are specks, so there evolution does the work.
            effort = Effort(1, 1, 2 * effort.generations + 10, effort.stride)
        starts += self._evolved(np.array([*starts, *pool[: _POPULATION - len(starts)]]), effort.generations)
        for start in [*starts, *self._varied(pool[:500], effort)]:
            best = min(best, self.polished(start))
            if any_will_do and not best.violation:
                return best
        # Evolution can follow the edge that real results draw, and cross into the leaves next to the best point.
        around = pool[np.argsort(np.linalg.norm((pool - best.point) / self.span, axis=1))[:_POPULATION]]
        around = best.point + (around - best.point) * np.linspace(0, 1, len(around))[:, None] ** 0.5
        return min([best, *map(self.polished, self._evolved(around, effort.generations))])

    def safe_near(self, point: Floats) -> Answer:
        """For a point that fails at a corner of the tolerance: the best that passes, by descent or by backing off."""
        pool = self._repaired(self.landscape.pool)
        safe = np.array(min(self.answers(pool[np.argsort(self._merit(pool))[:100]], thorough=True)).point)
        way = point + np.where(self.box.whole, 0, safe - point) * np.geomspace(1e-4, 1, 100)[:, None]
        return min(self.polished(point, thorough=True), *self.answers(way, thorough=True))

    def answers(self, points: Floats, play: Floats | float = 0, *, thorough: bool = False) -> list[Answer]:
        """`play` is how far each equation may be off."""
        value, shortfall = self.measured(points, thorough=thorough)
        allowed = np.where(self.exact, np.maximum(play, _EXACT_TOLERANCE), _TOLERANCE)[:, None]
        violation = np.where(shortfall > allowed, shortfall, 0).sum(axis=0) + np.where(np.isnan(value), _UNDEFINED, 0)
        return list(map(Answer, violation.tolist(), np.nan_to_num(value).tolist(), map(tuple, points.tolist())))

    def measured(self, points: Floats, *, thorough: bool = False) -> tuple[Floats, Floats]:
        """The aim at each point, and how far it falls short of each limit."""
        found = self._worst(self.gauge, points, thorough)
        shortfall = np.where(self.exact[:, None], np.abs(found[1:]), np.maximum(-found[1:], 0))
        return found[0], np.nan_to_num(shortfall, nan=_UNDEFINED)

    def _worst(self, gauge: Gauge, points: Floats, thorough: bool) -> Floats:
        found = gauge(points, thorough=thorough)
        return np.vstack([found.high[0], found.low[1:]]) / self.scales[:, None]

    def _merit(self, points: Floats) -> Floats:
        value, shortfall = self.measured(points)
        return np.nan_to_num(value, nan=1e300) + _PENALTY * shortfall.sum(axis=0)

    def _newton_step(self) -> Floats:
        """How to move to undo the equations' errors: exact for linear ones, and a fair guess for others."""
        moves = np.diag(np.where(self.box.whole, 0, self.box.high - self.box.low))
        found = self.landscape.at(self.landscape.pool[0] + np.vstack([0 * moves[0], 1e-6 * moves]), self._equations)
        return moves @ np.linalg.pinv(np.nan_to_num((found[:, 1:] - found[:, :1]) / 1e-6), 1e-8)

    def _repaired(self, points: Floats) -> Floats:
        """Points moved towards the equations, which random points never meet."""
        if self._correction is None:
            return points
        for _ in range(3):
            errors = np.nan_to_num(self.landscape.at(points, self._equations))
            points = np.clip(points - (self._correction @ errors).T, self.box.low, self.box.high)
        return points

    def _evolved(self, population: Floats, generations: int) -> list[Floats]:
        from scipy.optimize import differential_evolution

        if not generations:
            return []
        free = self.box.low < self.box.high

        def points(columns: Floats) -> Floats:
            full = np.tile(self.box.low, (columns.shape[1], 1))
            full[:, free] = columns.T
            return self._repaired(np.clip(full, self.box.low, self.box.high))

        found = differential_evolution(
            lambda columns: self._merit(points(columns)), np.column_stack([self.box.low, self.box.high])[free],
            strategy="randtobest1bin", maxiter=generations, tol=0, seed=0, polish=False, init=population[:, free],
            updating="deferred", integrality=self.box.whole[free], vectorized=True,
        )  # fmt: skip
        return list(points(found.x[:, None]))

    def _varied(self, pool: Floats, effort: Effort) -> list[Floats]:
        """From points in order of merit, the best of each leaf and category, and the best few that lie apart."""
        leaves = [self.landscape.evidence[name].alone.leaves(pool) for name in self.gauge.reaches if not self._forest]
        keys = [np.zeros(len(pool)), *pool[:, self.box.whole].T, *leaves]
        firsts = np.sort(np.unique(np.column_stack(keys), axis=0, return_index=True)[1])
        chosen, far = firsts[: effort.regions].tolist(), np.ones(len(pool), dtype=bool)
        for count in range(effort.starts):
            chosen.append(int(far.argmax()))
            # The later starts lie further apart, to reach other valleys.
            far &= np.linalg.norm((pool - pool[chosen[-1]]) / self.span, axis=1) > 0.1 + 0.02 * count
        return [pool[index] for index in dict.fromkeys(chosen)]

    def polished(self, start: Floats, *, thorough: bool = False) -> Answer:
        """The best point that SLSQP reaches from `start` without bringing a further jump within the tolerance."""
        gauge, least, most = self.gauge.around(start)
        best, free = self.answers(start[None], thorough=thorough)[0], least < most
        if not free.any():
            return best
        span = self.span[free]
        low, high = least[free] / span, most[free] / span

        def placed(scaled: Floats) -> Floats:
            points = np.tile(least, (len(scaled), 1))
            points[:, free] = scaled * span
            return points

        @lru_cache(maxsize=2)
        def computed(key: bytes) -> tuple[Floats, Floats]:
            """Every formula's value and slopes, from one batch of points."""
            here = np.frombuffer(key)
            steps = np.where(here + _STEP <= high, _STEP, -_STEP)
            found = self._worst(gauge, placed(np.vstack([here, here + np.diag(steps)])), thorough)
            values = np.nan_to_num(found[:, 0], nan=-_UNDEFINED)
            values[0] = 1e9 if np.isnan(found[0, 0]) else values[0]
            return values, np.nan_to_num((found[:, 1:] - found[:, :1]) / steps)

        here = np.clip(start[free] / span, low, high)
        for price, margin, nearly in _ATTEMPTS:
            here = descend(computed, here, low, high, np.append(False, self.exact), price, margin)
            point = placed(here[None])
            point = np.where(point - least < 1e-9 * self.span, least, point)
            point = np.where(most - point < 1e-9 * self.span, most, point)
            # The descent is blind to the real results, so the best may lie on the way there.
            way = point + (start - point) * np.linspace(0, 1, 12)[:, None] ** 2
            best = min(best, *self.answers(way, thorough=thorough))
            values = computed(here.tobytes())[0][1:]
            missed = np.where(self.exact, np.abs(values) - _EXACT_TOLERANCE, -values).max(initial=0)
            if not 0 < missed < nearly:
                break
        return best


def _spread(values: Floats) -> float:
    values = values[np.isfinite(values)]
    if not len(values):
        return 1.0
    low, high = np.quantile(values, [0.16, 0.84])
    return float((high - low) / 2 or np.ptp(values) or abs(high) or 1.0)
