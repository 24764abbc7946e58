"""Each model set out in full: equations, trees, leaf tables and network weights, and then its audit."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from formulafit.core.formula import Branch, Call, Const, IsIn, Node, Ref, Sum, Var
from formulafit.core.formula.latex import equations, make_layout
from formulafit.core.formula.latex_layout import Layout
from formulafit.core.formula.latex_rules import leaf_depths, rules
from formulafit.core.formula.latex_text import GREEK
from formulafit.core.formula.leaves import coefficients
from formulafit.core.model import Model
from formulafit.core.numbers import number
from formulafit.reports.blocks import (
    Block,
    Cell,
    Equations,
    Figure,
    Math,
    Number,
    Table,
    digits,
    maths,
    text,
)  # fmt: skip
from formulafit.reports.figures import trees
from formulafit.reports.findings import Entry

# The text's width in em: 160 mm at 10 pt.
WIDTH = 45
_MOST_PRINTED, _MOST_RULES, _MOST_DRAWN = 1500, 100, 100


Weights = Mapping[Node | None, float]


def is_one_equation(model: Model) -> bool:
    """Whether the formula is short enough to repeat in the summary."""
    return model.size <= _MOST_DRAWN and not isinstance(model.formula.result, Branch)


def equation_blocks(model: Model, *, unicode: bool) -> Iterator[Block]:
    yield Equations(equations(model.formula, model.symbols, model.target.symbol, WIDTH, unicode=unicode))
    yield from _key(model, _layout(model, unicode))
    if any(column.is_category for column in model.used):
        yield text("A condition in square brackets counts as 1 where it holds and 0 elsewhere.")


def formula_blocks(entry: Entry, name: str, *, unicode: bool) -> Iterator[Block]:
    """`name` is the model's part of its figures' names."""
    model = entry.model
    result = model.formula.result
    ends = [leaf for leaf, _ in leaf_depths(result)]
    steps = {step.name: step.node for step in model.formula.steps}
    linear = {name: weights for name, node in steps.items() if (weights := _linear(node)) is not None}
    if len(ends) > 1 and all(isinstance(e, Const) or (isinstance(e, Ref) and e.name in linear) for e in ends):
        yield from _tree(entry, name, len(ends), linear, unicode)
    elif model.size > _MOST_PRINTED:
        grown = [len(list(leaf_depths(node))) for node in steps.values() if isinstance(node, Branch)]
        made = f"The model joins {len(grown)} trees with {sum(grown):,} leaves in all. " * bool(grown)
        yield text(f"{made}At size {model.size:,} it is too long to print; its model file holds it whole.")
    else:
        yield from equation_blocks(model, unicode=unicode)
        if network := _network(entry, _layout(model, unicode)):
            yield network
        elif model.size <= _MOST_DRAWN and _linear(result) is None and (drawn := trees.expression_trees(model)):
            caption = f"The expression tree of {entry.label}. An operator's arguments are read from the top down."
            yield Figure(f"expression-{name}", caption, partial(trees.draw, drawn))
    if model.errors:
        values = {node.name: node.value for node in model.formula.nodes() if isinstance(node, Const) and node.name}
        rows: list[list[Cell]] = [[c, _whole(values[c]), digits(e, 2)] for c, e in model.errors.items() if c in values]
        yield Table(f"The fitted constants of {entry.label}.", ["Constant", "Value", "Standard error"], rows)


def _layout(model: Model, unicode: bool) -> Layout:
    return make_layout(model.formula, model.symbols, model.target.symbol, WIDTH, unicode=unicode)


def _key(model: Model, layout: Layout) -> Iterator[Block]:
    """What the symbols mean that had to be shortened, and the sets of levels that `layout` has had to name."""

    def letters(name: str) -> str:
        return re.sub(r"\\mathrm|\\text|[\\{}_]", "", "".join(GREEK.get(sign, sign) for sign in name))

    named = [(layout.names.inputs[c.header], c) for c in model.used] + [(layout.names.target, model.target)]
    parts: list[Cell] = []
    for tex, column in named:
        if letters(tex) != letters(column.symbol):
            parts += ["; " if parts else "Here ", maths(tex), f" is {column.header.strip()}"]
    for levels, symbol in layout.names.sets.items():
        parts += ["; " if parts else "Here ", maths(symbol), f" is the levels {', '.join(levels)}"]
    if parts:
        yield text(*parts, ".")


def _whole(value: float) -> Number:
    """With every digit that the model computes with."""
    return Number(value, number(value).replace("-", "−"))


def _linear(node: Node) -> Weights | None:
    weights = coefficients(node)
    distinct = len(weights) == (len(node.terms) if isinstance(node, Sum) else 1)
    return weights if distinct and all(term is None or isinstance(term, Var | IsIn) for term in weights) else None


def _tree(entry: Entry, name: str, leaves: int, linear: Mapping[str, Weights], unicode: bool) -> Iterator[Block]:
    model = entry.model
    drawn, whole = trees.decision_tree(model)
    caption = f"The {'conditions' if whole else 'first conditions'} of {entry.label}, with rounded numbers."
    yield Figure(f"tree-{name}", caption, partial(trees.draw, [drawn], 1.3))
    if leaves > _MOST_RULES:
        yield text(f"Its {leaves:,} rules are too many to print; its model file holds them all.")
        return
    layout = _layout(model, unicode)
    rows: list[list[Cell]] = [
        [
            str(position),
            Math(tuple(conditions)),
            _whole(leaf.value) if isinstance(leaf, Const) else maths(layout.printer(leaf)),
        ]
        for position, (conditions, leaf) in enumerate(rules(model.formula.result, layout.printer), 1)
    ]
    caption = f"The rules of {entry.label}. The one whose conditions all hold gives the prediction."
    yield Table(caption, ["Rule", "Conditions", maths(layout.names.target)], rows)
    if linear:
        caption = f"The leaves of {entry.label}. Each is the sum of the terms, each term times its coefficient."
        if any(isinstance(term, IsIn) for weights in linear.values() for term in weights):
            caption += " A condition in square brackets counts as 1 where it holds and 0 elsewhere."
        yield _weight_table(caption, model, layout, linear, "Constant")
    yield from _key(model, layout)


def _network(entry: Entry, layout: Layout) -> Table | None:
    """The weights, if the result is a weighted sum of steps that are each the tanh of a weighted sum."""
    formula = entry.model.formula
    output = coefficients(formula.result)
    neurons = {
        step.name: weights
        for step in formula.steps
        if isinstance(step.node, Call) and step.node.op == "tanh" and (weights := _linear(step.node.args[0]))
    }
    if not neurons or output.keys() - {None} != set(map(Ref, neurons)):
        return None
    # Setting the neurons in their order names the sets of levels as the equations do.
    for step in formula.steps:
        layout.equations(step.name, step.node)
    caption = (
        f"The weights of {entry.label}, for inputs in their own units. "
        f"The output's bias is {_whole(output.get(None, 0.0)).text}."
    )
    table = _weight_table(caption, entry.model, layout, neurons, "Bias")
    last: list[Cell] = ["Output weight", *(_whole(output[Ref(name)]) for name in neurons)]
    return Table(caption, table.header, [*table.rows, last])


def _weight_table(caption: str, model: Model, layout: Layout, steps: Mapping[str, Weights], constant: str) -> Table:
    order = {column.header: position for position, column in enumerate(model.inputs)}
    terms = dict.fromkeys(term for weights in steps.values() for term in weights)
    rows: list[list[Cell]] = [
        [
            constant if term is None else maths(layout.printer(term)),
            *(_whole(weights[term]) if term in weights else digits(np.nan) for weights in steps.values()),
        ]
        for term in sorted(terms, key=lambda t: order[t.header] if isinstance(t, Var | IsIn) else len(order))
    ]
    return Table(caption, ["Term", *(maths(layout.names.steps[name]) for name in steps)], rows)
