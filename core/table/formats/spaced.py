"""Columns separated by spaces, where a name may hold a space and a blank leaves no trace."""

import re
from collections import Counter
from itertools import islice, pairwise

from formulafit.core.errors import FormulaFitError
from formulafit.core.table.limits import check_shape
from formulafit.core.table.values.cells import Kind, parse_cell

_FIELD = re.compile(r'"[^"]*"|\S+')
_WITH_UNIT = re.compile(r'"[^"]*"|\S+(?: (?:\([^()]*\)|\[[^\[\]]*\]))*')
_BETWEEN_GAPS = re.compile(r"\S+(?: \S+)*")

Span = tuple[int, int]


def _fields(line: str, pattern: re.Pattern[str] = _FIELD) -> list[str]:
    if pattern is _FIELD and '"' not in line:
        return line.split()
    return [field.strip('"') for field in pattern.findall(line)]


def _is_data(fields: list[str]) -> bool:
    numbers = sum(parse_cell(field).kind == Kind.NUMBER for field in fields)
    return numbers > 0 and 2 * numbers >= len(fields) and not fields[0].startswith("#")


def _spans(lines: list[str]) -> list[Span] | None:
    """Where each column stands on the line, if these full lines are aligned."""
    columns = zip(*([match.span() for match in _FIELD.finditer(line)] for line in lines), strict=False)
    spans = [(min(start for start, _ in column), max(end for _, end in column)) for column in columns]
    return spans if all(a[1] < b[0] for a, b in pairwise(spans)) else None


def _by_position(line: str, spans: list[Span]) -> list[str]:
    cells: list[list[str]] = [[] for _ in spans]
    for match in _FIELD.finditer(line):
        overlaps = [min(end, match.end()) - max(start, match.start()) for start, end in spans]
        cells[overlaps.index(max(overlaps))].append(match[0])
    return [" ".join(cell) for cell in cells]


def _mend(line: str, width: int, spans: list[Span] | None) -> list[str] | None:
    """The cells of a line that has more or fewer fields than the table has columns."""
    for pattern in (_FIELD, _WITH_UNIT, _BETWEEN_GAPS):
        if len(fields := _fields(line.lstrip("#% "), pattern)) == width:
            return fields
    if spans and "  " in line:
        return _by_position(line, spans)
    return None


def split_spaced(source: str, text: str) -> list[list[str]]:
    lines = text.expandtabs().split("\n")
    check_shape(source, len(lines), len(_fields(lines[len(lines) // 2])))
    rows = [_fields(line) for line in lines]
    data = [i for i, row in enumerate(rows[:500]) if _is_data(row)]
    counts = Counter(len(rows[i]) for i in data) or Counter(len(row) for row in rows if row)
    width = max(counts, key=lambda count: (counts[count], count))
    full = [i for i in data if len(rows[i]) == width]
    spans = _spans([lines[i] for i in islice(full, 200)])
    first = full[0] if full else 0
    for i, row in enumerate(rows):
        if not row or (len(row) == width and row[0] != "#"):
            continue
        mended = _mend(lines[i], width, spans)
        if mended is None and i >= first and _is_data(row):
            raise FormulaFitError(
                f"Row {i + 1} of {source} has {len(row)} values where the others have {width}, so they "
                "cannot be matched to columns. Put - for each missing value, and quotes around text with "
                "spaces."
            )
        # R writes no name over its row labels.
        unlabelled = i == first - 1 == 0 and len(row) == width - 1 and lines[first].startswith('"')
        rows[i] = ["", *row] if unlabelled else mended or [lines[i].strip()]
    return rows
