"""A file of predictions: the user's own cells as they were, then the added columns."""

import csv
import datetime as dt
import io
import math
import os
import re
import warnings
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pandas as pd
import xlsxwriter

from formulafit.applying.predictions import predict_table
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.saving.files import PathLike, check_writable, write_file
from formulafit.core.table import DataTable, TableColumn, load_table, match_columns, split_unit

# A spreadsheet takes these for the start of a formula in a CSV file, unless they are a signed number or a dash.
_FORMULA = re.compile(r"'*(?: *[-=+@]|[\t\r\n])")
_SIGNED = re.compile(r"[+-](?:[\d.,][\d., ]*(?:[eE][+-]?\d+)? ?%?)?")
_DECIMAL = re.compile(r"-?\d+(?:\.(\d+))?(?:[eE][+-]?\d+)?", re.ASCII)
_DIGITS = re.compile(r"(0+)(?:\.(0+))?")
_DATES = {dt.datetime: "yyyy-mm-dd hh:mm:ss", dt.date: "yyyy-mm-dd", dt.time: "hh:mm:ss", dt.timedelta: "[h]:mm:ss"}
_ERROR = "error"
_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")


class _Cell(NamedTuple):
    """`shown` is a number format, or `_ERROR` for a value such as #N/A."""

    value: Any
    shown: str = ""


def save_predictions(
    model: Model, table: Any, out: PathLike | BinaryIO, level: float | None = None, lower_level: float | None = None
) -> pd.DataFrame:
    """Write `predict_table`'s result to a .csv, .tsv or .xlsx file, or as CSV to a binary stream, and return it.

    The table's own cells are written as its file had them, not as they were understood.
    """
    table = load_table(table)
    path = Path(out) if isinstance(out, str | os.PathLike) else None
    suffix, protect = path.suffix.lower() if path else "", [*model.sources, *filter(None, [table.path])]
    if suffix in (".xls", ".xlsm", ".xlsb", ".ods"):
        raise FormulaFitError(f"Predictions cannot be written as {suffix}. Name a .xlsx or .csv file.")
    check_writable(filter(None, [path]), protect=protect)
    result = predict_table(model, table, level, lower_level)
    used = match_columns(table.columns, model.used, others=model.symbols, units=table.units, converting=True).values()
    # What was made of the other columns does not matter, since their cells come back as they were.
    notes = [*table.layout_notes, *(note for header in used for note in table.columns[header].notes)]
    result.attrs["messages"] = [*map(str, notes), *result.attrs["messages"]]
    names, own = list(result.columns), _own_cells(table)
    if suffix == ".xlsx" and table.separator:
        amounts = {column.header for column in (*model.inputs, model.target) if not column.is_category}
        amounts |= {header for header in used if not table.columns[header].is_text}
        own = [
            _typed(cells, table.decimal, header in amounts) for header, cells in zip(table.headers, own, strict=True)
        ]
    added = [[_Cell(value) for value in result[name].tolist()] for name in names[len(own) :]]
    for position, column in enumerate(table.columns.values()):
        if names[position] == column.header:
            names[position] = _heading(column, len(table.header_rows))
    rows = [[_Cell(name) for name in names], *zip(*own, *added, strict=True)]
    content = _workbook(rows) if suffix == ".xlsx" else _csv(rows, _separator(table, suffix), table.decimal).encode()
    if isinstance(out, str | os.PathLike):
        # Without the byte-order mark, Excel reads UTF-8 as the local code page.
        mark = b"" if suffix == ".xlsx" or content.isascii() else b"\xef\xbb\xbf"
        write_file(out, mark + content, protect=protect, kind="predictions")
    else:
        out.write(content)
    return result


def _heading(column: TableColumn, header_rows: int) -> str:
    """The header as typed. One of several rows becomes a single cell, with its unit."""
    if header_rows < 2:
        return column.heading or column.header
    return f"{column.header} ({column.unit})" if column.unit and not split_unit(column.header)[1] else column.header


def _own_cells(table: DataTable) -> list[list[_Cell]]:
    stored = _stored_cells(table) if table.form == "workbook" else {}

    def own(value: Any, place: tuple[str, int]) -> _Cell:
        if (cell := stored.get(place)) is None:
            return _Cell(value)
        return _Cell(cell.value, _ERROR) if cell.data_type == "e" else _Cell(value, cell.number_format)

    return [
        [
            own(value, (column.letter, row))
            for value, row in zip(column.cells.tolist(), table.rows.tolist(), strict=True)
        ]
        for column in table.columns.values()
    ]


def _stored_cells(table: DataTable) -> dict[tuple[str, int], Any]:
    """An xlsx sheet's cells, for what the reader does not keep: errors, and the formats that show 007 or 1.10."""
    import openpyxl

    # It cannot open xls, xlsb or ods, nor every xlsx that the reader can. Those lose their formats and no more.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(str(table.path), read_only=True, data_only=True)
        with closing(book):
            (sheet := book[table.sheet]).reset_dimensions()
            return {(c.column_letter, c.row): c for row in sheet.iter_rows() for c in row if c.value is not None}
    return {}


def _typed(cells: list[_Cell], decimal: str, is_amount: bool) -> list[_Cell]:
    """A text file's numbers as numbers, with the decimals shown. A column with labels like 007 or 1.10 stays text."""
    typed = []
    for cell in cells:
        text = str(cell.value).strip().translate(str.maketrans(",.", ".,") if decimal == "," else {})
        if not (found := _DECIMAL.fullmatch(text)) or not math.isfinite(number := float(text)):
            typed.append(cell)
        elif is_amount or (text in (repr(number), f"{number:.15g}") and (found[1] or len(text) < 12)):
            typed.append(_Cell(number, f"0.{'0' * len(found[1])}" if found[1] and text.endswith("0") else ""))
        else:
            return cells
    return typed


def _separator(table: DataTable, suffix: str) -> str:
    same_kind = table.path and table.path.suffix.lower() == suffix
    if (table.separator in (",", ";") and suffix != ".tsv") or (same_kind and table.separator in ("\t", "|")):
        return table.separator
    return "\t" if suffix == ".tsv" else ";" if table.decimal == "," else ","


def _csv(rows: Sequence[Sequence[_Cell]], separator: str, decimal: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
        [_text(c, decimal) for c in row] for row in rows
    )
    return text.getvalue()


def _text(cell: _Cell, decimal: str) -> str:
    value = cell.value
    if _is_blank(value):
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return f"'{value}" if _FORMULA.match(str(value)) and not _SIGNED.fullmatch(str(value)) else str(value)
    text = repr(value).removesuffix(".0")
    if digits := _DIGITS.fullmatch(cell.shown):
        padded = f"{value:0{len(cell.shown) + (value < 0)}.{len(digits[2] or '')}f}"
        text = padded if float(padded) == value else text
    return text.replace(".", decimal)


def _workbook(rows: Sequence[Sequence[_Cell]]) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "remove_timezone": True, "nan_inf_to_errors": True}) as book:
        sheet, style = book.add_worksheet("Predictions"), cache(lambda shown: book.add_format({"num_format": shown}))
        heading = book.add_format({"bold": True})
        for row, cells in enumerate(rows):
            for column, (value, shown) in enumerate(cells):
                if _is_blank(value):
                    continue
                if shown == _ERROR:
                    sheet.write_formula(row, column, f"={value}" if value in _ERRORS else "=NA()", None, value)
                elif kind := next((kind for kind in _DATES if isinstance(value, kind)), None):
                    sheet.write_datetime(row, column, value, style(shown or _DATES[kind]))
                elif isinstance(value, int | float):
                    sheet.write(row, column, value, style(shown or "General"))
                else:
                    sheet.write_string(row, column, str(value), None if row else heading)
        sheet.freeze_panes(1, 0)
        sheet.autofit(300)
    return content.getvalue()


def _is_blank(value: Any) -> bool:
    return bool(pd.isna(value)) or value == ""
