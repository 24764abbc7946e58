"""The report's section on measured/predicted, with the typed formulas of design codes beside ours."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Floats
from formulafit.core.dataset import Dataset
from formulafit.core.scoring.metrics import score
from formulafit.core.wording.notes import counted
from formulafit.core.wording.numbers import fixed
from formulafit.core.wording.ratios import ratio_table
from formulafit.core.wording.tabular import Table
from formulafit.reports.blocks import Block, Figure, Heading, text
from formulafit.reports.figures.ratios import against_inputs
from formulafit.reports.figures.style import MOST_PANELS, pages
from formulafit.reports.findings import Entry, Findings
from formulafit.reports.formulas import equation_blocks

_MOST_ACROSS, _MOST_DOWN = 4, 4
_AFRESH = "Chosen by the other folds"


class Tested(NamedTuple):
    """The rows that every model is judged on, each model's predictions, and a sentence on those."""

    data: Dataset
    predicted: dict[Entry, Floats]
    how: str


def ratio_section(findings: Findings, *, unicode: bool) -> Iterator[Block]:
    if not (table := compared_ratios(findings)):
        return
    yield Heading(table.title)
    for code in findings.codes:
        yield text(f"{code.name}, as typed:")
        yield from equation_blocks(code.model, code.words, unicode=unicode)
        yield from map(text, code.model.notes)
    yield table
    data, predicted, _ = _tested(findings)
    found = [entry for entry in (findings.recommended, *findings.entries) if entry.model.family != "typed"]
    shown = dict.fromkeys([*found[:1], *(entry for entry in predicted if entry.model.family == "typed")])
    used = {header for entry in shown for header in entry.model.formula.headers}
    columns = sorted(data.inputs, key=lambda column: column.header not in used)[:MOST_PANELS]
    caption = (
        "Measured/predicted against each input, on the rows of the table above. Points below 1 are unsafe. The line "
        "joins the medians of equal shares of the rows: a slope shows an effect that the formula misses."
    )
    for name, entries in pages("ratio-inputs", list(shown), _MOST_ACROSS):
        series = [(entry.name, predicted[entry]) for entry in entries]
        for page, inputs in pages(name, columns, _MOST_DOWN if len(entries) > 1 else MOST_PANELS):
            yield Figure(page, caption, partial(against_inputs, data, inputs, series))


def compared_ratios(findings: Findings) -> Table | None:
    data, predicted, how = _tested(findings)
    scores = {entry.name: score(data.y, values) for entry, values in predicted.items()}
    if findings.comparison and findings.comparison.choice.discounted:
        scores[_AFRESH] = findings.recommended.model.scores["test"]
        how += (
            f" For {findings.recommended.words}, which these rows helped to choose, quote the last line: there each "
            "fold is predicted by the model that the other folds recommend."
        )
    return ratio_table(scores, how)


def against_codes(findings: Findings) -> list[str]:
    """For the summary, if typed formulas stand beside the model."""
    if not findings.codes:
        return []
    data, predicted, _ = _tested(findings)
    found = [f"{fixed(score(data.y, values)['ratio_cov'])} for {entry.words}" for entry, values in predicted.items()]
    return [f"The coefficient of variation of measured/predicted is {', '.join(found[:-1])} and {found[-1]}."]


def _tested(findings: Findings) -> Tested:
    data = findings.data
    train = findings.parts.get("train", np.zeros(len(data), dtype=bool))
    predicted = {entry: entry.predicted.copy() for entry in (*findings.entries, *findings.codes)}
    rows, how = np.ones(len(data), dtype=bool), "Measured/predicted on rows that the formula was not fitted to."
    if train.any() and findings.recommended.unseen is not None:
        for entry in findings.entries:
            if entry.unseen is not None:
                predicted[entry][train] = entry.unseen[train]
        how = "Measured/predicted on unseen rows: each is predicted by a fit that left it out."
    elif train.all():
        how = "Measured/predicted on the rows that the formula was fitted to: expect more scatter on new ones."
    elif train.any():
        rows = ~train
    else:
        how = "Measured/predicted on all rows."
    for code in findings.codes:
        if gaps := int((rows & np.isnan(code.predicted)).sum()):
            how += f" All leave out {counted(gaps, 'row')} where {code.name} has no value."
            rows &= np.isfinite(code.predicted)
    return Tested(data.take(rows), {entry: values[rows] for entry, values in predicted.items()}, how)
