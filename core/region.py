"""Where a model's training rows lie, from summaries that give none of them away.

The mixes are gathered into clusters of at least `FEWEST_MIXES`, and only each cluster's coarse centre and widths are
kept. A row's distance is to the nearest centre, in that cluster's widths.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from formulafit.core.columns import Column, Floats, Ints, Values

FAR = "far from any training row"
FEWEST_MIXES = 10
# The shares of unseen mixes that are not far, and that are as near as a design should be.
_NOT_FAR, _USUAL = 0.96, 0.9
_MOST_CLUSTERS, _MOST_POINTS, _FOLDS = 40, 3000, 5
# One spreadsheet formula can hold this many.
_MOST_AXES = 40
# As shares of an input's range: however dense the data, a tenth is not far, and centres are kept to a twentieth.
_LEAST_WIDTH, _GRID = 0.1, 0.05
_LEAST_REACH = 2.0


class Axis(Struct, frozen=True, omit_defaults=True):
    """Each cluster's centre and width in one input or, with `level`, in the 0/1 test for that level."""

    header: str
    centres: tuple[float, ...]
    widths: tuple[float, ...]
    level: str | None = None


class Region(Struct, frozen=True, omit_defaults=True):
    """A row is far if, for every cluster, the sum of `((x - centre)/width)²` over the axes is above `reach²`.

    `usual` is the distance within which 9 in 10 unseen mixes lie. `parts` has the reach over fewer inputs.
    """

    axes: tuple[Axis, ...]
    reach: float
    usual: float = 1.0
    parts: tuple[tuple[tuple[str, ...], float], ...] = ()

    def __post_init__(self) -> None:
        sizes = {len(numbers) for axis in self.axes for numbers in (axis.centres, axis.widths)}
        if len(sizes) != 1 or 0 in sizes or not 0 < self.reach < 1e100 or min(min(a.widths) for a in self.axes) <= 0:
            raise ValueError("its region is inconsistent")

    @classmethod
    def of(
        cls, columns: Sequence[Column], values: Mapping[str, Values], mixes: Ints, parts: Iterable[Collection[str]] = ()
    ) -> Self | None:
        """The region of these rows, also for use `over` each of `parts`. None if there are too few mixes."""
        frame = [axis for column in columns for axis in _frame(column)][:_MOST_AXES]
        if not frame:
            return None
        points = np.column_stack([(_along(a, values) - a.centres[0]) / a.widths[0] for a in frame])
        # Sorted points, and mixes numbered as they then appear, do not depend on the order of the rows.
        points, first = np.unique(points, axis=0, return_index=True)
        step = -(-len(points) // _MOST_POINTS)
        _, start, member = np.unique(mixes[first][::step], return_index=True, return_inverse=True)
        points, mixes = points[::step], start.argsort().argsort()[member]
        if len(start) < FEWEST_MIXES:
            return None
        headers = tuple(dict.fromkeys(axis.header for axis in frame))
        subsets = dict.fromkeys([headers, *filter(None, (tuple(h for h in headers if h in part) for part in parts))])
        unseen = _unseen(points, mixes, np.array([[axis.header in some for some in subsets] for axis in frame]))
        reach, *reaches = np.maximum(np.quantile(unseen, _NOT_FAR, axis=0), _LEAST_REACH).round(2).tolist()
        usual = max(float(np.quantile(unseen[:, 0], _USUAL)), _LEAST_REACH) / reach
        axes = tuple(
            replace(a, centres=_short(a.centres[0] + a.widths[0] * centres), widths=_short(a.widths[0] * widths))
            for a, centres, widths in zip(frame, *(found.T for found in _clusters(points, mixes)), strict=True)
        )
        return cls(axes, reach, round(usual, 2), tuple(zip(list(subsets)[1:], reaches, strict=True)))

    @property
    def headers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(axis.header for axis in self.axes))

    def over(self, headers: Collection[str]) -> "Region | None":
        """The region in some of its inputs alone."""
        axes = tuple(axis for axis in self.axes if axis.header in headers)
        wider = [reach for part, reach in self.parts if {axis.header for axis in axes} <= set(part)]
        parts = tuple(part for part in self.parts if set(part[0]) <= set(headers))
        return Region(axes, min([self.reach, *wider]), self.usual, parts) if axes else None

    def distance(self, values: Mapping[str, Values]) -> Floats:
        """How far each row lies from the training rows: above 1 is far. NaN where a number is blank."""
        with np.errstate(over="ignore"):
            squares = sum(((_along(a, values)[:, None] - a.centres) / a.widths) ** 2 for a in self.axes)
        return np.sqrt(np.min(squares, axis=1)) / self.reach


def _frame(column: Column) -> list[Axis]:
    """A column's axes, with its lower end as their centre and its range as their width."""
    if column.levels is not None:
        # A change of level moves two axes, and so counts about as much as a number's whole range.
        return [Axis(column.header, (0.0,), (1.25,), level) for level in column.levels if len(column.levels) > 1]
    rough = column.rough()
    low, high = rough.low or 0.0, rough.high or 0.0
    return [Axis(column.header, (low,), (high - low,))] if 1e-100 < high - low < 1e100 else []


def _along(axis: Axis, values: Mapping[str, Values]) -> Floats:
    cells = values[axis.header]
    return np.asarray(cells if axis.level is None else cells == axis.level, dtype=np.float64)


def _short(numbers: Floats) -> tuple[float, ...]:
    return tuple(float(f"{number:.12g}") for number in numbers)


def _unseen(points: Floats, mixes: Ints, subsets: Values) -> Floats:
    """Each point's distance, over each subset of the axes, from clusters that were made without its mix."""
    found = np.empty((len(points), subsets.shape[1]))
    for left_out in mixes % _FOLDS == np.arange(_FOLDS)[:, None]:
        centres, widths = _clusters(points[~left_out], mixes[~left_out])
        found[left_out] = (((points[left_out, None] - centres) / widths) ** 2 @ subsets).min(axis=1)
    return np.sqrt(found)


def _clusters(points: Floats, mixes: Ints) -> tuple[Floats, Floats]:
    """Centres and widths. The cluster that gains most is halved, until there are enough or none can be."""
    members = [np.arange(len(points))]
    cuts = [_cut(points, mixes)]
    while len(members) < _MOST_CLUSTERS and cuts[best := max(range(len(cuts)), key=lambda i: cuts[i][0])][0]:
        rows = members.pop(best)
        for half in cuts.pop(best)[1]:
            members.append(rows[half])
            cuts.append(_cut(points[rows[half]], mixes[rows[half]]))
    centres = np.array([points[rows].mean(axis=0) for rows in members])
    widths = np.hypot([points[rows].std(axis=0) for rows in members], _LEAST_WIDTH)
    return np.round(centres / _GRID) * _GRID, widths.round(2)


def _cut(points: Floats, mixes: Ints) -> tuple[float, list[Ints]]:
    """The best cut across the principal axis that leaves enough mixes on both sides, and the scatter it removes."""
    if len(set(mixes.tolist())) < FEWEST_MIXES:
        return 0.0, []
    centred, count = points - points.mean(axis=0), len(points)
    order = np.argsort(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1], kind="stable")
    ahead, behind = (np.sort(np.unique(mixes[o], return_index=True)[1])[FEWEST_MIXES - 1] for o in (order, order[::-1]))
    sizes = np.arange(ahead + 1, count - behind)
    if not len(sizes):
        return 0.0, []
    gains = (np.cumsum(centred[order], axis=0)[sizes - 1] ** 2).sum(axis=1) * count / (sizes * (count - sizes))
    return float(gains.max()), np.split(order, [sizes[gains.argmax()]])
