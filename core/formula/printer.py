"""The base of every one-line notation. A language overrides the nodes that it spells its own way."""

from enum import IntEnum
from typing import NamedTuple

from formulafit.core.formula.nodes import Branch, Call, Compare, Const, IsIn, Node, Ref, Sum, Var
from formulafit.core.wording.numbers import number


class Binding(IntEnum):
    """How tightly a piece of text holds together."""

    TEST = 0
    SUM = 1
    PRODUCT = 2
    POWER = 3
    ATOM = 4


class Piece(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM


class Printer:
    """Prints brackets wherever they are needed to keep the tree's own order of calculation."""

    def __call__(self, node: Node) -> str:
        return self.piece(node).text

    def piece(self, node: Node) -> Piece:
        match node:
            case Const(value):
                return Piece(self.number(value), Binding.PRODUCT if value < 0 else Binding.ATOM)
            case Var(header):
                return Piece(self.variable(header))
            case Ref(name):
                return Piece(self.step(name))
            case Sum():
                return self.sum(node)
            case Call("neg", (a,)):
                return self.negate(a)
            case Call("mul", (a, b)):
                return self.multiply(a, b)
            case Call("div", (a, b)):
                return self.divide(a, b)
            case Call("pow", (a, b)):
                return self.power(a, b)
            case Call(op, args):
                return self.function(op, args)
            case Compare():
                return self.compare(node)
            case IsIn():
                return self.is_in(node)
            case Branch():
                return self.branch(node)

    def operand(self, node: Node, binding: Binding, *, after_operator: bool = False) -> str:
        """`node`, bracketed if it binds less tightly than `binding` or would put two signs side by side."""
        text, own = self.piece(node)
        return self.bracket(text) if own < binding or (after_operator and text.startswith("-")) else text

    def bracket(self, text: str) -> str:
        return f"({text})"

    def number(self, value: float) -> str:
        return number(value)

    def variable(self, header: str) -> str:
        raise NotImplementedError

    def step(self, name: str) -> str:
        return name

    def summands(self, node: Sum) -> list[str]:
        """The terms, each after the first led by `+ ` or `- `, for notations that break lines."""
        (_, first), *rest = node.parts()
        return [self.operand(first, Binding.PRODUCT)] + [
            ("- " if subtract else "+ ") + self.operand(part, Binding.PRODUCT, after_operator=True)
            for subtract, part in rest
        ]

    def sum(self, node: Sum) -> Piece:
        return Piece(" ".join(self.summands(node)), Binding.SUM if len(node.terms) > 1 else Binding.PRODUCT)

    def negate(self, a: Node) -> Piece:
        return Piece("-" + self.operand(a, Binding.POWER), Binding.PRODUCT)

    def multiply(self, a: Node, b: Node) -> Piece:
        return Piece(f"{self.operand(a, Binding.PRODUCT)}*{self.operand(b, Binding.POWER)}", Binding.PRODUCT)

    def divide(self, a: Node, b: Node) -> Piece:
        return Piece(f"{self.operand(a, Binding.PRODUCT)}/{self.operand(b, Binding.POWER)}", Binding.PRODUCT)

    def power(self, a: Node, b: Node) -> Piece:
        return Piece(f"{self.operand(a, Binding.ATOM)}^{self.operand(b, Binding.ATOM)}", Binding.POWER)

    def function(self, name: str, args: tuple[Node, ...]) -> Piece:
        return Piece(f"{name}({', '.join([self(arg) for arg in args])})")

    def compare(self, node: Compare) -> Piece:
        left, right = self.operand(node.left, Binding.SUM), self.operand(node.right, Binding.SUM)
        return Piece(f"{left} {node.op} {right}", Binding.TEST)

    def is_in(self, node: IsIn) -> Piece:
        raise NotImplementedError

    def branch(self, node: Branch) -> Piece:
        return self.function("if", (node.test, node.then, node.otherwise))
