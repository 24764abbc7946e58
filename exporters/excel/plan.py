"""A model as a list of cell formulas that each keep within Excel's limits, ready to be placed on a sheet."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from formulafit.core.columns import Floats, Mask, Values
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Branch, Compare, Const, IsIn, Node, Ref, Sum, Term, call, rewrite
from formulafit.core.formula.evaluation import Scope
from formulafit.core.formula.leaves import Leaf, output_weights
from formulafit.core.formula.nodes import ONE
from formulafit.core.formula.printer import Binding, Piece
from formulafit.core.model import Model
from formulafit.exporters.excel import tables
from formulafit.exporters.excel.notation import ExcelPrinter, is_counted
from formulafit.exporters.excel.syntax import MAX_ROWS, all_numbers, combined, excess, nesting

# A formula joins at most three pieces of this length, which keeps it within every limit.
PIECE_LENGTH = 2_200
PIECE_NESTING = 40
REPEATED_LENGTH = 250
# With more leaves, walking a table of nodes takes less text than nested IFs do.
INLINE_LEAVES = 150

# Until a plan is placed, marks stand for its inputs (i), its cells (c) and the test for blanks (n).
_MARK = re.compile("\x01([icn])([0-9]*)\x02")
_LONGEST_REFERENCE = 20


@dataclass
class Cell:
    """A helper cell. A hop is one move down a tree; the cell after a tree's hops holds its value."""

    label: str
    template: str
    value: Callable[[Scope, list[Floats]], Floats]
    is_hop: bool = False


class Plan(ExcelPrinter):
    """`cells` in order of calculation, then `result`. `suffix` sets this model's sheets apart from others'.

    `complete` tests the inputs. The cells up to `gate`, which holds that test, are always worked out;
    the later ones stay empty unless it passes. `guard` names the test that its tables are in order, if one is needed.
    """

    def __init__(self, model: Model, suffix: str = "") -> None:
        super().__init__({column.header: f"\x01i{i}\x02" for i, column in enumerate(model.used)}, model.used)
        self.model, self.suffix = model, suffix
        self.cells: list[Cell] = []
        self.nodes = tables.Nodes("Nodes" + suffix)
        self._lookups: dict[str, Callable[[], Node]] = {}
        self._label, self._parts = "list", count(1)

        self.filled = {c.header: self.known(c) for c in model.used if not is_counted(c)}
        tests = ["\x01n\x02"] * (len(self.filled) < len(model.used)) + list(self.filled.values())
        self.complete = combined("AND", tests) if tests else ""
        self.gate = len(self.cells)
        self.cells.append(Cell("Inputs complete", f"IF({self.complete or 1},1,0)", self._complete_rows))

        formula, headers = model.formula, [column.header for column in model.used]
        self.leaves: list[Leaf]
        self.leaf_table: tables.Coefficients | None
        self.leaf_table, self.leaves = tables.leaf_table(formula, headers, "Leaves" + suffix) or (None, [])
        self.weight_table = tables.weight_table(formula, headers, "Weights" + suffix)
        self.leaf_cell = self.leaf_row = 0
        result = formula.result
        if self.leaf_table:
            self.weight_table = None
            result = self._leaf_sum(self.leaf_table)
        elif self.weight_table:
            result = self._network(self.weight_table)
        else:
            for step in formula.steps:
                self.steps[step.name] = self._cell(step.name, step.node, Ref(step.name))
        self._label = "result"
        self.result = super().piece(result).text
        if len(self.cells) == 1:
            self.cells.clear()
        self.guard = self.name("Tables_in_order") if self.weight_table or self.nodes.rows else ""

    def name(self, name: str) -> str:
        """A defined name of this model's own."""
        return name + self.suffix.replace(" ", "_")

    def place(self, inputs: Mapping[str, str], cells: Sequence[str], guard: str = "") -> "Placed":
        """The formulas, given the reference of each input, by header, and of each helper cell."""
        return Placed(self, [inputs[column.header] for column in self.model.used], cells, guard)

    def values(self, values: Mapping[str, Values], rows: int) -> list[list[float | str]]:
        """What each helper cell shows on each row."""
        if not self.cells:
            return []
        scope = Scope(self.model.formula, values, rows)
        found: list[Floats] = []
        for cell in self.cells:
            found.append(cell.value(scope, found))
        return [
            column.tolist() if i <= self.gate else np.where(found[self.gate], column.astype(object), "").tolist()
            for i, column in enumerate(found)
        ]

    def piece(self, node: Node) -> Piece:
        piece = super().piece(node)
        deep = piece.text.count("(") > PIECE_NESTING and nesting(piece.text) > PIECE_NESTING
        return Piece(self._part(node, piece.text)) if deep or _length(piece.text) > PIECE_LENGTH else piece

    def repeated(self, node: Node) -> Piece:
        piece = self.piece(node)
        return Piece(self._part(node, piece.text)) if _length(piece.text) > REPEATED_LENGTH else piece

    def sum(self, node: Sum) -> Piece:
        text, *rest = self.summands(node)
        for done, term in enumerate(rest, start=1):
            if _length(text) + _length(term) > PIECE_LENGTH:
                text = self._part(Sum(node.terms[:done]), text)
            text += term[0] + term[2:]
        return Piece(text, Binding.SUM)

    def test(self, node: Compare | IsIn) -> str:
        text = super().test(node)
        if isinstance(node, IsIn) and len(node.levels) > 1 and _length(text) > PIECE_LENGTH:
            half = len(node.levels) // 2
            halves = IsIn(node.header, node.levels[:half]), IsIn(node.header, node.levels[half:])
            return f"OR({','.join([self._part(part, self.is_in(part).text) for part in halves])})"
        return text

    def branch(self, node: Branch) -> Piece:
        shape = tables.tree_shape(node)
        if not shape or shape.leaves <= INLINE_LEAVES or not self.nodes.has_room(shape):
            return super().branch(node)
        nodes, root = self.nodes, self.nodes.next_number
        nodes.roots[root] = self._label
        nodes.add(node)
        if nodes.next_number > MAX_ROWS:
            raise FormulaFitError("The model has more nodes than a sheet has rows. Use fewer or smaller trees.")
        subjects = ",".join([self.repeated(subject).text for subject in nodes.tested])
        tested, threshold, otherwise, value = map(nodes.column, tables.TreeRow._fields)
        here = str(root)
        for hop in range(shape.depth):
            template = (
                f"IF(INDEX({tested},{here})=0,{here},IF(CHOOSE(INDEX({tested},{here}),{subjects})"
                f"<=INDEX({threshold},{here}),{here}+1,INDEX({otherwise},{here})))"
            )
            move = partial(self._hop, None if hop else root)
            here = self._add(Cell(f"{self._label} node {hop + 1}", template, move, is_hop=True))
        return Piece(self._part(node, f"INDEX({value},{here})"))

    def _hop(self, root: int | None, scope: Scope, earlier: list[Floats]) -> Floats:
        return self.nodes.advance(earlier[-1] if root is None else np.full(scope.rows, float(root)), scope)

    def _leaf_sum(self, table: tables.Coefficients) -> Node:
        tree = self.model.formula.result
        numbered = tables.with_leaves(tree, count(1))
        leaf = self._cell("Leaf", numbered, numbered)
        self.leaf_cell, self.leaf_row = len(self.cells) - 1, len(self.cells)
        # Looked up by its number, so that the table can be sorted and take more rows.
        row = self._add(Cell("Its row in the table", f"MATCH({leaf},{table.column(0)},0)", lambda _, c: c[-1] + 1))

        def coefficient(position: int, factor: Node | None) -> Node:
            text = f"INDEX({table.column(table.first_column + position)},{row})"
            return self._lookup(text, lambda: tables.with_leaves(tree, (r.get(factor, 0) for r in table.rows)))

        return _products([(coefficient(i, factor), factor) for i, factor in enumerate(table.factors)])

    def _network(self, table: tables.Coefficients) -> Node:
        def weight(text: str, value: float) -> Node:
            return self._lookup(text, lambda: Const(value))

        for row, (name, weights) in enumerate(zip(table.names, table.rows, strict=True)):
            terms = [(weight(table.cell(row, f), weights.get(f, 0.0)), f) for f in table.factors]
            self.steps[name] = self._cell(name, call("tanh", _products(terms)), Ref(name))
        if (output := output_weights(self.model.formula)) is None:
            return self.model.formula.result
        factors = [*map(Ref, table.names), None]
        return _products([(weight(table.beside(i), output.get(f, 0.0)), f) for i, f in enumerate(factors)])

    def _lookup(self, text: str, meaning: Callable[[], Node]) -> Node:
        """A node that prints as `text`, a reference into a table, and has the value of `meaning()`."""
        self.steps[text], self._lookups[text] = text, meaning
        return Ref(text)

    def _cell(self, label: str, node: Node, meaning: Node) -> str:
        self._label, before = label, len(self.cells)
        text = super().piece(node).text
        if len(self.cells) > before and text == _cell_mark(len(self.cells) - 1):
            # The whole of it is in a cell already.
            text = self.cells.pop().template
        return self._add(Cell(label, text, lambda scope, _: scope.value(meaning)))

    def _part(self, node: Node, text: str) -> str:
        def plain(part: Node) -> Node:
            return self._lookups[part.name]() if isinstance(part, Ref) and part.name in self._lookups else part

        label = f"Part {next(self._parts)}, of {self._label}"
        return self._add(Cell(label, text, lambda s, _: s.value(rewrite(node, plain))))

    def _add(self, cell: Cell) -> str:
        self.cells.append(cell)
        return _cell_mark(len(self.cells) - 1)

    def _complete_rows(self, scope: Scope, earlier: list[Floats]) -> Floats:
        blank: Mask = np.zeros(scope.rows, dtype=bool)
        for column in self.model.used:
            blank |= column.blank(scope.values[column.header])
        return (~blank).astype(np.float64)


class Placed:
    """A plan's formulas, without their `=`, for one set of cells."""

    def __init__(self, plan: Plan, inputs: Sequence[str], cells: Sequence[str], guard: str) -> None:
        self._references = {"i": inputs, "c": cells}
        numbers = [cell for cell, column in zip(inputs, plan.model.used, strict=True) if is_counted(column)]
        self._numbers = all_numbers(numbers)
        self.complete = f"{cells[plan.gate]}=1" if plan.cells else self.resolve(plan.complete)
        self.cells = [
            checked(f'IF({self.complete},{text},"")' if i > plan.gate else text)
            for i, text in enumerate(self.resolve(cell.template) for cell in plan.cells)
        ]
        result = self.resolve(plan.result)
        for test in filter(None, (self.complete, guard)):
            result = f"IF({test},{result},NA())"
        self.prediction = checked(result)

    def resolve(self, template: str) -> str:
        return _MARK.sub(lambda m: self._references[m[1]][int(m[2])] if m[2] else self._numbers, template)


def checked(formula: str) -> str:
    if problem := excess(formula):
        raise FormulaFitError(
            f"A formula of the workbook cannot be written: {problem}. Use fewer inputs or category levels."
        )
    return formula


def _cell_mark(position: int) -> str:
    return f"\x01c{position}\x02"


def _length(template: str) -> int:
    """The most that a template can grow to once it is placed."""
    return len(template) + (_LONGEST_REFERENCE - 4) * template.count("\x01")


def _products(pairs: Sequence[tuple[Node, Node | None]]) -> Node:
    return Sum(tuple(Term(ONE, weight if factor is None else weight * factor) for weight, factor in pairs))
