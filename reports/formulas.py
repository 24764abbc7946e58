"""Each model set out in full: its equations and tables, and a drawing of its tree."""

from collections.abc import Iterator
from functools import partial

from formulafit.core.columns import Column
from formulafit.core.formula import Branch
from formulafit.core.formula.latex import make_layout
from formulafit.core.formula.latex.names import Names
from formulafit.core.formula.latex.statement import Statement
from formulafit.core.formula.latex.text import math_symbol
from formulafit.core.formula.leaves import ends, linear, neurons
from formulafit.core.model import Model
from formulafit.core.wording.symbols import read_symbol, written
from formulafit.core.wording.tabular import Cell, maths
from formulafit.reports.blocks import TEXT_WIDTH, Block, Equations, SummaryFigure, text
from formulafit.reports.figures import trees
from formulafit.reports.findings import Entry

_MOST_PRINTED, _MOST_RULES, _MOST_DRAWN = 1500, 100, 100


def is_one_equation(model: Model) -> bool:
    """Whether the formula is short enough to repeat in the summary."""
    return model.size <= _MOST_DRAWN and not isinstance(model.formula.result, Branch)


def equation_blocks(model: Model, label: str, *, unicode: bool, width: float = 0) -> Iterator[Block]:
    # LibreOffice sets a Word file's equations at 12 pt, where the text has 10.
    width = width or TEXT_WIDTH / (1.2 if unicode else 1)
    layout = make_layout(model.formula, *model.written, width, unicode=unicode)
    found = Statement(model.formula, layout, model.errors, _MOST_RULES, _MOST_PRINTED, label)
    if found.equations:
        yield Equations(found.equations)
    if found.left_out:
        amount = f"{found.leaves:,} rules" if found.left_out == "trees" else f"size {model.size:,}"
        yield text(f"With {amount} it is too long to print; its model file holds it whole.")
    yield from found.tables.values()
    if parts := [*_key(model, found.names), *(f" {remark}" for remark in found.remarks)]:
        yield text(*parts)


def formula_blocks(entry: Entry, name: str, *, unicode: bool) -> Iterator[Block]:
    """`name` is the model's part of its figures' names."""
    model, result = entry.model, entry.model.formula.result
    if is_tree := len(ends(result)) > 1:
        drawn, whole = trees.decision_tree(model)
        caption = f"The {'conditions' if whole else 'first conditions'} of {entry.words}, with rounded numbers."
        yield SummaryFigure(f"tree-{name}", caption, partial(trees.draw, [drawn], 1.3))
    yield from equation_blocks(model, entry.words, unicode=unicode)
    tabled = is_tree or linear(result) or neurons(model.formula)
    if model.size <= _MOST_DRAWN and not tabled and (expressions := trees.expression_trees(model)):
        caption = f"The expression tree of {entry.words}. An operator's arguments are read from the top down."
        yield SummaryFigure(f"expression-{name}", caption, partial(trees.draw, expressions))


def _key(model: Model, names: Names) -> list[Cell]:
    """What the symbols mean that had to be shortened, and the sets of levels that had to be named."""

    def is_usual(tex: str, column: Column) -> bool:
        sides = (math_symbol(read_symbol(side), unicode=names.unicode) for side in written(column).split("/"))
        return tex == "/".join(sides)

    named = [(names.inputs[c.header], c) for c in model.used] + [(names.target, model.target)]
    meanings = {tex: column.header.strip() for tex, column in named if not is_usual(tex, column)}
    meanings |= {symbol: f"the levels {', '.join(levels)}" for levels, symbol in names.sets.items()}
    parts: list[Cell] = []
    for tex, meaning in meanings.items():
        parts += ["; " if parts else "Here ", maths(tex), f" is {meaning}"]
    return parts and [*parts, "."]
