from formulafit.core.table import is_workbook, read_workbook  # noqa: F401
