"""`formulafit optimize`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from formulafit.cli.display import heading, say, show_table
from formulafit.cli.options import PATH, model_argument

if TYPE_CHECKING:
    from formulafit.core.model import Model


@click.command(short_help="Design a mix: the cheapest inputs that meet your requirements.")
@model_argument
@click.argument("problem", type=PATH)
@click.argument("data", type=PATH, required=False)
@click.option("--model", "others", multiple=True, metavar="NAME=FILE", help="A further model. May be repeated.")
@click.option("--out", type=PATH, metavar="DIR", help="Folder for design.json and the plot tradeoff.png.")
@click.option("--sheet", metavar="NAME", help="The sheet that holds the problem, if PROBLEM is a workbook.")
@click.option("--range", "area", metavar="CELLS", help="The cells that hold it, such as A1:F20.")
@click.option("--json", "as_json", is_flag=True, help="Print the design as JSON, for programs.")
def optimize(
    model: Model,
    model_path: Path,
    problem: Path,
    data: Path | None,
    others: tuple[str, ...],
    out: Path | None,
    sheet: str | None,
    area: str | None,
    as_json: bool,
) -> None:
    """Find the best inputs for MODEL under PROBLEM, a TOML file or a workbook. For example:

    \b
    minimize = "cost"
    constraints = ["water/(cement + slag) <= 0.5", "strength >= 40"]
    [cost]
    cement = 0.12
    slag = 0.07
    [fixed]
    age = 28

    The design stays near the training rows. Its batch weights meet `strength >= 40` with the 95% lower bound, even if
    each is off by 1%, by every fold's formula, and by the nearest real results: the model's rows, or those in DATA.
    With a [co2] table as well, it comes with the trade-off between the two.
    """
    from formulafit.core.settings import pairs
    from formulafit.core.stored.modelfile import load
    from formulafit.design import design_json, design_tables, save_design
    from formulafit.design import optimize as optimized

    paths = pairs(others, "--model")
    design = optimized(model, problem, data, models={n: load(p) for n, p in paths.items()}, sheet=sheet, range=area)
    protected: list[str | Path] = [model_path, problem, *paths.values(), *filter(None, [data])]
    written = save_design(design, out, protect=protected) if out else []
    if as_json:
        click.echo(design_json(design), nl=False)
        return
    for part in design_tables(design):
        show_table(part)
    if written:
        heading("Written")
        say(", ".join(map(str, written)), "  ")
    elif design.tradeoff:
        click.echo("\nFor a plot of the trade-off, add --out DIR.")
