"""Turns a kernel's model into a formula in the user's units."""

import math
from collections.abc import Sequence

from formulafit.core.formula import Call, Const, Formula, Node, call, fitted, weighted_sum
from formulafit.core.formula.algebra import simplify

from .kernels import opcodes as ops
from .kernels.layout import Instruction, Model
from .problem import Problem

# The logarithm of the largest factor that a product of powers is given.
_LARGEST_LOG = 600.0


def to_node(problem: Problem, program: Sequence[Instruction], arguments: Sequence[Node] = ()) -> Node:
    """A postfix program as an expression, with users' operators written out."""
    stack: list[Node] = []
    for op, index, value in program:
        args = [stack.pop() for _ in range(problem.operators.arity(op))][::-1]
        if op in (ops.CONSTANT, ops.FIXED):
            stack.append(fitted(value) if op == ops.CONSTANT else Const(value))
        elif op in (ops.INPUT, ops.ARGUMENT):
            stack.append((problem.nodes if op == ops.INPUT else arguments)[index])
        elif op >= ops.CUSTOM:
            stack.append(to_node(problem, problem.operators.definitions[op - ops.CUSTOM], args))
        else:
            row = ops.TABLE[op]
            stack.append(row.build(*args) if row.build else call(row.name, *args))
    return stack[0]


def to_formula(problem: Problem, model: Model) -> Formula:
    """The model, simplified. Only a feature's unit can make it larger than its `size` says."""
    terms = model.terms[: model.count]
    nodes = [to_node(problem, term.read()) for term in terms]
    if model.exponential:
        result = _product(nodes, terms["weight"].tolist(), float(model.intercept) + math.log(problem.scale))
    else:
        intercept = float(model.intercept) * problem.scale + problem.shift
        result = weighted_sum((terms["weight"] * problem.scale).tolist(), nodes, intercept)
    result = simplify(result, powers=problem.operators.has_powers)
    return Formula(call("max", result, Const(problem.floor)) if model.floored and problem.floor else result)


def _product(nodes: list[Node], weights: list[float], intercept: float) -> Node:
    """exp(intercept + Σ weight·node), with each logarithm taken out as a power."""
    outside = min(max(intercept, -_LARGEST_LOG), _LARGEST_LOG)
    result: Node = fitted(math.exp(outside))
    inside: list[tuple[float, Node]] = []
    for weight, node in zip(weights, nodes, strict=True):
        if isinstance(node, Call) and node.op == "ln":
            result *= node.args[0] ** fitted(weight)
        else:
            inside.append((weight, node))
    if inside or outside != intercept:
        exponent = weighted_sum([w for w, _ in inside], [node for _, node in inside], intercept - outside)
        result *= call("exp", exponent)
    return result
