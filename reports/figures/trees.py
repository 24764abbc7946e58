"""Expression trees and decision trees. They grow from left to right, which leaves room for long names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from formulafit.core.formula import Branch, Call, Compare, Const, IsIn, Node, Ref, Sum, Var
from formulafit.core.formula.leaves import RulePrinter, ends, is_cut
from formulafit.core.formula.spellings import is_pi
from formulafit.core.model import Model
from formulafit.core.wording.numbers import digits, exact, whole
from formulafit.core.wording.symbols import symbol, typeset
from formulafit.core.wording.tabular import Phrase, phrase
from formulafit.reports.figures import style

# In inches: a character at the trees' font size, and a leaf's row.
_FONT, _CHARACTER, _ROW = 7, 0.061, 0.175
# A page shrinks a wider figure, and past this its letters would be too small.
_WIDEST = 1.2 * style.WIDTH
_MOST_ROWS = int(style.TALLEST / _ROW) - 1
_SIGNS = {"mul": "×", "div": "/", "pow": "^", "neg": "−", **RulePrinter.signs}
_FILLS = {"operator": "#ececec", "input": "#d3e7f4", "number": "#ffffff", "step": "#fbe0cc"}


@dataclass(frozen=True)
class Twig:
    """A box, and those to its right. `edge` is written on the line that leads to it."""

    text: str | Phrase
    kind: str
    twigs: Sequence["Twig"] = ()
    edge: str = ""

    @property
    def width(self) -> float:
        return _CHARACTER * max(map(len, str(self.text).split("\n"))) + 0.1

    @property
    def gap(self) -> float:
        return 0.36 if any(twig.edge for twig in self.twigs) else 0.24

    @property
    def reach(self) -> float:
        return self.width + max((self.gap + twig.reach for twig in self.twigs), default=0)

    @property
    def rows(self) -> int:
        return sum(twig.rows for twig in self.twigs) or 1


def expression_trees(model: Model) -> list[Twig] | None:
    """The result's tree and each step's, or None if they would not fit a page."""
    formula = model.formula
    bodies = [(symbol(model.target), formula.result), *((typeset(step.name), step.node) for step in formula.steps)]
    trees = [Twig(name, "step", [_expression(node, model)]) for name, node in bodies]
    return trees if _fits(trees, 1) else None


def decision_tree(model: Model) -> tuple[Twig, bool]:
    """The tree of conditions, and whether it is whole. One too large for a page is cut off at some depth."""
    root = model.formula.result
    deepest = max(len(leaf.conditions) for leaf in ends(root))
    depths = range(min(deepest, 12), 0, -1)
    depth = next((depth for depth in depths if _fits([_decision(root, model, depth)], 1.3)), 1)
    return _decision(root, model, depth), depth == deepest


def _fits(trees: Sequence[Twig], spacing: float) -> bool:
    return spacing * sum(tree.rows + 0.5 for tree in trees) <= _MOST_ROWS and max(t.reach for t in trees) <= _WIDEST


def _input(header: str, model: Model) -> Phrase:
    return symbol(next(column for column in model.inputs if column.header == header))


def _membership(node: IsIn, model: Model, joint: str) -> Phrase:
    levels = style.clipped(", ".join(node.levels), 40)
    return phrase(_input(node.header, model), joint, f"= {levels}" if len(node.levels) == 1 else f"in {levels}")


def _expression(node: Node, model: Model) -> Twig:
    def below(*nodes: Node) -> list[Twig]:
        return [_expression(part, model) for part in nodes]

    match node:
        case Const(value, name=name):
            return Twig(
                typeset(name) if name else "−" * (value < 0) + "π" if is_pi(node) else whole(value).text, "number"
            )
        case Var(header):
            return Twig(_input(header, model), "input")
        case IsIn():
            return Twig(phrase("[", _membership(node, model, " "), "]"), "input")
        case Ref(name):
            return Twig(typeset(name), "step")
        case Sum(terms):
            parts = below(*(term.product(signed=True) for term in terms))
            return Twig("+", "operator", parts) if len(parts) > 1 else parts[0]
        case Call(op, args):
            return Twig(_SIGNS.get(op, op), "operator", below(*args))
        case Compare(op, left, right):
            return Twig(_SIGNS.get(op, op), "operator", below(left, right))
        case Branch(test, then, otherwise):
            return Twig("if", "operator", below(test, then, otherwise))


def _decision(node: Node, model: Model, depth: int, edge: str = "") -> Twig:
    if not isinstance(node, Branch) or not is_cut(node.test):
        value = digits(node.value).text if isinstance(node, Const) else "formula"
        return Twig(typeset(node.name) if isinstance(node, Ref) else value, "step", edge=edge)
    if not depth:
        return Twig(f"{len(ends(node)):,} leaves", "operator", edge=edge)
    match node.test:
        case Compare(op, Var(header), Const(threshold)):
            test = phrase(_input(header, model), f"\n{_SIGNS.get(op, op)} {exact(threshold).text}")
        case other:
            assert isinstance(other, IsIn)
            test = _membership(other, model, "\n")
    sides = [_decision(side, model, depth - 1, word) for side, word in ((node.then, "yes"), (node.otherwise, "no"))]
    return Twig(test, "input", sides, edge)


def draw(trees: Sequence[Twig], spacing: float = 1) -> Any:
    from matplotlib.figure import Figure

    width, rows = max(tree.reach for tree in trees) + 0.1, sum(tree.rows + 0.5 for tree in trees)
    figure = Figure((width, spacing * _ROW * rows))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(rows, 0))
    axes.set_axis_off()
    places = _places(trees)
    for tree in trees:
        _draw(axes, tree, 0.05, places)
    return figure


def _places(trees: Sequence[Twig]) -> Iterator[float]:
    """Each leaf's row, with half a row between trees."""
    top = 0.75
    for tree in trees:
        yield from (top + row for row in range(tree.rows))
        top += tree.rows + 0.5


def _draw(axes: Any, twig: Twig, left: float, places: Iterator[float]) -> float:
    """Draw `twig` from `left` on, and give its row."""
    start = left + twig.width + twig.gap
    rows = [_draw(axes, branch, start, places) for branch in twig.twigs]
    row = (rows[0] + rows[-1]) / 2 if rows else next(places)
    fork = left + twig.width + 0.09
    for branch, end in zip(twig.twigs, rows, strict=True):
        xs = [left + twig.width / 2, fork, fork, start + branch.width / 2]
        axes.plot(xs, [row, row, end, end], color="#666666", linewidth=0.6)
        if branch.edge:
            axes.annotate(branch.edge, (fork, end), (2, 1.8), textcoords="offset points", size=6, color="#444444")
    box = {"boxstyle": "round,pad=0.22", "facecolor": _FILLS[twig.kind], "edgecolor": "#666666", "linewidth": 0.5}
    axes.text(left + twig.width / 2, row, style.lettered(twig.text), ha="center", va="center", size=_FONT, bbox=box)
    return row
