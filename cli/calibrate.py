"""`formulafit calibrate`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import formulafit
from formulafit.cli.display import progress_bar
from formulafit.cli.options import PATH, command, flags, model_argument, out_option
from formulafit.cli.reading import reading_options
from formulafit.cli.results import check_folders, save_and_show
from formulafit.fitting.options import Grouping, Sharing


@command("Give a model prediction intervals, without changing its formula.")
@model_argument
@click.argument("data", type=PATH, required=False)
@out_option("Folder for the model and its exports.", required=True)
@click.option("--target", metavar="COL", help="The measured column, if its header differs from the model's.")
@flags(options=Grouping, sharing=Sharing)
@reading_options
def calibrate(
    model: formulafit.Model,
    model_path: Path,
    data: Path | None,
    out: Path,
    target: str | None,
    options: Grouping,
    sharing: Sharing,
    reading: dict[str, Any],
) -> None:
    """Base the prediction intervals of MODEL on the new test results in DATA, and score it on them.

    Without DATA, the model's own fit is repeated on folds of its rows. That suits a fit with --test-fraction.
    """
    check_folders([out], model_path, data)
    table = data and formulafit.read_table(data, **reading)
    with progress_bar("Calibrating") as progress:
        result = formulafit.calibrate(model, table, target, progress=progress, **vars(options))
    save_and_show(result, out, sharing)
