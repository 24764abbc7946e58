"""A formula as a sympy expression. It is built node by node: sympy never reads text."""

from collections.abc import Mapping
from typing import Any

import sympy

from formulafit.core.formula.formula import Formula
from formulafit.core.formula.nodes import Branch, Call, Compare, Const, IsIn, Node, Ref, Sum, Var
from formulafit.core.formula.operators import OPERATORS

_OPERATORS: dict[str, Any] = {
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "pow": lambda a, b: a**b,
    "neg": lambda a: -a,
    "log10": lambda a: sympy.log(a, 10),
    "cbrt": lambda a: sympy.sign(a) * sympy.cbrt(abs(a)),
    "abs": abs,
}


def to_sympy(formula: Formula, symbols: Mapping[str, str]) -> Any:
    """Inputs become real symbols. A category level becomes a 0/1 symbol such as `shape_round`."""
    steps: dict[str, Any] = {}

    def holds(test: Compare | IsIn) -> Any:
        if isinstance(test, IsIn):
            return sympy.Eq(convert(test), 1)
        return sympy.Rel(convert(test.left), convert(test.right), test.op)

    def convert(node: Node) -> Any:
        match node:
            case Const(value):
                return sympy.Integer(int(value)) if value.is_integer() and abs(value) < 1e15 else sympy.Float(value)
            case Var(header):
                return sympy.Symbol(symbols[header], real=True)
            case Ref(name):
                return steps[name]
            case Call(op, args):
                return (_OPERATORS.get(op) or getattr(sympy, OPERATORS[op].spelt("sympy")))(
                    *[convert(arg) for arg in args]
                )
            case Sum():
                return sympy.Add(*[-convert(part) if subtract else convert(part) for subtract, part in node.parts()])
            case IsIn(header, levels):
                return sympy.Add(*[sympy.Symbol(f"{symbols[header]}_{level}", real=True) for level in levels])
            case Compare():
                return sympy.Piecewise((1, holds(node)), (0, True))
            case Branch(test, then, otherwise):
                return sympy.Piecewise((convert(then), holds(test)), (convert(otherwise), True))

    for step in formula.steps:
        steps[step.name] = convert(step.node)
    return convert(formula.result)
