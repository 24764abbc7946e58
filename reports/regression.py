"""The report's section on a least-squares model: its analysis of variance, its coefficients and its contours."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

from formulafit.core.wording.regression import Statistics
from formulafit.core.wording.tabular import Tables
from formulafit.reports.blocks import Block, Bullets, Figure, Heading, text
from formulafit.reports.figures.contours import contours
from formulafit.reports.figures.style import pages
from formulafit.reports.findings import Entry, Findings

# So many inputs have their pairs drawn: of a surface, and of a plane, whose pairs say less.
_MOST_CURVED, _MOST_FLAT = 6, 3
_PANELS = 9


def regression_section(findings: Findings) -> Iterator[Block]:
    """In full for the recommended model, as each model's tables fill pages."""
    tested = [(entry, found) for entry in findings.entries if (found := Statistics.of(entry.model, typeset=True))]
    if tested:
        yield Heading("Analysis of variance")
    for entry, found in sorted(tested, key=lambda pair: pair[0] is not findings.recommended):
        if findings.comparison:
            yield Heading(entry.title, 2)
        whole = entry is findings.recommended
        yield text(findings.typeset(found.verdict + " Its tables are in study.xlsx." * (not whole)))
        if found.notes:
            yield Bullets(list(map(findings.typeset, found.notes)))
        if whole:
            # The workbook has them on a sheet of their own.
            yield from (replace(table, title="") for table in found.tables)
            yield from _contours(entry, _MOST_CURVED if found.is_surface else _MOST_FLAT)


def regression_sheets(findings: Findings) -> list[Tables]:
    tested = ((entry, Statistics.of(entry.model, typeset=True)) for entry in findings.entries)
    return [found.sheet(f"ANOVA {entry.label}") for entry, found in tested if found]


def _contours(entry: Entry, most: int) -> Iterator[Figure]:
    numbers = [s for s in entry.sensitivities if not s.column.is_category and s.column.low != s.column.high]
    columns = [s.column for s in sorted(numbers, key=lambda s: -s.range)[:most]]
    caption = "Contours of the prediction over pairs of inputs"
    caption += f", for the {most} with the most effect" * (len(numbers) > most)
    caption += ", with the others at their means or commonest levels" * (len(entry.model.used) > 2)
    caption += ". Dots are the tested values of the pair; beyond them the colours are pale."
    for name, pairs in pages("contours", list(combinations(columns, 2)), _PANELS):
        yield Figure(name, caption, partial(contours, entry, pairs))
