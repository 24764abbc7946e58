"""A formula: named steps, then a result."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import force_setattr

from formulafit.core.errors import FormulaFitError
from formulafit.core.formula.nodes import Call, Const, IsIn, Node, Ref, Sum, Var, children, rewrite, walk
from formulafit.core.formula.operators import OPERATORS

MAX_DEPTH = 100
MAX_NODES = 2_000_000
# The range of a number that Excel accepts in a formula.
SMALLEST, LARGEST = 2.3e-308, 9.99e307

# A plain name, or a ratio of two such as w/b.
STEP_NAME = re.compile(r"[^\W\d]\w*(/[^\W\d]\w*)?")


class Step(Struct, frozen=True, array_like=True):
    """A named part, such as a gene, a neuron or a leaf's equation, that later steps can refer to."""

    name: str
    node: Node


class Formula(Struct, frozen=True, omit_defaults=True, dict=True):
    """An immutable formula. Making one checks it, and leaves out the steps that nothing refers to."""

    result: Node
    steps: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        surveys: dict[str, _Survey] = {}
        for step in self.steps:
            if not STEP_NAME.fullmatch(step.name) or step.name in surveys:
                raise FormulaFitError(f"The step name {step.name!r} is repeated or is not a plain name.")
            surveys[step.name] = _survey(step.node, surveys)
        kept = [_survey(self.result, surveys)]
        needed = set(kept[0].references)
        for name in reversed(surveys):
            if name in needed:
                needed |= surveys[name].references
                kept.append(surveys[name])
        if sum(survey.nodes for survey in kept) > MAX_NODES:
            raise FormulaFitError(f"The formula has more than {MAX_NODES:,} parts. Make a smaller model.")
        force_setattr(self, "steps", tuple(step for step in self.steps if step.name in needed))
        # A forest has 250,000 nodes, so what this one walk found is kept.
        self.__dict__["uses"] = tuple(dict.fromkeys(use for survey in reversed(kept) for use in survey.uses))

    @property
    def bodies(self) -> tuple[Node, ...]:
        """Each step's node, then the result."""
        return *(step.node for step in self.steps), self.result

    def nodes(self) -> Iterator[Node]:
        """Every node, in reading order."""
        for body in self.bodies:
            yield from walk(body)

    @cached_property
    def uses(self) -> tuple[tuple[str, bool], ...]:
        """Each input's header and whether it is used as a category, in order of first use."""
        # Reached only in a copy, which skips `__post_init__`.
        return Formula(self.result, self.steps).uses

    @cached_property
    def headers(self) -> tuple[str, ...]:
        """The headers of the inputs that the formula uses, in order of first use."""
        return tuple(dict.fromkeys(header for header, _ in self.uses))

    @cached_property
    def size(self) -> int:
        """The operators, functions, variables and constants in the printed formula.

        A step counts once, where it is first used, and each further use counts 1.
        """
        return sum(size_of(body) for body in self.bodies) - len(self.steps)

    def rewritten(self, change: Callable[[Node], Node]) -> Formula:
        """This formula with `change` applied to every node, from the leaves up and in reading order."""
        steps = tuple(Step(step.name, rewrite(step.node, change)) for step in self.steps)
        return Formula(rewrite(self.result, change), steps)


def size_of(node: Node) -> int:
    """The printed size of one node, with a reference to a step as 1."""
    match node:
        case Sum():
            return sum([size_of(part) + 1 for _, part in node.parts()]) - 1
        case IsIn(_, levels):
            return 2 + len(levels)
    return 1 + sum([size_of(child) for child in children(node)])


class _Survey(NamedTuple):
    nodes: int
    references: set[str]
    uses: dict[tuple[str, bool], None]


def _survey(root: Node, steps: Container[str]) -> _Survey:
    """Refuse a tree that could not be computed or exported, and note what it refers to."""
    count, references, uses = 0, set[str](), dict[tuple[str, bool], None]()
    stack = [(root, 1)]
    while stack and count <= MAX_NODES:
        node, depth = stack.pop()
        count += 1
        if depth > MAX_DEPTH:
            raise FormulaFitError(
                f"The formula is nested more than {MAX_DEPTH} levels deep. Split it into named steps."
            )
        if isinstance(node, Const):
            if node.value and not SMALLEST <= abs(node.value) <= LARGEST:
                raise FormulaFitError(
                    f"The formula holds {node.value}; a number must be {SMALLEST} to {LARGEST} in size."
                )
        elif isinstance(node, Var):
            uses[node.header, False] = None
        elif isinstance(node, Ref):
            if node.name not in steps:
                raise FormulaFitError(f"The formula uses the step {node.name!r} before it is defined.")
            references.add(node.name)
        elif isinstance(node, IsIn) and node.levels:
            uses[node.header, True] = None
        else:
            below = children(node)
            if isinstance(node, Call) and (node.op not in OPERATORS or OPERATORS[node.op].arity != len(below)):
                raise FormulaFitError(f"The formula uses an unknown operator {node.op!r} of {len(below)} arguments.")
            if not below:
                raise FormulaFitError("The formula holds an empty sum or an empty list of categories.")
            for child in reversed(below):
                stack.append((child, depth + 1))
    return _Survey(count, references, uses)
