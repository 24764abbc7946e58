"""Several targets side by side."""

from collections.abc import Iterator, Sequence
from functools import partial

from formulafit.core.wording import symbols
from formulafit.core.wording.joint import joint_table
from formulafit.core.wording.numbers import fixed
from formulafit.core.wording.tabular import Cell, Table, phrase
from formulafit.reports.blocks import Block, Heading, captioned, text
from formulafit.reports.findings import Findings
from formulafit.reports.formulas import equation_blocks
from formulafit.reports.printing import Document
from formulafit.reports.summary import verdict


def joint_report(studies: Sequence[Findings]) -> Document:
    return Document(f"Formulas for {len(studies)} targets", partial(_blocks, studies), [])


def _blocks(studies: Sequence[Findings], *, unicode: bool) -> Iterator[Block]:
    yield Heading("Summary")
    yield text(
        "Each target was studied by itself, and none is another's input. Its folder holds its methods and full report."
    )
    yield joint_table([(findings.recommended.title, findings.recommended.model) for findings in studies])
    if len(titles := dict.fromkeys(entry.title for findings in studies for entry in findings.entries)) > 1:
        yield _models(studies, list(titles))
    for findings in studies:
        entry = findings.recommended
        yield Heading(
            phrase("The formula for ", symbols.in_unit(symbols.described(entry.model.target), entry.model.target))
        )
        yield text(findings.typeset(" ".join(verdict(findings))))
        yield from equation_blocks(entry.model, entry.words, unicode=unicode)


def _models(studies: Sequence[Findings], titles: Sequence[str]) -> Table:
    def cell(findings: Findings, title: str) -> Cell:
        entry = next((entry for entry in findings.entries if entry.title == title), None)
        if entry is None or findings.comparison is None:
            return "–"
        return fixed(findings.comparison.contenders[entry.label].validation.pooled["r2"])

    rows: list[list[Cell]] = [[title, *(cell(findings, title) for findings in studies)] for title in titles]
    headings: list[Cell] = ["Model", *(symbols.symbol(findings.data.target) for findings in studies)]
    return captioned("Each model's own R² over all folds, by target.", headings, rows, "Models by target")
