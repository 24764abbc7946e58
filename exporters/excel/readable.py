"""Equations and rules for people to read: `2.5·ln(age) − 3·water²`."""

import math
import re
import textwrap
from collections.abc import Sequence

from formulafit.core.formula import Branch, Call, Compare, Const, IsIn, Node, Sum, Var, size_of
from formulafit.core.formula.leaves import OPPOSITE, Condition
from formulafit.core.formula.printer import Binding, Piece, Printer
from formulafit.core.model import Model
from formulafit.core.numbers import number
from formulafit.exporters.excel.tables import tree_shape

# Nobody reads more than this; the sheets hold the rest.
MAX_SIZE = 2_000
MAX_BRANCHES = 8

_SIGNS = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠", "<": "<", ">": ">"}
_SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_NO_BREAK = "\u00a0"


class Readable(Printer):
    def __init__(self, model: Model) -> None:
        self.symbols = model.symbols

    def number(self, value: float) -> str:
        return "−" * (value < 0) + number(abs(value))

    def variable(self, header: str) -> str:
        return self.symbols[header]

    def operand(self, node: Node, binding: Binding, *, after_operator: bool = False) -> str:
        text = super().operand(node, binding)
        return self.bracket(text) if after_operator and text.startswith("−") else text

    def summands(self, node: Sum) -> list[str]:
        first, *rest = super().summands(node)
        return [first, *(("−" if term[0] == "-" else "+") + _NO_BREAK + term[2:] for term in rest)]

    def negate(self, a: Node) -> Piece:
        return Piece("−" + self.operand(a, Binding.POWER), Binding.PRODUCT)

    def multiply(self, a: Node, b: Node) -> Piece:
        left = self.operand(a, Binding.PRODUCT)
        # Many readers take a/b·c for a/(b·c).
        left = self.bracket(left) if isinstance(a, Call) and a.op == "div" else left
        return Piece(f"{left}·{self.operand(b, Binding.POWER)}", Binding.PRODUCT)

    def power(self, a: Node, b: Node) -> Piece:
        if isinstance(b, Const) and b.value.is_integer() and abs(b.value) < 100:
            return Piece(self.operand(a, Binding.ATOM) + number(b.value).translate(_SUPERSCRIPTS), Binding.POWER)
        return super().power(a, b)

    def test(self, node: Compare | IsIn, *, holds: bool = True) -> str:
        if isinstance(node, IsIn):
            levels = " or ".join(f"“{level}”" for level in node.levels)
            return f"{self.variable(node.header)} {'is' if holds else 'is not'} {levels}"
        return f"{self(node.left)} {_SIGNS[node.op if holds else OPPOSITE[node.op]]} {self(node.right)}"

    def compare(self, node: Compare) -> Piece:
        return Piece(f"[{self.test(node)}]")

    def is_in(self, node: IsIn) -> Piece:
        return Piece(f"[{self.test(node)}]")

    def branch(self, node: Branch) -> Piece:
        return Piece(f"if({self.test(node.test)}, {self(node.then)}, {self(node.otherwise)})")

    def rule(self, conditions: Sequence[Condition]) -> str:
        """The way to a leaf, with all the cuts on one input as one interval."""
        parts: dict[Node | str, tuple[float, float]] = {}
        for test, holds in conditions:
            match test:
                case Compare("<=", Var() as subject, Const(cut)):
                    low, high = parts.get(subject, (-math.inf, math.inf))
                    parts[subject] = (low, min(high, cut)) if holds else (max(low, cut), high)
                case _:
                    parts[self.test(test, holds=holds)] = (0, 0)
        return ";  ".join(part if isinstance(part, str) else self._within(part, *ends) for part, ends in parts.items())

    def _within(self, subject: Node, low: float, high: float) -> str:
        if high == math.inf:
            return f"{self(subject)} > {self.number(low)}"
        return f"{self.number(low)} < " * (low > -math.inf) + f"{self(subject)} ≤ {self.number(high)}"


def equation_lines(model: Model, width: int, leaf_sheet: str | None = None) -> list[str]:
    """The result, then each step, broken between terms. `leaf_sheet` lists the rules, if the model has them."""
    printer, formula = Readable(model), model.formula

    def text(node: Node) -> str:
        if isinstance(node, Branch) and (shape := tree_shape(node)) and shape.leaves > MAX_BRANCHES:
            return f"a regression tree of {shape.leaves:,} leaves"
        size = size_of(node)
        return printer(node) if size <= MAX_SIZE else f"an expression of size {size:,}, too long to print"

    many = leaf_sheet and sum(isinstance(node, Branch) for node in formula.nodes()) > MAX_BRANCHES // 2
    result = f"the leaf whose rule holds; the sheet {leaf_sheet} lists them" if many else text(formula.result)
    equations = [f"{model.target.symbol} = {result}"]
    equations += [f"{step.name} = {text(step.node)}" for step in formula.steps]
    # A short test in brackets stays on one line.
    equations = [re.sub(r"\[[^][]{,50}\]", lambda m: m[0].replace(" ", _NO_BREAK), e) for e in equations]
    return [
        line.replace(_NO_BREAK, " ")
        for equation in equations
        for line in textwrap.wrap(
            equation, width, subsequent_indent=" " * 8, break_long_words=False, break_on_hyphens=False
        )
    ]
