"""What a least-squares fit says of its terms. It is all sums over rows, so a model file can hold it."""

import math
from typing import Annotated

from msgspec import Meta, Struct

from formulafit.core.formula import Node


class Estimate(Struct, frozen=True, array_like=True, omit_defaults=True):
    """A coefficient. Its standard error is `spread` times the residual standard deviation."""

    value: float
    spread: Annotated[float, Meta(gt=0)]
    inflation: float | None = None
    p_by_mix: float | None = None


class Source(Struct, frozen=True, array_like=True, omit_defaults=True):
    """A sum of squares, with its degrees of freedom."""

    squares: Annotated[float, Meta(ge=0)]
    freedom: Annotated[int, Meta(ge=0)]
    p_by_mix: float | None = None

    @property
    def mean(self) -> float:
        return self.squares / self.freedom if self.freedom else math.nan


class Coding(Struct, frozen=True, array_like=True):
    """The values of a factor that are −1 and +1 in coded units."""

    factor: Node
    low: float
    high: float


class Regression(Struct, frozen=True, omit_defaults=True):
    """`actual` and `coded` follow the formula's terms, with the intercept last, and `effects` their effects.

    `coded` is empty if centring would change the terms. `pure` is the scatter among rows with equal inputs, and
    `press` the sum of squared leave-one-out errors. `departs` says that the formula's own coefficients differ from
    these by more than their usual rounding. `span` is the range of the fitted values. Each `p_by_mix` is given only if
    the rows of a mix share their error.
    """

    model: Source
    residual: Source
    pure: Source
    press: float | None
    mean: float
    effects: tuple[Source, ...]
    actual: tuple[Estimate, ...]
    coded: tuple[Estimate, ...]
    codings: tuple[Coding, ...]
    departs: bool = False
    span: float = 0.0
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (self.total.mean > 0 and len(self.actual) == self.model.freedom + 1):
            raise ValueError("its regression's statistics do not add up")

    @property
    def total(self) -> Source:
        return Source(self.model.squares + self.residual.squares, self.model.freedom + self.residual.freedom)

    @property
    def lack_of_fit(self) -> Source | None:
        freedom = self.residual.freedom - self.pure.freedom
        testable = freedom > 0 and self.pure.freedom > 0
        return Source(max(self.residual.squares - self.pure.squares, 0), freedom) if testable else None

    @property
    def deviation(self) -> float:
        """NaN where no scatter is left to test against."""
        return math.sqrt(self.residual.mean) or math.nan

    @property
    def r2(self) -> float:
        return self.model.squares / self.total.squares

    @property
    def adjusted_r2(self) -> float:
        return 1 - self.residual.mean / self.total.mean

    @property
    def predicted_r2(self) -> float:
        return math.nan if self.press is None else 1 - self.press / self.total.squares


def f_test(source: Source, error: Source) -> tuple[float, float]:
    """F and p."""
    from scipy.special import fdtrc

    ratio = source.mean / (error.mean or math.nan)
    return ratio, float(fdtrc(source.freedom, error.freedom, ratio))
