"""A node as one line of LaTeX mathematics, with the very digits that are computed with."""

import re
from collections.abc import Sequence

from formulafit.core.formula.latex.names import Names
from formulafit.core.formula.latex.text import math_text
from formulafit.core.formula.latex.width import FUNCTIONS, width
from formulafit.core.formula.leaves import RulePrinter
from formulafit.core.formula.nodes import ONE, Call, Compare, Const, IsIn, Node, Ref, Sum, Var
from formulafit.core.formula.operators import OPERATORS
from formulafit.core.formula.printer import Binding, Piece
from formulafit.core.formula.spellings import is_pi
from formulafit.core.wording.numbers import number

_TALL = re.compile(r"\\frac|\\sqrt|\\sum|\\left")
_SHORTEST_SERIES = 12


def math_number(value: float) -> str:
    mantissa, _, exponent = number(value).partition("e")
    return rf"{mantissa} \times 10^{{{exponent}}}" if exponent else mantissa


class MathPrinter(RulePrinter):
    """A test that stands for a number is set in square brackets. Branches are left to the layout.

    `conventions` gathers what has been printed that a reader needs explained.
    """

    signs = {"<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne"}  # noqa: RUF012

    def __init__(self, names: Names) -> None:
        self.names = names
        self.conventions: set[str] = set()

    def piece(self, node: Node) -> Piece:
        match node:
            case Const(value, name=str(name)) if self.names.constants[name][1] == value:
                return Piece(self.names.constants[name][0])
            case Const(value):
                text = "-" * (value < 0) + r"\pi" if is_pi(node) else math_number(value)
                return Piece(text, Binding.PRODUCT if value < 0 or " " in text else Binding.ATOM)
            case Var() | Ref() if "/" in (symbol := super().piece(node).text):
                # In brackets, a ratio such as w/b stays one thing in a product.
                return Piece(symbol, Binding.SUM)
            case Compare() | IsIn():
                self.conventions.add("brackets")
                return Piece(_fenced("[", self.condition(node), "]"))
        return super().piece(node)

    def membership(self, header: str, levels: Sequence[str], *, holds: bool) -> str:
        listed = r",\, ".join(math_text(level, unicode=self.names.unicode) for level in levels)
        subject, among = self.variable(header), r"\in" if holds else r"\notin"
        if width(listed) > 1.2 * self.names.limit:
            return f"{subject} {among} {self.names.set_of(tuple(levels))}"
        if len(levels) == 1:
            return f"{subject} {self.signs['==' if holds else '!=']} {listed}"
        return rf"{subject} {among} \{{{listed}\}}"

    def bracket(self, text: str) -> str:
        return _fenced("(", text, ")")

    def variable(self, header: str) -> str:
        return self.names.inputs[header]

    def step(self, name: str) -> str:
        return self.names.steps[name]

    def sum(self, node: Sum) -> Piece:
        series = self.series(node)
        return Piece(series, Binding.SUM) if series else super().sum(node)

    def series(self, node: Sum) -> str | None:
        """Many numbered steps of one weight, such as a forest's trees, under a summation sign."""
        weight, first = node.terms[0].weight, node.terms[0].factor
        if len(node.terms) < _SHORTEST_SERIES or not isinstance(first, Ref):
            return None
        stem = self.step(first.name).removesuffix("_{1}")
        for position, term in enumerate(node.terms, 1):
            named = isinstance(term.factor, Ref) and self.step(term.factor.name) == f"{stem}_{{{position}}}"
            if term.weight != weight or not named:
                return None
        lead = "" if weight.value == 1 else rf"{self(weight)}\,"
        return rf"{lead}\sum_{{k=1}}^{{{len(node.terms)}}} {stem}_{{k}}"

    def negate(self, a: Node) -> Piece:
        return Piece("-" + self.operand(a, Binding.PRODUCT, after_operator=True), Binding.PRODUCT)

    def multiply(self, a: Node, b: Node) -> Piece:
        left = self.operand(a, Binding.PRODUCT)
        right = self.operand(b, Binding.PRODUCT, after_operator=True)
        # Words need a dot between them, and `2 1/3` would be misread.
        plain = self.names.lettered or (isinstance(a, Const) and not a.name)
        beside = plain and not re.match(r"[0-9]|\\frac" if left[-1].isdigit() else "[0-9]", right)
        # The 3 of a cube root would join an exponent before it.
        beside = beside and not (right.startswith(r"\sqrt[") and re.search(r"\^\{[^{}]*\}$", left))
        return Piece(rf"{left}\,{right}" if beside else rf"{left} \cdot {right}", Binding.PRODUCT)

    def divide(self, a: Node, b: Node) -> Piece:
        if isinstance(a, Sum) and isinstance(b, Const) and a.terms[0].weight == ONE and self.series(a):
            return Piece(rf"\frac{{1}}{{{self(b)}}}\,{self(a)}", Binding.SUM)
        (above, binding), below = self.piece(a), self(b)
        if binding == Binding.PRODUCT and above.startswith("-"):
            return Piece(rf"-\frac{{{above[1:]}}}{{{below}}}", Binding.PRODUCT)
        return Piece(rf"\frac{{{above}}}{{{below}}}", Binding.POWER)

    def power(self, a: Node, b: Node) -> Piece:
        base, exponent = self.operand(a, Binding.ATOM), self(b)
        sign, ratio = ("-", b.args[0]) if isinstance(b, Call) and b.op == "neg" else ("", b)
        if isinstance(ratio, Call) and ratio.op == "div" and exponent.count(r"\frac") == 1:
            exponent = sign + self.operand(ratio.args[0], Binding.PRODUCT, after_operator=bool(sign))
            exponent += "/" + self.operand(ratio.args[1], Binding.POWER)
        # TeX takes a prime for an exponent, and allows only one.
        base = self.bracket(base) if base.endswith(r"\prime}") else base
        return Piece(f"{base}^{{{exponent}}}", Binding.POWER)

    def function(self, name: str, args: tuple[Node, ...]) -> Piece:
        while name in ("min", "max") and isinstance(first := args[0], Call) and first.op == name:
            args = (*first.args, *args[1:])
        inner = ", ".join([self(arg) for arg in args])
        if name == "abs":
            return Piece(rf"\left|{inner}\right|")
        if name in ("sqrt", "cbrt"):
            return Piece(rf"\sqrt{'[3]' if name == 'cbrt' else ''}{{{inner}}}", Binding.POWER)
        spelt = OPERATORS[name].spelt("latex")
        if re.fullmatch("(arc)?(sin|cos|tan)", spelt):
            self.conventions.add("angles")
        command = "\\" + spelt if spelt.partition("_")[0] in FUNCTIONS else rf"\operatorname{{{spelt}}}"
        # As a base it is bracketed, since ln(x)² is read in two ways.
        return Piece(command + self.bracket(inner), Binding.POWER)


def _fenced(opening: str, text: str, closing: str) -> str:
    return rf"\left{opening}{text}\right{closing}" if _TALL.search(text) else f"{opening}{text}{closing}"
