"""The report's section on the table."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np

from formulafit.analysis.statistics import correlations, describe
from formulafit.core.columns import Column, Floats
from formulafit.core.wording.messages import spell
from formulafit.core.wording.notes import counted, name_rows
from formulafit.core.wording.numbers import count, digits, exact, fixed
from formulafit.core.wording.symbols import labelled, symbol, unit
from formulafit.core.wording.tabular import Cell, Table
from formulafit.reports.blocks import Block, Bullets, Figure, Heading, captioned, text
from formulafit.reports.figures import data as figures
from formulafit.reports.figures.style import clipped, pages
from formulafit.reports.findings import Findings

_LISTED = 40
_MOST_CORRELATED = 40


def data_section(findings: Findings) -> Iterator[Block]:
    data = findings.data
    columns = [*data.inputs, data.target]
    numbers = [(c, data.values[c.header]) for c in data.inputs if not c.is_category] + [(data.target, data.y)]
    yield Heading("Data")
    size = f"The table has {len(data):,} usable rows and {counted(len(data.inputs), 'input')}."
    guided = ", ".join(entry.name for entry in findings.entries if entry.model.guide_rows)
    synthetic = f" The search by {guided} also fitted synthetic rows, as described with its formula." * bool(guided)
    yield text(findings.typeset(f"{size} {spell(findings.split)} Only measured rows are scored.{synthetic}"))
    if findings.notes:
        yield Bullets([findings.typeset(spell(note)) for note in findings.notes])
    roles = ["category" if column.is_category else "input" for column in data.inputs] + ["target"]
    listed: list[list[Cell]] = [
        [symbol(c), c.header, unit(c) or "–", role] for c, role in zip(columns, roles, strict=True)
    ]
    yield captioned(
        "The columns, and their symbols in this report.", ["Symbol", "Header", "Unit", "Role"], listed, "Columns"
    )
    yield from _statistics(numbers)
    if categories := [column for column in data.inputs if column.is_category]:
        rows: list[list[Cell]] = [
            [symbol(column), clipped(level, 60), count(number)]
            for column in categories
            for level, number in Counter(filter(None, data.values[column.header])).most_common(_LISTED)
        ]
        yield captioned("The commonest levels of each category.", ["Category", "Level", "Rows"], rows, "Rows by level")
    marked = " Triangles mark outliers." * any(not outlier.dropped for outlier in findings.outliers)
    for name, shown in pages("histograms", columns):
        draw = partial(figures.histograms, data, shown, findings.outliers)
        yield Figure(name, f"Histograms of the inputs, in blue, and the target, in orange.{marked}", draw)
    if len(numbers) > 1:
        cut = f" Only the first {_MOST_CORRELATED - 1} inputs are shown." * (len(numbers) > _MOST_CORRELATED)
        numbers = [*numbers[:-1][: _MOST_CORRELATED - 1], numbers[-1]]
        caption = f"Pearson's correlation, which measures straight-line association.{cut}"
        yield Figure("pearson", caption, partial(_heatmap, numbers, "pearson", "Pearson's r"))
        caption = f"Kendall's rank correlation (tau-b), which measures any steady rise or fall.{cut}"
        yield Figure("kendall", caption, partial(_heatmap, numbers, "kendall", "Kendall's τ"))
    yield from _outliers(findings)


def _heatmap(numbers: list[tuple[Column, Floats]], kind: Literal["pearson", "kendall"], measure: str) -> Any:
    return figures.heatmap([c for c, _ in numbers], correlations([values for _, values in numbers], kind), measure)


def _statistics(numbers: list[tuple[Column, Floats]]) -> Iterator[Table]:
    found = [(labelled(column), describe(values)) for column, values in numbers if np.isfinite(values).any()]
    rows: list[list[Cell]] = [
        [name, count(d.rows), digits(d.mean), digits(d.sd), *map(exact, (d.minimum, d.median, d.maximum, d.range))]
        for name, d in found
    ]
    header = ["Column", "Rows", "Mean", "SD", "Min", "Median", "Max", "Range"]
    yield captioned(
        "Descriptive statistics of all rows. SD is the sample standard deviation.", header, rows, "Statistics"
    )
    rows = [
        [name, exact(d.mode), digits(d.variance), digits(d.standard_error, 3), digits(d.confidence, 3)]
        for name, d in found
    ]
    rows = [[*row, fixed(d.skewness, 2), fixed(d.kurtosis, 2)] for row, (_, d) in zip(rows, found, strict=True)]
    header = ["Column", "Mode", "Variance", "SE", "95% CI ±", "Skewness", "Kurtosis"]
    caption = "Further statistics. SE and CI are of the mean; kurtosis is the excess over a normal distribution's."
    yield captioned(caption, header, rows, "More statistics")


def _outliers(findings: Findings) -> Iterator[Block]:
    rule = (
        "An outlier here lies more than three interquartile ranges beyond the quartiles. A skewed column's long tail, "
        "zeros, and levels that many rows share do not count."
    )
    if not (outliers := sorted(findings.outliers, key=lambda outlier: outlier.row)):
        yield text(f"{rule} There are none.")
        return
    rows = counted(len({outlier.row for outlier in outliers}), "row")
    fate = "left out on request, so no score speaks for such rows" if outliers[0].dropped else "kept"
    yield text(f"{rule} Outliers occur in {rows}, and were {fate}.")
    listed: list[list[Cell]] = []
    for column in dict.fromkeys(outlier.column for outlier in findings.outliers):
        numbers, values = zip(*((o.row, o.value) for o in outliers if o.column == column), strict=True)
        places = name_rows(numbers).partition(" ")[2]
        listed.append([labelled(column), count(len(values)), exact(min(values)), exact(max(values)), places])
    yield captioned("Outliers, by column.", ["Column", "Count", "From", "To", "Rows in the file"], listed, "Outliers")
