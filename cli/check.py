"""`formulafit check`."""

from __future__ import annotations

from pathlib import Path

import click

import formulafit
from formulafit.cli.display import heading, say, section, show_notes, table
from formulafit.cli.options import PATH, command, flags, measured_option, model_argument, out_option
from formulafit.core.commandline import command_line
from formulafit.core.reading import ReadOptions
from formulafit.fitting.options import Period


@command("Check new test results for drift: is the formula still right?")
@model_argument
@click.argument("data", type=PATH)
@out_option("Folder for the CUSUM chart, the verdict and each result's sums.")
@measured_option
@flags(period=Period, reading=ReadOptions)
def check(
    model: formulafit.Model,
    model_path: Path,
    data: Path,
    out: Path | None,
    target: str | None,
    period: Period,
    reading: ReadOptions,
) -> None:
    """Say whether the test results in DATA are steady, or have drifted from MODEL: since when, and by how much.

    They are taken in date order, or without dates in row order. Rows that the formula was fitted on are left out.
    """
    from formulafit.updating.checking import check_facts

    result = formulafit.check(model, data, target, **vars(period), **vars(reading))
    written = formulafit.save_check(result, out, protect=[*model.sources, data]) if out else []
    section(f"Check of the formula for {model.target.header.strip()}", [result.verdict])
    table([(name, text) for name, _, text in check_facts(result)])
    section("Next step", [result.next_step])
    if result.is_drifting:
        words = ["recalibrate", str(model_path), str(data), "--out", "recalibrated"]
        words += ["--target", target] if target else []
        words += ["--pick", str(model.size)] * (model.formula != formulafit.load(model_path).formula)
        later = Period(date=period.date, date_order=period.date_order, since=str(result.since))
        click.echo(f"  {command_line(words, later, reading)}")
    show_notes(result.notes)
    heading("Written" if written else "Chart")
    say(", ".join(map(str, written)) or "Give --out DIR for the CUSUM chart.", "  ")
