"""Prediction intervals for a model that has too few held-out rows, or none."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from formulafit.analysis.intervals import from_errors
from formulafit.analysis.nearness import training_rows
from formulafit.core.calibration import Calibration
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Context, Progress
from formulafit.core.formula import Formula
from formulafit.core.groups import find_groups
from formulafit.core.metrics import score
from formulafit.core.model import Candidate, Model
from formulafit.core.settings import keywords, make_settings
from formulafit.core.split import folds
from formulafit.core.table import as_table, find_column, input_values, make_dataset, match_columns, row_numbers
from formulafit.core.table.reading import name_rows
from formulafit.core.table.units import unit_key
from formulafit.fitting.front import predictions
from formulafit.fitting.grouping import grouped
from formulafit.fitting.options import FitOptions, Grouping
from formulafit.fitting.preparation import Prepared
from formulafit.fitting.workflow import fit_prepared, usable_family

FOLDS = 5
# How the split of a recalibrated model is described, which tells it from one that its family fitted.
RECALIBRATED = "The constants were recalibrated on new rows."


@keywords(Grouping)
def calibrate(
    model: Model, table: Any = None, target: str | None = None, *, progress: Progress | None = None, **given: Any
) -> Model:
    """`model`, with the same formula, and with new prediction intervals.

    They come from the test results in `table`, less any group that the formula was fitted on. With no table,
    the model's own fit is repeated on five folds of its rows, and each fold's left-out errors are used.
    """
    options = Grouping.of(**given)
    if table is None:
        calibration, note = _from_folds(model, progress)
    else:
        calibration, note = _from_new_rows(model, as_table(table), target, options.group_by)
    if calibration is None or not calibration.limit("to", 0.9):
        count = calibration.groups if calibration else 0
        raise FormulaFitError(
            f"There are too few rows: a 90% interval needs 9 groups, and there are {count}. Add data."
        )
    return replace(model, calibration=calibration, notes=(*model.notes, note))


def cross_calibration(data: Dataset, refit: Callable[[Prepared], Formula], seed: int) -> Calibration | None:
    """Cross-conformal calibration: each row's error comes from a formula that was fitted without its group."""
    fold = folds(data, FOLDS, seed)
    predicted = np.full(len(data), np.nan)
    for number in range(FOLDS):
        part = Prepared.of(data, fold == number)
        predicted[part.held_out] = predictions(refit(part), part.data)[part.held_out]
    return from_errors(data.y, predicted, data.groups)


def with_intervals(candidate: Candidate, data: Dataset, refit: Callable[[Prepared], Formula], seed: int) -> Candidate:
    """`candidate`, calibrated on folds if too few groups were held out for the usual lower bound.

    That is honest only where `data` had no say in the formula's shape, so that `refit` repeats all that it did decide.
    """
    if candidate.calibration is None or not candidate.calibration.limit("lower", 0.95):
        with suppress(FormulaFitError):
            return candidate._replace(calibration=cross_calibration(data, refit, seed))
    return candidate


def rows_for(model: Model, table: Any, target: str | None, group_by: str | None) -> tuple[Dataset, list[str], str]:
    """New test results under the model's own headers and levels, with notes, and a sentence on their groups."""
    headers, units = list(table.columns), table.attrs["units"]
    others = list(model.symbols)
    if not model.used:
        raise FormulaFitError("This formula uses no input, so new rows can add nothing to it. Fit a new model.")
    matched = match_columns(headers, model.used, others=others, units=units)
    if target is None and model.target.header == "prediction" and "prediction" not in headers:
        raise FormulaFitError("The formula does not say what it predicts. Name the measured column with --target.")
    if target is None:
        target = match_columns(headers, [model.target], others=others, units=units)[model.target.header]
    found, notes = make_dataset(table, find_column(headers, target), inputs=list(matched.values()))
    if model.target.unit and found.target.unit and unit_key(model.target.unit) != unit_key(found.target.unit):
        raise FormulaFitError(
            f"The model predicts in {model.target.unit}, but {found.target.header!r} is in {found.target.unit}. "
            "Convert the values and change the unit."
        )
    present = np.isin(row_numbers(table), found.rows)
    values = {header: cells[present] for header, cells in input_values(table, model.used, others=others).items()}
    for column in model.inputs:
        # The inputs that the formula ignores still tell one mix from another.
        with suppress(FormulaFitError):
            cells = input_values(table, [column], others=others)[column.header][present]
            if column.header not in values and not column.blank(cells).any():
                values[column.header] = cells
    columns = [column for column in model.inputs if column.header in values]
    strange = np.logical_or.reduce([column.blank(values[column.header]) for column in columns])
    if strange.all():
        raise FormulaFitError("The model can read none of the rows. Check the categories' names and the units.")
    if strange.any():
        notes.append(f"Left out {name_rows(found.rows[strange])}, where the model does not know a category.")
    data = Dataset.of(columns, model.target, values, found.y, found.rows).take(~strange)
    data, sentence = grouped(table, data, group_by)
    return data, notes, sentence


def _from_new_rows(
    model: Model, table: Any, target: str | None, group_by: str | None
) -> tuple[Calibration | None, str]:
    data, _, _ = rows_for(model, table, target, group_by)
    seen = np.zeros(len(data), dtype=bool)
    if (old := training_rows(model)) is not None:
        both = {header: np.concatenate([new, old.values[header]]) for header, new in data.values.items()}
        groups, _ = find_groups(Dataset.of(data.inputs, data.target, both, np.concatenate([data.y, old.y])))
        seen = np.isin(groups[: len(data)], groups[len(data) :])
        if seen.all():
            raise FormulaFitError("The formula was fitted on every one of these rows' groups. Give new test results.")
    data = data.take(~seen)
    predicted = predictions(model.formula, data)
    scores = score(data.y, predicted)
    note = (
        f"The intervals were calibrated on {scores['rows']:,.0f} new rows, where R² is {scores['r2']:.3f} and RMSE "
        f"{scores['rmse']:.4g}."
    )
    if seen.any():
        note += f" {seen.sum():,} more were left out, as the formula was fitted on their groups."
    return from_errors(data.y, predicted, data.groups), note


def _from_folds(model: Model, progress: Progress | None) -> tuple[Calibration | None, str]:
    if model.data is None or model.origin != "fitted":
        raise FormulaFitError("This model's fit cannot be repeated on folds. Give a table of new test results.")
    family = usable_family(model.family)
    settings: Any = make_settings(family.settings, model.settings, family.name)
    options = FitOptions(max_size=model.max_size, work=model.work, seed=model.seed or 0)
    done = iter(range(FOLDS))

    def refit(part: Prepared) -> Formula:
        if progress:
            progress(next(done) / FOLDS, "refitting")
        other = fit_prepared(part, family, settings, options, Context(constraints=model.constraints))
        return min(other.front, key=lambda member: abs(member.size - model.size)).formula

    note = f"The intervals come from repeating the fit on {FOLDS} folds, each time without the rows being predicted."
    return cross_calibration(model.data, refit, options.seed), note
