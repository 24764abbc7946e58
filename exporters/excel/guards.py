"""Named tests that rows and columns still stand where the formulas expect them.

A reference follows its cell when rows are inserted, but not when they are sorted or pasted over. A prediction
that would then read the wrong cells is an error instead.
"""

from collections.abc import Sequence

from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from formulafit.exporters.excel.book import Book

_FAULTS, _LABEL = 1, 2


class Guards:
    """The rows of a hidden sheet. Each counts faults, and a name is 1 while its rows count none."""

    def __init__(self) -> None:
        self._rows: list[tuple[str, str, str]] = []

    def add(self, name: str, labels: Sequence[tuple[str, str]] = (), faults: Sequence[str] = ()) -> None:
        """`labels` are cells of one table, with the text that each holds. `faults` are formulas that should be 0."""
        top = len(self._rows)
        every = xl_range_abs(top, _LABEL, top + max(len(labels), 1) - 1, _LABEL)
        for row, (cell, label) in enumerate(labels, start=top):
            # A label may be reworded; it must not become another row's.
            moved = f'({cell}="")+SUMPRODUCT(({cell}={every})*1)'
            self._rows.append(("", f"IF(EXACT({cell},{xl_rowcol_to_cell(row, _LABEL)}),0,{moved})", label))
        self._rows += [("", fault, "") for fault in faults]
        counts = xl_range_abs(top, _FAULTS, max(len(self._rows) - 1, top), _FAULTS)
        self._rows.append((name, f"IF(IFERROR(SUM({counts}),1)=0,1,0)" if len(self._rows) > top else "1", ""))

    def write(self, book: Book) -> None:
        sheet = book.sheet("Guards", [24, 8, 40], grid=True)
        sheet.page.hide()
        for row, (name, formula, label) in enumerate(self._rows):
            sheet.formula(row, _FAULTS, formula, int(bool(name)))
            sheet.put(row, _LABEL if label else 0, label or name)
            if name:
                sheet.define(name, row, _FAULTS)


def broken(*names: str) -> list[str]:
    """Other guards as faults. An empty name stands for none."""
    return [f"1-{name}" for name in names if name]
