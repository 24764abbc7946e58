"""`formulafit calibrate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from formulafit.cli.options import PATH, model_argument
from formulafit.cli.reading import reading_options

if TYPE_CHECKING:
    from formulafit.core.model import Model


@click.command(short_help="Give a model prediction intervals, without changing its formula.")
@model_argument
@click.argument("data", type=PATH, required=False)
@click.option("--out", required=True, type=PATH, metavar="DIR", help="Folder for the model and its exports.")
@click.option("--target", metavar="COL", help="The measured column of DATA, if its header differs from the model's.")
@click.option("--group-by", default="auto", metavar="auto|none|COL", help="Rows of DATA that are not independent.")
@reading_options
def calibrate(
    model: Model, model_path: Path, data: Path | None, out: Path, reading: dict[str, Any], **options: Any
) -> None:
    """Base the prediction intervals of MODEL on the new test results in DATA, and score it on them.

    Without DATA, the model's own fit is repeated on five folds of its rows, which takes five times as long as
    the fit did. That suits a small table, or a fit with --test-fraction 0.
    """
    from formulafit.cli.display import progress_bar
    from formulafit.cli.fit import save_and_show
    from formulafit.core.files import check_writable
    from formulafit.core.table import read_table
    from formulafit.storing.folder import standard_paths
    from formulafit.updating.intervals import calibrate as calibrated

    check_writable(standard_paths(out).values(), protect=[model_path, *([data] if data else [])])
    table = None if data is None else read_table(data, **reading)
    with progress_bar("Calibrating") as progress:
        result = calibrated(model, table, progress=progress, **options)
    save_and_show(result, out)
