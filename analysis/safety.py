"""Characteristic and design values from tests, by the steps of EN 1990 Annex D (as recalled, not from its text)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Column, Floats
from formulafit.core.dataset import Dataset
from formulafit.core.formula import Compare, Formula, evaluate, walk
from formulafit.core.formula.calculus import derivative
from formulafit.core.formula.nodes import Ref, Var

SIGNIFICANCE = 0.05
# Shapiro and Wilk's p-value is known up to so many values.
_MOST_FOR_SHAPIRO = 5000


class Level(NamedTuple):
    """A fractile: its factor for endless tests, and the probability at which Student's t gives that for fewer."""

    name: str
    subscript: str
    k_infinite: float
    probability: float


# The design value is at 0.8 times a reliability index of 3.8.
LEVELS = CHARACTERISTIC, DESIGN = Level("characteristic", "k", 1.64, 0.95), Level("design", "d", 3.04, 0.999)


class Trend(NamedTuple):
    """Measured/predicted along an input, or with no `column` along the prediction.

    `low` and `high` are its medians in the lowest and highest third; for a category, the least and greatest level's.
    `p_value` allows for the number of trends that were looked for.
    """

    column: Column | None
    low: float
    high: float
    p_value: float


@dataclass(frozen=True, eq=False)
class Tests:
    """Results above 0, with predictions above 0 that were made without them. `v_rt` is the inputs' share of scatter."""

    data: Dataset
    predicted: Floats
    v_rt: float = 0.0

    @cached_property
    def b(self) -> float:
        return float(self.data.y @ self.predicted / (self.predicted @ self.predicted))

    @cached_property
    def deltas(self) -> Floats:
        return np.log(self.data.y / (self.b * self.predicted))

    @cached_property
    def v_delta(self) -> float:
        return math.sqrt(np.expm1(self.deltas.var(ddof=1)))

    @property
    def q(self) -> tuple[float, float, float]:
        """Q_δ, Q_rt and Q."""
        squares = self.v_delta**2, self.v_rt**2
        q_delta, q_rt, q = (math.sqrt(math.log1p(square)) for square in (*squares, sum(squares)))
        return q_delta, q_rt, q

    @property
    def mixes(self) -> int:
        return len(np.unique(self.data.groups))

    def k_n(self, level: Level) -> float:
        from scipy.special import stdtrit

        count = len(self.data)
        return float(stdtrit(count - 1, level.probability)) * math.sqrt(1 + 1 / count)

    def factor(self, level: Level) -> float:
        """On the prediction, to the four digits that its equation has."""
        q_delta, q_rt, q = self.q
        margin = (level.k_infinite * q_rt**2 + self.k_n(level) * q_delta**2) / q if q else 0.0
        return float(f"{self.b * math.exp(-margin - q**2 / 2):.4g}")

    def below(self, level: Level) -> int:
        """The tests that fall below the value."""
        return int(np.sum(self.data.y < self.factor(level) * self.predicted))

    def too_many_below(self, level: Level) -> bool:
        from scipy.special import bdtrc

        return bool(bdtrc(self.below(level) - 1, len(self.data), 1 - level.probability) < SIGNIFICANCE)

    @property
    def is_exact(self) -> bool:
        """Whether the errors are only those of rounding."""
        return self.v_delta < 1e-9

    @cached_property
    def lognormal_p(self) -> float:
        """Of Shapiro and Wilk's test of the errors' logarithms."""
        from scipy.stats import shapiro

        sample = np.random.default_rng(0).permutation(np.sort(self.deltas))[:_MOST_FOR_SHAPIRO]
        return math.nan if self.is_exact else float(shapiro(sample).pvalue)

    @cached_property
    def trends(self) -> list[Trend]:
        columns = [] if self.is_exact else [None, *self.data.inputs]
        found = [trend for column in columns if (trend := self._trend(column))]
        return [trend._replace(p_value=min(1.0, trend.p_value * len(found))) for trend in found]

    def _trend(self, column: Column | None) -> Trend | None:
        """By ranks. Rows of one mix err together, so the evidence is that of as many tests as there are mixes."""
        from scipy import stats

        x = self.data.values[column.header] if column else self.predicted
        known = ~column.blank(x) if column else np.isfinite(x)
        x, ratio, mixes = x[known], (self.data.y / self.predicted)[known], len(np.unique(self.data.groups[known]))
        if len(levels := np.unique(x)) < 2 or mixes < 3 or not np.ptp(ratio):
            return None
        if column and column.is_category:
            parts = sorted((ratio[x == level] for level in levels), key=np.median)
            p_value = stats.chi2.sf(stats.kruskal(*parts).statistic * mixes / len(x), len(levels) - 1)
        else:
            parts = [ratio[x <= np.quantile(x, 1 / 3)], ratio[x >= np.quantile(x, 2 / 3)]]
            rho = stats.spearmanr(x, ratio).statistic
            p_value = stats.beta.sf(rho**2, 0.5, (mixes - 2) / 2)
        return Trend(column, float(np.median(parts[0])), float(np.median(parts[-1])), float(p_value))


@np.errstate(all="ignore")
def input_scatter(formula: Formula, data: Dataset, variation: Mapping[str, float]) -> dict[str, float]:
    """Each input's part of V_rt: the root mean square over the rows of ∂ln r/∂ln X, times its own variation.

    A slope knows nothing of jumps, so for an input in a condition it is taken over one standard deviation each way.
    """
    found, jumping = {}, _in_conditions(formula)
    for header, cov in variation.items():
        x = data.values[header]
        if header in jumping:
            up, down = (evaluate(formula, {**data.values, header: x * np.exp(s * cov)}, len(x)) for s in (1, -1))
            change = (up - down) / 2
        else:
            change = np.where(x == 0, 0, evaluate(derivative(formula, header), data.values, len(x)) * x * cov)
        shares = change / evaluate(formula, data.values, len(x))
        shares = shares[np.isfinite(shares)]
        found[header] = math.sqrt(np.mean(shares**2)) if len(shares) else math.nan
    return found


def _in_conditions(formula: Formula) -> set[str]:
    steps = {step.name: step.node for step in formula.steps}
    waiting = [part for node in formula.nodes() if isinstance(node, Compare) for part in walk(node)]
    found = set()
    while waiting:
        if isinstance(node := waiting.pop(), Var):
            found.add(node.header)
        elif isinstance(node, Ref) and node.name in steps:
            waiting += walk(steps.pop(node.name))
    return found
