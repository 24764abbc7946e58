"""Equations and rules for people to read: `2.5·ln(age) − 3·water²`."""

import re
import textwrap
from collections.abc import Sequence

from formulafit.core.formula import Branch, Call, Compare, Const, IsIn, Node, Ref, Sum, Var, size_of
from formulafit.core.formula.leaves import RulePrinter
from formulafit.core.formula.printer import Binding, Piece
from formulafit.core.formula.spellings import PI
from formulafit.core.model import Model
from formulafit.core.wording.numbers import number, whole
from formulafit.core.wording.symbols import typeset
from formulafit.core.wording.tabular import Phrase, phrase
from formulafit.exporters.excel.tables import tree_shape

# Nobody reads more than this; the sheets hold the rest.
MAX_SIZE = 2_000
MAX_BRANCHES = 8

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_SUPERSCRIPTS = str.maketrans("0123456789-", _RAISED)
_NO_BREAK = "\u00a0"


class Readable(RulePrinter):
    def __init__(self, model: Model) -> None:
        self.symbols = model.written[0]

    def piece(self, node: Node) -> Piece:
        found = super().piece(node)
        # In brackets, a ratio such as w/b stays one thing in a product.
        return Piece(found.text, Binding.SUM) if isinstance(node, Var | Ref) and "/" in found.text else found

    def number(self, value: float) -> str:
        return "−" * (value < 0) + "π" if abs(value) == PI.value else whole(value).text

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

    def membership(self, header: str, levels: Sequence[str], *, holds: bool) -> str:
        quoted = [f"“{level}”" for level in levels]
        return f"{self.variable(header)} is " + (" or ".join(quoted) if holds else "not " + " nor ".join(quoted))

    def compare(self, node: Compare) -> Piece:
        return Piece(f"[{self.condition(node)}]")

    def is_in(self, node: IsIn) -> Piece:
        return Piece(f"[{self.condition(node)}]")

    def branch(self, node: Branch) -> Piece:
        return Piece(f"if({self.condition(node.test)}, {self(node.then)}, {self(node.otherwise)})")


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
    equations = [f"{model.written[1]} = {result}"]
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


def typeset_line(line: str, model: Model) -> Phrase:
    """One of the `equation_lines` with its symbols typeset. A category's level, in quotes, stays as it is."""
    inputs, target = model.written
    names = {*(inputs[c.header] for c in model.used), target, *(step.name for step in model.formula.steps)}
    # `a` is also an article, in what stands for a formula that is too long.
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pieces = re.split(rf"(^[^“]*”|“[^”]*”?|(?<![\w.])(?!a regression)(?:{known})(?![^\W{_RAISED}]))", line)
    return phrase(*(typeset(piece) if piece in names else piece for piece in pieces))
