"""Growing the unpruned tree."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from formulafit.core.columns import Floats, Ints

# Weka takes numbers that are closer than this for equal. On a scale below 1, it shrinks with the scale.
TINY = 1e-6


@dataclass(eq=False)
class TreeNode:
    """`equation` has a slope for each attribute, then the intercept; `sse` is its error on this node's rows."""

    rows: Ints
    attribute: int = -1
    threshold: float = 0.0
    sides: tuple[TreeNode, ...] = ()
    equation: Floats = field(default_factory=lambda: np.zeros(1))
    sse: float = 0.0

    def walk(self) -> Iterator[TreeNode]:
        yield self
        for side in self.sides:
            yield from side.walk()

    @property
    def leaves(self) -> int:
        return sum(not node.sides for node in self.walk())


def grow(matrix: Floats, y: Floats, min_instances: int) -> TreeNode:
    smallest_spread = 0.05 * y.std()
    smallest_gaps, smallest_gain = TINY * np.minimum(np.ptp(matrix, axis=0), 1), TINY * min(y.std(), 1) ** 0.4

    def node(rows: Ints) -> TreeNode:
        if len(rows) < max(min_instances, 4) or y[rows].std() < smallest_spread:
            return TreeNode(rows)
        cut = _best_cut(matrix[rows], y[rows], smallest_gaps, smallest_gain)
        if cut is None:
            return TreeNode(rows)
        left = matrix[rows, cut[0]] <= cut[1]
        return TreeNode(rows, *cut, (node(rows[left]), node(rows[~left])))

    return node(np.arange(len(y)))


def _best_cut(matrix: Floats, y: Floats, smallest_gaps: Floats, smallest_gain: float) -> tuple[int, float] | None:
    """The attribute and threshold that most reduce the fifth root of the variance, Weka's measure of spread."""
    n = len(y)
    order = np.argsort(matrix, axis=0, kind="stable")
    values, targets = np.take_along_axis(matrix, order, axis=0), y[order]
    start = max(1, n // 5)
    left = np.arange(start + 1, n - start)
    if not len(left):
        return None
    powers = np.stack([targets, targets**2])
    on_left = np.cumsum(powers, axis=1)[:, left - 1]
    # The right side is summed once, and rows are then taken off it. Where a side's targets are all equal, the
    # fifth root magnifies the rounding left in its variance, and this order of addition comes closest to Weka's.
    rest = powers[:, start:]
    on_right = np.cumsum(np.concatenate([rest, -rest], axis=1), axis=1)[:, n - start + left - start - 1]
    counts = left[:, None]
    gain = -counts / n * _spread(on_left, counts) - (n - counts) / n * _spread(on_right, n - counts)
    # A threshold keeps 15 digits, and must still fall between its neighbours.
    gain[values[left] - values[left - 1] <= np.maximum(smallest_gaps, 1e-13 * np.abs(values[left]))] = -np.inf
    best, best_gain = None, -np.inf
    for attribute, position in enumerate(gain.argmax(axis=0)):
        if gain[position, attribute] > best_gain + smallest_gain:
            best_gain = gain[position, attribute]
            best = attribute, float(values[left[position] - 1 : left[position] + 1, attribute].mean())
    return best


def _spread(sums: Floats, count: Ints) -> Floats:
    total, squares = sums
    return np.abs((squares - total**2 / count) / count) ** 0.2
