"""XlsxWriter's worksheet, made quick for the long columns of formulas that are most of a workbook."""

from collections.abc import Sequence
from typing import Any
from xml.sax.saxutils import escape

from xlsxwriter.utility import xl_rowcol_to_cell_fast
from xlsxwriter.worksheet import CellFormulaTuple, Worksheet


class Page(Worksheet):
    def fill(self, top: int, column: int, texts: Sequence[str], look: Any, values: Sequence[float | str]) -> None:
        """`write_formula` down a column, without its search of each formula for functions newer than Excel 2007."""
        for row in (top, top + len(texts) - 1):
            self.write_blank(row, column, None, look)
        for row, (text, value) in enumerate(zip(texts, values, strict=True), start=top):
            self.table[row][column] = CellFormulaTuple(text, look, value)

    def _write_cell(self, row: int, column: int, cell: Any) -> None:
        """The same XML for a formula with a number or with empty text, in a third of the time.

        XlsxWriter would also store empty text as a number without a value, which a viewer may show as 0.
        """
        if type(cell) is not CellFormulaTuple or (cell.value != "" and type(cell.value) not in (int, float)):
            super()._write_cell(row, column, cell)
            return
        kind, place = ' t="str"' * (cell.value == ""), xl_rowcol_to_cell_fast(row, column)
        content = f"<f>{escape(cell.formula)}</f><v>{cell.value}</v>"
        self.fh.write(f'<c r="{place}" s="{cell.format._get_xf_index()}"{kind}>{content}</c>')
