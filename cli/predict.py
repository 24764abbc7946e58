"""`formulafit predict`."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from formulafit.cli.options import PATH, flags, model_argument
from formulafit.cli.spelling import spelled
from formulafit.core.reading import ReadOptions

if TYPE_CHECKING:
    from formulafit.core.model import Model


@click.command(short_help="Predict for new rows with a saved model.")
@model_argument
@click.argument("data", type=PATH)
@click.option("--out", type=PATH, metavar="FILE", help="A .csv or .xlsx file to write, instead of printing CSV.")
@click.option("--level", type=float, metavar="P", help="The share of results that the interval holds; 0.9 by default.")
@click.option("--lower-level", type=float, metavar="P", help="The share above the lower bound; 0.95 by default.")
@flags(reading=ReadOptions)
def predict(
    model: Model, model_path: Path, data: Path, out: Path | None, reading: ReadOptions, **levels: float | None
) -> None:
    """Predict each row of DATA with MODEL, a model.json or an exported workbook.

    Columns are matched by header, in any order. The output is DATA's columns, then `predicted`, its 90% interval,
    the bound that 95% of results should exceed, and `flag`, which marks rows outside the training range or far
    from any training row, and says why a prediction is missing.
    """
    from formulafit.core.table import load_table
    from formulafit.storing.predictions import save_predictions

    model = replace(model, sources=(*model.sources, model_path))
    result = save_predictions(model, load_table(data, reading), out or sys.stdout.buffer, **levels)
    sys.stdout.flush()
    kinds = result.attrs["flagged"]
    flagged = [f"{count} of {len(result)} rows: {kind} (see the flag column)." for kind, count in kinds.items()]
    for message in (*[f"Wrote {out}"] * bool(out), *result.attrs["messages"], *flagged):
        click.echo(spelled(message), err=True)
