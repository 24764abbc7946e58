"""Ranges of inputs as users give them: `(300, 600)`, `28`, `"300..600"`, `["round", "square"]`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from formulafit.core.columns import Column, Floats, Values
from formulafit.core.errors import FormulaFitError, unknown
from formulafit.core.formula import Formula, IsIn
from formulafit.core.formula.naming import named_column
from formulafit.core.table import find_column, name_key


def read_span(given: Any, what: str) -> tuple[float, float]:
    """The two ends of a range. One number is both, and an end that is left out is infinite."""
    ends = given.split("..") if isinstance(given, str) else list(given) if np.iterable(given) else [given]
    try:
        low, high = ends * 2 if len(ends) == 1 and ends[0] not in (None, "") else ends
        span = -math.inf if low in (None, "") else float(low), math.inf if high in (None, "") else float(high)
        if span[0] <= span[1] and span[0] < math.inf and span[1] > -math.inf and not isinstance(given, bool | Mapping):
            return span
    except (TypeError, ValueError):
        pass
    raise FormulaFitError(f"{what} must be a number, or a low end and a high end such as 300..600; not {given!r}.")


def read_levels(given: Any, column: Column) -> tuple[str, ...]:
    """The chosen levels of a category, as the column spells them."""
    known = {name_key(level): level for level in column.levels or ()}
    if isinstance(given, str) and name_key(given) not in known:
        given = given.split(",")
    listed = [given] if isinstance(given, str) or not np.iterable(given) else given
    texts = [f"{level:g}" if isinstance(level, float) else str(level).strip() for level in listed]
    for text in texts or [""]:
        if not text or (known and name_key(text) not in known):
            raise unknown(f"{column.header} level", text, known.values())
    return tuple(dict.fromkeys(known.get(name_key(text), text) for text in texts))


def with_ranges(columns: Sequence[Column], ranges: Mapping[str, Any] | None) -> tuple[Column, ...]:
    """`columns` with the given ranges in place of their own. An end that is left out stays as it is."""
    changed = {column.header: column for column in columns}
    for name, given in (ranges or {}).items():
        column = named_column(name, columns) or changed[find_column(list(changed), name)]
        if column.is_category:
            levels = read_levels(given, column)
            typical = column.typical if column.typical in levels else levels[0]
            changed[column.header] = replace(column, levels=levels, typical=typical)
            continue
        ends = read_span(given, f"The range of {name}")
        low, high = (own if math.isinf(end) else end for end, own in zip(ends, (column.low, column.high), strict=True))
        if low is None or high is None or not -1e150 < low <= high < 1e150:
            raise FormulaFitError(f"The range of {name} needs both ends, the lower first, such as 300..600.")
        inside = isinstance(column.typical, float) and low <= column.typical <= high
        changed[column.header] = replace(
            column, low=low, high=high, typical=column.typical if inside else (low + high) / 2
        )
    return tuple(changed.values())


def with_open_levels(column: Column, *formulas: Formula) -> Column:
    """A typed formula's category accepts any text: it gets the levels that are tested, and one for all others."""
    if column.levels != ():
        return column
    tests = [node for f in formulas for node in f.nodes() if isinstance(node, IsIn) and node.header == column.header]
    return replace(column, levels=(*dict.fromkeys(level for test in tests for level in test.levels), "(any other)"))


class Box:
    """The ranges of some columns. A point in it is a row of numbers, in which a category is its level's number."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = tuple(columns)
        self.index = {column.header: i for i, column in enumerate(columns)}
        self.whole = np.array([column.is_category for column in columns], dtype=bool)
        self.low = np.array([0 if c.levels else c.low for c in columns], dtype=np.float64)
        self.high = np.array([len(c.levels) - 1 if c.levels else c.high for c in columns], dtype=np.float64)

    def values(self, points: Floats) -> dict[str, Values]:
        """The points as arrays by header."""
        return {
            c.header: np.array(c.levels, dtype=object)[np.rint(found).astype(int)] if c.levels else found
            for c, found in zip(self.columns, np.ascontiguousarray(points.T), strict=True)
        }

    def points(self, values: Mapping[str, Values], rows: int) -> Floats:
        """The inverse of `values`, with NaN for a column that is missing or a level that is not in the box."""
        points = np.full((rows, len(self.columns)), np.nan)
        for i, column in enumerate(self.columns):
            if column.header in values and column.levels:
                for number, level in enumerate(column.levels):
                    points[values[column.header] == level, i] = number
            elif column.header in values:
                points[:, i] = values[column.header]
        return points

    def example(self, point: Floats) -> dict[str, float | str]:
        return {header: found.tolist()[0] for header, found in self.values(point[None]).items()}

    def holds(self, points: Floats) -> Values:
        return np.asarray(((points >= self.low) & (points <= self.high)).all(axis=1))

    def sample(self, count: int, generator: np.random.Generator) -> Floats:
        """Evenly spread points, on round numbers so that they make readable examples."""
        span = self.high - self.low
        shares = generator.random((count, len(span)))
        decimals = 2 - np.floor(np.log10(np.where(span > 0, span, 1.0))).astype(int)
        points = self.low + shares * span
        for i, places in enumerate(decimals):
            points[:, i] = np.floor(shares[:, i] * (span[i] + 1)) if self.whole[i] else points[:, i].round(places)
        return np.clip(points, self.low, self.high)
