"""Operators and losses as PySR takes them.

PySR runs these strings as Julia. So they come from the tables here, or are written from a parsed definition
under names of our own: no text of the user's reaches Julia.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Call, Const, Node, Sum, Var, call, parse_definition, size_of
from formulafit.core.formula.parser import Definition
from formulafit.plugins.search.kernels.opcodes import CODES
from formulafit.plugins.search.operators import OperatorSet

LOSSES = {
    "squared": "L2DistLoss()",
    "absolute": "L1DistLoss()",
    "relative": "relative_loss(prediction, target) = ((prediction - target) / target)^2",
}
_BINARY = ("+", "-", "*", "/", "^")
# Every version of PySR has these, and gives NaN outside their domain. The others are defined for it.
_UNARY = ("square", "cube", "sqrt", "exp", "ln", "log10", "abs", "tanh", "sin", "cos", "tan", "atan", "neg")

_INFIX = {"mul": "{} * {}", "div": "{} / {}", "pow": "{} ^ {}", "neg": "-{}", "ln": "log({})"}
# Julia throws an error outside a function's domain, which would end the search.
_DOMAINS = {
    "pow": "{0} > 0 || ({0} == 0 && {1} > 0) || ({0} < 0 && isinteger({1}))",
    "sqrt": "{0} >= 0",
    "ln": "{0} > 0",
    "log10": "{0} > 0",
    "asin": "abs({0}) <= 1",
    "acos": "abs({0}) <= 1",
}


@dataclass
class Operators:
    """`costs` has the operators that add more than 1 to a formula's size. `own` is by the name that PySR prints."""

    unary: list[str] = field(default_factory=list)
    binary: list[str] = field(default_factory=list)
    costs: dict[str, int] = field(default_factory=dict)
    own: dict[str, Definition] = field(default_factory=dict)

    def define(self, definition: Definition) -> None:
        arity, name = len(definition.parameters), f"own{len(self.own)}"
        if arity > 2:
            raise FormulaFitError(
                f"pysr takes operators of one or two arguments, and {definition.name} has {arity}. Use the gp family."
            )
        (self.unary if arity == 1 else self.binary).append(julia_function(name, definition))
        self.own[name] = definition
        if (cost := size_of(definition.body) - arity) > 1:
            self.costs[name] = cost


def translate(names: Sequence[str]) -> Operators:
    """The operators that `names` lists or defines, in the words and with the checks of the other searches."""
    allowed = OperatorSet.named(names)
    found = Operators()
    for name in (name for name, code in CODES.items() if code in allowed):
        if name in _BINARY:
            found.binary.append(name)
        elif name in _UNARY:
            found.unary.append("log" if name == "ln" else name)
            found.costs |= {name: 2} if name in ("square", "cube") else {}
        else:
            parameters = ("a", "b")[: allowed.arity(CODES[name])]
            found.define(Definition(name, parameters, call(name, *map(Var, parameters))))
    for text in names:
        if "=" in text:
            found.define(parse_definition(text))
    return found


def julia_function(name: str, definition: Definition) -> str:
    """A Julia function that gives NaN where anything on the way is undefined or infinite."""
    arguments = [f"a{position}" for position in range(len(definition.parameters))]
    statements: list[str] = []

    def demand(condition: str) -> None:
        statements.append(f"({condition}) || return oftype(a0, NaN)")

    def named(expression: str) -> str:
        variable = f"v{len(statements)}"
        statements.append(f"{variable} = {expression}")
        demand(f"isfinite({variable})")
        return variable

    def value(node: Node) -> str:
        match node:
            case Const(number):
                return f"({float(number)!r})"
            case Var(parameter):
                return arguments[definition.parameters.index(parameter)]
            case Sum():
                return named("0" + "".join(f" {'-' if minus else '+'} {value(part)}" for minus, part in node.parts()))
        assert isinstance(node, Call), "OperatorSet refuses conditions"
        operands = [value(arg) for arg in node.args]
        if node.op in _DOMAINS:
            demand(_DOMAINS[node.op].format(*operands))
        return named(_INFIX[node.op].format(*operands) if node.op in _INFIX else f"{node.op}({', '.join(operands)})")

    demand(" && ".join(f"isfinite({argument})" for argument in arguments))
    result = value(definition.body)
    return f"{name}({', '.join(arguments)}) = begin {'; '.join(statements)}; oftype(a0, {result}) end"
