"""`formulafit export`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from formulafit.cli.options import PATH, ListingCommand, list_option, model_argument
from formulafit.core.errors import FormulaFitError

if TYPE_CHECKING:
    from formulafit.core.model import Model


@click.command(cls=ListingCommand, short_help="Write a saved model as Excel, LaTeX, Python or another format.")
@click.option(
    "--to",
    "exporter",
    required=True,
    metavar="NAME",
    help="excel, excel-formula, latex, python, json, all, or a plugin's. See `formulafit families`.",
)
@click.option(
    "--out", type=PATH, metavar="FILE", help="The file to write; a folder for `all`. Without it, text is printed."
)
@list_option("--set", "The exporter's settings.", "KEY=VALUE", "settings")
@click.option("--no-rows", is_flag=True, help="Leave out the table's rows.")
@model_argument
def export(
    model: Model, model_path: Path, exporter: str, out: Path | None, settings: tuple[str, ...], no_rows: bool
) -> None:
    """Export MODEL, a model.json or an exported workbook.

    \b
    formulafit export result/model.json --to latex --set fragment=true --out equation.tex
    formulafit export result/model.json --to excel-formula --set cells=A2:H2 "separator=;"
    formulafit export result/model.json --pick 20 --to all --out shorter
    """
    from formulafit.core.modelfile import dumps
    from formulafit.core.settings import pairs
    from formulafit.storing.folder import save_all

    model = model.without_rows() if no_rows else model
    if exporter in ("all", "json") and settings:
        raise FormulaFitError(f"--to {exporter} has no settings. Leave out --set.")
    if exporter == "all":
        if out is None:
            raise FormulaFitError("--to all writes several files. Give their folder with --out.")
        click.echo(f"Wrote {', '.join(map(str, save_all(model, out, protect=[model_path])))}")
        return
    if out is not None:
        model = replace(model, sources=(model_path,))
        written = model.save(out) if exporter == "json" else model.export(exporter, out, **pairs(settings, "--set"))
        click.echo(f"Wrote {written}")
        return
    content = dumps(model).decode() if exporter == "json" else model.export(exporter, None, **pairs(settings, "--set"))
    if isinstance(content, str):
        click.echo(content.rstrip("\n").encode())
    else:
        raise FormulaFitError(f"The {exporter} export is not text. Give a file with --out.")
