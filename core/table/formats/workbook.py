"""Workbooks: xlsx, xlsm, xlsb, xls and ods."""

from __future__ import annotations

import io
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from formulafit.core.errors import FormulaFitError, unknown
from formulafit.core.table.formats.grid import Grid
from formulafit.core.table.formats.ods import ods_facts
from formulafit.core.table.formats.xlsx import SheetFacts, sheet_facts
from formulafit.core.table.layout.header import find_header
from formulafit.core.table.layout.page import Page
from formulafit.core.table.limits import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    MAX_UNPACKED_BYTES,
    check_limit,
    within_limits,
)
from formulafit.core.table.names import name_key
from formulafit.core.table.units import is_unit
from formulafit.core.table.values.cells import UNCOMPUTED, Kind
from formulafit.core.wording.messages import Question, option

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_GLANCE = 200
# zipfile raises RuntimeError for an encrypted part and for an unknown method of compression, and a cell's
# address that is none raises one of the last two.
_DAMAGE = (BadZipFile, ParseError, ExpatError, zlib.error, EOFError, OSError, RuntimeError, ValueError, AttributeError)

Facts = Callable[[str], SheetFacts]


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLE))


def _rows(sheet: CalamineSheet, facts: SheetFacts) -> Iterator[list[Any]]:
    """The rows from A1, with a mark in each cell whose formula has no value."""
    waiting: dict[int, list[int]] = {}
    for row, column in facts.uncomputed:
        waiting.setdefault(row, []).append(column)
    # calamine's iterator starts at row 1, but at the first column in use.
    margin = [""] * sheet.start[1] if sheet.start else []
    stored = sheet.iter_rows() if sheet.start else iter(())
    for row in range(max(sheet.end[0] if sheet.end else -1, max(waiting, default=-1)) + 1):
        cells: list[Any] = [*margin, *next(stored, ())]
        if facts.raised:
            cells = [facts.raised.get(cell, cell) for cell in cells]
        for column in waiting.get(row, ()):
            cells += [""] * (column + 1 - len(cells))
            cells[column] = UNCOMPUTED
        yield cells


def _spread_merged(grid: Grid, areas: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """Repeat a value that is merged down several data rows, and a unit that is merged across columns."""
    for (top, left), (bottom, right) in areas:
        first, end = np.searchsorted(grid.rows, [top + 1, bottom + 2])
        if first == end or grid.rows[first] != top + 1 or left >= grid.cells.shape[1]:
            continue
        value = grid.cells[first, left]
        if left == right and any(isinstance(cell, int | float) for cell in grid.cells[first]):
            grid.cells[first:end, left] = value
        elif top == bottom and isinstance(value, str) and len(value) > 1 and is_unit(value.strip("[]")):
            grid.cells[first, left : right + 1] = value


def _checked(source: str, name: str, facts: SheetFacts) -> SheetFacts:
    """calamine sets memory aside for a sheet's whole rectangle, however empty it is, so look first."""
    if not within_limits(facts.height, facts.width):
        raise FormulaFitError(
            f"Sheet {name!r} of {source} has content as far as column {xl_col_to_name(facts.width - 1)} and "
            f"row {facts.height}; the limits are {MAX_COLUMNS:,} columns, {MAX_ROWS:,} rows and "
            f"{MAX_CELLS:,} cells. Delete any stray cells far from the table."
        )
    return facts


def _read_sheet(source: str, book: CalamineWorkbook, facts_of: Facts, name: str) -> Grid:
    facts = facts_of(name)
    sheet = book.get_sheet_by_name(name, load_merged_cells=not facts.is_ods)
    details = {"sheet": name, "form": "workbook", "percent": frozenset(+facts.percent)}
    grid = Grid.of(f"Sheet {name!r} of {source}", _rows(sheet, facts), 1, **details)
    _spread_merged(grid, facts.merged if facts.is_ods else sheet.merged_cell_ranges)
    return grid


def _likeness(grid: Grid) -> int:
    """3 for a table of numbers, 2 for a small one, 1 for notes and 0 for an empty sheet."""
    page = Page.of(replace(grid, cells=grid.cells[:_GLANCE], rows=grid.rows[:_GLANCE]))
    if not page.filled.any():
        return 0
    header = find_header(page)
    numbers = np.isin(page.kinds[header.end :], (Kind.NUMBER, Kind.SUFFIXED, Kind.UNCOMPUTED))
    columns = int((numbers.sum(axis=0) >= 3).sum())
    if columns >= 2 or (columns and header.rows and numbers.any(axis=1).mean() > 0.8):
        return 3
    return 2 if header.rows and numbers.any() else 1


def _named(names: list[str], wanted: str) -> str:
    """The sheet with this name or, failing that, this number, counted from 1."""
    found = [name for name in names if name == wanted] or [n for n in names if name_key(n) == name_key(wanted)]
    if found:
        return found[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise unknown("sheet", wanted, names)


def _choose(source: str, book: CalamineWorkbook, facts_of: Facts, sheet: str | None) -> Grid:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    if sheet:
        return _read_sheet(source, book, facts_of, _named([about.name for about in sheets], sheet))
    names = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible]
    if len(names) == 1:
        return _read_sheet(source, book, facts_of, names[0])
    tied: list[str] = []
    best, most = None, 1
    for name in names:
        grid = _read_sheet(source, book, facts_of, name)
        likeness = _likeness(grid)
        if likeness >= most:
            best, most, tied = grid, likeness, [*tied, name] if likeness == most else [name]
    if best is None:
        raise FormulaFitError(f"{source} is empty: none of its visible sheets holds a table.")
    if len(tied) > 1:
        trouble = "tables on several sheets" if most > 1 else "no clear table on its sheets"
        asked, readings = f"{source} has {trouble}: {', '.join(map(repr, tied))}.", {n: {"sheet": n} for n in tied}
        raise FormulaFitError(Question(asked, f"Choose one with {option('sheet')}.", readings))
    return best


def _survey(source: str, data: bytes) -> Facts:
    """Check the limits that calamine would run into on opening the file."""
    if not data.startswith(_ZIP):
        return lambda _: SheetFacts()
    package = ZipFile(io.BytesIO(data))
    unpacked = sum(part.file_size for part in package.infolist())
    check_limit(source, unpacked, MAX_UNPACKED_BYTES, "bytes when unpacked")
    known = {name: _checked(source, name, facts) for name, facts in ods_facts(package).items()}
    return lambda name: known.get(name) or _checked(source, name, sheet_facts(package, name))


def read_workbook(source: str, data: bytes, sheet: str | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    try:
        facts_of = _survey(source, data)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            return _choose(source, book, facts_of, sheet)
    except FormulaFitError:
        raise
    except PasswordError:
        raise FormulaFitError(f"{source} is protected by a password. Save a copy without one.") from None
    except (CalamineError, *_DAMAGE) as error:
        raise FormulaFitError(
            f"{source} is damaged, protected by a password, or not a workbook ({error}). "
            "Open it in a spreadsheet and save it again as xlsx."
        ) from None
