"""A table's numbers as physical quantities, and products of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import mul

import numpy as np

from formulafit.analysis.units import Units, measure_of, stated_unit
from formulafit.core.columns import Column, Floats
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Const, Formula, Node, Ref, Var, call, evaluate, to_text
from formulafit.core.knowledge import Knowledge
from formulafit.core.table.dimensions import Measure, measure
from formulafit.core.wording.messages import option, some

STRESS = {"kilogram": 1, "meter": -1, "second": -2}


@dataclass(frozen=True, eq=False)
class Quantity:
    """`node` is in a unit of this `size`, and so is `reference`. `values` are in SI units."""

    symbol: str
    node: Node
    values: Floats
    dimension: Mapping[str, float]
    size: float
    reference: float | None = None

    @property
    def positive(self) -> bool:
        return bool((self.values > 0).all())


@dataclass(frozen=True, eq=False)
class Product:
    """Powers of quantities, times a `number` in SI units."""

    powers: Mapping[Quantity, float]
    number: float = 1.0

    @property
    def values(self) -> Floats:
        return np.asarray(self.number * math.prod(q.values**power for q, power in self.powers.items()))

    def factor(self, unit: float = 1.0) -> float:
        """What the number and the quantities' units come to, for a result in a unit of this size."""
        return self.number * math.prod(q.size**power for q, power in self.powers.items()) / unit

    def node(self) -> Node:
        return written([(q.node, power) for q, power in self.powers.items()], self.factor())


def written(powers: Sequence[tuple[Node, float]], factor: float, lead: Node | None = None) -> Node:
    """As an engineer writes it: `rho*fy/(100*fc)`, `b*sqrt(E*t*fc*L)`. The factor goes where it is shortest."""
    roots = [(node, 2 * power) for node, power in powers if abs(power) == 0.5]
    inside = bool(roots) and _length(factor**2) < _length(factor)
    if len(roots) > 1 or inside:
        root = call("sqrt", written(roots, factor**2 if inside else 1))
        return written([*(pair for pair in powers if abs(pair[1]) != 0.5), (root, 1)], 1 if inside else factor, lead)
    above = ([] if lead is None else [lead]) + [_raised(node, power) for node, power in powers if power > 0]
    below = [_raised(node, -power) for node, power in powers if power < 0]
    if (times := shortened(factor)) < 1 and _digits(1 / factor) <= _digits(factor):
        below.insert(0, Const(shortened(1 / factor)))
    elif times != 1:
        above.insert(lead is not None, Const(times))
    top: Node = reduce(mul, above or [Const(1.0)])
    return top / reduce(mul, below) if below else top


def shortened(factor: float) -> float:
    return float(f"{factor:.6g}")


def _digits(factor: float) -> int:
    return len(f"{factor:.5e}".split("e")[0].rstrip("0"))


def _length(factor: float) -> int:
    return min(_digits(factor), _digits(1 / factor))


def _raised(node: Node, power: float) -> Node:
    if root := {1 / 2: "sqrt", 1 / 3: "cbrt"}.get(power):
        return call(root, node)
    exact = Fraction(power).limit_denominator(24)
    return (
        node
        if power == 1
        else node ** (power if power * 4 % 1 == 0 else Const(exact.numerator + 0.0) / exact.denominator)
    )


def quantities(data: Dataset, knowledge: Knowledge) -> tuple[list[Quantity], Quantity]:
    """The numeric inputs, the derived ones among them, and the target."""
    references = dict(knowledge.references)
    columns = [*(column for column in data.inputs if not column.is_category), data.target]
    values = {**data.values, data.target.header: data.y}
    units = {column.header: stated_unit(column) for column in columns}
    # A pound is a force where a column of stresses or forces stands beside it.
    weight = any((m := measure(unit, False)) and m.dimension.get("second") == -2 for unit in units.values())
    weight |= any(unit.casefold().startswith(("lb/in", "lb/ft2")) for unit in units.values())
    measures: dict[str, Measure | None] = {}
    for header, unit in units.items():
        flag = not unit and np.isin(values[header], (0, 1)).all()
        measures[header] = Measure({}) if flag else measure_of({unit: 1}, weight) if unit else None
        if measures[header] is None and header in references:
            measures[header] = Measure({header: 1})
    # A known formula sets the scale, so then the target's unit does not matter.
    if knowledge.base:
        measures[data.target.header] = Measure({})
    _refuse_unknown([column for column in columns if measures[column.header] is None])
    for column in knowledge.derived:
        formula = Formula(Ref(column.header), knowledge.steps)
        measures[column.header] = _derived_measure(column.header, formula, data.inputs, weight)
        values[column.header] = evaluate(formula, data.values, len(data))
    found = []
    for column in (*columns[:-1], *knowledge.derived, data.target):
        dimension, size, zero = measures[column.header] or Measure({})
        node: Node = Ref(column.header) if column in knowledge.derived else Var(column.header)
        shift = float(f"{zero / size:.9g}")
        if shift and column is data.target:
            raise FormulaFitError(
                f"A temperature in {column.unit} has an arbitrary zero, so it is no multiple of a scale. Give the "
                f"target in kelvins or, if it is a rise in °C, say {option('units', {column.symbol: 'K'})}."
            )
        if (reference := references.get(column.header)) is not None and (reference := reference + shift) <= 0:
            raise FormulaFitError(f"{option('reference')} for {column.symbol} must be above 0, since it divides.")
        si = (values[column.header] + shift) * size
        found.append(Quantity(column.symbol, node + shift if shift else node, si, dimension, size, reference))
    return found[:-1], found[-1]


def _refuse_unknown(columns: Sequence[Column]) -> None:
    if columns:
        named = some([f"{c.symbol} ({c.unit} is not known)" if c.unit else c.symbol for c in columns], 20)
        raise FormulaFitError(
            f"A dimensional formula needs the unit of {named}. Give each in its header or with "
            f"{option('units', {columns[0].symbol: 'UNIT'})}: such as mm, MPa, kg/m3 or %, and - for a pure number. "
            f"Or leave the column out with {option('drop')}."
        )


def _derived_measure(name: str, formula: Formula, columns: Sequence[Column], weight: bool) -> Measure:
    units, symbols = Units(formula, columns), {column.header: column.symbol for column in columns}
    if units.clashes:
        problem = "joins {} and {}".format(*units.clashes[0].units)
    elif units.impure:
        problem = f"has {to_text(Formula(units.impure[0], formula.steps), symbols)}, of a quantity with a unit"
    elif units.result is None or (found := measure_of(units.result, weight)) is None:
        problem = "has no known unit"
    else:
        return found
    raise FormulaFitError(
        f"The derived input {name} {problem}, so it has no place in a dimensional formula. Change it."
    )
