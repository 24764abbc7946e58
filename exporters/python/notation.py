"""A formula as numpy statements that are NaN on the same rows as `evaluate`.

Most operators pass a NaN or an infinity on, so one check of the result catches it. The few that can lose
one, as in `1/inf` and `exp(-inf)`, have their operand checked.
"""

from collections.abc import Mapping
from itertools import count

from formulafit.core.formula import Branch, Call, Compare, Const, Formula, IsIn, Node, Ref, Sum, Var, walk
from formulafit.core.formula.operators import COMPARISONS, OPERATORS
from formulafit.core.formula.printer import Binding, Piece, Printer
from formulafit.core.wording.numbers import number
from formulafit.exporters.python.source import Namespace, literal, nesting
from formulafit.exporters.python.trees import is_large_tree, tree_text

# These are written with a check of their own.
_NEVER_INFINITE = ("pow", "min", "max")
# Python's parser stops at 200 brackets, and its compiler at a few thousand terms. Readers stop sooner.
_DEEPEST = 6
_MOST_TERMS = 120


def float_literal(value: float) -> str:
    """Never an `int`, whose arithmetic is not a float's."""
    text = number(value)
    return text if "." in text or "e" in text else f"{text}.0"


class NumpyPrinter(Printer):
    """`statements` are the assignments that compute `formula`, the last of them to `result`.

    `trees` are the tables that they refer to, `indicators` the category tests that those need, and `calls`
    the module's private functions in use.
    """

    def __init__(self, formula: Formula, arguments: Mapping[str, str], target: str, names: Namespace) -> None:
        self.arguments, self.names = arguments, names
        self.statements: list[tuple[str, str]] = []
        self.trees: dict[str, str] = {}
        self.indicators: dict[IsIn, str] = {}
        self.calls: set[str] = set()
        self.result = names.claim(target)
        self.steps = {step.name: names.claim(step.name) for step in formula.steps}
        self.constants: dict[tuple[str, float], str] = {}
        self.arrays: set[str] = set()
        self.parts = count(1)
        for step in formula.steps:
            self.assign(self.steps[step.name], step.node)
            if self.is_array(step.node):
                self.arrays.add(step.name)
        self.assign(self.result, formula.result)

    def assign(self, name: str, node: Node) -> None:
        if is_large_tree(node):
            table = self.names.numbered("_TREE", len(self.trees) + 1)
            self.trees[table] = tree_text(node, self.column)
            self.statements.append((name, self.call("_walk", table, "_columns")))
        else:
            self.statements.append((name, (self.piece(node) if isinstance(node, Const) else super().piece(node)).text))

    def column(self, test: Var | IsIn) -> str:
        """The name under which a tree's table knows an input or a category test."""
        if isinstance(test, Var):
            return self.arguments[test.header]
        if test not in self.indicators:
            wanted = "_".join([self.arguments[test.header], "is", *test.levels])
            self.indicators[test] = self.names.claim(wanted[:40])
        return self.indicators[test]

    def call(self, function: str, *arguments: str) -> str:
        self.calls.add(function)
        return f"{function}({', '.join(arguments)})"

    def part(self, text: str) -> str:
        name = self.names.numbered("part", next(self.parts))
        self.statements.append((name, text))
        return name

    def piece(self, node: Node) -> Piece:
        if isinstance(node, Const) and node.name:
            if (node.name, node.value) not in self.constants:
                self.constants[node.name, node.value] = name = self.names.claim(node.name)
                self.statements.append((name, self.number(node.value)))
            return Piece(self.constants[node.name, node.value])
        found = super().piece(node)
        deep = isinstance(node, Call | Sum | Branch | Compare) and nesting(found.text) >= _DEEPEST
        return Piece(self.part(found.text)) if deep else found

    def checked(self, node: Node) -> str:
        """`node` with NaN in place of an infinity."""
        plain = isinstance(node, Const | Var | Compare | IsIn)
        safe = plain or (isinstance(node, Call) and node.op in _NEVER_INFINITE and not self.is_plain_power(node))
        return self(node) if safe else self.call("_finite", self(node))

    def is_array(self, node: Node) -> bool:
        """Python's own floats raise errors, or turn complex, where numpy's give NaN."""
        return any(isinstance(n, Var | IsIn) or (isinstance(n, Ref) and n.name in self.arrays) for n in walk(node))

    def is_plain_power(self, node: Call) -> bool:
        match node:
            case Call("pow", (base, Const(exponent))):
                return exponent > 0 and self.is_array(base)
        return False

    def number(self, value: float) -> str:
        return float_literal(value)

    def variable(self, header: str) -> str:
        return self.arguments[header]

    def step(self, name: str) -> str:
        return self.steps[name]

    def sum(self, node: Sum) -> Piece:
        summands = self.summands(node)
        while len(summands) > _MOST_TERMS:
            summands[:_MOST_TERMS] = [self.part(" ".join(summands[:_MOST_TERMS]))]
        return Piece(" ".join(summands), Binding.SUM if len(node.terms) > 1 else Binding.PRODUCT)

    def negate(self, a: Node) -> Piece:
        text, binding = self.piece(a)
        if text.startswith("-"):
            return Piece(f"np.negative({text})")
        return Piece(f"-({text})" if binding < Binding.POWER else f"-{text}", Binding.PRODUCT)

    def multiply(self, a: Node, b: Node) -> Piece:
        return Piece(f"{self.operand(a, Binding.PRODUCT)} * {self.operand(b, Binding.POWER)}", Binding.PRODUCT)

    def divide(self, a: Node, b: Node) -> Piece:
        above = self.operand(a, Binding.PRODUCT)
        plain = isinstance(b, Var) or (isinstance(b, Const) and b.value != 0)
        below = self.operand(b, Binding.POWER) if plain else self.call("_finite", self(b))
        return Piece(f"{above} / {below}", Binding.PRODUCT)

    def power(self, a: Node, b: Node) -> Piece:
        if not self.is_plain_power(Call("pow", (a, b))):
            self.calls.add("_finite")
            return Piece(self.call("_power", self(a), self(b)))
        base, exponent = self.operand(a, Binding.ATOM), self(b).removesuffix(".0")
        return Piece(f"{base}**{exponent}" if base.isidentifier() else f"{base} ** {exponent}", Binding.POWER)

    def function(self, name: str, args: tuple[Node, ...]) -> Piece:
        operands = [self.checked(arg) if OPERATORS[name].saturates else self(arg) for arg in args]
        if name in ("sin", "cos", "tan"):
            operands = [self.call("_angle", *operands)]
        return Piece(f"np.{OPERATORS[name].spelt('numpy')}({', '.join(operands)})")

    def compare(self, node: Compare) -> Piece:
        return Piece(self.call("_test", self(node.left), f"np.{COMPARISONS[node.op].__name__}", self(node.right)))

    def is_in(self, node: IsIn) -> Piece:
        return Piece(self.call("_is", self.variable(node.header), *map(literal, node.levels)))

    def branch(self, node: Branch) -> Piece:
        match node.test:
            # A blank input blanks the whole row, so these tests need not tell NaN from false.
            case Compare(op, Var() as left, Var() | Const() as right):
                test = f"{self(left)} {op} {self(right)}"
                return Piece(f"np.where({test}, {self(node.then)}, {self(node.otherwise)})")
            case IsIn():
                return super().function("np.where", (node.test, node.then, node.otherwise))
        return Piece(self.call("_choose", self(node.test), self(node.then), self(node.otherwise)))
