"""`formulafit safety`."""

from __future__ import annotations

from pathlib import Path

import click

import formulafit
from formulafit.cli.display import heading, progress_bar, say, section, show_notes, show_table
from formulafit.cli.options import PATH, command, flags, measured_option, model_argument, out_option
from formulafit.core.reading import ReadOptions
from formulafit.factors.options import SafetyOptions
from formulafit.study.options import Documents


@command("Calibrate characteristic and design equations on tests, by EN 1990 Annex D.")
@model_argument
@click.argument("data", type=PATH, required=False)
@out_option("Folder for the report, and for both equations with their exports.")
@measured_option
@flags(options=SafetyOptions, documents=Documents, reading=ReadOptions)
def safety(
    model: formulafit.Model,
    model_path: Path,
    data: Path | None,
    out: Path | None,
    target: str | None,
    options: SafetyOptions,
    documents: Documents,
    reading: ReadOptions,
) -> None:
    """Find the factors that make MODEL, a resistance, a characteristic and a design value.

    The tests are those in DATA, or the rows saved with the model. One that the formula was fitted to counts as
    predicted by the fold that left it out.

    \b
    formulafit safety result/model.json slabs.csv --variation fc=0.15 d=0.05 --out design
    """
    with progress_bar("Fitting folds") as bar:
        result = formulafit.safety(model, data, target, progress=bar, **vars(options), **vars(reading))
    written = formulafit.save_safety(result, out, protect=[model_path], **vars(documents)) if out else []
    for table in result.tables:
        show_table(table)
    if result.warnings:
        section("Warnings", result.warnings)
    show_notes(result.notes)
    heading("Written" if written else "Equations")
    places = dict.fromkeys(str(path if path.parent == out else path.parent) for path in written)
    say(", ".join(places) or "Give --out DIR for the report, and for both equations as models.", "  ")
    if written and not documents.no_rows:
        say("The figures and safety.xlsx show the tests; --no-rows leaves them out.", "  ")
