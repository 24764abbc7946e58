"""Which rows and columns under the header are data, and which are notes, summaries or another table.

To leave out another kind of row or column, write a function that finds it and add it to `_ROWS` or `_COLUMNS`.
"""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from formulafit.core.columns import Ints
from formulafit.core.errors import FormulaFitError
from formulafit.core.table.layout.header import Header
from formulafit.core.table.layout.page import Page
from formulafit.core.table.layout.summaries import find_summaries, statistic
from formulafit.core.table.names import name_key
from formulafit.core.table.values.cells import Kind, cell_text, tidy
from formulafit.core.wording.messages import option, some
from formulafit.core.wording.notes import counted, name_rows


class Body(NamedTuple):
    """The positions of the data's `rows` and `columns` in the page, and `notes` on the others."""

    rows: Ints
    columns: list[int]
    notes: list[str]


def _side_columns(page: Page, header: Header) -> list[int]:
    """The columns of short, unheaded blocks that a blank column parts from the table."""
    filled = page.filled[header.end :]
    used = np.flatnonzero(page.filled[min(header.rows, default=header.end) :].any(axis=0))
    blocks = np.split(used, np.flatnonzero(np.diff(used) > 1) + 1)
    heights = [filled[:, block].any(axis=1).sum() for block in blocks]
    side = []
    for block, height in zip(blocks, heights, strict=True):
        if 2 * height < max(heights):
            unheaded = header.names is None or not page.filled[header.names, block].all()
            labels = page.scans[block[0]].cells[page.word[:, block[0]]][:40]
            if unheaded or sum(bool(statistic(cell_text(label))) for label in labels) > 1:
                side += block.tolist()
    return side


def _twin_columns(page: Page, header: Header) -> list[int]:
    """The columns of further tables that stand beside the first, under the very same headers."""
    if header.names is None or header.groups:
        return []
    used = np.flatnonzero(page.filled[header.names :].any(axis=0))
    first, *blocks = np.split(used, np.flatnonzero(np.diff(used) > 1) + 1)
    names = np.array([name_key(cell) for cell in page.texts(header.names)])
    twins = [block for block in blocks if len(first) > 1 and np.array_equal(names[block], names[first])]
    return [int(column) for block in twins for column in block]


def _titles(page: Page, header: Header, rows: Ints) -> list[int]:
    return rows[rows < header.end].tolist()


def _unused_rows(page: Page, header: Header, rows: Ints) -> list[int]:
    """The last rows of a form, where formulas show 0 because nothing has been entered yet."""
    columns = np.flatnonzero(page.numeric)
    # Zeros among negative values are the centre points of a coded design.
    if len(columns) < 3 or all((page.scans[column].values[rows] < 0).any() for column in columns[1:3]):
        return []
    unused = []
    for count, row in zip(range(len(rows), 0, -1), rows[::-1].tolist(), strict=True):
        first, *rest = (page.scans[column].values[row] for column in columns)
        numbered = first == count and np.isnan(rest).any()
        if np.nansum(np.abs(rest)) or 0 not in rest or (abs(first) > 0 and not numbered):
            break
        unused.append(row)
    return unused if 1 < len(unused) < len(rows) else []


def _keys(page: Page, row: int) -> list[str]:
    return [name_key(cell) for cell in page.texts(row)]


def _wordy(page: Page, rows: Ints) -> list[int]:
    return rows[(page.words[rows] > 0) & (page.words[rows] >= page.numbers[rows])].tolist()


def _repeated_headers(page: Page, header: Header, rows: Ints) -> list[int]:
    known = [_keys(page, row) for row in header.rows]
    return [row for row in _wordy(page, rows) if _keys(page, row) in known]


def _other_table(page: Page, header: Header, rows: Ints) -> list[int]:
    known, repeats = [_keys(page, row) for row in header.rows], set(_repeated_headers(page, header, rows))
    for row in (row for row in _wordy(page, rows) if row not in repeats):
        cells = _keys(page, row)
        if header.units == header.end - 1 and row - 1 in repeats and not page.numbers[row]:
            if _keys(page, row - 1) != known[-1]:  # the same names over other units
                return rows[rows >= row - 1].tolist()
        elif page.like_header[row] and len(set(cells) - {""}) == page.sizes[row] > 1 and row > rows[0]:
            apart = page.after_gap[row] or (page.sizes[row - 1] == 1 and page.after_gap[row - 1])
            reordered = any(sorted(cells) == sorted(names) for names in known)
            if (apart or reordered) and page.like_data[row + 1 : row + 3].any():
                return rows[rows >= row].tolist()
    return []


def _in_use(page: Page, header: Header, rows: Ints) -> list[int]:
    named = page.filled[[] if header.names is None else [header.names]].any(axis=0)
    return np.flatnonzero(named | page.filled[rows].any(axis=0)).tolist()


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", tidy(text).casefold())


def _notes(page: Page, header: Header, rows: Ints) -> list[int]:
    """Section labels between the rows, and whatever is written below the last of them."""
    data, columns = rows[page.like_data[rows]], _in_use(page, header, rows)
    if not len(data):
        return []

    @cache
    def shapes(column: int, end: int) -> set[str]:
        return {_shape(page.scans[column].text(row)) for row in data[:end][:2000]}

    def is_remark(row: int) -> bool:
        """Whether the row starts with words unlike a specimen's name, or is a numbered note."""
        column = int(page.filled[row].argmax())
        unlike = page.numeric[column] or _shape(page.scans[column].text(row)) not in shapes(column, len(data))
        numbered = page.sizes[row] == 2 and page.words[row] and any(" " in c.strip() for c in page.texts(row))
        return bool((page.word[row, column] and unlike) or (page.number[row, column] and numbered))

    # A last block of short lines such as `Temperature:, 23` passes for data in a narrow table.
    while (gaps := np.flatnonzero(page.after_gap[rows] & (rows <= data[-1]))).size and gaps[-1] >= 2:
        block, whole = data[data >= rows[gaps[-1]]], data
        data = data[: -len(block)]
        if len(block) > len(data) or not all(page.sizes[row] < page.width and is_remark(row) for row in block):
            data = whole
            break
    notes, apart = [], False
    for row in rows[~page.like_data[rows] | (rows > data[-1])].tolist():
        below = row > data[-1]
        apart = apart or (below and bool(page.after_gap[row]))
        if not is_remark(row):
            continue
        text = next(cell for cell in page.texts(row) if cell).strip()
        sentence = " " in text or not text[:1].isalnum()
        if page.sizes[row] == 1:
            is_note = apart or len(columns) > 2 or (sentence and (below or len(columns) > 1))
        else:
            is_note = apart or (below and sentence and page.words[row] > page.numbers[row])
        if is_note:
            notes.append(row)
    return notes


def _check_lengths(page: Page, header: Header, rows: Ints) -> None:
    """Stop at a line with more fields than the header: a separator inside a value has shifted the rest."""
    lengths = page.grid.lengths
    if lengths is None or header.names is None:
        return
    width = int(lengths[header.rows].max())
    extra = page.filled[rows, width:].any(axis=1)
    no_text = not page.word[rows, :width].any()
    for row in rows[extra].tolist():
        last_is_text = not page.numeric[width - 1] and page.word[row, width - 1]
        remark = page.word[row, width] and (last_is_text or no_text)
        if not remark or page.words[row]:
            raise FormulaFitError(
                f"Row {page.grid.rows[row]} of {page.grid.source} has {lengths[row]} fields, but the header "
                f"has {width}. If a value such as 1,5 holds the separator, put it in quotes; if a column has "
                "no name, give it one."
            )


def _check_formulas(page: Page, rows: Ints) -> None:
    if len(uncomputed := np.argwhere(page.kinds[rows] == Kind.UNCOMPUTED)):
        cells = some([page.grid.address(rows[r], c) for r, c in uncomputed[:5]], 5, total=len(uncomputed))
        raise FormulaFitError(
            f"{page.grid.source} has formulas that were saved without their values: {cells}. "
            "Open the workbook in Excel or LibreOffice, recalculate it and save it again."
        )


_COLUMNS = {
    "the notes beside the table": _side_columns,
    "another table with the same headers, which must go under the first to be used": _twin_columns,
}
# In this order, each sees the rows that the ones before it left.
_ROWS = {
    "titles or notes above the table": _titles,
    f"another table, which {option('range')} can choose": _other_table,
    "the header again": _repeated_headers,
    "notes, labels or summaries": _notes,
    "a summary such as a mean or total": find_summaries,
    "nothing but zeros": _unused_rows,
}


def find_body(page: Page, header: Header) -> Body:
    notes = [f"Left out the numbers of the columns, in {name_rows(page.cut)}."] if page.cut else []
    for what, find_columns in _COLUMNS.items():
        if columns := find_columns(page, header):
            letters = ", ".join(xl_col_to_name(page.grid.left + column) for column in columns)
            notes.append(f"Left out {what}, in column {letters}.")
            page = page.without(columns)
    rows = np.setdiff1d(np.flatnonzero(page.sizes), header.rows, assume_unique=True)
    for what, find_rows in _ROWS.items():
        if found := find_rows(page, header, rows):
            notes.append(f"Left out {counted(len(found), 'row')} ({name_rows(page.grid.rows[found])}): {what}.")
            rows = rows[~np.isin(rows, found)]
    _check_lengths(page, header, rows)
    _check_formulas(page, rows)
    return Body(rows, _in_use(page, header, rows), notes)
