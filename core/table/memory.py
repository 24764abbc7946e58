"""Tables that are already in memory: a DataFrame, a mapping of columns or a list of rows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from formulafit.core.columns import Values
from formulafit.core.errors import FormulaFitError
from formulafit.core.reading import ReadOptions
from formulafit.core.table.layout.headings import distinct
from formulafit.core.table.limits import check_shape
from formulafit.core.table.names import shown
from formulafit.core.table.table import ROW_INDEX, Attached, DataTable, TableColumn
from formulafit.core.table.units import split_unit
from formulafit.core.table.values.cells import cell_text
from formulafit.core.table.values.columns import read_values
from formulafit.core.table.values.scan import scan_column


def as_cells(values: Any) -> Values:
    """A scalar or a sequence as a flat array, of numbers if it is typed so and of objects otherwise."""
    if isinstance(values, Mapping):  # a column of DataFrame.to_dict()
        values = list(values.values())
    typed = hasattr(values, "dtype") and values.dtype != "category"
    cells = np.atleast_1d(np.asarray(values) if typed else np.array(values, dtype=object))
    if cells.ndim == 2 and 1 in cells.shape:
        cells = cells.ravel()
    if cells.ndim > 1:
        raise FormulaFitError(f"A column must be a flat list of values, not an array of shape {cells.shape}.")
    if cells.dtype.kind in "fiub":
        return cells.astype(np.float64)
    if cells.dtype.kind == "m":  # in days, as a spreadsheet stores a duration
        return cells / np.timedelta64(1, "D")
    if cells.dtype.kind == "M":
        cells = np.where(np.isnat(cells), "", cells.astype(str))
    return cells.astype(object)


def equal_lengths(columns: Mapping[str, Values]) -> dict[str, Values]:
    """The columns, with each single value repeated for every row."""
    lengths = {len(values) for values in columns.values()} - {1}
    if len(lengths) > 1:
        sizes = ", ".join(f"{shown(header)} has {len(values)}" for header, values in columns.items())
        raise FormulaFitError(f"The columns must have the same number of values, but {sizes}.")
    size = lengths.pop() if lengths else 1
    return {header: v if len(v) == size else np.repeat(v, size) for header, v in columns.items()}


def _headers(names: Iterable[Any]) -> list[str]:
    levels = (name if isinstance(name, tuple) else (name,) for name in names)
    texts = (" ".join(cell_text(part) for part in name if cell_text(part)) for name in levels)
    return distinct([text if text.strip() else f"column {i}" for i, text in enumerate(texts, 1)])


def _as_frame(data: Any) -> Any:
    import pandas as pd

    if isinstance(data, Mapping):
        given = equal_lengths(dict(zip(_headers(data), map(as_cells, data.values()), strict=True)))
        data = pd.DataFrame({h: pd.Series(values, dtype=values.dtype) for h, values in given.items()})
        data.index += 1
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        data = pd.DataFrame(data, index=range(1, len(data) + 1))
    if isinstance(data, pd.Series):
        data = data.to_frame().T
    if not isinstance(data, pd.DataFrame):
        raise FormulaFitError(
            f"The data must be a file's path, a DataFrame or a dict of columns, not {type(data).__name__}. "
            "Columns are matched by name, so give an array its headers: pandas.DataFrame(array, columns=[...])."
        )
    return data


def from_memory(data: Any, options: ReadOptions) -> DataTable:
    """Every row is kept. A frame from `read_table` keeps what was learned then, and the cells that are unchanged."""
    frame = _as_frame(data)
    check_shape("The table", *frame.shape)
    attached, units, index = frame.attrs.get("formulafit"), frame.attrs.get("units"), frame.index
    numbered = index.dtype.kind in "iu" and index.is_unique and not index.hasnans
    rows = index.to_numpy(dtype=np.int64) if numbered else np.arange(1, len(frame) + 1)
    before = attached.table if isinstance(attached, Attached) else DataTable({}, rows)
    columns, coded = {}, []
    for position, header in enumerate(_headers(frame.columns)):
        series, earlier = frame.iloc[:, position], before.columns.get(header)
        cells = as_cells(series)
        unit = (units.get(header) if isinstance(units, dict) else "") or split_unit(header)[1]
        if not earlier or earlier.is_text != (cells.dtype == object):
            earlier = TableColumn(header, cells, cells, heading=header, letter=earlier.letter if earlier else "")
        elif earlier.is_text:
            coded.append(header)
        columns[header] = replace(earlier, cells=cells, unit=unit)
        coded += [header] if series.dtype == "category" else []
    scans = {header: scan_column(column.cells) for header, column in columns.items()}
    options = replace(options, categories=(*options.categories, *coded))
    table = read_values(replace(before, columns=columns, rows=rows), scans, options, in_file=False)
    if index.name != ROW_INDEX or not len(before):
        return replace(table, form="")
    earlier_rows, restored = before.take(np.argsort(before.rows)), dict(table.columns)
    earlier_rows = earlier_rows.take(np.searchsorted(earlier_rows.rows, rows).clip(max=len(before) - 1))
    for header in restored.keys() & before.columns.keys():
        old, new = earlier_rows.columns[header], restored[header]
        same = (earlier_rows.rows == rows) & ((old.values == new.cells) | ~(old.present | new.present))
        restored[header] = replace(new, cells=np.where(same, old.cells, new.cells))
    return replace(table, columns=restored)
