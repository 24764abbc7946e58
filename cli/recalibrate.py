"""`formulafit recalibrate`."""

from __future__ import annotations

from pathlib import Path

import click

import formulafit
from formulafit.cli.options import PATH, command, flags, measured_option, model_argument, out_option
from formulafit.cli.results import check_folders, save_and_show
from formulafit.core.reading import ReadOptions
from formulafit.fitting.options import RecalibrateOptions, Sharing


@command("Refit a model's constants to your own results, with its shape kept.")
@model_argument
@click.argument("data", type=PATH)
@out_option("Folder for the new model and its exports.", required=True)
@measured_option
@flags(options=RecalibrateOptions, sharing=Sharing, reading=ReadOptions)
def recalibrate(
    model: formulafit.Model,
    model_path: Path,
    data: Path,
    out: Path,
    target: str | None,
    options: RecalibrateOptions,
    sharing: Sharing,
    reading: ReadOptions,
) -> None:
    """Refit the constants of MODEL to the test results in DATA. Its shape, conditions and constraints are kept.

    With few rows the result is an overall correction of the old formula; with more, each constant moves.
    """
    check_folders([out], model_path, data)
    save_and_show(formulafit.recalibrate(model, data, target, **vars(options), **vars(reading)), out, sharing)
