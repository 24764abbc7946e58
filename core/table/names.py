"""Finding a column by what the user calls it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache

from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError, unknown
from formulafit.core.table.dimensions import conversion
from formulafit.core.table.units import FRACTION, PURE, pure_mark, split_unit, unit_key
from formulafit.core.table.values.cells import tidy


def shown(header: str) -> str:
    """A header in quotes, for a message."""
    return repr(" ".join(header.split()))


@lru_cache(maxsize=4096)
def _spaceless(text: str) -> str:
    return re.sub(r"[\s_]|(?<=[^\W\d])-(?=[^\W\d])", "", tidy(text)).replace("’", "'")


def name_key(text: str) -> str:
    """A form in which two names that differ in case, spacing or Unicode form are equal."""
    return _spaceless(text).casefold()


def header_words(header: str) -> str:
    """A header as the vocabulary spells it: `mix id` for `MixID (-)`."""
    name = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=I[Dd]\b|No\b)", " ", split_unit(header)[0]))
    letters = "".join(c for c in name.casefold() if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+°?|#", letters))


def find_column(headers: Iterable[str], name: str) -> str:
    """The header that is `name`, give or take case and spacing, or else the only one that starts with it."""
    known, name = list(headers), str(name)
    key = name_key(name)
    tests: list[Callable[[str], bool]] = [
        lambda header: header == name,
        lambda header: _spaceless(header) == _spaceless(name),
        lambda header: _spaceless(split_unit(header)[0]) == _spaceless(name) and len(key) < 3,
        lambda header: name_key(header) == key,
        lambda header: name_key(split_unit(header)[0]) == key,
        lambda header: bool(key) and name_key(header).startswith(key),
    ]
    for test in tests:
        found = [header for header in known if test(header)]
        if len(found) == 1:
            return found[0]
        if found:
            options = " or ".join(shown(header) for header in found[:10])
            raise FormulaFitError(f"The column {name!r} could be {options}. Give more of its header.")
    within = [header for header in known if key and key in name_key(header)]
    if 0 < len(within) <= 3:
        options = " or ".join(shown(header) for header in within)
        raise FormulaFitError(f"There is no column {name!r}. Did you mean {options}? Give its header's start.")
    raise unknown("column", name, [" ".join(header.split()) for header in known])


_MATCHES: list[Callable[[Column, str], bool]] = [
    lambda column, header: header == column.header,
    lambda column, header: _spaceless(header) == _spaceless(column.header),
    lambda column, header: header.strip() == column.symbol,
    lambda column, header: _spaceless(split_unit(header)[0]) == _spaceless(split_unit(column.header)[0]),
    lambda column, header: name_key(header) == name_key(column.header),
    lambda column, header: name_key(split_unit(header)[0]) == name_key(split_unit(column.header)[0]),
    lambda column, header: name_key(split_unit(header)[0]) == name_key(column.symbol),
]


def other_unit(column: Column, header: str, units: Mapping[str, str]) -> str:
    """The unit of a table's column, if it differs from the model's."""
    in_header = split_unit(header)[1] or pure_mark(header)
    unit, own = units.get(header) or in_header, column.unit or pure_mark(column.header)
    if not unit or not own or (unit == in_header and name_key(header) == name_key(column.header)):
        return ""
    keys = {unit_key(unit), unit_key(own)}
    return "" if len(keys) == 1 or keys in ({"%", FRACTION}, {PURE, FRACTION}) else unit


def match_columns(
    headers: Iterable[str],
    columns: Sequence[Column],
    *,
    others: Iterable[str] = (),
    units: Mapping[str, str] | None = None,
    converting: bool = False,
) -> dict[str, str]:
    """For the header of each of a model's `columns`, the one among a table's `headers` that means it.

    `others` are the headers of the model's remaining columns, so that its `d` is never taken for its `D`.
    `units` are the table's units, where they are not in its headers. A caller that is `converting` accepts a
    column in another unit of the same quantity, where there is none in the model's.
    """
    known, units = list(headers), units or {}
    taken = {_spaceless(other) for other in others} - {_spaceless(column.header) for column in columns}
    free = [header for header in known if _spaceless(header) not in taken]
    matched: dict[str, str] = {}
    unlike: dict[str, str] = {}
    for matches in _MATCHES:
        for column in (column for column in columns if column.header not in matched):
            alike = [header for header in free if matches(column, header)]
            found = [header for header in alike if not other_unit(column, header, units)]
            if len(found) > 1:
                options = " or ".join(shown(header) for header in found)
                raise FormulaFitError(f"The input {shown(column.header)} could be {options}. Rename one.")
            if found:
                matched[column.header] = found[0]
                free.remove(found[0])
            elif alike:
                unlike.setdefault(column.header, alike[0])
    for column in (column for column in columns if column.header not in matched):
        if (header := unlike.get(column.header)) in free:
            unit = other_unit(column, header, units)
            if not (converting and conversion(unit, column.unit or PURE)):
                raise FormulaFitError(
                    f"The model needs {shown(column.header)} in {column.unit or 'no unit'}, but the column "
                    f"{shown(header)} is in {'none' if unit == PURE else unit}. Convert the values and change the unit."
                )
            matched[column.header] = header
            free.remove(header)
    absent = [column for column in columns if column.header not in matched]
    if absent:
        close = [like for name in (absent[0].header, absent[0].symbol) for like in get_close_matches(name, free, n=1)]
        hint = f" If {shown(close[0])} is {shown(absent[0].header)}, rename it." if close else ""
        raise FormulaFitError(
            f"The data has no column {', '.join(shown(column.header) for column in absent)}, which the model "
            f"needs. Its columns are: {', '.join(shown(header) for header in known[:40]) or 'none'}.{hint}"
        )
    return {column.header: matched[column.header] for column in columns}
