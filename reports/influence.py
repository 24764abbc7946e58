"""The report's section on what the inputs do."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from formulafit.analysis.dependence import partial_dependence
from formulafit.analysis.sensitivity import SHUFFLES
from formulafit.core.columns import Column
from formulafit.core.wording.numbers import digits, fixed
from formulafit.core.wording.symbols import in_unit, symbol
from formulafit.core.wording.tabular import Cell, Table
from formulafit.reports.blocks import Block, Figure, Heading, SummaryFigure, captioned, text
from formulafit.reports.figures import influence as figures
from formulafit.reports.figures.style import file_name, pages
from formulafit.reports.findings import Entry, Findings, named
from formulafit.reports.summary import short_alternative

_OWN_SCALES = " The inputs' effects differ so much that each panel has a vertical scale of its own."


def influence_section(findings: Findings) -> Iterator[Block]:
    entries = findings.entries
    used = {column.header for entry in entries for column in entry.model.used}
    if not (columns := [column for column in findings.recommended.model.inputs if column.header in used]):
        return
    rows = "the rows" if findings.judged_on == "all" else f"the {named(findings.judged_on)} rows"
    yield Heading("What the inputs do")
    yield text(
        "The sensitivity share is the range of the prediction as one input runs over its own range, with the others at "
        "their means, over the sum of those ranges. The ±20% sensitivity is the change in the prediction from 80% to "
        "120% of the input's mean, over the target's range. Permutation importance is the fall in R² on "
        f"{rows} when the input is shuffled, over {SHUFFLES} shuffles."
    )
    yield text(
        "All of them move one input alone. Where inputs are correlated, that makes cases that nobody tested, and 20% "
        "can leave an input's range. They describe the formula, not cause and effect."
    )
    featured = [e for e in (findings.recommended, short_alternative(findings)) if e and e.model.used]
    for entry in featured:
        caption = f"The two sensitivities and the permutation importance (± SD) of {entry.words}."
        yield SummaryFigure(f"sensitivity-{_name(findings, entry)}", caption, partial(figures.sensitivity_bars, entry))
    yield from _tables(entries, columns) if len(entries) > 1 else [_single_table(entries[0])]
    thick = f" The thick line is {findings.recommended.words}; a model has no curve for an input that it does not use."
    caption = "Parametric curves: one input varies, with the others at their means or commonest levels."
    caption += _OWN_SCALES * figures.is_dominated(findings.recommended)
    for name, shown in pages("parametric", columns):
        draw = partial(figures.parametric, entries, findings.recommended, shown)
        yield SummaryFigure(name, caption + thick * (len(entries) > 1), draw)
    for entry in featured:
        caption = (
            f"Partial dependence and individual conditional expectation (ICE) of {entry.words}: one input varies while "
            "each row keeps its other values. Ticks mark the input's deciles."
        ) + f" Each line is shown less its own mean.{_OWN_SCALES}" * figures.is_dominated(entry)
        for name, shown in pages(f"dependence-{_name(findings, entry)}", entry.model.used):
            yield Figure(name, caption, partial(_dependence, entry, shown))


def _name(findings: Findings, entry: Entry) -> str:
    return file_name(entry.label, findings.entries.index(entry))


def _dependence(entry: Entry, columns: Sequence[Column]) -> Any:
    rows = entry.data.take(next(iter(entry.parts.values())))
    return figures.dependence(entry, partial_dependence(entry.model.formula, columns, rows))


def _single_table(entry: Entry) -> Table:
    rows: list[list[Cell]] = [
        [
            symbol(s.column),
            digits(s.range),
            *(fixed(100 * v, 1) for v in (s.share, s.down, s.up, s.swing)),
            fixed(i.mean),
            fixed(i.sd),
        ]
        for s, i in zip(entry.sensitivities, entry.importances, strict=True)
    ]
    header: list[Cell] = [
        "Input",
        in_unit("Range", entry.model.target),
        "Share (%)",
        "−20% (%)",
        "+20% (%)",
        "±20% (%)",
        "Importance",
        "Its SD",
    ]
    return captioned("The sensitivities and the permutation importance.", header, rows, "Sensitivity")


def _tables(entries: Sequence[Entry], columns: Sequence[Column]) -> list[Table]:
    def table(caption: str, sheet: str, decimals: int, measure: Callable[[Entry], list[float]]) -> Table:
        found = [dict(zip((c.header for c in e.model.used), measure(e), strict=True)) for e in entries]
        rows: list[list[Cell]] = [
            [symbol(c), *(fixed(f.get(c.header, np.nan), decimals) for f in found)] for c in columns
        ]
        note = " A dash marks an input that is not used, or to which the measure does not apply."
        return captioned(caption + note, ["Input", *(entry.name for entry in entries)], rows, sheet)

    return [
        table("Sensitivity share (%).", "Sensitivity share", 1, lambda e: [100 * s.share for s in e.sensitivities]),
        table("±20% sensitivity (%).", "Sensitivity 20%", 1, lambda e: [100 * s.swing for s in e.sensitivities]),
        table("Permutation importance.", "Importance", 3, lambda e: [i.mean for i in e.importances]),
    ]
