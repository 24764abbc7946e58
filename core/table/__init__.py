"""Reading lab tables as people keep them.

`formats` turns a file into a grid of cells, `layout` finds the table on it, and `values` reads its columns into a
`DataTable`. `roles` says which columns are no input. The words that any of them looks for are in `vocabulary`.
"""

from formulafit.core.reading import ReadOptions
from formulafit.core.table.formats.workbook import is_workbook, read_workbook
from formulafit.core.table.limits import MAX_FILE_BYTES
from formulafit.core.table.names import find_column, match_columns, name_key
from formulafit.core.table.prediction import input_values
from formulafit.core.table.reader import load_cells, load_table, read_table
from formulafit.core.table.roles.bookkeeping import Role, bookkeeping
from formulafit.core.table.roles.inputs import default_inputs
from formulafit.core.table.symbols import describe_headers
from formulafit.core.table.table import DataTable, TableColumn
from formulafit.core.table.training import describe_columns, make_dataset
from formulafit.core.table.units import split_unit, unit_key
from formulafit.core.table.values.cells import cell_text
from formulafit.core.table.values.placeholders import ambiguities

__all__ = [
    "MAX_FILE_BYTES", "DataTable", "ReadOptions", "Role", "TableColumn", "ambiguities", "bookkeeping", "cell_text",
    "default_inputs", "describe_columns", "describe_headers", "find_column", "input_values", "is_workbook",
    "load_cells", "load_table", "make_dataset", "match_columns", "name_key", "read_table", "read_workbook",
    "split_unit", "unit_key",
]  # fmt: skip
