"""Results in order of time, from a given day or row on."""

import numpy as np

from formulafit.core.columns import Floats, Ints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.table import DataTable
from formulafit.core.table.dates import day_text, find_dates, read_day
from formulafit.core.wording.messages import option
from formulafit.core.wording.notes import name_rows
from formulafit.fitting.grouping import positions
from formulafit.fitting.options import Period

# A larger number is a spreadsheet's day, if the table has dates.
_LAST_ROW = 20_000


def in_period(table: DataTable, data: Dataset, period: Period) -> tuple[Ints, Floats | None, list[str]]:
    """The positions in `data` of the period's rows, earliest first; their days, if there are dates; and notes."""
    order, days, notes = np.arange(len(data)), None, ["The results are taken in row order, as there are no dates."]
    if dates := find_dates(table, period.date, period.date_order):
        at, dated = positions(table.rows, data), np.isfinite(dates.days)
        days = dates.days[np.maximum.accumulate(np.where(dated, np.arange(len(table)), np.argmax(dated)))][at]
        order = np.argsort(days, kind="stable")
        notes = [f"The results are in order of {dates.header!r}, {day_text(days.min())} to {day_text(days.max())}."]
        if not dated[at].all():
            notes.append(f"A blank date is taken as the one above it: {name_rows(data.rows[~dated[at]])}.")
    if since := period.since:
        if since.isdecimal() and (days is None or int(since) < _LAST_ROW):
            order = order[data.rows[order] >= int(since)]
        elif days is None:
            raise FormulaFitError(f"There are no dates, so {option('since')} takes a row's number, not {since!r}.")
        else:
            order = order[days[order] >= read_day(since, period.date_order)]
        if not len(order):
            raise FormulaFitError(f"There is no result since {since}. Give an earlier {option('since')}.")
    return order, None if days is None else days[order], notes
