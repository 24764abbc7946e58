"""The unit of each part of a formula, and the places where it joins unlike quantities."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from formulafit.core.columns import Column
from formulafit.core.formula import Branch, Call, Compare, Const, Formula, Node, Ref, Sum, Var, evaluate, walk
from formulafit.core.table.dimensions import Measure, measure
from formulafit.core.table.names import header_words
from formulafit.core.table.units import PURE, pure_mark
from formulafit.core.table.vocabulary import RATIOS

# The power of each of the columns' units, or None where any unit would do. pint is asked only if two differ.
Powers = Mapping[str, float] | None

_ROOTS = {"sqrt": 1 / 2, "cbrt": 1 / 3, "neg": 1.0, "abs": 1.0}


class Clash(NamedTuple):
    """Two parts, each with its unit, that `node` adds, compares or chooses between."""

    node: Node
    parts: tuple[Node, Node]
    units: tuple[str, str]


def stated_unit(column: Column) -> str:
    """The column's unit, with `-` where its header says that it is a pure number."""
    ratio = column.header.casefold() in RATIOS or "ratio" in header_words(column.header).split()
    return column.unit or (PURE if ratio else pure_mark(column.header))


def measure_of(powers: Mapping[str, float], weight: bool | None = None) -> Measure | None:
    """That of a product of units. An angle counts as a pure number."""
    found = [(measure(unit, weight if unit.casefold() in ("lb", "lbs") else None), p) for unit, p in powers.items()]
    known = [(own, power) for own, power in found if own]
    if len(known) < len(found):
        return None
    dimension = _product((own.dimension, power) for own, power in known) or {}
    zero = known[0][0].zero if list(powers.values()) == [1] else 0.0
    size = math.prod(own.size**power for own, power in known)
    return Measure({base: power for base, power in dimension.items() if base != "radian"}, size, zero)


class Units:
    """A typed number is a pure one where it multiplies. A fitted constant may carry any unit.

    `impure` lists the functions, such as `ln`, that are taken of a quantity with a unit.
    """

    def __init__(self, formula: Formula, columns: Sequence[Column]) -> None:
        self.clashes: list[Clash] = []
        self.impure: list[Node] = []
        self._units = {column.header: stated_unit(column) for column in columns}
        self._steps: dict[str, Powers] = {}
        self._numbered: set[str] = set()
        for step in formula.steps:
            self._steps[step.name] = self._of(step.node)
            if self._has_number(step.node):
                self._numbered.add(step.name)
        self.result = self._of(formula.result)

    def _of(self, node: Node) -> Powers:
        match node:
            case Const():
                return None if node.kind == "fitted" else {}
            case Var(header):
                return ({} if unit == PURE else {unit: 1.0}) if (unit := self._units.get(header)) else None
            case Ref(name):
                return self._steps[name]
            case Sum():
                return self._alike(node, [part for _, part in node.parts()])
            case Call("min" | "max", args):
                return self._alike(node, args)
            case Branch(test, then, otherwise):
                self._of(test)
                return self._alike(node, [then, otherwise])
            case Compare(_, left, right):
                self._alike(node, [left, right])
            case Call("mul" | "div" as op, (a, b)):
                return _product([(self._of(a), 1), (self._of(b), 1 if op == "mul" else -1)])
            case Call("pow", (a, b)) if (power := _typed_number(b)) is not None:
                return _product([(self._of(a), power)])
            case Call(op, (a,)) if op in _ROOTS:
                return _product([(self._of(a), _ROOTS[op])])
            case Call(op, args):
                found = [self._of(arg) for arg in args]
                if any(found):
                    self.impure.append(node)
                return None if op == "pow" and found[0] != {} else {}
        return {}

    def _alike(self, node: Node, parts: Sequence[Node]) -> Powers:
        """The unit that the parts share. A number on its own takes it too, as in `d + 50`."""
        found = [(part, self._of(part)) for part in parts if _typed_number(part) is None]
        known = [(part, powers) for part, powers in found if powers is not None]
        if not known:
            return None if found else {}
        (first, unit), *others = known
        for part, powers in others:
            if powers != unit and (a := measure_of(unit)) and (b := measure_of(powers)):
                # A number in either part may be there to convert it, as in `d + 1000*span`.
                converted = math.isclose(a.size, b.size) or self._has_number(first) or self._has_number(part)
                if a.dimension != b.dimension or not converted:
                    self.clashes.append(Clash(node, (first, part), (_text(unit), _text(powers))))
                    return None
        return next((powers for part, powers in known if not self._has_number(part)), unit)

    def _has_number(self, node: Node) -> bool:
        return any(isinstance(n, Const) or (isinstance(n, Ref) and n.name in self._numbered) for n in walk(node))


def _typed_number(node: Node) -> float | None:
    """The value of a part such as `1/3`, made of typed numbers alone."""
    if all(isinstance(n, Call | Sum) or (isinstance(n, Const) and n.kind != "fitted") for n in walk(node)):
        return node.value if isinstance(node, Const) else float(evaluate(Formula(node), {}, 1)[0])
    return None


def _product(factors: Iterable[tuple[Powers, float]]) -> Powers:
    total: dict[str, float] = {}
    for powers, times in factors:
        if powers is None:
            return None
        for unit, power in powers.items():
            total[unit] = total.get(unit, 0) + power * times
    return {
        unit: round(power) if abs(power - round(power)) < 1e-7 else power
        for unit, power in total.items()
        if abs(power) > 1e-7
    }


def _text(powers: Mapping[str, float]) -> str:
    return "·".join(unit if power == 1 else f"{unit}^{power:.3g}" for unit, power in powers.items()) or "no unit"
