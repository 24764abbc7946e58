"""Columns that are no input whatever the target is: identifiers, references, dates and the like."""

import re
from enum import StrEnum

import numpy as np

from formulafit.core.columns import Floats, Values
from formulafit.core.table import vocabulary as words
from formulafit.core.table.names import header_words
from formulafit.core.table.table import DataTable, TableColumn
from formulafit.core.table.units import is_unit
from formulafit.core.table.values.cells import Kind, parse_cell

MAX_LEVELS = 30


class Role(StrEnum):
    """What a column is, if it is no input. The value says so to the user."""

    IDENTIFIER = "an identifier"
    ROW_NUMBERS = "row numbers"
    REFERENCES = "references"
    REMARKS = "remarks"
    DATES = "dates or times"
    SPLIT = "it marks a split of the rows"
    UNITS = "units"
    CONSTANT = "constant"
    EMPTY = "empty in most rows"
    TEXT = f"text with over {MAX_LEVELS} different values"
    PREDICTION = "an earlier prediction"
    FROM_TARGET = "the target in another unit, or computed from it"
    FROM_OTHER_TARGET = "another target in another unit, or computed from it"
    REPLICATES = "the target is their mean"


def _counts_up(values: Floats, loosely: bool) -> bool:
    """Whether whole numbers count the rows, in any order, perhaps starting again for each series.

    The levels of a factor also run 1, 2, 3, but are few or equally common. `loosely` allows for those, and for gaps.
    """
    levels, counts = np.unique(values, return_counts=True)
    if loosely and len(levels) > max(2, np.ptp(levels) / 2):
        return True
    restarts = bool((np.diff(counts) <= 0).all()) and (
        counts[0] == 1 or 2 < (counts == counts[0]).sum() < len(counts) - 1
    )
    return bool((np.diff(values) == 1).all() or (restarts and len(levels) == np.ptp(levels) + 1 > 9))


def _number_role(name: str, values: Floats, unit: str, nameless: bool) -> Role | None:
    # A spreadsheet stores the days of 1982 to 2064 as 30,000 to 60,000.
    serial = not unit and words.DATED.fullmatch(name) and 30_000 < values.min() <= values.max() < 60_000
    if serial or (words.DATE.fullmatch(name) and values.min() > 10_000):
        return Role.DATES
    if words.PREDICTION.fullmatch(name) or (name == "residual" and values.min() < 0):
        return Role.PREDICTION
    if unit or (values != values.round()).any():
        return Role.IDENTIFIER if re.fullmatch(f"{words.THING} (?:no|nr|id|#)", name) and not unit else None
    different, thing = len(np.unique(values)), re.fullmatch(words.THING, name)
    counts_up = _counts_up(values, nameless)
    if words.YEAR.fullmatch(name) and values.min() >= 1800 and values.max() <= 2200:
        return Role.DATES
    if words.SPLIT.fullmatch(name) and different <= 20 and values.min() >= 0 and values.max() <= 20:
        return Role.SPLIT
    if words.REFERENCE.fullmatch(name):
        return Role.REFERENCES
    # NO is also a gas, and ID an inner diameter: a short name alone proves nothing.
    ordered = bool((np.diff(values) >= 0).all()) or different > 0.9 * len(values) or np.ptp(values) < different
    if thing or words.IDENTIFIER.fullmatch(name):
        return Role.ROW_NUMBERS if counts_up else Role.IDENTIFIER if ordered or (len(name) > 2 and not thing) else None
    return (
        Role.ROW_NUMBERS
        if counts_up
        and words.UNNAMED.fullmatch(name)
        and (values.min() <= 1 or (nameless and values.min() < different))
        else None
    )


def _text_role(name: str, values: Values, numbers: list[Floats]) -> Role | None:
    levels = list(dict.fromkeys(values))
    some = levels[:200]
    if sum(parse_cell(level).kind == Kind.DATE for level in some) > len(some) / 2 or words.DATE.fullmatch(name):
        return Role.DATES
    if all(map(words.SPLIT_WORD.fullmatch, some)) or name in ("fold", "cv fold"):
        return Role.SPLIT
    cited = sum(bool(words.CITATION.search(level.casefold())) for level in some) > len(some) / 2
    # A `Source` with a few levels may be where the aggregate came from.
    if cited or (words.REFERENCE.fullmatch(name) and (not name.startswith("sour") or len(levels) > 5)):
        return Role.REFERENCES
    if words.REMARK.fullmatch(name):
        return Role.REMARKS
    if len(levels) == len(values) or len(levels) > max(5, len(values) / 2):
        return Role.IDENTIFIER
    if re.fullmatch(words.THING, name) or words.IDENTIFIER.fullmatch(name):
        # A few named mixes are a category, unless the other columns already describe them.
        described = (_varies(x) and not any(_varies(x[values == level]) for level in levels) for x in numbers)
        if len(levels) > 8 or any(described):
            return Role.IDENTIFIER
    return Role.TEXT if len(levels) > MAX_LEVELS else None


def _varies(values: Floats) -> bool:
    return bool(np.fmax.reduce(values) > np.fmin.reduce(values))


def keeps_books(column: TableColumn) -> bool:
    """Whether the header alone speaks of a label, a date or a remark."""
    patterns = (words.THING, words.IDENTIFIER, words.REFERENCE, words.REMARK, words.DATE, words.YEAR, words.SPLIT)
    return not column.unit and any(re.fullmatch(pattern, header_words(column.header)) for pattern in patterns)


def _role(table: DataTable, column: TableColumn) -> Role | None:
    present, name = column.present, header_words(column.header)
    values = column.values[present]
    if 2 * len(values) < max(len(table), 1):
        return Role.EMPTY
    if (values == values[0]).all():
        return Role.UNITS if column.is_text and len(values[0]) > 1 and is_unit(values[0]) else Role.CONSTANT
    if column.is_text:
        return _text_role(name, values, [c.values[present] for c in table.columns.values() if not c.is_text])
    predictions = (f"predicted {header_words(other)} " for other in table.columns)
    if name.startswith("predicted ") and f"{name} ".startswith(tuple(predictions)):
        return Role.PREDICTION
    # With no header anywhere, a column's lack of one says nothing.
    nameless = words.COUNTER.fullmatch(name) or (not column.heading and table.header_rows)
    return _number_role(name, values, column.unit, bool(nameless))


def bookkeeping(table: DataTable) -> dict[str, Role]:
    """The columns that are no input whatever the target is, by header."""
    return {header: role for header, column in table.columns.items() if (role := _role(table, column))}
