"""Parts of a formula that a workbook keeps in tables: leaf coefficients, network weights and tree nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from formulafit.core.columns import Floats
from formulafit.core.formula import Branch, Compare, Const, Formula, Node, Ref, walk
from formulafit.core.formula.evaluation import Scope
from formulafit.core.formula.leaves import Leaf, Weights, inputs_of, leaves, linear, neurons
from formulafit.exporters.excel.syntax import number_literal, qualified

# The row of every table's headings, counted from 0, below its title and note.
HEADINGS = 3
MAX_FACTORS = 2_000
# CHOOSE takes 254, but a step through a tree must also stay well within one formula's length.
MAX_TESTED = 100


@dataclass(frozen=True)
class Coefficients:
    """Weighted sums, one a row and one factor a column. The factor None is the intercept."""

    sheet: str
    first_column: int
    names: tuple[str, ...]
    rows: tuple[Weights, ...]
    factors: tuple[Node | None, ...]

    def cell(self, row: int, factor: Node | None) -> str:
        return self._at(row, self.factors.index(factor))

    def beside(self, row: int) -> str:
        """The cell to the right of a row's coefficients."""
        return self._at(row, len(self.factors))

    def _at(self, row: int, position: int) -> str:
        return qualified(self.sheet, xl_rowcol_to_cell(HEADINGS + 1 + row, self.first_column + position, True, True))

    def column(self, column: int) -> str:
        """With its heading, so that a row inserted just below that is inside."""
        return qualified(self.sheet, xl_range_abs(HEADINGS, column, HEADINGS + len(self.rows), column))


def leaf_table(formula: Formula, headers: Sequence[str], sheet: str) -> tuple[Coefficients, list[Leaf]] | None:
    """The table for a tree of weighted sums of inputs, or of constants, whose tests use no steps."""
    if not isinstance(formula.result, Branch):
        return None
    found = leaves(formula)
    tests = {condition.test for leaf in found for condition in leaf.conditions}
    if any(isinstance(node, Ref) for test in tests for node in walk(test)):
        return None
    # A factor that can be undefined would spoil the rows whose coefficient for it is 0.
    rows = [weights for leaf in found if (weights := linear(leaf.node))]
    if len(rows) < len(found) or len(factors := (None, *inputs_of(rows, headers))) > MAX_FACTORS:
        return None
    return Coefficients(sheet, 3, tuple(leaf.name for leaf in found), tuple(rows), factors), found


def weight_table(formula: Formula, headers: Sequence[str], sheet: str) -> Coefficients | None:
    """The table for steps that are all neurons."""
    rows = neurons(formula)
    if not rows or len(factors := (None, *inputs_of(rows.values(), headers))) > MAX_FACTORS:
        return None
    return Coefficients(sheet, 1, tuple(rows), tuple(rows.values()), factors)


def with_leaves(tree: Node, values: Iterator[float]) -> Node:
    """`tree` with its leaves replaced, in order, by `values`."""
    if isinstance(tree, Branch):
        return Branch(tree.test, with_leaves(tree.then, values), with_leaves(tree.otherwise, values))
    return Const(float(next(values)))


class Shape(NamedTuple):
    """A tree of constants: its leaves, its depth and what its nodes compare with their thresholds."""

    leaves: int
    depth: int
    tested: tuple[Node, ...]


def tree_shape(tree: Node) -> Shape | None:
    """None unless every leaf is a constant."""
    count, depth, level = 0, -1, [tree]
    tested: dict[Node, None] = {}
    while level:
        branches = [node for node in level if isinstance(node, Branch)]
        if not all(isinstance(node, Branch | Const) for node in level):
            return None
        tested |= {_split(branch)[0]: None for branch in branches}
        count, depth = count + len(level) - len(branches), depth + 1
        level = [side for branch in branches for side in (branch.then, branch.otherwise)]
    return Shape(count, depth, tuple(tested))


class TreeRow(NamedTuple):
    """A node. It goes on to the next row if its tested value is at most `threshold`; a leaf has a value."""

    tested: int | None = None
    threshold: float | None = None
    otherwise: int | None = None
    value: float | None = None


@dataclass
class Nodes:
    """Large trees of constants, a node a row. A node's number is its row on the sheet, counted from 1."""

    sheet: str
    rows: list[TreeRow] = field(default_factory=list)
    tested: dict[Node, int] = field(default_factory=dict)
    roots: dict[int, str] = field(default_factory=dict)

    @property
    def next_number(self) -> int:
        return HEADINGS + 2 + len(self.rows)

    def has_room(self, shape: Shape) -> bool:
        return len(self.tested.keys() | shape.tested) <= MAX_TESTED

    def add(self, node: Node) -> None:
        if isinstance(node, Const):
            self.rows.append(TreeRow(value=node.value))
        elif isinstance(node, Branch):
            subject, threshold, low, high = _split(node)
            tested, position = self.tested.setdefault(subject, len(self.tested) + 1), len(self.rows)
            self.rows.append(TreeRow())
            self.add(low)
            self.rows[position] = TreeRow(tested, threshold, self.next_number)
            self.add(high)

    def column(self, name: str) -> str:
        """A column from the top of the sheet down to the last node added."""
        column = 1 + TreeRow._fields.index(name)
        return qualified(self.sheet, xl_range_abs(0, column, self.next_number - 2, column))

    def faults(self) -> list[str]:
        """Formulas that are 0 until rows are sorted, inserted or deleted."""
        found = [f"ABS(ROWS({self.column('tested')})-{self.next_number - 1})"]
        for name in ("tested", "otherwise"):
            cells = self.column(name)
            total = sum((getattr(row, name) or 0) * at for at, row in enumerate(self.rows, HEADINGS + 1))
            weighted = f"SUMPRODUCT({cells},ROW({cells})-ROW({cells.partition(':')[0]}))"
            # Past 15 digits a sum of whole numbers is rounded.
            found.append(f"IF(ABS({weighted}-{number_literal(total)})>{total // 10**12},1,0)")
        return found

    def advance(self, numbers: Floats, scope: Scope) -> Floats:
        """For each row of `scope`, the node that follows the one in `numbers`."""
        values = [scope.value(subject) for subject in self.tested]
        following = numbers.copy()
        for row in np.flatnonzero(np.isfinite(numbers)):
            tested, threshold, otherwise, _ = self.rows[int(numbers[row]) - HEADINGS - 2]
            if tested:
                value = values[tested - 1][row]
                following[row] = numbers[row] + 1 if value <= threshold else otherwise
                if np.isnan(value):
                    following[row] = np.nan
        return following


def _split(branch: Branch) -> tuple[Node, float, Node, Node]:
    """A branch as `subject <= threshold` and its two sides. Any other test is a 0 or 1, cut at 0.5."""
    match branch.test:
        case Compare("<=", subject, Const(threshold)):
            return subject, threshold, branch.then, branch.otherwise
    return branch.test, 0.5, branch.otherwise, branch.then
