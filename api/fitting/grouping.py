"""The groups of a table's rows: found, named by a column, or none."""

from dataclasses import replace
from typing import Any

import numpy as np

from formulafit.core.columns import Ints, Values
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.groups import find_groups
from formulafit.core.table import find_column, row_numbers


def grouped(table: Any, data: Dataset, group_by: str | None) -> tuple[Dataset, str]:
    """`data` with its groups: found ("auto"), single rows ("none") or a column's values. And a sentence on them."""
    if group_by in ("none", None):
        return data, "Rows are not grouped."
    if group_by == "auto":
        groups, sentence = find_groups(data)
        return replace(data, groups=groups), sentence
    header, labels = column_labels(table, data, str(group_by))
    if len(blank := data.rows[labels == ""]):
        raise FormulaFitError(f"{header!r} is blank in {len(blank)} rows, first in row {blank[0]}. Give each a group.")
    numbers: Ints = np.unique(labels, return_inverse=True)[1]
    return replace(data, groups=numbers), f"Rows with the same {header} stay together: {numbers.max() + 1:,} groups."


def column_labels(table: Any, data: Dataset, name: str) -> tuple[str, Values]:
    """A column of `table` that need not be an input, as lower-case text for each row of `data`."""
    header = find_column(list(table.columns), name)
    column = table[header].set_axis(row_numbers(table)).loc[data.rows]
    labels = [f"{value:.15g}" if isinstance(value, float) else " ".join(str(value).split()) for value in column]
    return header, np.where(column.isna(), "", [label.casefold() for label in labels])
