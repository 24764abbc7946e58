"""A table's cell, or a piece of a paragraph, as LaTeX text."""

import re

from formulafit.core.formula.latex.text import escape, math_symbol
from formulafit.core.formula.latex.width import width
from formulafit.core.wording.numbers import Number
from formulafit.core.wording.tabular import Cell, Math, Phrase, shown

# In em. Longer mathematics may break at its signs.
_UNBROKEN = 11


def inline(cell: Cell) -> str:
    found = shown(cell)
    if isinstance(found, Math):
        return ", ".join(f"${{{piece}}}$" if width(piece) < _UNBROKEN else f"${piece}$" for piece in found.pieces)
    if isinstance(found, Phrase):
        return "".join(inline(part) if isinstance(part, str) else f"${math_symbol(part)}$" for part in found.parts)
    if isinstance(found, Number):
        parts = re.split(r"(−?[\d.,]+(?:e−?\d+)?)", found.text)
        return "".join(_number(part) if position % 2 else inline(part) for position, part in enumerate(parts))
    # `escape` drops the spaces at either end, which stand between text and mathematics.
    return " " * found.startswith(" ") + escape(found, breakable=True) + " " * found[1:].endswith(" ")


def cell_width(cell: Cell) -> float:
    return width(inline(cell), math=False)


def least_width(cell: Cell) -> float:
    """Of the widest piece that cannot be broken."""
    found = shown(cell)
    if isinstance(found, Number):
        return cell_width(found)
    if isinstance(found, Math):
        return max(map(_least_math, found.pieces), default=0) + 0.3 * (len(found.pieces) > 1)
    if isinstance(found, Phrase):
        return max(least_width(part) if isinstance(part, str) else width(math_symbol(part)) for part in found.parts)
    pieces = (piece for word in found.split() for piece in re.split(r"\\allowbreak\{\}|\\-", inline(word)))
    return max((width(piece, math=False) for piece in pieces), default=0)


def _least_math(tex: str) -> float:
    parts = [tex] if width(tex) < _UNBROKEN else re.split(r"(?<= [<>=] )|(?<=\\[lg]e )|(?<=\\in )|(?<=\\notin )", tex)
    return max(map(width, parts))


def _number(text: str) -> str:
    return "$" + re.sub("e(.*)", r" \\times 10^{\1}", text.replace("−", "-").replace(",", "{,}")) + "$"
