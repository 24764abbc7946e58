"""Equations that fit a page.

A sum is broken between its terms. A fraction or a root cannot be broken, so what is too long or too tall in
one becomes a named part with an equation of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

from formulafit.core.formula.latex.names import Names
from formulafit.core.formula.latex.notation import MathPrinter
from formulafit.core.formula.latex.width import width
from formulafit.core.formula.leaves import ends
from formulafit.core.formula.nodes import MINUS_ONE, ONE, Branch, Call, Compare, Const, IsIn, Node, Sum, Term, children
from formulafit.core.wording.numbers import number

# In em: the equals sign and the equation's number; a continued line's indent and sign; the frame of `cases`.
_MARGIN, _INDENT, _CASES = 4.5, 2.3, 2.5
_PART = 2.5
# Squeezed below this, an expression would be cut into meaningless bits.
_LEAST_ROOM = 8.0
_STOREYS = 2
_SMALL_PRINT = 10.0
_MOST_CASES = 16
_LONGEST_FRACTION = 6


class Equation(NamedTuple):
    """`name` equals the `lines` read one after another. Each line's braces are balanced."""

    name: str
    lines: tuple[str, ...]

    @property
    def tex(self) -> str:
        return f"{self.name} = {' '.join(self.lines)}"


class Layout:
    """Sets equations that will be aligned on their equals signs, in a text `text_width` em wide."""

    def __init__(self, names: Names, text_width: float) -> None:
        self.names = names
        self.printer = MathPrinter(names)
        left = [names.target, *names.steps.values(), *(symbol for symbol, _ in names.constants.values())]
        self.room = text_width - max(_PART, *map(width, left)) - _MARGIN
        self._parts: list[tuple[str, Node]] = []

    def equations(self, name: str, node: Node) -> list[Equation]:
        """The equation of `name`, then those of the parts that were taken out of it."""
        self._parts = [(name, node)]
        # The list grows while it is read.
        return [Equation(part, self._lines(body)) for part, body in self._parts]

    def _lines(self, node: Node) -> tuple[str, ...]:
        if isinstance(node, Branch):
            return (self._cases(node),)
        if isinstance(node, Sum) and len(node.terms) == 1:
            node = node.terms[0].product(signed=True)
        if isinstance(node, Sum):
            return (series,) if (series := self.printer.series(node)) else self._broken(node, self.room)
        node = self._low(node, _STOREYS)
        return self._opened(node) or (self.printer(self._narrowed(node, self.room)),)

    def _opened(self, node: Node) -> tuple[str, ...] | None:
        """A function of a long sum, such as a neuron, broken within its brackets."""
        lead, function = "", node
        if isinstance(node, Call) and node.op == "mul" and isinstance(node.args[0], Const):
            lead, function = self.printer(node.args[0]) + r"\,", node.args[1]
        match function:
            case Call("exp" | "ln" | "tanh" as name, (Sum() as inner,)) if self._width(node) > self.room:
                opening = f"{lead}\\{name}"
                if (room := self.room - width(opening) - 2) < 2 * _LEAST_ROOM:
                    return None
                lines = "\n".join(self._broken(inner, room))
                size = "bigg" if r"\frac" in lines else "big"
                return tuple(rf"{opening}\{size}l({lines}\{size}r)".split("\n"))
        return None

    def _broken(self, node: Sum, room: float) -> tuple[str, ...]:
        terms = [
            self._within(self._low(term, _STOREYS), room - _INDENT - 2 * isinstance(term, Sum)) for term in _below(node)
        ]
        lines, used = [""], _INDENT / 2
        for summand in self.printer.summands(_sum_of(node, terms)):
            needed = width(summand)
            if lines[-1] and used + needed > room:
                lines, used = [*lines, ""], _INDENT / 2
            lines[-1], used = f"{lines[-1]} {summand}".lstrip(), used + needed
        return tuple(lines)

    def _cases(self, node: Branch) -> str:
        rows = self._as_rules(node) or self._as_chain(node)
        return r"\begin{cases} " + r" \\ ".join(f"{value} & {when}" for value, when in rows) + r" \end{cases}"

    def _as_rules(self, node: Branch) -> list[tuple[str, str]] | None:
        """A small tree, each leaf with all of its conditions, if they fit."""
        if not 2 < len(leaves := ends(node)) <= _MOST_CASES:
            return None
        rules = ((leaf.node, self.printer.conditions(leaf.conditions)) for leaf in leaves)
        found = [(leaf, r"\text{if } " + r",\; ".join(rule)) for leaf, rule in rules if rule]
        room = self.room - _CASES - max(width(conditions) for _, conditions in found)
        if room < _PART:
            return None
        return [(self._value(leaf, room), conditions) for leaf, conditions in found]

    def _as_chain(self, node: Node) -> list[tuple[str, str]]:
        chain: list[tuple[Node, str]] = []
        while isinstance(node, Branch) and len(chain) < _MOST_CASES // 2:
            chain.append((node.then, self._test(node.test, min(0.6 * self.room, self.room - _CASES - 3 - _PART))))
            node = node.otherwise
        rows = [(value, rf"\text{{{'else if' if i else 'if'} }} {test}") for i, (value, test) in enumerate(chain)]
        rows.append((node, r"\text{otherwise}"))
        room = self.room - _CASES - max(width(when) for _, when in rows)
        return [(self._value(value, room), when) for value, when in rows]

    def _test(self, test: Compare | IsIn, room: float) -> str:
        narrowed = self._low(test, _STOREYS)
        # Narrowing measures it in square brackets, which would then be explained though none is printed.
        if not isinstance(narrowed, Compare | IsIn) or width(self.printer.condition(narrowed)) > room:
            narrowed = self._narrowed(narrowed, room)
        if isinstance(narrowed, Compare | IsIn) and width(text := self.printer.condition(narrowed)) <= room:
            return text
        return f"{self.printer(self._part(narrowed))} = 1"

    def _value(self, node: Node, room: float) -> str:
        return self.printer(self._within(self._low(node, 1), room))

    def _part(self, node: Node) -> Node:
        reference = self.names.new_part()
        self._parts.append((reference.name, node))
        return reference

    def _low(self, node: Node, storeys: int) -> Node:
        """`node` without branches, and with no more than `storeys` fractions or exponents within each other."""
        if _is_fraction(node):
            return node
        op = node.op if isinstance(node, Call) else ""
        if isinstance(node, Branch) or (op == "div" and storeys <= 0) or (op == "pow" and storeys < 0):
            return self._part(node)
        raised = {"div": (0, 1), "pow": (1,)}.get(op, ())
        node = _rebuilt(node, [self._low(part, storeys - (i in raised)) for i, part in enumerate(_below(node))])
        # An inner fraction is set in small type, in which only a short one is legible.
        return self._part(node) if op == "div" and storeys < _STOREYS and self._width(node) > _SMALL_PRINT else node

    def _within(self, node: Node, room: float) -> Node:
        """`node`, narrowed if that can be done, and else replaced by a name."""
        if self._width(node) <= max(room, _PART):
            return node
        if isinstance(node, Sum) or room < _LEAST_ROOM:
            return self._part(node)
        narrowed = self._narrowed(node, room)
        return narrowed if self._width(narrowed) <= room else self._part(narrowed)

    def _narrowed(self, node: Node, room: float) -> Node:
        while (excess := self._width(node) - room) > 0:
            parts = _below(node)
            widths = [0 if self.names.is_part(part) or _is_fraction(part) else self._width(part) for part in parts]
            if max(widths, default=0) <= _PART:
                break
            widest = widths.index(max(widths))
            parts[widest] = self._within(parts[widest], widths[widest] - max(excess, 0.5))
            node = _rebuilt(node, parts)
        return node

    def _width(self, node: Node) -> float:
        return width(self.printer(node))


def _is_fraction(node: Node) -> bool:
    """Whether it is one short number over another, such as 1/3, which is never given a name."""
    match node:
        case Call("neg", (inner,)):
            return _is_fraction(inner)
        case Call("div", (Const(above), Const(below))):
            return len(number(above) + number(below)) <= _LONGEST_FRACTION
    return False


def _below(node: Node) -> list[Node]:
    """The nodes directly below `node`, as they are printed."""
    return [part for _, part in node.parts()] if isinstance(node, Sum) else list(children(node))


def _sum_of(node: Sum, parts: Sequence[Node]) -> Sum:
    signs = [MINUS_ONE if subtract else ONE for subtract, _ in node.parts()]
    return Sum(tuple(map(Term, signs, parts)))


def _rebuilt(node: Node, parts: Sequence[Node]) -> Node:
    match node:
        case Sum():
            return node if parts == _below(node) else _sum_of(node, parts)
        case Call(op):
            return Call(op, tuple(parts))
        case Compare(comparison):
            return Compare(comparison, *parts)
    return node
