"""What a model knows about one column of its table."""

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


class Column(Struct, frozen=True, omit_defaults=True):
    """A column's names and, once it has been measured, its range.

    `levels` is None for numbers. For a category it lists the known levels; an empty tuple accepts any text,
    and `named` then lists the levels that a typed formula tests for, so that `Round` is still `round`.
    `typical` is the mean, or a category's commonest level. `missing` has the numbers, such as -200, that
    stood for a missing value in the table, and so do in any table to predict.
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

    @property
    def is_category(self) -> bool:
        return self.levels is not None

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
