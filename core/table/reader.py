"""From a file, a range of cells or data in memory to a `DataTable`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from formulafit.core.errors import FormulaFitError
from formulafit.core.reading import DEFAULTS, ReadOptions
from formulafit.core.settings import make_settings
from formulafit.core.table.formats.delimited import read_delimited, split_pasted
from formulafit.core.table.formats.grid import Grid
from formulafit.core.table.formats.workbook import is_workbook, read_workbook
from formulafit.core.table.layout.body import find_body
from formulafit.core.table.layout.header import column_numbers, find_header
from formulafit.core.table.layout.headings import name_columns
from formulafit.core.table.layout.page import Page
from formulafit.core.table.limits import MAX_FILE_BYTES, check_limit
from formulafit.core.table.memory import from_memory
from formulafit.core.table.names import shown
from formulafit.core.table.table import DataTable, TableColumn
from formulafit.core.table.units import FRACTION
from formulafit.core.table.values.columns import read_values
from formulafit.core.table.values.scan import scan_column
from formulafit.core.wording.messages import option
from formulafit.core.wording.notes import Private

if TYPE_CHECKING:
    from pandas import DataFrame


def _from_grid(grid: Grid, options: ReadOptions, path: Path | None = None) -> DataTable:
    page = Page.of(grid)
    if not page.filled.any():
        raise FormulaFitError(f"{grid.source} is empty. It needs a row of headers and rows of values.")
    page = page.cutting(column_numbers(page))
    grid, header = page.grid, find_header(page)
    body = find_body(page, header)
    if not len(body.rows):
        raise FormulaFitError(f"{grid.source} has a header but no rows of data below it.")
    rows, header_rows, notes = grid.rows[body.rows], tuple(grid.rows[header.rows].tolist()), body.notes
    scans = [page.scans[column].take(body.rows) for column in body.columns]
    if len(scans) == 1:  # there a blank line is a blank cell
        span = np.arange(header_rows[-1] + 1 if header_rows else rows[0], rows[-1] + 1)
        every = np.union1d(rows, np.setdiff1d(span, grid.rows[page.sizes > 0]))
        cells = np.full(len(every), "", dtype=object)
        cells[np.searchsorted(every, rows)] = scans[0].cells
        scans, rows = [scan_column(cells)], every
    columns, renamed = {}, []
    for (typed, name, unit), at, scan in zip(
        name_columns(page, header, body.columns), body.columns, scans, strict=True
    ):
        unit = FRACTION if grid.left + at in grid.percent else unit
        columns[name] = TableColumn(name, scan.values, scan.cells, unit, typed, xl_col_to_name(grid.left + at))
        renamed += [shown(name)] if typed and typed != name else []
    if not header_rows:
        notes.append("The table has no header, so its columns are called 'column 1', 'column 2' and so on.")
    if renamed:
        notes.append(Private(f"Repeated headers were renamed: {', '.join(renamed)}.", "Repeated headers were renamed."))
    table = DataTable(columns, rows, grid.source, path, grid.sheet, grid.form, grid.separator, grid.encoding)
    table = replace(table, header_rows=header_rows, layout_notes=tuple(notes))
    return read_values(table, dict(zip(columns, scans, strict=True)), options)


def _file_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise FormulaFitError(f"{path} is a folder. Name the file that holds the table.")
        check_limit(path.name, path.stat().st_size, MAX_FILE_BYTES, "bytes")
        with path.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1) if not path.is_file() else stream.read()
    except FileNotFoundError:
        raise FormulaFitError(f"There is no file {path}. Check its name and folder.") from None
    except OSError as error:
        raise FormulaFitError(
            f"{path} cannot be read: {error.strerror}. If another program has it open, close it there."
        ) from None
    check_limit(path.name, len(data), MAX_FILE_BYTES, "bytes")
    return data


def load_table(data: Any, options: ReadOptions = DEFAULTS) -> DataTable:
    """The table in a file, a DataFrame or a mapping of header to values. A `DataTable` has been read already."""
    if isinstance(data, DataTable):
        return data if options == DEFAULTS else from_memory(data.to_frame(), options)
    if not isinstance(data, str | os.PathLike):
        return from_memory(data, options)
    file = Path(data).expanduser()
    content = _file_bytes(file)
    sheet, _, area = (options.range or "").rpartition("!")
    sheet = sheet.strip("'") or options.sheet
    if is_workbook(content):
        grid = split_pasted(read_workbook(file.name, content, sheet), options)
    elif sheet:
        raise FormulaFitError(f"{file.name} is a text file and has no sheet {sheet!r}. Leave out {option('sheet')}.")
    else:
        grid = read_delimited(file.name, content, options)
    return _from_grid(grid.within(area) if area else grid, options, file.absolute())


def load_cells(
    rows: Iterable[Sequence[Any]], options: ReadOptions = DEFAULTS, *, first_row: int = 1, first_column: int = 1
) -> DataTable:
    """A spreadsheet's range, given as a list of rows, read as a sheet is."""
    return _from_grid(Grid.of("The range", rows, first_row, left=first_column - 1, form="range"), options)


def read_table(path: str | os.PathLike[str] | DataFrame, sheet: str | int | None = None, **options: Any) -> DataFrame:
    """Read the table in a workbook or text file, or tidy a DataFrame in the same way.

    Columns hold float64 or text, and the index holds the row numbers in the file. `attrs["units"]` has the units,
    `attrs["source"]` the file's path, and `attrs["notes"]` what was left out or counted as missing. The keywords are
    the fields of `ReadOptions`, such as `range="B3:H40"`, `decimal="comma"` and `missing=-200`.
    """
    frame = load_table(path, make_settings(ReadOptions, {"sheet": sheet, **options})).to_frame()
    if isinstance(path, type(frame)):
        frame.index, frame.attrs = path.index, {**path.attrs, **frame.attrs}
    return frame
