"""Plain tables on a sheet: an audit, or a study's comparison."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from xlsxwriter.utility import xl_rowcol_to_cell

from formulafit.core.wording.numbers import Live, Number
from formulafit.core.wording.tabular import Cell, Phrase, Table, Tables, shown
from formulafit.exporters.excel.book import Book, Sheet, column_width

_MAX_WIDTH, _SHARED_WIDTH = 64, 30


def write_review(book: Book, given: Table | Tables | Sequence[Table]) -> None:
    """Several tables share a sheet, below a list of links to them. Without a title it is Details."""
    if isinstance(given, Table):
        title, tables = given.title, [given]
    else:
        title, tables = (given.title, list(given.tables)) if isinstance(given, Tables) else ("Details", list(given))
    widths = [max(column) for column in zip_longest(*map(_widths, tables), fillvalue=0)]
    if len(tables) > 1:
        widths = [min(width, _SHARED_WIDTH) for width in widths]
    # Room for the summary above a narrow table.
    widths += [90 - sum(widths)] * (sum(widths) < 85)
    sheet = book.sheet(book.free_name(title), widths)
    last = sheet.title(title, "")
    if isinstance(given, Table):
        sheet.page.repeat_rows(len(given.summary) + 2)
        _write(sheet, 0, last, given)
        return
    row = len(tables) + 2
    for number, table in enumerate(tables, start=1):
        sheet.page.write_url(number, 0, f"internal:'{sheet.name}'!A{row + 1}", string=table.title)
        sheet.section(row, 0, last, table.title)
        row = _write(sheet, row, last, table) + 1


def _widths(table: Table) -> list[float]:
    return [
        max([column_width(str(heading)), *(min(len(cell) + 2, _MAX_WIDTH) for cell in cells if isinstance(cell, str))])
        for heading, *cells in zip(*table.values(), strict=True)
    ]


def _write(sheet: Sheet, title_row: int, last: int, table: Table) -> int:
    """The summary, across to the column `last`, and the rows. Gives the first row below them."""
    headings, *rows = table.values()
    for row, line in enumerate(table.summary, start=title_row + 1):
        sheet.paragraph(row, 0, last, line)
    top = title_row + len(table.summary) + 2
    for position, numeric in enumerate(table.numeric if rows else ()):
        side = "right" if numeric else "indent" if position else "left"
        sheet.headings(top, position, [str(headings[position])], side)
        if isinstance(heading := shown(table.columns[position]), Phrase):
            sheet.typeset(top, position, heading, f"heading {side}")
        for row, (values, cells) in enumerate(zip(rows, table.rows, strict=True), start=top + 1):
            value = values[position]
            sheet.put(row, position, None if value == "" else value, f"line wrap {side}", _format(cells[position]))
            if isinstance(cell := shown(cells[position]), Phrase):
                sheet.typeset(row, position, cell, f"line wrap {side}")
            sheet.fit(row, value if isinstance(value, str) else "", sheet.widths[position] - 1)
    _make_live(sheet, top + 1, table)
    return top + 1 + len(rows)


def _make_live(sheet: Sheet, top: int, table: Table) -> None:
    areas: dict[str, list[int]] = {}
    for row, cells in enumerate(table.rows, start=top):
        found = [(at, cell) for at, cell in enumerate(cells) if isinstance(cell, Live)]
        beside = {cell.name: xl_rowcol_to_cell(row, at) for at, cell in found}
        for at, cell in found:
            if cell.name:
                areas.setdefault(cell.name, [row, at])[2:] = row, at
            if cell.formula:
                sheet.formula(row, at, cell.formula.format(**beside), cell.value, "line right", _format(cell))
    for name, area in areas.items():
        sheet.define(name, *area)


def _format(cell: Cell) -> str:
    """Excel's code for the digits that a page shows."""
    found = re.search(r"([\d,]+)(\.\d+)?(e)?", cell.text) if isinstance(cell, Number) else None
    if not found:
        return "General"
    return ("#,##0" if "," in found[1] else "0") + re.sub(r"\d", "0", found[2] or "") + "E+00" * bool(found[3])
