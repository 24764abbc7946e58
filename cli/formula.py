"""`formulafit formula`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from formulafit.cli.options import PATH, ListingCommand, list_option
from formulafit.cli.reading import reading_options


@click.command(cls=ListingCommand, short_help="Score, fit and export a formula that you type.")
@click.argument("text", metavar="FORMULA")
@click.argument("data", type=PATH, required=False)
@click.option("--target", metavar="COL", help="The column of DATA that the formula predicts.")
@click.option("--out", type=PATH, metavar="DIR", help="Folder for model.json, .xlsx, .tex and .py.")
@list_option(
    "--constants", "Constants to fit, each with a start and, if wanted, bounds: A=100 B=8:1..20.", "NAME=START"
)
@list_option("--columns", "What names or cells stand for: W=water D2=age wc=water/cement.", "NAME=COL")
@list_option("--ranges", "Without DATA: where the formula applies, as in cement=300..600.", "COL=LOW..HIGH")
@click.option("--keep-constants", is_flag=True, help="Score the constants as they are given, instead of fitting them.")
@click.option("--test-fraction", type=float, metavar="F", help="Share of rows held out from a fit; 0.2 by default.")
@click.option("--group-by", metavar="auto|none|COL", help="Rows that stay on one side of the split.")
@click.option("--split-by", metavar="COL", help="A column that says train or test, instead of a random split.")
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same split; 0 by default.")
@click.option("--digits", metavar="auto|full|N", help="Significant digits of fitted constants.")
@click.option("--no-rows", is_flag=True, help="Keep the table's rows out of model.json and model.xlsx.")
@reading_options
def formula(
    text: str, data: Path | None, target: str | None, out: Path | None, reading: dict[str, Any], **options: Any
) -> None:
    """Make a model of FORMULA. With DATA, score it on those rows and fit its named constants.

    Use ordinary notation, or an Excel formula that starts with =. Put a header with spaces or signs in [brackets].

    \b
    formulafit formula "A / B^(water/cement)" mixes.csv --target strength --constants A=100 B=8 --out abrams
    formulafit formula "=96/7^(D2/A2)" mixes.xlsx --target strength
    formulafit formula "4700*sqrt(fc)" --ranges fc=17..55 --out modulus
    """
    from formulafit.cli.fit import save_and_show
    from formulafit.cli.summary import show_model
    from formulafit.core.settings import pairs
    from formulafit.core.table import read_table
    from formulafit.typed.models import fit_formula, from_text

    constants, columns, ranges = (pairs(options.pop(name), f"--{name}") for name in ("constants", "columns", "ranges"))
    no_rows = options.pop("no_rows")
    if data is None and target is None:
        model = from_text(text, constants, columns=columns, ranges=ranges)
    elif data is None or target is None:
        raise click.UsageError("To score or fit the formula, give both DATA and --target.")
    elif ranges:
        raise click.UsageError("With DATA the ranges are those of its rows. Leave out --ranges, or give them to audit.")
    else:
        given = {name: value for name, value in options.items() if value is not None}
        model = fit_formula(read_table(data, **reading), target, text, constants, columns=columns, **given)
    if out is None:
        show_model(model)
    else:
        save_and_show(model.without_rows() if no_rows else model, out)
