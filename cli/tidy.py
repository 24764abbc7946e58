"""`formulafit tidy`."""

from __future__ import annotations

from pathlib import Path

import click

import formulafit
from formulafit.cli.display import progress_bar, show_table
from formulafit.cli.options import PATH, command, flags, measured_option, model_argument, out_option
from formulafit.cli.results import check_folders, save_and_show
from formulafit.core.reading import ReadOptions
from formulafit.fitting.options import Sharing
from formulafit.tidying.options import TidyOptions


@command("Shorten a model's formula, and show what each step costs.")
@model_argument
@click.argument("data", type=PATH, required=False)
@out_option("Folder for the tidied model and its exports.", required=True)
@measured_option
@flags(options=TidyOptions, sharing=Sharing, reading=ReadOptions)
def tidy(
    model: formulafit.Model,
    model_path: Path,
    data: Path | None,
    out: Path,
    target: str | None,
    options: TidyOptions,
    sharing: Sharing,
    reading: ReadOptions,
) -> None:
    """Give MODEL short constants and simple exponents, and drop the terms that earn little.

    The costs are measured on the results in DATA, or on the rows saved with the model. The tidied model gets scores
    and intervals of its own.
    """
    check_folders([out], model_path, data)
    with progress_bar("Fitting folds") as bar:
        found = formulafit.tidy_with_steps(model, data, target, progress=bar, **vars(options), **vars(reading))
    save_and_show(found.model, out, sharing)
    if found.steps.rows:
        show_table(found.steps)
