"""What a model knows about one column of its table."""

import math
import zlib
from collections import Counter
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
# Floats with NaN for a blank or, for a category, objects with None for a blank.
Values = NDArray[Any]

# The flag for such a prediction of a target that `is_positive`.
NOT_POSITIVE = "predicted at or below 0"

# An amount under this share of its mean is as good as none.
TRACE = 0.1


class Column(Struct, frozen=True, omit_defaults=True):
    """A column's names and, once it has been measured, its range.

    `levels` is None for numbers. For a category it lists the known levels; an empty tuple accepts any text,
    and `named` then lists the levels that a typed formula tests for, so that `Round` is still `round`.
    `typical` is the mean, or a category's commonest level. `missing` has the numbers, such as -200, that
    stood for a missing value in the table, and so do in any table to predict; likewise `zeros` has the
    marks, such as a blank, that stood for 0. `mark` is all that is kept of the one level of a constant category:
    one of 256 numbers, which tells most other levels from it. `written` is a symbol that was given with a sign,
    such as w/b, and so is not the plain name that `symbol` must be.
    """

    header: str
    symbol: str
    unit: str = ""
    levels: tuple[str, ...] | None = None
    low: float | None = None
    high: float | None = None
    typical: float | str | None = None
    named: tuple[str, ...] = ()
    missing: tuple[float, ...] = ()
    mark: int | None = None
    zeros: tuple[str, ...] = ()
    written: str = ""

    @property
    def is_category(self) -> bool:
        return self.levels is not None

    @property
    def has_traces(self) -> bool:
        """Whether it is positive, but comes so near to 0 that a mix may well do without it."""
        return isinstance(self.typical, float) and 0 < (self.low or 0) < TRACE * self.typical

    @property
    def is_positive(self) -> bool:
        """Whether every measured value was above 0."""
        return self.low is not None and self.low > 0

    def blank(self, values: Values) -> Mask:
        """Which of `values` are missing."""
        if self.is_category:
            return np.array([value is None for value in values], dtype=bool)
        return ~np.isfinite(values)

    def measured(self, values: Values) -> "Column":
        """This column with the range, or the levels, of `values`."""
        present = np.sort(values[~self.blank(values)])
        if not len(present):
            return self
        if self.is_category:
            counts = Counter(present.tolist())
            return replace(self, levels=tuple(sorted(counts)), typical=counts.most_common(1)[0][0])
        low, high = float(present[0]), float(present[-1])
        return replace(self, low=low, high=high, typical=float(np.clip(present.mean(), low, high)))

    def rough(self) -> "Column":
        """No more than a flag needs: no levels, and a range that is rounded outwards and so quotes no cell."""
        if self.levels is not None:
            mark = _mark(self.levels[0]) if len(self.levels) == 1 else self.mark
            return replace(self, levels=(), named=(), typical=None, mark=mark)
        if self.low is None or self.high is None or not 1e-300 < self.high - self.low < 1e300:
            return self
        digits = 1 - math.floor(math.log10(self.high - self.low) + 1e-6)
        low, high = round(self.low, digits), round(self.high, digits)
        low, high = low - 10.0**-digits * (low > self.low), high + 10.0**-digits * (high < self.high)
        rounded = replace(self, low=round(low, digits), high=round(high, digits))
        return self if rounded == self else rounded.rough()

    def beyond(self, values: Values) -> Mask:
        """Which of `values` lie outside the range, or are not the marked level."""
        if self.mark is not None:
            return np.array([value is not None and _mark(value) != self.mark for value in values], dtype=bool)
        if self.low is None or self.high is None:
            return np.zeros(len(values), dtype=bool)
        return (values < self.low) | (values > self.high)


def _mark(level: str) -> int:
    return zlib.crc32("".join(level.casefold().split()).encode(errors="replace")) % 256
