"""Rows of means, totals and other statistics, which are no data."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from formulafit.core.columns import Floats, Ints
from formulafit.core.table.layout.header import Header
from formulafit.core.table.layout.page import Page
from formulafit.core.table.values.cells import cell_text, tidy
from formulafit.core.table.vocabulary import SUMMARY

_TAIL = 40

_Statistic = Callable[[Floats], float]
_COMMON: list[_Statistic] = [np.sum, np.mean, np.min, np.max, lambda values: values.std(ddof=1)]
_ALL: list[_Statistic] = [
    *_COMMON,
    np.median,
    np.std,
    lambda values: values.var(ddof=1),
    lambda values: np.quantile(values, 0.25),
    lambda values: np.quantile(values, 0.75),
]


def statistic(text: str) -> re.Match[str] | None:
    return SUMMARY.fullmatch(tidy(text).casefold()) if len(text) < 60 else None


def _agrees(page: Page, row: int, above: Ints, tolerance: float, statistics: Sequence[_Statistic]) -> float:
    """The largest share of the row's numbers that are one of these statistics of the rows `above`."""
    hits = []
    for scan in (page.scans[column] for column in np.flatnonzero(page.number[row] & page.numeric)):
        values = scan.values[above]
        values = values[np.isfinite(values)]
        if len(values) > 1 and np.isfinite(scan.values[row]):
            hits.append(np.isclose([of(values) for of in statistics], scan.values[row], rtol=tolerance, atol=0))
    return float(np.mean(hits, axis=0).max()) if hits else 0.0


def _labelled_rows(page: Page, rows: Ints) -> dict[int, tuple[int, re.Match[str]]]:
    """The rows whose first or only words are the name of a statistic, with that cell's column."""
    found: dict[int, tuple[int, re.Match[str]]] = {}
    wordy = page.word[rows].sum(axis=1)
    for column in np.flatnonzero(page.word[rows].any(axis=0)).tolist():
        places = rows[page.word[rows, column] & (wordy <= 2)]
        cells = page.scans[column].cells[places].tolist()
        labels = {cell: match for cell in set(cells) if (match := statistic(cell_text(cell)))}
        if labels:
            found |= {int(r): (column, labels[c]) for r, c in zip(places, cells, strict=True) if c in labels}
    return dict(sorted(found.items()))


def find_summaries(page: Page, header: Header, rows: Ints) -> list[int]:
    """The rows of means, totals and the like. A category that happens to be `Average` is not one."""
    labelled = _labelled_rows(page, rows)
    uses = Counter((column, label[0]) for column, label in labelled.values())
    data = rows[~np.isin(rows, list(labelled))]
    if len(data) < 2:
        return []
    verdicts: dict[tuple[int, str], list[bool]] = defaultdict(list)
    for row, (column, label) in labelled.items():
        key = (column, label[0])
        if len(verdicts[key]) >= _TAIL:
            continue
        end = int(np.searchsorted(data, row))
        previous = max((r for r in labelled if end and r < data[end - 1]), default=-1)
        blocks = (data[:end], data[np.searchsorted(data, previous) : end])
        first = not page.filled[row, :column].any()
        outside = uses[key] == 1 and (row > data[-1] or (row < data[0] and bool(label["sure"])))
        evident = label["sure"] or page.after_gap[row] or page.sizes[row] < page.width or row - 1 in labelled
        verdicts[key].append(
            bool(page.numeric[column] and ((first and label[0] != "n") or (row > data[-1] and label["sure"])))
            or bool(outside and (evident or (len(data) >= 10 and len(label[0]) > 2)))
            or (len(label[0]) > 2 and any(_agrees(page, row, block, 0.005, _COMMON) > 0.7 for block in blocks))
        )
    found = [row for row, (column, label) in labelled.items() if np.mean(verdicts[column, label[0]]) > 0.6]
    return found + _unlabelled(page, data)


def _unlabelled(page: Page, data: Ints) -> list[int]:
    """The last rows, where their numbers alone show them to be statistics of the rows above."""
    found: list[int] = []
    for position in range(max(4, len(data) - 10), len(data)):
        row, above = int(data[position]), data[: position - len(found)]
        set_off = found or page.after_gap[row] or above[-1] < row - 1 or page.sizes[row] < page.sizes[above].min()
        if set_off and page.numbers[row] > 2 and (found or not page.word[row].any() or above[-1] < row - 1):
            agrees = _agrees(page, row, above, 0.005, _ALL) == 1
        else:
            # With few numbers, or nothing to part the row from the data, there is more room for chance.
            possible = not page.word[row].any() and (set_off or (row == data[-1] and page.numbers[row] > 1))
            agrees = bool(possible) and _agrees(page, row, above, 1e-4, _COMMON if set_off else [np.sum]) == 1
        found = [*found, row] if agrees else []
    # One row of values that all occur above may be a test at the ends of the ranges.
    if len(found) == 1 and page.numbers[data[-1]] > 1:
        scans = (page.scans[column] for column in np.flatnonzero(page.number[data[-1]]))
        return [] if all(scan.values[data[-1]] in scan.values[data[:-1]] for scan in scans) else found
    return found
