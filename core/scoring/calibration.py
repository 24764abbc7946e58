"""What a model needs to put a conformal interval around a prediction."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from formulafit.core.columns import Column, Floats
from formulafit.core.constraints import Constraints
from formulafit.core.errors import FormulaFitError

# The ends of an interval, and the one-sided bounds.
Side = Literal["from", "to", "lower", "upper"]

# Factors are kept at these levels, and not the errors themselves, from which measurements would follow.
LEVELS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.875, 0.9, 0.925, 0.95, 0.96, 0.975, 0.98, 0.99, 0.995, 0.999)

_CURE = "Run `formulafit calibrate` on it, with new test results or without"


class Limit(NamedTuple):
    """For a prediction p: `p + factor*(floor + slope*|p|)`, at least `ratio*p` and `lowest`, at most `highest`.

    An impossible p is first moved to the nearest possible value, or its interval would shrink to a point.
    """

    factor: float
    floor: float
    slope: float
    ratio: float | None = None
    lowest: float | None = None
    highest: float | None = None

    def value(self, predicted: Floats | float) -> Floats:
        ends = -np.inf if self.lowest is None else self.lowest, np.inf if self.highest is None else self.highest
        predicted = np.clip(predicted, *ends)
        limit = predicted + self.factor * (self.floor + self.slope * np.abs(predicted))
        if self.ratio is not None:
            limit = np.maximum(limit, self.ratio * predicted)
        return np.clip(limit, *ends)


class Calibration(Struct, frozen=True, omit_defaults=True):
    """Quantiles of the errors on rows that a formula was not fitted on, in units of `floor + slope*|prediction|`.

    `either`, `below` and `above` hold a factor for each of `LEVELS` that `groups` groups of rows can support.
    `ratio`, `lowest` and `highest` keep a limit among the values that the target can take: see `Limit`.
    `sd`, `known` and `repeat` are for a check of new results: see `Yardstick`.
    """

    floor: float
    slope: float
    groups: int
    either: tuple[float, ...]
    below: tuple[float, ...]
    above: tuple[float, ...]
    ratio: float | None = None
    lowest: float | None = None
    highest: float | None = None
    sd: float | None = None
    known: float | None = None
    repeat: float | None = None

    def __post_init__(self) -> None:
        if min(self.floor, self.slope) < 0 or not len(self.either) == len(self.below) == len(self.above) <= len(LEVELS):
            raise ValueError("its calibration is inconsistent")

    @classmethod
    def of(
        cls, floor: float, slope: float, errors: Sequence[float] | Floats, groups: int = 0, effective: int = 0
    ) -> Self:
        """From scaled errors (measured - predicted) of `groups` groups, worth `effective` independent errors."""
        signed = np.asarray(errors, dtype=np.float64)
        groups = groups or len(signed)
        levels = np.array([level for level in LEVELS if groups >= _groups_for(level)])
        # The conformal (n + 1)/n counts independent errors, not rows.
        ranks = len(signed) * levels * (1 + 1 / max(effective, groups))

        def factors(scores: Floats) -> tuple[float, ...]:
            # Rounding the rank up would turn 90% into 94% on 16 rows. Interpolating keeps the level.
            return tuple(float(f"{q:.4g}") for q in np.interp(ranks, np.arange(len(scores)) + 1, np.sort(scores)))

        return cls(floor, slope, groups, factors(np.abs(signed)), factors(-signed), factors(signed))

    def within(self, target: Column, constraints: Constraints) -> Self:
        """With limits that stay inside the user's bounds, and above 0 if every measurement does."""
        lowest = constraints.lower
        if target.low is not None and target.low >= 0 and (lowest is None or lowest == 0):
            lowest = float(f"{target.low / 1000:.1g}")
        ratio = self.ratio if lowest is not None and lowest >= 0 else None
        return replace(self, ratio=ratio, lowest=lowest, highest=constraints.upper)

    def limit(self, side: Side, level: float) -> Limit | None:
        """One end of the interval, or the bound, that holds this share of new measurements; None for too few groups."""
        count = len(self.either)
        if not count or checked_level(level) > LEVELS[count - 1]:
            return None
        if side in ("from", "to"):
            factor = np.interp(level, (0, *LEVELS[:count]), (0, *self.either))
        elif level < 0.5:
            return self.limit("upper" if side == "lower" else "lower", 1 - level)
        else:
            factor = np.interp(level, LEVELS[:count], self.below if side == "lower" else self.above)
        signed = float(f"{-factor if side in ('from', 'lower') else factor:.4g}")
        return Limit(signed, self.floor, self.slope, self.ratio if signed < 0 else None, self.lowest, self.highest)


def required_limit(calibration: Calibration | None, side: Side, level: float) -> Limit:
    """`Calibration.limit`, or an error that says why there is none."""
    if calibration is None:
        raise FormulaFitError(f"This model has no errors on unseen rows to base an interval on. {_CURE}.")
    if limit := calibration.limit(side, level):
        return limit
    kept = next((known for known in LEVELS if known >= max(level, 1 - level)), None)
    if kept is None:
        raise FormulaFitError(f"Limits go up to {LEVELS[-1]:.1%}, not {level * 100:g}%. Choose a lower level.")
    raise FormulaFitError(
        f"There are too few rows for a {level * 100:g}% limit: it needs {_groups_for(kept)} unseen mixes or "
        f"specimens, and this model has {calibration.groups}. {_CURE}; or choose a lower level."
    )


def checked_level(level: float) -> float:
    if isinstance(level, str) or not 0 < level < 1:
        raise FormulaFitError(f"level must lie between 0 and 1, such as 0.9 for 90%, not {level!r}.")
    return level


def _groups_for(level: float) -> int:
    return math.ceil(level / (1 - level) - 1e-9)
