"""Whether the results that a formula was fitted on changed over time."""

from dataclasses import replace

import numpy as np

from formulafit.analysis.drift import change
from formulafit.core.errors import FormulaFitError
from formulafit.core.groups.standard import find_batches, mix_codes, numbered_rows
from formulafit.core.model import Model
from formulafit.core.scoring.cusum import step
from formulafit.core.table import DataTable
from formulafit.core.table.dates import day_text, find_dates
from formulafit.core.wording.notes import Private, counted
from formulafit.fitting.front import predictions
from formulafit.fitting.grouping import positions
from formulafit.fitting.options import Dating

_FEWEST = 20


def with_drift_note(model: Model, table: DataTable, dating: Dating) -> Model:
    """`model` with a note on its errors in date order, if the table has dates. Nothing else of it changes."""
    try:
        dates = find_dates(table, dating.date, dating.date_order)
    except FormulaFitError as error:
        untested = "The errors were not tested for drift, as the dates are unclear."
        return replace(model, notes=(*model.notes, Private(f"{untested} {error}", untested)))
    if not dates or not (data := model.data):
        return model
    days = dates.days[positions(table.rows, data)]
    fitted = predictions(model.formula, data)
    errors = data.y - (fitted if model.unseen is None else model.unseen)
    # One day's rows go in the order of their values, so that the table's own order changes nothing.
    order = data.order[np.argsort(days[data.order], kind="stable")]
    order = order[np.isfinite(days + errors + fitted)[order]]
    if len(order) < _FEWEST:
        return model
    scale, codes, days = model.calibration, mix_codes(data.take(order)), days[order]
    unit = scale.floor + scale.slope * np.abs(fitted[order]) if scale else np.ones(len(order))
    note = "In date order, the errors show no drift."
    if found := step(errors[order] / unit, unit, numbered_rows(codes), find_batches(codes, days), days):
        note = (
            f"Drift: the {counted(found.stop - found.start, 'result')} since {day_text(days[found.start])} are "
            f"{change(found.shift, model.target)} than the earlier ones, for the same inputs. The formula lies between "
            "the two. Look for the cause; if the change is there to stay, fit the later results alone."
        )
    return replace(model, notes=(*model.notes, note))
