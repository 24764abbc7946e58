"""A whole report, in each of its formats."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from formulafit.core.columns import Column
from formulafit.core.wording import symbols
from formulafit.core.wording.account import method
from formulafit.core.wording.messages import spell
from formulafit.core.wording.numbers import digits
from formulafit.core.wording.tabular import Cell, Table, Tables, phrase
from formulafit.reports.accuracy import accuracy_section, definitions
from formulafit.reports.blocks import Block, Bullets, Figure, Heading, captioned, text
from formulafit.reports.comparison import comparison_section
from formulafit.reports.data import data_section
from formulafit.reports.figures.options import FigureOptions
from formulafit.reports.figures.style import file_name
from formulafit.reports.findings import Findings
from formulafit.reports.formulas import equation_blocks, formula_blocks, is_one_equation
from formulafit.reports.influence import influence_section
from formulafit.reports.methods import methods_section
from formulafit.reports.printing import Document
from formulafit.reports.ratios import against_codes, ratio_section
from formulafit.reports.regression import regression_section, regression_sheets
from formulafit.reports.reviews import review_section, review_sheets, review_summaries
from formulafit.reports.summary import absences, summary_rows, summary_table, verdict


class Report(Document):
    def __init__(self, findings: Findings, figures: FigureOptions | None = None, others: Sequence[Column] = ()) -> None:
        """The figure options may also name `others`, the columns of a study's other targets."""
        self.findings, data = findings, findings.data
        kind = "A comparison of formulas" if findings.comparison else "A formula"
        title = phrase(f"{kind} for ", symbols.in_unit(symbols.described(data.target), data.target))
        super().__init__(title, partial(_blocks, findings), [*others, *findings.columns], figures)

    def sheets(self) -> list[Table | Tables | list[Table]]:
        """The tables for the workbook, in order of use. The report's own share the last sheet."""
        found = review_sheets(self.findings.entries)
        if comparison := self.findings.comparison:
            rows = summary_rows(self.findings)
            cells = [list(map(_cell, row.values())) for row in rows]
            found.insert(0, Table("Comparison", [*verdict(self.findings), *absences(comparison)], [*rows[0]], cells))
        return [*found, *regression_sheets(self.findings), self.tables]


def _blocks(findings: Findings, *, unicode: bool) -> Iterator[Block]:
    for block in _sections(findings, unicode=unicode):
        if findings.shows_rows or not (isinstance(block, Figure) and block.shows_rows):
            yield block


def _sections(findings: Findings, *, unicode: bool) -> Iterator[Block]:
    comparison, recommended = findings.comparison, findings.recommended
    yield Heading("Summary")
    summary = [*verdict(findings), *against_codes(findings), recommended.model.conditions_text]
    yield text(findings.typeset(" ".join(summary).strip()))
    if is_one_equation(recommended.model):
        yield from equation_blocks(recommended.model, recommended.words, unicode=unicode)
    if comparison:
        yield summary_table(findings, comparison)
        if absent := absences(comparison):
            yield Bullets(absent)
    yield from methods_section(findings)
    if findings.shows_rows:
        yield from data_section(findings)
    if comparison:
        yield from comparison_section(findings, comparison)
    yield from accuracy_section(findings)
    yield from ratio_section(findings, unicode=unicode)
    yield Heading("The models" if comparison else "The model")
    yield text("Inputs and results are in the table's units. No formula has been tested outside the table's ranges.")
    entries = sorted(findings.entries, key=lambda entry: entry is not recommended)
    for entry in entries:
        if comparison:
            yield Heading(entry.title + ", recommended" * (entry is recommended), 2)
        yield text(findings.typeset(" ".join([*method(entry.model), entry.model.conditions_text]).strip()))
        yield from formula_blocks(entry, file_name(entry.label, findings.entries.index(entry)), unicode=unicode)
        if notes := [findings.typeset(spell(note)) for note in entry.model.notes if note not in findings.notes]:
            yield Bullets(notes)
        yield from review_summaries(entry, findings)
    yield from regression_section(findings)
    yield from influence_section(findings)
    yield Heading("Record")
    if comparison:
        yield text("The file study.json holds this record. To run the study again, in the folder of that file:")
        yield text("formulafit compare --replay study.json --out again")
    yield captioned("What this report was made from.", ["Item", "Value"], list(findings.record.items()), "Record")
    yield definitions()
    yield from review_section(findings)


def _cell(value: Any) -> Cell:
    return ("no", "yes")[value] if isinstance(value, bool) else digits(value, 3) if isinstance(value, float) else value
