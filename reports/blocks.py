"""The parts of a report, apart from any format. Every `str` is plain text, which each format escapes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from formulafit.core.columns import Column
from formulafit.core.formula.latex import Equation
from formulafit.core.wording.tabular import Cell, Phrase, Table
from formulafit.reports.figures.options import FigureOptions
from formulafit.reports.figures.style import Rendered, render

# The text's width in em: 160 mm at 10 pt.
TEXT_WIDTH = 45.5


@dataclass(frozen=True)
class Heading:
    text: str | Phrase
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    parts: Sequence[Cell]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Cell]


@dataclass(frozen=True)
class Equations:
    equations: Sequence[Equation]


@dataclass(frozen=True)
class Figure:
    """`name` is that of its files; `draw` makes the matplotlib figure."""

    name: str
    caption: str
    draw: Callable[[], Any]
    shows_rows: bool = True


# One in which no single row can be made out.
SummaryFigure = partial(Figure, shows_rows=False)


Block = Heading | Paragraph | Bullets | Equations | Table | Figure


def text(*parts: Cell) -> Paragraph:
    return Paragraph(parts)


def captioned(
    caption: str, columns: Sequence[Cell], rows: Sequence[Sequence[Cell]], sheet: str = "", strong: Sequence[int] = ()
) -> Table:
    """A table for every format of the report. With a `sheet`, it is in the workbook too."""
    return Table(sheet, [caption], columns, rows, strong)


def rendered(blocks: Sequence[Block], options: FigureOptions, columns: Sequence[Column]) -> dict[str, Rendered]:
    """The figures among `blocks` by name, drawn as the user asked. The options name some of `columns`."""
    figures = {block.name: block.draw for block in blocks if isinstance(block, Figure)}
    wishes = options.wishes(columns, figures)
    return {name: render(draw, wishes[name]) for name, draw in figures.items()}
