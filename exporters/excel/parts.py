"""The sheets that a model is computed on: its helper cells and its tables of leaves, weights and nodes."""

from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

from formulafit.core.formula import Node, Ref
from formulafit.core.formula.leaves import output_weights
from formulafit.exporters.excel.book import Book, Sheet, Value, column_width
from formulafit.exporters.excel.guards import Guards, broken
from formulafit.exporters.excel.inputs import Inputs
from formulafit.exporters.excel.plan import Plan
from formulafit.exporters.excel.readable import Readable
from formulafit.exporters.excel.region import write_region
from formulafit.exporters.excel.stored import Block, seal
from formulafit.exporters.excel.styles import CURRENT
from formulafit.exporters.excel.syntax import number_literal, qualified
from formulafit.exporters.excel.tables import HEADINGS, Coefficients

RULE_COLUMN = 2
_FIRST = HEADINGS + 1
_BIAS = "Output bias"
_UNSORTED = "Sorting these rows makes the predictions an error."
_LIVE = "The formulas read these cells, so changing one changes the model."


class Parts:
    """One model as the calculator computes it. `label` names it where a workbook has several."""

    def __init__(self, plan: Plan, inputs: Inputs, label: str = "") -> None:
        self.plan, self.inputs, self.of = plan, inputs, f" of {label}" * bool(label)
        self._steps = "Steps" + plan.suffix
        # A cell's hops lie to its right, on its row.
        self._places: list[tuple[int, int]] = []
        row, hops = _FIRST, 0
        for cell in plan.cells:
            hops = hops + 1 if cell.is_hop else 0
            self._places.append((row, 1 + hops))
            row += not cell.is_hop
        self._local = [xl_rowcol_to_cell(*place, True, True) for place in self._places]
        self.cells = [qualified(self._steps, cell) for cell in self._local]
        self.values = [column[0] for column in plan.values(inputs.values, 1)]
        self.guard = plan.name("Calculator_in_order")
        self.formulas = plan.place(inputs.local, self.cells, self.guard)

    def add_guards(self, guards: Guards) -> None:
        plan, table = self.plan, self.plan.weight_table
        if plan.guard:
            names = [*table.names, *[_BIAS] * (output_weights(plan.model.formula) is not None)] if table else []
            sheet = table.sheet if table else ""
            labels = [(qualified(sheet, f"$A${row + 1}"), name) for row, name in enumerate(names, start=_FIRST)]
            guards.add(plan.guard, labels, plan.nodes.faults() if plan.nodes.rows else ())
        steps = zip(plan.cells, self._places, strict=True)
        labels = [(qualified(self._steps, f"$A${row + 1}"), cell.label) for cell, (row, _) in steps if not cell.is_hop]
        guards.add(self.guard, labels, broken(plan.guard, Inputs.GUARD))

    def write_coefficients(self, book: Book) -> list[Block]:
        if self.plan.leaf_table:
            return [self._leaves(book, self.plan.leaf_table)]
        return [self._weights(book, self.plan.weight_table)] if self.plan.weight_table else []

    def write_working(self, book: Book) -> list[Block]:
        blocks = [self._helper_cells(book)] if self.plan.cells else []
        blocks += [self._nodes(book)] if self.plan.nodes.rows else []
        write_region(book, self.plan)
        return blocks

    def _helper_cells(self, book: Book) -> Block:
        plan = self.plan
        depth = max(column for _, column in self._places) - 1
        sheet = book.sheet(self._steps, [26 if depth else 44, 16, *[8.5] * depth])
        note = "The calculator's intermediate values, in the order in which they are worked out."
        if depth:
            note += f" To the right of a tree's value are the nodes that it passed, on the sheet {plan.nodes.sheet}."
        sheet.title("Steps" + self.of, f"{note} {_UNSORTED}")
        sheet.headings(HEADINGS, 0, ["Step"], "left")
        sheet.headings(HEADINGS, 1, ["Value", *(f"Node {n + 1}" for n in range(depth))], "right")
        _repeat_headings(sheet)
        rows: list[list[Value]] = [[None] * (depth + 1) for _ in range(_FIRST, self._places[-1][0] + 1)]
        formulas = plan.place(self.inputs.qualified, self._local).cells
        for cell, (row, column), text, value in zip(plan.cells, self._places, formulas, self.values, strict=True):
            sheet.formula(row, column, text, value, "grey" if cell.is_hop else "line")
            rows[row - _FIRST][column - 1] = "=" + text
            if not cell.is_hop:
                sheet.put(row, 0, cell.label, "line")
        return seal(sheet, plan.name("Step_values"), _FIRST, 1, rows, elastic=True)

    def _leaves(self, book: Book, table: Coefficients) -> Block:
        printer, constant = Readable(self.plan.model), len(table.factors) == 1
        rules = [printer.rule(leaf.conditions) for leaf in self.plan.leaves]
        labels = ["Prediction"] if constant else self._labels(table, "Intercept")
        rule_width = min(max(24, *map(len, rules)), 110 if constant else 56)
        sheet = book.sheet(table.sheet, [6, 9, rule_width, *(column_width(label, 12) for label in labels)])
        note = "The leaf whose rule holds gives the prediction"
        note += "" if constant else ": its intercept, plus each coefficient times its input"
        sheet.title("Leaves" + self.of, f"{note}. {_LIVE} The calculator's leaf is highlighted.")
        sheet.headings(HEADINGS, 0, ["No.", "Leaf", "Rule"], "left")
        sheet.headings(HEADINGS, table.first_column, labels, "right")
        _repeat_headings(sheet, 2)
        for number, (name, rule) in enumerate(zip(table.names, rules, strict=True), start=1):
            sheet.put(HEADINGS + number, 0, number, "line left grey")
            sheet.put(HEADINGS + number, 1, name, "line bold")
            sheet.put(HEADINGS + number, RULE_COLUMN, rule, "line wrap")
            sheet.fit(HEADINGS + number, rule, rule_width)
        # Before Excel 2010 a conditional format could reach another sheet only through a name.
        current = self.plan.name("Current_leaf")
        book.file.define_name(current, "=" + self.cells[self.plan.leaf_cell])
        area = _FIRST, 0, HEADINGS + len(rules), len(sheet.widths) - 1
        sheet.highlight(area, f"$A{_FIRST + 1}={current}", CURRENT)
        sheet.define(numbers := self.plan.name("Leaf_numbers"), _FIRST, 0, HEADINGS + len(rules), 0)
        return self._numbers(sheet, "Leaf_coefficients", table.first_column, _matrix(table), numbers=numbers)

    def _weights(self, book: Book, table: Coefficients) -> Block:
        labels, rows, names = self._labels(table, "Bias"), _matrix(table), list(table.names)
        note = "A neuron is the tanh of its bias plus each weight times its input, in the input's own unit."
        if (output := output_weights(self.plan.model.formula)) is not None:
            note += " The prediction is the output bias plus each neuron times its output weight."
            rows.append([None] * len(labels))
            factors: list[Node | None] = [*map(Ref, names), None]
            rows = [[*row, output.get(factor, 0.0)] for row, factor in zip(rows, factors, strict=True)]
            labels, names = [*labels, "Output weight"], [*names, _BIAS]
        sheet = book.sheet(table.sheet, [13, *(column_width(label, 13) for label in labels)])
        sheet.title("Weights" + self.of, f"{note} {_LIVE} {_UNSORTED}")
        sheet.headings(HEADINGS, 0, ["Neuron"], "left")
        sheet.headings(HEADINGS, 1, labels, "right")
        _repeat_headings(sheet, 1)
        for row, name in enumerate(names, start=_FIRST):
            sheet.put(row, 0, name, "line bold")
        return self._numbers(sheet, "Network_weights", table.first_column, rows)

    def _nodes(self, book: Book) -> Block:
        nodes, printer = self.plan.nodes, Readable(self.plan.model)
        sheet = book.sheet(nodes.sheet, [12, 9, 20, 14, 14, 3, 9, 44], grid=True)
        sheet.title(
            "Nodes" + self.of,
            "A node's number is its row. If its input is at most the threshold, the way goes on in the next row, "
            f"and otherwise in the row given. {_LIVE} Sorting or inserting rows makes the predictions an error.",
        )
        sheet.headings(HEADINGS, 0, ["Tree"], "left")
        end = "Leaf No." if self.plan.leaf_table else "Leaf value"
        sheet.headings(HEADINGS, 1, ["Input", "Threshold", "Otherwise row", end], "right")
        sheet.headings(HEADINGS, 6, ["Input", "Stands for"], "left")
        _repeat_headings(sheet)
        # In full, a forest would print on thousands of pages.
        sheet.page.print_area(0, 0, _FIRST + 24, len(sheet.widths) - 1)
        for subject, number in nodes.tested.items():
            sheet.put(HEADINGS + number, 6, number, "left")
            sheet.put(HEADINGS + number, 7, printer(subject))
        for number, label in nodes.roots.items():
            sheet.put(number - 1, 0, label, "bold")
        rows = [[None if value is None else _kept(value) for value in node] for node in nodes.rows]
        for row, values in enumerate(rows, start=_FIRST):
            for column, value in enumerate(values, start=1):
                if value is not None:
                    sheet.page.write_number(row, column, value)
        return seal(sheet, self.plan.name("Tree_nodes"), _FIRST, 1, rows)

    def _labels(self, table: Coefficients, intercept: str) -> list[str]:
        printer = Readable(self.plan.model)
        return [intercept if factor is None else printer(factor) for factor in table.factors]

    def _numbers(self, sheet: Sheet, name: str, left: int, rows: list[list[float | None]], **kind: Any) -> Block:
        rows = [[None if value is None else _kept(value) for value in row] for row in rows]
        for row, values in enumerate(rows, start=_FIRST):
            for column, value in enumerate(values, start=left):
                sheet.put(row, column, value, "line" if value else "line grey")
        return seal(sheet, self.plan.name(name), _FIRST, left, rows, elastic=True, **kind)


def _matrix(table: Coefficients) -> list[list[float | None]]:
    return [[weights.get(factor, 0.0) for factor in table.factors] for weights in table.rows]


def _kept(value: float) -> float:
    """The number as a spreadsheet keeps it, so that saving again cannot change it."""
    return float(number_literal(value))


def _repeat_headings(sheet: Sheet, columns: int = 0) -> None:
    sheet.page.freeze_panes(_FIRST, columns)
    sheet.page.repeat_rows(HEADINGS)
    sheet.print_across(len(sheet.widths), columns)
