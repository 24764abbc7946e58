"""Recognising the mixes that a formula was fitted on, without keeping them.

A mix leaves a short mark, made from its recipe and never from a result. One in `CHANCE` of all other recipes matches
a mark too, so a search through the possible recipes drowns in false hits.
"""

import hashlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from formulafit.core.columns import Column, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError

CHANCE = 1000
# Numbers count as equal within this share, which saving a table again does not change.
_PRECISION = 1e-4
# A column is swept, like an age, if this share of its scatter lies within the groups.
_SWEPT = 0.001

Keys = NDArray[np.uint64]


class Marks(Struct, frozen=True):
    """`headers` make up a recipe. `gaps` are the steps from each mark to the next, as 16-bit numbers."""

    headers: tuple[str, ...]
    gaps: bytes

    def __post_init__(self) -> None:
        if not self.headers or not self.gaps or len(self.gaps) % 2:
            raise ValueError("its marks of the fitted rows are inconsistent")

    @classmethod
    def of(cls, data: Dataset, headers: Sequence[str]) -> Self:
        distinct = np.unique(keys(data, headers))
        marks = np.sort(distinct % np.uint64(CHANCE * len(distinct)))
        return cls(tuple(headers), np.diff(marks, prepend=np.uint64(0)).astype("<u2").tobytes())

    def match(self, data: Dataset, fitted: Dataset | None = None) -> Mask:
        """Which rows of `data` have a marked recipe. If `fitted` holds the marked rows, none matches by chance."""
        present = [header for header in self.headers if header in data.values]
        at_hand = fitted is not None and len(fitted) > 0 and set(self.headers) <= set(fitted.values)
        if fitted is not None and at_hand and present and Marks.of(fitted, self.headers) == self:
            return np.isin(keys(data, present), keys(fitted, present))
        if lacking := [header for header in self.headers if header not in present]:
            raise FormulaFitError(
                f"Without the column {', '.join(map(repr, lacking))}, rows that the formula was fitted on cannot be "
                "told from new ones. Add it to the table."
            )
        marks = np.cumsum(np.frombuffer(self.gaps, "<u2"), dtype=np.uint64)
        return np.isin(keys(data, present) % np.uint64(CHANCE * len(marks)), marks)


def recipe(data: Dataset, columns: Sequence[Column]) -> list[str]:
    """The headers of the columns that a group's rows share, if those tell the groups apart; otherwise all."""
    _, member, sizes = np.unique(data.groups, return_inverse=True, return_counts=True)
    shared = []
    for column in columns:
        cells = data.values[column.header]
        x = np.unique(cells, return_inverse=True)[1] if column.is_category else cells / (np.abs(cells).max() or 1)
        if np.var(x - (np.bincount(member, x) / sizes)[member]) <= _SWEPT * np.var(x) + 1e-24:
            shared.append(column.header)
    telling = 2 * len(shared) >= len(columns) and len(np.unique(keys(data, shared))) >= 0.9 * len(sizes)
    return shared if shared and telling else [column.header for column in columns]


def keys(data: Dataset, headers: Sequence[str]) -> Keys:
    """A number for each row that depends only on its cells under `headers`, in whatever order."""
    found = np.zeros(len(data), dtype=np.uint64)
    for header in headers:
        cells = data.values[header]
        if cells.dtype == object:
            levels, member = np.unique(cells.astype(str), return_inverse=True)
            codes = np.array([digest(level) for level in levels], dtype=np.uint64)[member]
        else:
            steps = np.round(np.log(np.nan_to_num(np.abs(cells)) + 1e-300) / _PRECISION).astype(np.int64)
            codes = (2 * steps + (cells < 0)).view(np.uint64)
        found += _scrambled(codes + np.uint64(digest(header)))
    return _scrambled(found)


def digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8])


def _scrambled(x: NDArray[Any]) -> Keys:
    """The finaliser of SplitMix64."""
    x = (x ^ x >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> 27) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> 31
