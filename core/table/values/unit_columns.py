"""Columns that give the unit of another column, row by row."""

from collections.abc import Collection
from dataclasses import replace
from itertools import takewhile

import numpy as np

from formulafit.core.table.names import header_words, shown
from formulafit.core.table.table import TableColumn
from formulafit.core.table.units import is_unit, unit_key
from formulafit.core.table.vocabulary import SIZES, UNIT_HEADER, UNIT_SYSTEM
from formulafit.core.wording.messages import Question, option


def _sizes(units: list[str]) -> dict[str, float]:
    """The size of each of `units`, the preferred one first; nothing unless they all measure one quantity."""
    keys = set(map(unit_key, units))
    sizes = next((sizes for sizes in SIZES if keys <= sizes.keys()), {})
    return {unit: size for key, size in sizes.items() for unit in units if unit_key(unit) == key}


def _owners(column: TableColumn, columns: list[TableColumn]) -> list[TableColumn]:
    """The columns whose unit it may give: the one that it names, or else the numbers beside it."""
    name = " ".join(UNIT_HEADER.sub("", header_words(column.header)).split())
    numbers, at = [other for other in columns if not other.is_text], columns.index(column)
    if named := [other for other in numbers if header_words(other.header) == name]:
        return named
    beside = [*takewhile(numbers.__contains__, columns[:at][::-1])] or [
        *takewhile(numbers.__contains__, columns[at + 1 :])
    ]
    return [other for other in beside if not other.unit] or beside[:1]


def _converted(owner: TableColumn, column: TableColumn, sizes: dict[str, float]) -> list[TableColumn]:
    unit = next(iter(sizes))
    factors = np.array([sizes.get(level, np.nan) for level in column.values]) / sizes[unit]
    values = np.array([float(f"{value:.12g}") for value in owner.values * factors])
    note = f"{shown(owner.header)} was converted to {unit} from each row's unit. A value with no unit is missing."
    return [
        replace(owner, values=values, unit=unit, notes=(*owner.notes, note)),
        replace(column, values=np.where(column.present, np.array(unit, dtype=object), column.values)),
    ]


def _applied(column: TableColumn, columns: list[TableColumn]) -> list[TableColumn]:
    """The columns that change if `column` holds units."""
    units = list(dict.fromkeys(column.values[column.present]))
    if not 0 < len(units) < 20:
        return []
    owners, several = _owners(column, columns), len(set(map(unit_key, units))) > 1
    # Letters such as A, L and M are more often levels.
    telling = any(is_unit(unit) and (len(unit) > 1 or unit in "m%") for unit in units)
    headed = UNIT_HEADER.search(header_words(column.header))
    if headed and several and all(UNIT_SYSTEM.fullmatch(unit.casefold()) for unit in units):
        owners = [other for other in columns if not other.is_text and not other.unit]
    elif not telling or not (headed or _sizes(units)):
        return []
    elif len(owners) == 1 and not owners[0].unit and (not several or _sizes(units)):
        return _converted(owners[0], column, _sizes(units)) if several else [replace(owners[0], unit=units[0])]
    question = Question(
        f"{shown(column.header)} gives the rows different units ({', '.join(units[:4])}), so the numbers of "
        f"{', '.join(shown(owner.header) for owner in owners[:6])} cannot be compared. Convert each quantity to one "
        "unit and delete that column.",
        f"If they are in one unit already, give {option('categories', column.header)}.",
        {"They are in one unit already": {"categories": column.header}},
    )
    return [replace(owner, ambiguity=question) for owner in owners if several]


def with_row_units(columns: dict[str, TableColumn], categories: Collection[str]) -> dict[str, TableColumn]:
    """Each quantity in one unit or, where that takes a guess, with a question that stops a fit."""
    for header in [header for header, column in columns.items() if column.is_text and header not in categories]:
        columns = columns | {new.header: new for new in _applied(columns[header], list(columns.values()))}
    return columns
