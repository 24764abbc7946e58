"""`formulafit report`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

import formulafit
from formulafit.cli.display import say, show_notes, show_table
from formulafit.cli.options import PATH, command, flags, measured_option, model_argument, out_option
from formulafit.core.reading import ReadOptions
from formulafit.study.options import Beside, Documents


@command("Write the report on one model: HTML, LaTeX, figures and a workbook.")
@model_argument
@click.argument("data", type=PATH, required=False)
@out_option("Folder for the report; `report` by default.", default="report")
@measured_option
@flags(beside=Beside, documents=Documents, reading=ReadOptions)
def report(
    model: formulafit.Model,
    model_path: Path,
    data: Path | None,
    out: Path,
    target: str | None,
    beside: Beside,
    documents: Documents,
    reading: ReadOptions,
) -> None:
    """Report on MODEL with the measurements in DATA, or with the rows that MODEL holds.

    Rows that the model was fitted on count as training rows, and all others as test rows.

    \b
    formulafit report result/model.json mixes.xlsx --out report
    formulafit report result/model.json --formula "ACI: 0.33*sqrt(fc)*b0*d/1000" --out report
    """
    from formulafit.study.single import compared_ratios, reported

    model = replace(model, sources=(*model.sources, model_path))
    findings, files = reported(model, data, out, target, vars(beside) | vars(documents) | vars(reading))
    if findings.codes and (ratios := compared_ratios(findings)):
        show_table(ratios)
        show_notes([note for code in findings.codes for note in code.model.notes])
        click.echo()
    say(f"Wrote {', '.join(str(path) for path in files if path.parent == out)} and {out / 'figures'}")
