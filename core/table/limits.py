"""How large a table may be. Each limit is checked before the work that it guards."""

from formulafit.core.errors import FormulaFitError

MAX_FILE_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000


def check_limit(source: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise FormulaFitError(
            f"{source} has {count:,} {what}; the limit is {limit:,}. "
            "Copy the rows and columns that you need into a smaller file."
        )


def within_limits(rows: int, columns: int) -> bool:
    return rows <= MAX_ROWS and columns <= MAX_COLUMNS and rows * columns <= MAX_CELLS


def check_shape(source: str, rows: int, columns: int) -> None:
    check_limit(source, rows, MAX_ROWS, "rows")
    check_limit(source, columns, MAX_COLUMNS, "columns")
    check_limit(source, rows * columns, MAX_CELLS, "cells")
