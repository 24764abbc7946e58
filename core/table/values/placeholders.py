"""Numbers such as -200 or 9999 that may stand for a missing value."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from formulafit.core.columns import Column, Floats
from formulafit.core.table.names import shown
from formulafit.core.table.table import DataTable
from formulafit.core.table.values.columns import numbers_among
from formulafit.core.wording.messages import Question, option
from formulafit.core.wording.notes import name_rows

_NINES = re.compile(r"-?9+(\.9+|\.25)?")


def _suspects(values: Floats) -> list[float]:
    levels = np.unique(values[np.isfinite(values)])
    # -1, 0 and 1 are the coded levels of a designed experiment.
    if len(levels) < 2 or set(levels.tolist()) <= {-1, 0, 1}:
        return []
    negative, high = levels[levels < 0][:4].tolist(), float(levels[-1])
    far = [value for value in negative if value <= -99 and value == round(value)]
    marks = [value for value in negative if value == -1 or value in far or _NINES.fullmatch(f"{value:g}")]
    rest, found = levels[1:], []
    # A table compiled from several sources may use several marks.
    if marks == negative and len(marks) < 4 and high >= 0 and (len(marks) == 1 or len(levels) > 2 * len(marks) + 1):
        found = marks
    elif levels[0] in far and len(rest) > 4 and rest[0] - levels[0] > 2 * (rest[-1] - rest[0]):
        found = far[:1]
    if high >= 999 and _NINES.fullmatch(f"{high:g}") and high > 5 * abs(levels[-2]):
        found.append(high)
    return found


def _placeholders(table: DataTable) -> dict[float, list[str]]:
    """Each value that looks like a mark for missing data, with the columns in which it does."""
    found: dict[float, list[str]] = {}
    for column in (column for column in table.columns.values() if not column.is_text):
        for value in (value for value in _suspects(column.values) if value not in numbers_among(column.real)):
            found.setdefault(value, []).append(column.header)
    return {
        value: headers
        for value, headers in found.items()
        if sum((table[h] == value).sum() for h in headers) > 1 or (value <= -99 and _NINES.fullmatch(f"{value:g}"))
    }


def with_known_values(table: DataTable, known: Mapping[str, Column]) -> DataTable:
    """The table in which the ends of a model's ranges, by header, are measurements: its fit took them as such."""
    columns = dict(table.columns)
    for header, column in known.items():
        ends = (repr(end) for end in (column.low, column.high) if end is not None)
        columns[header] = replace(columns[header], real=(*columns[header].real, *ends))
    return replace(table, columns=columns)


def ambiguities(table: DataTable, headers: Iterable[str]) -> list[str]:
    """A question for each thing in these columns that could be read in two ways."""
    used = list(headers)
    questions = list(dict.fromkeys(question for header in used if (question := table.columns[header].ambiguity)))
    for value, suspect in _placeholders(table).items():
        if not (found := [header for header in suspect if header in used]):
            continue
        places = [f"{shown(h)} ({name_rows(table.rows[table[h] == value], 3)})" for h in found[:4]]
        more = f" and {len(found) - 4} more columns" if len(found) > 4 else ""
        # Where another column holds the value as a measurement, the option must name its column.
        shared = any((table[header] == value).any() for header in used if header not in suspect)
        markers = [f"{' '.join(header.split())}={value:g}" for header in found] if shared else f"{value:g}"
        question = Question(
            f"{value:g} stands apart from the other values in {', '.join(places)}{more}.",
            f"Give {option('missing', markers)} if it marks a missing value, or {option('not_missing', f'{value:g}')} "
            "if it is a measurement.",
            {"It marks a missing value": {"missing": markers}, "It is a measurement": {"not_missing": f"{value:g}"}},
        )
        questions.append(question)
    return questions
