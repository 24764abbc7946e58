"""New test results, under a model's own headers and levels."""

from contextlib import suppress
from typing import Any

import numpy as np

from formulafit.core.columns import Ints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.groups import find_groups
from formulafit.core.model import Model
from formulafit.core.table import (
    DataTable,
    find_column,
    input_values,
    load_table,
    make_dataset,
    match_columns,
    unit_key,
)
from formulafit.core.table.prediction import conversion_note, conversion_notes, converted
from formulafit.core.table.units import pure_mark
from formulafit.core.table.values.placeholders import with_known_values
from formulafit.core.wording.messages import option
from formulafit.core.wording.notes import name_rows
from formulafit.fitting.grouping import grouped
from formulafit.fitting.options import Period
from formulafit.updating.fitted_rows import fitted_rows, has_rows
from formulafit.updating.period import in_period


def read_results(model: Model, table: Any, target: str | None) -> tuple[Dataset, list[str]]:
    """The rows that the model can predict, with as many of its inputs as the table has, and notes."""
    if model.origin == "factored":
        raise FormulaFitError(
            "This model has a safety factor, so it is meant to fall short of test results, and cannot be checked "
            "against them or adjusted to them. Leave out the table, or use the model that this one was made from."
        )
    table = load_table(table)
    headers, units = list(table.columns), table.units
    others = list(model.symbols)
    if not model.used:
        raise FormulaFitError("This formula uses no input, so new rows can add nothing to it. Fit a new model.")
    matched = match_columns(headers, model.used, others=others, units=units, converting=True)
    if target is None and model.target.header == "prediction" and "prediction" not in headers:
        raise FormulaFitError(
            f"The formula does not say what it predicts. Name the measured column with {option('target')}."
        )
    if target is None:
        (target,) = match_columns(headers, [model.target], others=others, units=units, converting=True).values()
    target = find_column(headers, target)
    table = with_known_values(table, {target: model.target} | {matched[c.header]: c for c in model.used})
    found, notes = make_dataset(table, target, inputs=list(matched.values()))
    notes += conversion_notes(table, model.used, others=others)
    y, (given, wanted) = found.y, (c.unit or pure_mark(c.header) for c in (found.target, model.target))
    if given and wanted and unit_key(given) != unit_key(wanted):
        if np.isnan(y := converted(y, given, wanted)).all():
            raise FormulaFitError(
                f"The model predicts in {wanted}, but {found.target.header!r} is in {given}. "
                "Convert the values and change the unit."
            )
        notes.append(conversion_note(found.target.header, given, wanted))
    present = np.isin(table.rows, found.rows)
    values = {header: cells[present] for header, cells in input_values(table, model.used, others=others).items()}
    for column in model.inputs:
        # The inputs that the formula ignores still tell one mix from another.
        with suppress(FormulaFitError):
            cells = input_values(table, [column], others=others)[column.header][present]
            if column.header not in values and not (gaps := column.blank(cells)).all():
                values[column.header] = np.where(gaps, column.typical or ("" if column.is_category else 0.0), cells)
    columns = [column for column in model.inputs if column.header in values]
    strange = np.logical_or.reduce([column.blank(values[column.header]) for column in columns])
    if strange.all():
        raise FormulaFitError("The model can read none of the rows. Check the categories' names and the units.")
    if strange.any():
        notes.append(f"Left out {name_rows(found.rows[strange])}, where the model does not know a category.")
    data = Dataset.of(columns, model.target, values, y, found.rows).take(~strange)
    for header, rows in changed_conditions(model, table, data).items():
        notes.append(f"The formula was fitted at one value of {header!r}, and there is another in {name_rows(rows)}.")
    return data, notes


def changed_conditions(model: Model, table: DataTable, data: Dataset) -> dict[str, Ints]:
    """For each column that had one value in the fit, the rows of `data` where it has another, if there are any."""
    outside = model.outside(table) if model.conditions else []
    found = {c.header: table.rows[[c.header in headers for headers in outside]] for c in model.conditions}
    return {header: rows for header, every in found.items() if len(rows := np.intersect1d(every, data.rows))}


def new_rows(
    model: Model, table: Any, target: str | None, group_by: str | None, period: Period | None = None
) -> tuple[Dataset, list[str], str]:
    """The rows whose mixes the formula was not fitted to, with notes, and a sentence on their groups.

    With a `period`, a fitted mix's further results count too, if the model has all its rows to tell them from the old
    or the period says when they begin.
    """
    data, notes = read_results(model, table, target)
    seen = model.was_fitted(grouped(table, data, "auto")[0])
    if "train" in model.scores and not model.marks:
        notes.append("This model's file is too old to know which rows it was fitted on, so all are taken as new.")
    # The rows themselves also show a fitted mix that was weighed or typed a little differently.
    groups = None
    if old := model.training:
        both = {header: np.concatenate([new, old.values[header]]) for header, new in data.values.items()}
        groups, _ = find_groups(Dataset.of(data.inputs, data.target, both, np.concatenate([data.y, old.y])))
        seen |= np.isin(groups[: len(data)], groups[len(data) :])
    again = np.zeros(len(data), dtype=bool)
    if period and (period.since or has_rows(model)):
        again = seen & ~fitted_rows(model, data, groups)
        if groups is not None and not period.since:
            again &= np.isin(groups[: len(data)], groups[len(data) :])
    seen &= ~again
    if period and period.since:
        rows = np.sort(in_period(load_table(table), data, period)[0])
        data, seen, again = data.take(rows), seen[rows], again[rows]
    if again.any():
        notes.append(f"{again.sum():,} rows are new results on mixes that the old formula knew.")
    if seen.all():
        later = f", and with {option('since')} the day or row where they begin" * bool(period and not has_rows(model))
        raise FormulaFitError(
            f"The formula was fitted on every one of these rows' mixes. Give new test results{later}."
        )
    if seen.any():
        notes.append(f"Left out {seen.sum():,} of the rows, as the formula was already fitted on their mixes.")
    data = data.take(~seen).measured()
    data, sentence = grouped(table, data, group_by)
    return data, notes, sentence
