"""A grid with the kind of every cell: what the search for the header and the data rows works on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from formulafit.core.columns import Ints, Mask
from formulafit.core.table.formats.grid import Grid
from formulafit.core.table.values.cells import Kind
from formulafit.core.table.values.scan import Kinds, Scan, scan_column


@dataclass(frozen=True, eq=False)
class Page:
    """`cut` has the numbers of the file's rows that were taken out, and leave no gap."""

    grid: Grid
    scans: list[Scan]
    kinds: Kinds
    cut: tuple[int, ...] = ()

    @classmethod
    def of(cls, grid: Grid) -> "Page":
        scans = [scan_column(column) for column in grid.cells.T]
        kinds = np.array([scan.kinds for scan in scans], dtype=np.uint8).reshape(grid.cells.T.shape).T
        return cls(grid, scans, kinds)

    def without(self, columns: list[int]) -> "Page":
        """The page with these columns blank."""
        scans, kinds = list(self.scans), self.kinds.copy()
        for column in columns:
            scans[column] = scan_column(np.full(len(kinds), "", dtype=object))
        kinds[:, columns] = Kind.BLANK
        return replace(self, scans=scans, kinds=kinds)

    def cutting(self, rows: list[int]) -> "Page":
        """The page as if these rows had never been there."""
        if not rows:
            return self
        grid, kept = self.grid, np.delete(np.arange(len(self.kinds)), rows)
        lengths = None if grid.lengths is None else grid.lengths[kept]
        shorter = replace(grid, cells=grid.cells[kept], rows=grid.rows[kept], lengths=lengths)
        return Page(shorter, [scan.take(kept) for scan in self.scans], self.kinds[kept], tuple(grid.rows[rows]))

    @cached_property
    def filled(self) -> Mask:
        return self.kinds != Kind.BLANK

    @cached_property
    def number(self) -> Mask:
        """The numbers. `28 d` is one in a column of its like, and a name above plain numbers."""
        plain, suffixed = np.isin(self.kinds, (Kind.NUMBER, Kind.UNCOMPUTED)), self.kinds == Kind.SUFFIXED
        return plain | (suffixed & (suffixed.sum(axis=0) > plain.sum(axis=0)))

    @cached_property
    def word(self) -> Mask:
        return np.isin(self.kinds, (Kind.WORD, Kind.SUFFIXED)) & ~self.number

    @cached_property
    def numeric(self) -> Mask:
        """The columns that, from their first number down, hold no more words than numbers."""
        below = np.logical_or.accumulate(self.number, axis=0)
        return self.number.sum(axis=0) >= np.maximum(1, (self.word & below).sum(axis=0))

    @cached_property
    def numbers(self) -> Ints:
        """For each row, its numbers in the numeric columns."""
        return self.number[:, self.numeric].sum(axis=1)

    @cached_property
    def words(self) -> Ints:
        """For each row, its words in the numeric columns."""
        return self.word[:, self.numeric].sum(axis=1)

    @cached_property
    def sizes(self) -> Ints:
        return self.filled.sum(axis=1)

    @cached_property
    def width(self) -> float:
        """How many cells a usual data row fills."""
        usual = self.sizes[self.numbers > 0] if self.numeric.any() else self.sizes[self.sizes > 0]
        return float(np.median(usual))

    @cached_property
    def like_data(self) -> Mask:
        return (self.numbers > 0) & (self.numbers >= self.words) & (2 * self.sizes >= self.width)

    @cached_property
    def like_header(self) -> Mask:
        wordy = (self.words > 2 * self.numbers) & (self.words >= 0.5 * self.numeric.sum())
        return wordy & (self.sizes >= 0.6 * self.width)

    @cached_property
    def after_gap(self) -> Mask:
        """The rows that have a blank row above them."""
        rows = self.grid.rows - np.searchsorted(self.cut, self.grid.rows)
        return (np.diff(rows, prepend=rows[0]) > 1) | np.append(False, self.sizes[:-1] == 0)

    def texts(self, row: int) -> list[str]:
        return [scan.text(row) for scan in self.scans]

    def values(self, row: int) -> list[float]:
        return [float(scan.values[row]) for scan in self.scans]
