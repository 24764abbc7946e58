"""A look at a table before fitting it."""

from typing import Any

from formulafit.analysis.profile import ColumnProfile, Profile, profile
from formulafit.core.errors import FormulaFitError
from formulafit.core.settings import make_settings
from formulafit.core.table import ReadOptions, load_table

__all__ = ["ColumnProfile", "Profile", "inspect"]


def inspect(data: Any, target: str | None = None, **reading: Any) -> Profile:
    """How a file or DataFrame is read: its columns, gaps, duplicates, groups, outliers and collinear inputs.

    Without a `target`, the last column of measurements is taken for it. The other keywords are those of
    `read_table`.
    """
    table = load_table(data, make_settings(ReadOptions, reading))
    if not len(table) or not table.columns:
        raise FormulaFitError("The table has no rows, so there is nothing to inspect.")
    return profile(table, target)
