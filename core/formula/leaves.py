"""A formula's structure, as every printer sees it: leaves and their rules, weighted sums, and a network."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Ints, Values
from formulafit.core.formula.evaluation import Scope, evaluate
from formulafit.core.formula.formula import Formula
from formulafit.core.formula.nodes import (
    ONE,
    Branch,
    Call,
    Compare,
    Comparison,
    Const,
    IsIn,
    Node,
    Ref,
    Sum,
    Term,
    Var,
    with_leading_weight,
)
from formulafit.core.formula.printer import Binding, Printer

_OPPOSITE: dict[Comparison, Comparison] = {"<=": ">", ">": "<=", "<": ">=", ">=": "<", "==": "!=", "!=": "=="}

# Each factor's weight, with the intercept under None.
Weights = dict[Node | None, float]


class Condition(NamedTuple):
    """A test on the way to a leaf, and whether it holds there."""

    test: Compare | IsIn
    holds: bool = True


class Leaf(NamedTuple):
    """One end of a tree, with the way to it from the root."""

    name: str
    conditions: tuple[Condition, ...]
    node: Node


def is_cut(test: Node) -> bool:
    """Whether `test` is of a category, or of one input against a plain number."""
    return isinstance(test, IsIn) or (isinstance(test, Compare) and _is_limit(test) and isinstance(test.left, Var))


def ends(tree: Node, splits: Callable[[Node], bool] = is_cut) -> list[Leaf]:
    """What lies below the branches whose tests `splits` accepts, `then` sides first."""

    def descend(node: Node, path: tuple[Condition, ...]) -> Iterator[tuple[tuple[Condition, ...], Node]]:
        if isinstance(node, Branch) and splits(node.test):
            yield from descend(node.then, (*path, Condition(node.test, True)))
            yield from descend(node.otherwise, (*path, Condition(node.test, False)))
        else:
            yield path, node

    found = enumerate(descend(tree, ()), 1)
    return [Leaf(node.name if isinstance(node, Ref) else f"leaf{n}", path, node) for n, (path, node) in found]


def leaves(formula: Formula) -> list[Leaf]:
    """The result's ends below every branch, with a step's body in place of its name. Without a branch there is one."""
    steps = {step.name: step.node for step in formula.steps}
    found = ends(formula.result, lambda _: True)
    return [leaf._replace(node=steps[leaf.name]) if isinstance(leaf.node, Ref) else leaf for leaf in found]


def merged(path: Iterable[Condition]) -> list[list[Condition]] | None:
    """The same region with each subject once: its levels, or its tightest limits, the lower one first.

    Subjects keep the order in which they were first tested, so a test that guards another stays before it.
    None if the conditions contradict each other.
    """
    found: dict[object, dict[bool, Condition]] = {}
    for test, holds in path:
        if isinstance(test, IsIn):
            known = found.get(test.header, {}).get(True)
            found[test.header] = {True: _levels(test, holds, known)}
            continue
        test = test if holds else Compare(_OPPOSITE[test.op], test.left, test.right)
        if not _is_limit(test):
            found[test,] = {True: Condition(test)}
            continue
        sides, upper = found.setdefault(test.left, {}), "<" in test.op
        sides[upper] = (min if upper else max)(Condition(test), sides.get(upper, Condition(test)), key=_position)
    groups = [[sides[side] for side in sorted(sides)] for sides in found.values()]
    return None if any(map(_is_empty, groups)) else groups


def _is_limit(test: Compare) -> bool:
    return test.op not in ("==", "!=") and isinstance(test.right, Const) and not test.right.name


def _position(limit: Condition) -> tuple[float, bool]:
    """Where a limit cuts the number line: at its value, and there below it or above it."""
    assert isinstance(limit.test, Compare) and isinstance(limit.test.right, Const)
    return limit.test.right.value, limit.test.op in ("<=", ">")


def _levels(test: IsIn, holds: bool, known: Condition | None) -> Condition:
    earlier = known.test.levels if known and isinstance(known.test, IsIn) else ()
    if known and known.holds:
        return Condition(IsIn(test.header, tuple(level for level in earlier if (level in test.levels) == holds)))
    fresh = tuple(level for level in test.levels if level not in earlier)
    return Condition(IsIn(test.header, fresh if holds else earlier + fresh), holds)


def _is_empty(group: list[Condition]) -> bool:
    if isinstance(test := group[0].test, IsIn):
        return not test.levels
    return len(group) == 2 and _position(group[0]) >= _position(group[1])


class RulePrinter(Printer):
    """A notation that can also state a leaf's rule. With `chained`, a range is written `2 < x ≤ 5`."""

    signs: Mapping[str, str] = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
    joint, chained = ";  ", True

    def membership(self, header: str, levels: Sequence[str], *, holds: bool) -> str:
        raise NotImplementedError

    def condition(self, test: Compare | IsIn, holds: bool = True) -> str:
        if isinstance(test, IsIn):
            return self.membership(test.header, test.levels, holds=holds)
        left, right = self.operand(test.left, Binding.SUM), self.operand(test.right, Binding.SUM)
        return f"{left} {self.signs.get(test.op, test.op)} {right}"

    def conditions(self, path: Iterable[Condition]) -> list[str] | None:
        """The parts of a leaf's rule; None if no row can reach the leaf."""
        if (groups := merged(path)) is None:
            return None
        found = []
        for group in groups:
            texts = [self.condition(*condition) for condition in group]
            if self.chained and len(group) == 2 and isinstance(low := group[0].test, Compare):
                sign = low.op.replace(">", "<")
                texts = [f"{self(low.right)} {self.signs.get(sign, sign)} {texts[1]}"]
            found += texts
        return found

    def rule(self, path: Iterable[Condition]) -> str:
        return "never" if (found := self.conditions(path)) is None else self.joint.join(found)


def leaf_numbers(formula: Formula, values: Mapping[str, Values], rows: int | None = None) -> Ints:
    """For each row, the position in `leaves` of the leaf that applies; -1 where there is no prediction."""
    scope = Scope(formula, values, rows)
    numbers = np.full(scope.rows, -1, dtype=np.int64)

    def descend(node: Node, here: Values, first: int) -> int:
        if not isinstance(node, Branch):
            numbers[here] = first
            return first + 1
        holds = scope.value(node.test)
        return descend(node.otherwise, here & (holds == 0), descend(node.then, here & (holds == 1), first))

    descend(formula.result, np.isfinite(evaluate(formula, values, rows)), 0)
    return numbers


def coefficients(node: Node) -> Weights:
    """`node` as a weighted sum."""
    weights: Weights = {}
    for term in node.terms if isinstance(node, Sum) else (with_leading_weight(Term(ONE, node)),):
        weights[term.factor] = weights.get(term.factor, 0.0) + term.weight.value
    return weights


def linear(node: Node) -> Weights | None:
    """The weights of a sum of distinct inputs and a constant; None for anything else."""
    weights = coefficients(node)
    distinct = len(weights) == (len(node.terms) if isinstance(node, Sum) else 1)
    return weights if distinct and all(term is None or isinstance(term, Var | IsIn) for term in weights) else None


def neurons(formula: Formula) -> dict[str, Weights]:
    """Each step's weights, if every step is the tanh of a linear sum."""
    found = {}
    for step in formula.steps:
        if not (isinstance(step.node, Call) and step.node.op == "tanh" and (weights := linear(step.node.args[0]))):
            return {}
        found[step.name] = weights
    return found


def output_weights(formula: Formula) -> Weights | None:
    """The weight of each step in the result, if that is a weighted sum of steps."""
    weights = coefficients(formula.result)
    return weights if all(factor is None or isinstance(factor, Ref) for factor in weights) else None


def inputs_of(sums: Iterable[Weights], headers: Sequence[str]) -> list[Var | IsIn]:
    """The factors of linear sums, in the order of the table's columns."""
    found = dict.fromkeys(factor for weights in sums for factor in weights if isinstance(factor, Var | IsIn))
    return sorted(found, key=lambda factor: headers.index(factor.header))
