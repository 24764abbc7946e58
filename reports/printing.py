"""A document of blocks, in each of its formats."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from formulafit.core.columns import Column
from formulafit.core.wording.tabular import Phrase, Table
from formulafit.reports import html, tex, word
from formulafit.reports.blocks import Block, rendered
from formulafit.reports.figures.options import FigureOptions
from formulafit.reports.figures.style import Rendered


class Document:
    """`blocks(unicode=...)` gives the content. The figure options may name any of `columns`."""

    def __init__(
        self,
        title: str | Phrase,
        blocks: Callable[..., Iterable[Block]],
        columns: Sequence[Column],
        figures: FigureOptions | None = None,
    ) -> None:
        self.title, self._content, self._columns, self._options = title, blocks, columns, figures or FigureOptions()

    @property
    def figures(self) -> dict[str, bytes]:
        """Each figure's PDF and PNG, by file name."""
        return {
            f"{name}.{kind}": getattr(found, kind) for name, found in self._rendered.items() for kind in ("pdf", "png")
        }

    def html(self) -> str:
        return html.page(self.title, self._blocks, self._rendered)

    def tex(self) -> str:
        # pdflatex lacks letters that browsers and Word have, so its equations may name an input differently.
        return tex.document(self.title, list(self._content(unicode=False)), self._rendered)

    def word(self) -> bytes:
        return word.document(self.title, self._blocks, self._rendered)

    @property
    def tables(self) -> list[Table]:
        """Those that belong in a workbook."""
        return [block for block in self._blocks if isinstance(block, Table) and block.title]

    @cached_property
    def _blocks(self) -> list[Block]:
        return list(self._content(unicode=True))

    @cached_property
    def _rendered(self) -> dict[str, Rendered]:
        return rendered(self._blocks, self._options, self._columns)
