"""Large trees as tables of text, which Python reads at once and numpy walks a level at a time.

As nested calls, a forest would take long to compile, and would compute every leaf for every row.
"""

from collections.abc import Callable, Iterator

from formulafit.core.formula import Branch, Compare, Const, IsIn, Node, Var
from formulafit.core.wording.numbers import number

_FEW_LEAVES = 16


def is_large_tree(node: Node) -> bool:
    """Whether `node` has many leaves, all numbers, under tests of a category or of `input <= number`."""
    leaves, stack = 0, [node]
    while stack:
        match stack.pop():
            case Branch(IsIn() | Compare("<=", Var(), Const()), then, otherwise):
                stack += [then, otherwise]
            case Const():
                leaves += 1
            case _:
                return False
    return leaves > _FEW_LEAVES


def tree_text(node: Node, column: Callable[[Var | IsIn], str]) -> str:
    """One line a node, indented by its depth: a test, the side where it holds, then the other side."""

    def lines(node: Node, depth: int) -> Iterator[str]:
        match node:
            case Branch(Compare(_, Var() as subject, Const(threshold)), first, second):
                yield f"{' ' * min(depth, 30)}{column(subject)} <= {number(threshold)}"
            case Branch(IsIn() as test, second, first):
                yield f"{' ' * min(depth, 30)}{column(test)} <= 0"
            case _:
                assert isinstance(node, Const)
                yield " " * min(depth, 30) + number(node.value)
                return
        yield from lines(first, depth + 1)
        yield from lines(second, depth + 1)

    return "\n".join(lines(node, 0))
