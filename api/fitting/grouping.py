"""The groups of a table's rows: found, named by a column, or none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from formulafit.core.columns import Ints, Values
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.groups import find_groups
from formulafit.core.table import Role, default_inputs, load_table
from formulafit.core.table.roles.leaks import correlation

_RESULTS = {Role.PREDICTION, Role.FROM_TARGET, Role.FROM_OTHER_TARGET, Role.REPLICATES}


def grouped(
    table: Any, data: Dataset, group_by: str | None, dropped: Sequence[str] = (), other_targets: Sequence[str] = ()
) -> tuple[Dataset, str]:
    """`data` with its groups: found ("auto"), single rows ("none") or a column's values. And a sentence on them."""
    if group_by in ("none", None):
        return data, "Rows are not grouped."
    if group_by == "auto":
        groups, sentence = find_groups(data, *_evidence(table, data, dropped, other_targets))
        return replace(data, groups=groups), sentence
    header, labels = column_labels(table, data, str(group_by))
    if len(blank := data.rows[labels == ""]):
        raise FormulaFitError(f"{header!r} is blank in {len(blank)} rows, first in row {blank[0]}. Give each a group.")
    numbers: Ints = np.unique(labels, return_inverse=True)[1]
    return replace(data, groups=numbers), f"Rows with the same {header} stay together: {numbers.max() + 1:,} groups."


def column_labels(table: Any, data: Dataset, name: str) -> tuple[str, Values]:
    """A column of `table` that need not be an input, as lower-case text for each row of `data`."""
    table = load_table(table)
    header = table.find(name)
    cells = table[header][positions(table.rows, data)]
    if table.columns[header].is_text:
        return header, np.array([" ".join((cell or "").split()).casefold() for cell in cells])
    return header, np.array(["" if np.isnan(cell) else f"{cell:.15g}" for cell in cells])


def _evidence(
    table: Any, data: Dataset, dropped: Sequence[str], other_targets: Sequence[str]
) -> tuple[dict[str, Values], dict[str, Values]]:
    """The table's further columns: those that a default fit would take as inputs, and those that may name a mix."""
    table = load_table(table)
    index, results = positions(table.rows, data), [table.find(name) for name in other_targets]
    further = {h: table[h][index] for h in table.headers if h not in (*data.values, *results, data.target.header)}
    if not further:
        return {}, {}
    # New rows may have the target under another header than the model's, and in another unit.
    numbers = {h: table[h][index] for h in table.headers if not table.columns[h].is_text}
    exact = next((h for h in numbers if np.array_equal(numbers[h], data.y)), None)
    target = exact or max(numbers, key=lambda h: correlation(numbers[h], data.y))
    further.pop(target, None)
    possible, roles = default_inputs(table, target, [h for h in table.headers if h != target], results)
    unwanted = {table.find(name) for name in dropped}
    described = {h: further.pop(h) for h in possible if h in further and h not in unwanted}
    return described, {
        header: cells
        for header, cells in further.items()
        if roles.get(header) not in _RESULTS
        and (header in roles or table.columns[header].is_text or not np.nansum(cells % 1))
    }


def positions(rows: Ints, data: Dataset) -> Ints:
    """Where each row of `data` is among a table's `rows`."""
    order = np.argsort(rows)
    return order[np.searchsorted(rows, data.rows, sorter=order)]
