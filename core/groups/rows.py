"""A table's rows as the evidence for groups, and the arithmetic of groupings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from formulafit.core.columns import Floats, Ints, Mask, Values

# Grouping must leave something to split.
FEWEST_GROUPS, _LARGEST_SHARE = 3, 0.4


@dataclass(frozen=True, eq=False)
class Rows:
    """Columns as numbers, one array row a column, with NaN for a blank. A category's levels are numbered.

    Columns that rank the rows alike, such as an age and its logarithm, are one column with several `names`.
    """

    names: list[list[str]]
    text: Mask
    values: Floats
    codes: Ints
    y: Floats

    @classmethod
    def of(cls, columns: Mapping[str, Values], y: Floats) -> Self:
        alike: dict[bytes, list[tuple[str, Floats, Ints]]] = {}
        for name, cells in columns.items():
            values = as_numbers(cells)
            codes, blank = numbered(values), np.isnan(values)
            if codes[~blank].any():
                reverse = np.where(blank, codes, codes[~blank].max() - codes)
                alike.setdefault(min(codes.tobytes(), reverse.tobytes()), []).append((name, values, codes))
        kept = [max(twins, key=lambda twin: _skew(twin[1])) if twins[1:] else twins[0] for twins in alike.values()]
        return cls(
            [[name for name, _, _ in twins] for twins in alike.values()],
            np.array([columns[name].dtype.kind != "f" for name, _, _ in kept], dtype=bool),
            np.array([values for _, values, _ in kept]).reshape(-1, len(y)),
            np.array([codes for _, _, codes in kept], dtype=np.int64).reshape(-1, len(y)),
            y,
        )

    def __len__(self) -> int:
        return len(self.y)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows) and self._content == other._content

    def __hash__(self) -> int:
        return hash(self._content)

    @cached_property
    def _content(self) -> tuple[object, ...]:
        return repr(self.names), *(part.tobytes() for part in (self.text, self.values, self.codes, self.y))

    @cached_property
    def levels(self) -> Ints:
        return np.array([np.count_nonzero(np.bincount(codes)) for codes in self.codes], dtype=np.int64)

    @cached_property
    def keys(self) -> Values:
        """A random key for each cell's value. A row's key is their sum, so leaving a column out is a subtraction."""
        keys = np.random.default_rng(0).integers(0, 2**64, self.codes.max(initial=0) + 1, dtype=np.uint64)
        salts = np.random.default_rng(1).integers(0, 2**64, (len(self.codes), 1), dtype=np.uint64)
        return np.asarray(keys[self.codes] * (salts | np.uint64(1)))

    def key(self, columns: Mask) -> Values:
        return np.asarray(self.keys.sum(axis=0, where=columns[:, None]))

    def distinct(self, columns: Mask, rows: Mask | None = None) -> Self:
        """These columns alone, with each of their combinations once and its mean target. `rows` leaves some out."""
        index = np.arange(len(self)) if rows is None else np.flatnonzero(rows)
        _, first, groups = np.unique(self.key(columns)[index], return_index=True, return_inverse=True)
        cells = np.flatnonzero(columns)[:, None], index[first]
        names = [self.names[column] for column in np.flatnonzero(columns)]
        y = means(self.y[index], groups)
        return type(self)(names, self.text[columns], self.values[cells], self.codes[cells], y)

    def sample(self, size: int) -> Ints:
        """Some rows, which do not depend on the order of the rows or of the columns, or on their units."""
        if len(self) <= size:
            return np.arange(len(self))
        ranks = np.where(self.text[:, None], 0, self.codes + 1) * (self.levels[:, None] + 1)
        return np.argpartition((ranks * ranks % 1_000_003).sum(axis=0) * 2_654_435_761 % 2**32, size)[:size]


def as_numbers(cells: Values) -> Floats:
    if cells.dtype.kind == "f":
        return np.where(np.isfinite(cells), cells, np.nan)
    levels = {level: number for number, level in enumerate(sorted(set(cells.tolist()) - {None}))}
    return np.array([levels.get(cell, np.nan) for cell in cells.tolist()], dtype=np.float64)


def scaled(values: Floats) -> Floats:
    """Each column from 0 to 1."""
    values = values - np.nanmin(values, axis=-1, keepdims=True)
    spans = np.nanmax(values, axis=-1, keepdims=True)
    return np.asarray(values / np.where(spans > 0, spans, 1))


def numbered(keys: Values) -> Ints:
    """Equal keys get one number. A float's last digits, which arithmetic disturbs, do not count."""
    different, numbers = np.unique(keys, return_inverse=True)
    if keys.dtype.kind != "f":
        return numbers
    same = np.diff(different) <= 1e-13 * np.abs(different[1:])
    return np.append(0, np.cumsum(~same))[numbers]


def count(keys: Values) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(keys))))


def means(values: Floats, groups: Ints) -> Floats:
    return np.asarray(np.bincount(groups, values) / np.bincount(groups))


def splittable(groups: Ints) -> bool:
    sizes = np.bincount(groups)
    return len(sizes) >= FEWEST_GROUPS and sizes.max() <= _LARGEST_SHARE * len(groups)


def unevenness(groups: Ints) -> float:
    """1 for groups of one size. Mixes come near that, while a database's sources differ widely."""
    sizes = np.bincount(groups)
    return float(sizes @ sizes) * len(sizes) / len(groups) ** 2


def joined(groups: Ints, a: Ints, b: Ints) -> Ints:
    """`groups` with that of each row in `a` joined to that of its counterpart in `b`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(a)), (groups[a], groups[b])), shape=(groups.max() + 1,) * 2)
    return np.asarray(connected_components(links, directed=False)[1][groups], dtype=np.int64)


def united(groups: Ints, others: Ints) -> Ints:
    """Rows are together if they are in either grouping."""
    return joined(groups, np.arange(len(groups)), np.unique(others, return_index=True)[1][others])


def _skew(values: Floats) -> float:
    unit = scaled(np.unique(values[~np.isnan(values)]))
    return abs(float(unit.mean()) - 0.5)
