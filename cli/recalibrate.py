"""`formulafit recalibrate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from formulafit.cli.options import PATH, model_argument
from formulafit.cli.reading import reading_options

if TYPE_CHECKING:
    from formulafit.core.model import Model


@click.command(short_help="Refit a model's constants to your own results, with its shape kept.")
@model_argument
@click.argument("data", type=PATH)
@click.option("--out", required=True, type=PATH, metavar="DIR", help="Folder for the new model and its exports.")
@click.option("--target", metavar="COL", help="The measured column, if its header differs from the model's.")
@click.option("--test-fraction", type=float, metavar="F", help="Share of rows held out for the test; 0.2 by default.")
@click.option("--group-by", metavar="auto|none|COL", help="Rows that stay on one side of the split.")
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same split; 0 by default.")
@click.option("--digits", metavar="auto|full|N", help="Significant digits of fitted constants.")
@click.option("--no-rows", is_flag=True, help="Keep the table's rows out of model.json and model.xlsx.")
@reading_options
def recalibrate(
    model: Model, model_path: Path, data: Path, out: Path, no_rows: bool, reading: dict[str, Any], **options: Any
) -> None:
    """Refit the constants of MODEL to the test results in DATA. Its shape, thresholds and constraints are kept.

    With few rows the result is an overall correction of the old formula; with more, each constant moves.
    """
    from formulafit.cli.fit import save_and_show
    from formulafit.core.files import check_writable
    from formulafit.core.table import read_table
    from formulafit.storing.folder import standard_paths
    from formulafit.updating.constants import recalibrate as recalibrated

    check_writable(standard_paths(out).values(), protect=[model_path, data])
    given = {name: value for name, value in options.items() if value is not None}
    result = recalibrated(model, read_table(data, **reading), **given)
    save_and_show(result.without_rows() if no_rows else result, out)
