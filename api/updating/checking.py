"""Is the formula still right? New results against a model, in order of time."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from formulafit.analysis.drift import Check, Coverage
from formulafit.core.columns import Floats, Ints, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.groups.standard import find_batches, mix_codes, numbered_rows
from formulafit.core.model import Model
from formulafit.core.reading import ReadOptions
from formulafit.core.saving.files import PathLike, write_folder
from formulafit.core.scoring.calibration import LEVELS
from formulafit.core.scoring.cusum import Series, cusum
from formulafit.core.scoring.yardstick import Yardstick, fitted_batches
from formulafit.core.settings import keywords, take
from formulafit.core.table import load_table
from formulafit.core.wording.notes import counted, name_rows
from formulafit.fitting.front import predictions
from formulafit.fitting.options import Period
from formulafit.reports.drift import chart_table, check_facts, check_files
from formulafit.updating.fitted_rows import fitted_rows, has_rows
from formulafit.updating.new_rows import read_results
from formulafit.updating.period import in_period

__all__ = ["chart_table", "check", "check_facts", "save_check"]

# A result this many standard deviations off is named.
_OUTLIER = 4


@keywords(Period, ReadOptions)
def check(model: Model, table: Any, target: str | None = None, **given: Any) -> Check:
    """Whether the results in `table` have drifted from `model`: `.drifted`, `.bias`, `.coverage` and `.verdict`.

    They are taken in date order, or without dates in row order. Rows that the formula was fitted on are left out.
    `target` names the measured column if its header differs.
    """
    reading, period = take(ReadOptions, given), Period.of(**given)
    table = load_table(table, reading)
    data, notes = read_results(model, table, target)
    yardstick, old = Yardstick.of(model), fitted_rows(model, data)
    order, days, said = in_period(table, data, period)
    data, old, notes = data.take(order), old[order], [*said, *notes]
    if not old.any() and not has_rows(model):
        old = fitted_rows(model, data)
    # A model without its rows finds them in the table, if they are there.
    train = model.training or data.take(old)
    if old.any() and model.origin == "recalibrated":
        old[: np.argmax(old)] = True
        notes.append(f"Left out {counted(int(old.sum()), 'row')}: those of the recalibration, and any before them.")
    elif old.any():
        notes.append(f"Left out {counted(int(old.sum()), 'row')} that the formula was fitted on.")
    elif "train" in model.scores and not has_rows(model):
        notes.append("The model is without its rows, so all these results are taken as new.")
    if old.all():
        raise FormulaFitError("The formula was fitted on these very results. Check it when there are newer ones.")
    predicted = predictions(model.formula, data)
    if (undefined := ~old & np.isnan(predicted)).any():
        notes.append(f"Left out {name_rows(data.rows[undefined])}, where the formula is undefined.")
    if not (kept := ~old & ~undefined).any():
        raise FormulaFitError("The formula is undefined on every one of these rows. Check the columns' units.")
    data, predicted, days = data.take(kept), predicted[kept], None if days is None else days[kept]
    series = _series(model, yardstick, train, data, predicted, days)
    if (outside := _outside(model, data)).any():
        notes.append(f"Outside the training range, where errors are larger: {name_rows(data.rows[outside])}.")
    if (far := np.abs(series.error - np.median(series.error)) > _OUTLIER * series.spread).any():
        notes.append(f"Far from the other results, so look for a slip: {name_rows(data.rows[far])}.")
    covered = _coverage(model, data, series.batch)
    return Check(model.target, data.rows, days, data.y, predicted, covered, cusum(series), tuple(notes))


def _series(
    model: Model, yardstick: Yardstick, train: Dataset, data: Dataset, predicted: Floats, days: Floats | None
) -> Series:
    fitted = predictions(model.formula, train)
    train, fitted = train.take(np.isfinite(fitted)), fitted[np.isfinite(fitted)]
    codes = mix_codes(data, train)
    mix, theirs = np.split(numbered_rows(codes), [len(data)])
    rows = np.bincount(theirs, minlength=len(codes))[mix]
    usual = np.bincount(theirs, (train.y - fitted) / yardstick.unit(fitted), len(codes))[mix] / np.maximum(rows, 1)
    # Without the fitted rows, a mix inside their ranges passes for one of them.
    known = rows > 0 if len(train) else ~_outside(model, data)
    unit, spread = yardstick.unit(predicted), np.where(known, yardstick.known, yardstick.unseen)
    batch = find_batches(codes[: len(data)], days)
    error = (data.y - predicted) / unit
    return Series(error, unit, spread, mix, batch, fitted_batches(rows), usual, yardstick.repeat, yardstick.limit)


def _outside(model: Model, data: Dataset) -> Mask:
    return np.logical_or.reduce([column.beyond(data.values[column.header]) for column in model.used])


def _coverage(model: Model, data: Dataset, batch: Ints) -> Coverage | None:
    from scipy.special import bdtr

    if not model.calibration or not model.calibration.either:
        return None
    level = min(0.9, LEVELS[len(model.calibration.either) - 1])
    low, high = model.interval(data.values, level)
    inside, count = (low <= data.y) & (data.y <= high), len(np.unique(batch))
    # The interval's own width is an estimate, so a long series may fall a little short of its level.
    return Coverage(level, inside, bool(bdtr(round(inside.mean() * count), count, level - 0.1) < 0.01))


def save_check(result: Check, folder: PathLike, *, protect: Iterable[PathLike] = ()) -> list[Path]:
    """Write the chart as check.png, the verdict as check.txt, and each result's sums as check.csv."""
    return write_folder(folder, "check", check_files(result), protect=protect)
