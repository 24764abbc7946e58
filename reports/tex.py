"""The report for pdflatex."""

from collections.abc import Mapping, Sequence

from formulafit.core.formula.latex import aligned
from formulafit.core.formula.latex.cells import inline
from formulafit.core.formula.latex.tabular import tabular
from formulafit.core.wording.tabular import Phrase
from formulafit.reports.blocks import TEXT_WIDTH, Block
from formulafit.reports.figures.style import WIDTH, Rendered
from formulafit.templates import render


def document(title: str | Phrase, blocks: Sequence[Block], figures: Mapping[str, Rendered]) -> str:
    return render(
        "report/report.tex.j2",
        title=title,
        blocks=[(type(block).__name__, block) for block in blocks],
        shares={name: min(1.0, figure.inches / WIDTH) for name, figure in figures.items()},
        inline=inline,
        aligned=aligned,
        tabular=lambda table: tabular(table, TEXT_WIDTH, "footnotesize"),
    )
