"""The day of each row, from dates as people type them. Where day and month could be swapped, the user is asked."""

import datetime as dt
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Floats, Ints
from formulafit.core.errors import FormulaFitError
from formulafit.core.table.names import header_words, shown
from formulafit.core.table.roles.bookkeeping import Role, bookkeeping
from formulafit.core.table.table import DataTable
from formulafit.core.table.values.cells import cell_text, level_key, tidy
from formulafit.core.table.vocabulary import MADE, MONTHS
from formulafit.core.wording.messages import Question, option

# Where the year, the month and the day stand.
_ORDERS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}
_TIME = re.compile(r"[t ,]+\d\d?:\d\d.*")
_PARTS = re.compile(r"\d+|[^\W\d_]{3,}")
_SERIAL_ZERO = dt.date(1899, 12, 30).toordinal()
_ISO = "Write dates as 2025-03-31"


class Dates(NamedTuple):
    """`days` has a day's ordinal for each row of the table, or NaN for a blank."""

    header: str
    days: Floats


def find_dates(table: DataTable, name: str = "auto", order: str | None = None) -> Dates | None:
    """The dates in the column `name`. With "auto", those of casting if there are several, or None if there are none."""
    if name == "none":
        return None
    headers = [h for h, role in bookkeeping(table).items() if role == Role.DATES] if name == "auto" else []
    headers = [header for header in headers if _holds_days(_texts(table, header))]
    headers.sort(key=lambda header: not MADE.search(header_words(header)))
    if name == "auto" and not headers:
        return None
    header = headers[0] if headers else table.find(name)
    return Dates(header, _days(_texts(table, header), table.rows, shown(header), order))


def read_day(text: str, order: str | None) -> float:
    """One date that the user typed."""
    readings = {_day(text, each) for each in ([order] if order else ["day-first", "month-first"])} - {None}
    if len(readings) != 1:
        raise FormulaFitError(f"{text!r} is not clearly a date. {_ISO}.")
    return float(readings.pop() or 0)


def day_text(day: float) -> str:
    return dt.date.fromordinal(int(day)).isoformat()


def _texts(table: DataTable, header: str) -> list[str]:
    return [text if level_key(text) else "" for text in map(cell_text, table[header])]


def _holds_days(texts: Sequence[str]) -> bool:
    """Not years alone, nor times of day."""
    return any(len(_PARTS.findall(_TIME.sub("", f" {t.casefold()}"))) > 1 or _day(t, "day-first") for t in texts[:200])


def _days(texts: Sequence[str], rows: Ints, column: str, order: str | None) -> Floats:
    distinct = list(dict.fromkeys(filter(None, texts)))
    readings = {each: [_day(text, each) for text in distinct] for each in ([order] if order else _ORDERS)}
    whole = {each: np.array(days, dtype=np.float64) for each, days in readings.items() if None not in days}
    if not whole or not distinct:
        text = distinct[min(readings.values(), key=lambda days: days.count(None)).index(None)] if distinct else ""
        raise FormulaFitError(
            f"{column} has {text!r} in row {rows[texts.index(text)]}, which is no date, or not written as the others "
            f"are. {_ISO}, or give {option('date', 'none')} to take the rows in their order."
        )
    # Days that are read as two-digit years would spread the results over decades.
    longest = min(map(np.ptp, whole.values())) + 3650
    (first, days), *others = ((each, found) for each, found in whole.items() if np.ptp(found) <= longest)
    for other, found in others:
        if (differing := np.flatnonzero(found != days)).size:
            at = differing[0]
            ways = {day_text(days[at]): {"date_order": first}, day_text(found[at]): {"date_order": other}}
            asked = f"In {column}, {distinct[at]!r} could be {' or '.join(ways)}."
            advice = f"Give {option('date_order', first)} or {option('date_order', other)}."
            raise FormulaFitError(Question(asked, advice, ways))
    # A spreadsheet set for the other order converts the dates up to the 12th, wrongly, and leaves the rest as text.
    converted = np.array([bool(re.match(r"\d{4}", text)) for text in distinct])
    early = np.array([dt.date.fromordinal(int(day)).day <= 12 for day in days])
    if (converted == early).all() and min(early.sum(), (~early).sum()) >= 3:
        raise FormulaFitError(
            f"In {column}, the days up to the 12th are dates and the later ones are text, so a spreadsheet may have "
            f"swapped day and month. {_ISO}, or give {option('date', 'none')} to take the rows in their order."
        )
    by_text = dict(zip(distinct, days, strict=True))
    return np.array([by_text.get(text, np.nan) for text in texts])


@lru_cache(maxsize=65536)
def _day(text: str, order: str) -> int | None:
    """A year of four digits at the start, a month's name and a spreadsheet's day number need no `order`."""
    text = _TIME.sub("", tidy(text).casefold())
    if re.fullmatch(r"[2-7]\d{4}(?:\.\d*)?", text):
        return _SERIAL_ZERO + int(text[:5])
    parts = [text[:4], text[4:6], text[6:]] if re.fullmatch(r"\d{8}", text) else _PARTS.findall(text)
    months = [str(MONTHS.index(part[:3]) + 1) for part in parts if part[:3] in MONTHS]
    parts = [part for part in parts if part.isdigit()]
    if len(months) == 1 and len(parts) == 2:
        parts, order = [parts[0], months[0], parts[1]], "day-first"
    if len(parts) != 3:
        return None
    year, month, day = (parts[at] for at in _ORDERS["year-first" if len(parts[0]) == 4 else order])
    if len(year) in (2, 4):
        with suppress(ValueError, OverflowError):
            century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
            return dt.date(century + int(year), int(month), int(day)).toordinal()
    return None
