"""`formulafit anova`."""

from __future__ import annotations

from pathlib import Path

import click

import formulafit
from formulafit.cli.display import section, show_notes, show_table
from formulafit.cli.options import PATH, command, flags, measured_option, model_argument
from formulafit.core.reading import ReadOptions


@command("Test the terms of a linear or rsm model: ANOVA, lack of fit, coded units.")
@model_argument
@click.argument("data", type=PATH, required=False)
@measured_option
@flags(reading=ReadOptions)
def anova(
    model: formulafit.Model, model_path: Path, data: Path | None, target: str | None, reading: ReadOptions
) -> None:
    """Print the analysis of variance of MODEL, and its coefficients with their standard errors, t and p.

    They are those of its own fit. With other rows in DATA, its terms are fitted again to those.
    `formulafit report` has the same tables for a paper, and contour plots.
    """
    from formulafit.applying.variance import statistics
    from formulafit.core.table import load_table

    found = statistics(model, data and load_table(data, reading), target)
    section(f"The terms of the formula for {model.target.header.strip()}", [found.verdict])
    for table in found.tables:
        show_table(table)
    show_notes(found.notes)
