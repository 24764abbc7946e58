"""A change of variables: the rows that a family sees, and the way back to the table's columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from formulafit.core.columns import Column, Floats, Values
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Branch, Const, Formula, Node, Ref, Step, Var, evaluate, rewrite, size_of, walk
from formulafit.core.formula.bounds import bounds
from formulafit.core.formula.printer import Printer
from formulafit.core.knowledge import Knowledge
from formulafit.core.wording.messages import option, some
from formulafit.core.wording.numbers import exact
from formulafit.knowledge.groups import Scale, exponents, find_groups, find_scale, size_effect
from formulafit.knowledge.quantities import STRESS, Product, Quantity, quantities, shortened, written

_DIGITS = 6
# What a strictly consistent formula cannot depend on, and how a note tells of it.
_SCALINGS = (
    ({"meter": 1}, "a size effect", "twice as large in every length"),
    (STRESS, "a strength effect", "twice as strong in every material"),
)


@dataclass(frozen=True, eq=False)
class Change:
    """`data` is what the family sees in place of `train`, and `nodes` has each new input in the table's own.

    `scaled` turns the family's result into the target, if that differs. `groups` are the headers of the inputs that
    become steps. `overhead` is the size to set aside for the scale and the most telling group, the same in any units.
    """

    train: Dataset
    knowledge: Knowledge
    data: Dataset
    nodes: dict[str, Node]
    scaled: Callable[[Node], Node] | None = None
    groups: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    overhead: int | None = None

    def meaning(self, header: str) -> Formula:
        """One of the family's inputs, as a formula in the table's."""
        return Formula(self.nodes.get(header, Var(header)), self.knowledge.steps)

    def written_back(self, formula: Formula) -> Formula:
        """A family's formula in the table's columns, with the definitions and the groups as steps."""
        taken = {step.name for step in self.knowledge.steps} | names_in(self.train)
        renamed = {step.name: unused_name(step.name, taken) for step in formula.steps}
        used = [header for header in self.nodes if header in self.groups and header in formula.headers]
        groups = {h: Step(unused_name(f"Pi{number}", taken), self.nodes[h]) for number, h in enumerate(used, 1)}

        def change(node: Node) -> Node:
            if isinstance(node, Var):
                return Ref(groups[node.header].name) if node.header in groups else self.nodes.get(node.header, node)
            return Ref(renamed[node.name]) if isinstance(node, Ref) else node

        result, *bodies = (rewrite(node, change) for node in (formula.result, *(s.node for s in formula.steps)))
        steps = [*self.knowledge.steps, *groups.values(), *map(Step, renamed.values(), bodies)]
        if self.scaled and (self.knowledge.base or bodies or any(isinstance(node, Branch) for node in walk(result))):
            steps.append(Step(unused_name("k", taken), result))
            result = Ref(steps[-1].name)
        return Formula(self.scaled(result) if self.scaled else result, tuple(steps))


def names_in(data: Dataset) -> set[str]:
    return {name for column in (*data.inputs, data.target) for name in (column.header, column.symbol)}


def unused_name(name: str, taken: set[str]) -> str:
    """`name`, or the like of it. It joins those `taken`."""
    name = next(n for n in (name, *(f"{name}_{i}" for i in range(2, len(taken) + 3))) if n not in taken)
    taken.add(name)
    return name


def change_for(train: Dataset, knowledge: Knowledge) -> Change:
    def values_of(name: str) -> Floats:
        return evaluate(Formula(Ref(name), knowledge.steps), train.values, len(train))

    derived = {column.header: values_of(column.header) for column in knowledge.derived}
    if not all(np.isfinite(values).all() for values in derived.values()):
        raise FormulaFitError(f"A formula in {option('define')} has no value on some rows, once their gaps are filled.")
    data = replace(train, inputs=(*train.inputs, *knowledge.derived), values={**train.values, **derived})
    change = Change(train, knowledge, data, {name: Ref(name) for name in derived})
    if knowledge.base:
        if not ((base := values_of(knowledge.base)) > 0).all():
            raise FormulaFitError(f"{option('base')} is not above 0 on some rows, once their gaps are filled.")
        data = replace(data, y=train.y / base, target=Column("factor", "k"))
        change = replace(change, data=data, scaled=lambda factor: factor * Ref(knowledge.base))
    if knowledge.dimensional:
        change = _dimensionless(change)
    inputs = [_ranged(c, change) if c.header in change.nodes else c for c in change.data.inputs]
    target = change.data.target.measured(change.data.y)
    return replace(change, data=replace(change.data, inputs=tuple(inputs), target=target))


def _ranged(column: Column, change: Change) -> Column:
    """A new input with all that it can be within the table's ranges, so that what a search proves holds there."""
    values, meaning = change.data.values[column.header], change.meaning(column.header)
    used = [c for c in change.train.inputs if c.header in meaning.headers]
    ends = np.array([(0, len(c.levels) - 1) if c.levels else (c.low, c.high) for c in used], dtype=np.float64).T
    reach = np.append(values, _short(np.concatenate(bounds(meaning, used, ends[:1], ends[1:]))))
    return msgspec.structs.replace(column.measured(values), low=float(np.nanmin(reach)), high=float(np.nanmax(reach)))


def _short(values: Floats) -> Floats:
    """The same numbers whatever the units were. The nudge keeps a tie, such as 65/64, from falling either way."""
    return np.array([float(f"{value:.{_DIGITS}g}") for value in (values * (1 + 3e-8)).tolist()])


def _dimensionless(change: Change) -> Change:
    train, knowledge = change.train, change.knowledge
    inputs, target = quantities(train, knowledge)
    categories = tuple(column for column in train.inputs if column.is_category)
    levels = replace(train, inputs=categories).features()[1]
    evidence = exponents(inputs, target.values, levels)
    y, scaled, scale = change.data.y, change.scaled, Scale(Product({}), {})
    if not knowledge.base:
        scale = find_scale(target, evidence)
        y, scaled = _over_scale(target, scale)
    # A known formula has no factors of its own to offer as partners, so those of the data's scale stand in.
    lead = Product({q: 1 for q, power in evidence.items() if power > 0.5}) if knowledge.base else scale.product
    text = _Symbols({column.header: column.symbol for column in train.inputs})
    groups = {text(group.node()): group for group in find_groups(inputs, lead, evidence)}
    if not groups and not categories:
        groups_needed = f"Admit one with {option('reference')}, or fit a single factor with `formulafit formula`."
        raise FormulaFitError(f"The inputs form no dimensionless group, so there is nothing to find. {groups_needed}")
    values: dict[str, Values] = {header: _short(group.values) for header, group in groups.items()}
    columns = (*(Column(header, f"Pi{number}") for number, header in enumerate(groups, 1)), *categories)
    values |= {column.header: train.values[column.header] for column in categories}
    data = replace(train, inputs=columns, values=values, y=_short(y), target=Column("factor", "k"))
    nodes = {header: group.node() for header, group in groups.items()}
    named = tuple(header for header, node in nodes.items() if size_of(node) > 1)

    times = "the known formula times " if knowledge.base else ""
    if scale.product.powers:
        times = f"{text(_scale_node(scale, None, target.size))} times "
    notes = [f"The formula is {times}a function of the dimensionless groups {some(list(groups), 30) or '(none)'}."]
    units = {column.header: column for column in (*train.inputs, *knowledge.derived, train.target)}
    if references := [
        f"{units[h].symbol} = {exact(shortened(v))} {units[h].unit}".strip() for h, v in knowledge.references
    ]:
        notes.append(f"Its reference values are {', '.join(references)}; convert them too for use in other units.")
    in_use = {q for product in (scale.product, *groups.values()) for q in product.powers}
    based = set(Formula(Ref(knowledge.base), knowledge.steps).nodes()) if knowledge.base else set()
    if alone := [q.symbol for q in inputs if q not in in_use and q.node not in based]:
        notes.append(
            f"Left out {', '.join(alone)}: no other input cancels the unit. "
            f"Admit it over a value of your choice with {option('reference', {alone[0]: 'VALUE'})}."
        )
    # The factor that strays furthest from its exponent in the scale is where the effect lies.
    leading = sorted(lead.powers, key=lambda q: -abs(evidence.get(q, 0) - lead.powers[q]))
    kinds = [[q for q in (*leading, *inputs) if q.positive and q.dimension == dimension] for dimension, *_ in _SCALINGS]
    for alike, (_, effect, change_of) in zip(kinds, _SCALINGS, strict=True):
        others = np.column_stack([levels, *(np.log(kind[0].values) for kind in kinds if kind and kind is not alike)])
        if alike and (power := size_effect(alike[0], list(groups.values()), y, others)):
            usual = {alike[0].symbol: float(f"{np.median(alike[0].values) / alike[0].size:.1g}")}
            notes.append(
                f"The data show {effect} that this formula cannot follow: a specimen {change_of} "
                f"gives about {abs(2**power - 1):.0%} {'more' if power > 0 else 'less'} than scaling up would. "
                f"Admit it with {option('reference', usual)}."
            )
    telling = max(groups.values(), key=lambda group: _effect(group, scale, evidence), default=Product({}))
    overhead = size_of(written([(Var(q.symbol), power) for q, power in telling.powers.items()], 1)) - 1
    if knowledge.base:
        overhead += Formula(Ref(knowledge.base), knowledge.steps).size + 1
    else:
        powers = [(Var(q.symbol), scale.softened.get(q, power)) for q, power in scale.product.powers.items()]
        overhead += size_of(written(powers, 1000, Var(""))) - 1
    return Change(train, knowledge, data, nodes, scaled, named, tuple(notes), overhead)


def _over_scale(target: Quantity, scale: Scale) -> tuple[Floats, Callable[[Node], Node] | None]:
    y = target.values / scale.product.values
    for q, power in scale.softened.items():
        y = y * (q.values / q.size / (q.reference or 1)) ** (1 - power)
    if _scale_node(scale, Var(""), target.size) == Var(""):
        return y, None
    return y, lambda factor: _scale_node(scale, factor, target.size)


def _scale_node(scale: Scale, lead: Node | None, unit: float) -> Node:
    """A reference shows as the number that it is, beside the unit factor: `sqrt(30*fc)*b*d/1000`."""
    powers: list[tuple[Node, float]] = []
    for q, power in scale.product.powers.items():
        if q not in scale.softened:
            powers.append((q.node, power))
        elif scale.softened[q]:
            powers.append((written([(q.node, 1)], q.reference or 1), 0.5))
        elif q.reference != 1:
            powers.append((Const(shortened(q.reference or 1)), 1))
    return written(powers, scale.product.factor(unit), lead)


def _effect(group: Product, scale: Scale, evidence: dict[Quantity, float]) -> float:
    """How much of the target's logarithm the power law puts down to a group's own quantity."""
    own = [q for q, power in group.powers.items() if power > 0][-1]
    if own not in evidence or not (group.values > 0).all():
        return 0.0
    left = evidence[own] - scale.softened.get(own, scale.product.powers.get(own, 0))
    return round(abs(left / group.powers[own]) * float(np.log(group.values).std()), 4)


class _Symbols(Printer):
    """For notes, and the headers of groups."""

    def __init__(self, symbols: dict[str, str]) -> None:
        self.symbols = symbols

    def variable(self, header: str) -> str:
        return self.symbols[header]
