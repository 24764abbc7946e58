"""A plain table on a sheet of its own: an audit, or a study's comparison."""

import re

from formulafit.core.wording.numbers import Number
from formulafit.core.wording.tabular import Cell, Table
from formulafit.exporters.excel.book import Book, column_width

_MAX_WIDTH = 64


def write_review(book: Book, table: Table) -> None:
    headings, *rows = table.values()
    widths = [
        max([column_width(str(heading)), *(min(len(cell) + 2, _MAX_WIDTH) for cell in cells if isinstance(cell, str))])
        for heading, *cells in zip(headings, *rows, strict=True)
    ]
    # Room for the summary above a narrow table.
    widths += [90 - sum(widths)] * (sum(widths) < 85)
    sheet = book.sheet(book.free_name(table.title), widths)
    last = sheet.title(table.title, "")
    for row, line in enumerate(table.summary, start=1):
        sheet.paragraph(row, 0, last, line)
    top = len(table.summary) + 2
    if not rows:
        return
    sheet.page.repeat_rows(top)
    for position, numeric in enumerate(table.numeric):
        side = "right" if numeric else "indent" if position else "left"
        sheet.headings(top, position, [str(headings[position])], side)
        for row, (values, cells) in enumerate(zip(rows, table.rows, strict=True), start=top + 1):
            value = values[position]
            sheet.put(row, position, None if value == "" else value, f"line wrap {side}", _format(cells[position]))
            sheet.fit(row, value if isinstance(value, str) else "", widths[position] - 1)


def _format(cell: Cell) -> str:
    """Excel's code for the digits that a page shows."""
    found = re.search(r"([\d,]+)(\.\d+)?(e)?", cell.text) if isinstance(cell, Number) else None
    if not found:
        return "General"
    return ("#,##0" if "," in found[1] else "0") + re.sub(r"\d", "0", found[2] or "") + "E+00" * bool(found[3])
