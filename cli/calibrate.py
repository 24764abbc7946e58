"""`formulafit calibrate`."""

from __future__ import annotations

from pathlib import Path

import click

import formulafit
from formulafit.cli.display import progress_bar
from formulafit.cli.options import PATH, command, flags, measured_option, model_argument, out_option
from formulafit.cli.results import check_folders, save_and_show
from formulafit.core.reading import ReadOptions
from formulafit.fitting.options import Grouping, Sharing


@command("Give a model prediction intervals, without changing its formula.")
@model_argument
@click.argument("data", type=PATH, required=False)
@out_option("Folder for the model and its exports.", required=True)
@measured_option
@flags(options=Grouping, sharing=Sharing, reading=ReadOptions)
def calibrate(
    model: formulafit.Model,
    model_path: Path,
    data: Path | None,
    out: Path,
    target: str | None,
    options: Grouping,
    sharing: Sharing,
    reading: ReadOptions,
) -> None:
    """Base the prediction intervals of MODEL on the new test results in DATA, and score it on them.

    Without DATA, the model's own fit is repeated on folds of its rows. That suits a fit with --test-fraction.
    """
    check_folders([out], model_path, data)
    with progress_bar("Calibrating") as progress:
        result = formulafit.calibrate(model, data, target, progress=progress, **vars(options), **vars(reading))
    save_and_show(result, out, sharing)
