"""`formulafit formula`."""

from __future__ import annotations

from pathlib import Path

import click

import formulafit
from formulafit.cli.options import PATH, command, flags, out_option, pairs_option
from formulafit.cli.results import check_folders, save_and_show
from formulafit.core.reading import ReadOptions
from formulafit.fitting.options import FormulaOptions, Sharing


@command("Score, fit and export a formula that you type.")
@click.argument("text", metavar="FORMULA")
@click.argument("data", type=PATH, required=False)
@click.option("--target", metavar="COL", help="The column of DATA that the formula predicts.")
@out_option("Folder for model.json, .xlsx, .tex and .py.")
@pairs_option("--ranges", "ranges", "COL=LOW..HIGH", "Without DATA: where the formula applies: cement=300..600.")
@flags(options=FormulaOptions, sharing=Sharing, reading=ReadOptions)
def formula(
    text: str,
    data: Path | None,
    target: str | None,
    out: Path | None,
    ranges: dict[str, str],
    options: FormulaOptions,
    sharing: Sharing,
    reading: ReadOptions,
) -> None:
    """Make a model of FORMULA. With DATA, score it on those rows and fit its named constants.

    Use ordinary notation, or an Excel formula that starts with =. Put a header with spaces or signs in [brackets].

    \b
    formulafit formula "A / B^(water/cement)" mixes.csv --target strength --constants A=100 B=8 --out abrams
    formulafit formula "=96/7^(D2/A2)" mixes.xlsx --target strength
    formulafit formula "4700*sqrt(fc)" --ranges fc=17..55 --out modulus
    """
    from formulafit.cli.summary import show_model

    check_folders(filter(None, [out]), data)
    if data is None and target is None:
        model = formulafit.from_text(text, options.constants, columns=options.columns, ranges=ranges)
    elif data is None or target is None:
        raise click.UsageError("To score or fit the formula, give both DATA and --target.")
    elif ranges:
        raise click.UsageError("With DATA the ranges are those of its rows. Leave out --ranges, or give them to audit.")
    else:
        model = formulafit.fit_formula(data, target, text, **vars(options), **vars(reading))
    if out is None:
        show_model(model)
    else:
        save_and_show(model, out, sharing)
