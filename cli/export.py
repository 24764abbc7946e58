"""`formulafit export`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import formulafit
from formulafit.cli.options import PATH, command, flags, model_argument, pairs_option
from formulafit.core.errors import FormulaFitError
from formulafit.fitting.options import Sharing


@command("Write a saved model as Excel, LaTeX, Python or another format.")
@click.option(
    "--to", "exporter", required=True, metavar="NAME", help="excel, excel-formula, latex, python, json, all, or other."
)
@click.option("--out", type=PATH, metavar="FILE", help="The file, or a folder for `all`. Without it, text is printed.")
@pairs_option("--set", "settings", "KEY=VALUE", "The exporter's settings. `formulafit families` lists them.")
@flags(sharing=Sharing)
@model_argument
def export(
    model: formulafit.Model,
    model_path: Path,
    exporter: str,
    out: Path | None,
    settings: dict[str, Any],
    sharing: Sharing,
) -> None:
    """Export MODEL, a model.json or an exported workbook.

    \b
    formulafit export result/model.json --to latex --set fragment=true --out equation.tex
    formulafit export result/model.json --to excel-formula --set cells=A2:H2 "separator=;"
    formulafit export result/model.json --pick 20 --to all --out shorter
    """
    from formulafit.core.stored.modelfile import dumps

    model = model.without_rows() if sharing.no_rows else model
    if exporter in ("all", "json") and settings:
        raise FormulaFitError(f"--to {exporter} has no settings. Leave out --set.")
    if exporter == "all":
        if out is None:
            raise FormulaFitError("--to all writes several files. Give their folder with --out.")
        click.echo(f"Wrote {', '.join(map(str, formulafit.save_all(model, out, protect=[model_path])))}")
        return
    if out is not None:
        model = replace(model, sources=(model_path,))
        written = model.save(out) if exporter == "json" else model.export(exporter, out, **settings)
        click.echo(f"Wrote {written}")
        return
    content = dumps(model).decode() if exporter == "json" else model.export(exporter, None, **settings)
    if isinstance(content, str):
        click.echo(content.rstrip("\n").encode())
    else:
        raise FormulaFitError(f"The {exporter} export is not text. Give a file with --out.")
