"""Formulas and tables set for a page: in LaTeX, from which notebooks, browsers and Word take their equations too."""

from collections.abc import Mapping, Sequence

from formulafit.core.formula.formula import Formula
from formulafit.core.formula.latex.layout import Equation, Layout
from formulafit.core.formula.latex.names import Names
from formulafit.core.formula.latex.notation import math_number
from formulafit.core.formula.latex.text import math_text

__all__ = ["Equation", "aligned", "equations", "make_layout", "notebook_equation"]

_NOTEBOOK_WIDTH = 62
_NOTEBOOK_SIZE = 1500
_NOTEBOOK_LINES = 60


def make_layout(
    formula: Formula, symbols: Mapping[str, str], target_symbol: str, width: float, *, unicode: bool = False
) -> Layout:
    # A symbol must leave room for another beside it, and for a third to the left of the equals sign.
    return Layout(Names(formula, symbols, target_symbol, width / 4.2, unicode=unicode), width)


def equations(
    formula: Formula, symbols: Mapping[str, str], target_symbol: str, width: float = 45, *, unicode: bool = False
) -> list[Equation]:
    """The result's equation, then those of every name in it, for a text `width` em wide.

    They need amsmath alone. With `unicode` they are for MathJax, MathML converters and pandoc, not pdflatex.
    """
    layout = make_layout(formula, symbols, target_symbol, width, unicode=unicode)
    names = layout.names
    found = layout.equations(names.target, formula.result)
    for step in formula.steps:
        found += layout.equations(names.steps[step.name], step.node)
    found += [Equation(symbol, (math_number(value),)) for symbol, value in names.constants.values()]
    for levels, symbol in names.sets.items():
        listed = ",\n".join(math_text(level, unicode=unicode) for level in levels)
        found.append(Equation(symbol, tuple(rf"\{{{listed}\}}".split("\n"))))
    return found


def aligned(found: Sequence[Equation], labels: Sequence[str] | None = None) -> str:
    """The body of an `aligned`; with `labels`, even none, of an `align` that numbers each equation's last line."""
    blocks = []
    for position, (name, lines) in enumerate(found):
        joint = " \\\\\n" if labels is None else " \\notag \\\\\n"
        label = "" if not labels else rf" \label{{{labels[position]}}}"
        blocks.append(f"{name} &= " + (joint + r"  &\quad ").join(lines) + label)
    return " \\\\\n".join(blocks)


def notebook_equation(formula: Formula, symbols: Mapping[str, str], target_symbol: str) -> str | None:
    """The formula for MathJax to show, or None if it is too long to be read that way."""
    if formula.size > _NOTEBOOK_SIZE:
        return None
    body = aligned(equations(formula, symbols, target_symbol, _NOTEBOOK_WIDTH, unicode=True))
    if body.count(r"\\") >= _NOTEBOOK_LINES:
        return None
    return f"$$\\begin{{aligned}}\n{body}\n\\end{{aligned}}$$"
