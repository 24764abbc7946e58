"""A look at a table before fitting it."""

from contextlib import suppress
from typing import Any

import numpy as np
from msgspec.structs import replace

from formulafit.analysis.profile import ColumnProfile, Groups, Profile, profile
from formulafit.core.errors import FormulaFitError
from formulafit.core.settings import make_settings
from formulafit.core.table import ReadOptions, load_table, make_dataset
from formulafit.fitting.grouping import grouped

__all__ = ["ColumnProfile", "Profile", "inspect"]


def inspect(data: Any, target: str | None = None, **reading: Any) -> Profile:
    """How a file or DataFrame is read: its columns, gaps, duplicates, groups, outliers and collinear inputs.

    Without a `target`, the last column of measurements is taken for it. The other keywords are those of
    `read_table`.
    """
    table = load_table(data, make_settings(ReadOptions, reading))
    if not len(table) or not table.columns:
        raise FormulaFitError("The table has no rows, so there is nothing to inspect.")
    found = profile(table, target)
    with suppress(FormulaFitError):  # a table that cannot be fitted has no groups
        data, description = grouped(table, make_dataset(table, found.target or "", literal=True)[0], "auto")
        sizes = np.unique(data.groups, return_counts=True)[1]
        return replace(found, groups=Groups(len(sizes), int(sizes.max()), description))
    return found
