"""`formulafit fit`."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from formulafit.cli.display import heading, progress_bar, say
from formulafit.cli.options import PATH, ListingCommand, constraint_options, list_option
from formulafit.cli.reading import reading_options

if TYPE_CHECKING:
    from formulafit.core.model import Model


@click.command(cls=ListingCommand, short_help="Find a formula for a table, and export it.")
@click.argument("data", type=PATH)
@click.option(
    "--target",
    "targets",
    multiple=True,
    required=True,
    metavar="COL",
    help="The column to predict. Repeat it for one model each.",
)
@click.option("--out", required=True, type=PATH, metavar="DIR", help="Folder for model.json, .xlsx, .tex and .py.")
@list_option("--inputs", "Use just these columns. By default all are used but identifiers, dates and the like.")
@list_option("--drop", "Leave these columns out.")
@click.option("--family", metavar="NAME", help="The kind of formula; gp by default. See `formulafit families`.")
@list_option("--set", "The family's settings.", "KEY=VALUE", "settings")
@click.option(
    "--max-size", type=int, metavar="N", help="Hard cap on operators + variables + constants; 60 for searches."
)
@click.option("--seconds", type=float, metavar="S", help="Search for this long, instead of a fixed amount of work.")
@click.option("--work", type=int, metavar="N", help="The search's budget as a count; repeats a timed run exactly.")
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same split and formula; 0 by default.")
@click.option("--jobs", type=int, metavar="N", help="Cores to use; all by default. The result does not depend on it.")
@click.option("--test-fraction", type=float, metavar="F", help="Share of rows held out for the test; 0.2 by default.")
@click.option(
    "--group-by", metavar="auto|none|COL", help="Rows that stay on one side of the split. auto finds repeated mixes."
)
@click.option("--split-by", metavar="COL", help="A column that says train or test, instead of a random split.")
@click.option("--fill", is_flag=True, help="Fill blank inputs with the training mean, instead of dropping the rows.")
@click.option("--digits", metavar="auto|full|N", help="Significant digits of fitted constants.")
@constraint_options
@list_option("--symbol", "Short names for the equation.", "COL=NAME", "symbols")
@list_option("--unit", "Units that the headers do not give.", "COL=UNIT", "units")
@click.option("--no-rows", is_flag=True, help="Keep the table's rows out of model.json and model.xlsx.")
@reading_options
def fit(data: Path, targets: tuple[str, ...], out: Path, reading: dict[str, Any], **options: Any) -> None:
    """Find a formula for one column of DATA, a CSV file or a workbook, and export it.

    A column can be named by any unambiguous start of its header. Ctrl-C ends a search early and keeps the
    best formula so far.

    \b
    formulafit fit mixes.xlsx --target strength --out result
    formulafit fit mixes.csv --target strength --family m5p --set min_instances=30 --out tree
    """
    from formulafit.core.settings import pairs
    from formulafit.core.table import read_table

    for name, flag in (("settings", "--set"), ("symbols", "--symbol"), ("units", "--unit")):
        options[name] = pairs(options[name], flag)
    given = {name: value for name, value in options.items() if value is not None and value != ()}
    fit_and_save(read_table(data, **reading), targets, out, **given)


def fit_and_save(table: Any, targets: tuple[str, ...], out: Path, *, no_rows: bool = False, **options: Any) -> None:
    from formulafit.core.files import check_writable
    from formulafit.core.table import describe_headers, find_target
    from formulafit.fitting.workflow import fit as fit_models
    from formulafit.storing.folder import standard_paths

    headers = list(dict.fromkeys(find_target(table, name) for name in targets))
    folders = dict.fromkeys(headers, out)
    if len(headers) > 1:
        symbols = [column.symbol for column in describe_headers(headers)]
        # D and d would be one folder on Windows and macOS.
        if len({symbol.casefold() for symbol in symbols}) < len(symbols):
            symbols = [f"{number}_{symbol}" for number, symbol in enumerate(symbols, 1)]
        folders = {header: out / symbol for header, symbol in zip(headers, symbols, strict=True)}
    paths = [path for folder in folders.values() for path in standard_paths(folder).values()]
    check_writable(paths, protect=[table.attrs["source"]])
    with progress_bar("Searching") as progress:
        models = fit_models(table, headers, progress=progress, **options)
    # A folder that cannot be written must not cost the other targets' fits.
    with ExitStack() as saves:
        for header, model in reversed(models.items()):
            saves.callback(save_and_show, model.without_rows() if no_rows else model, folders[header])
    if skipped := [header for header in headers if header not in models]:
        say(f"Stopped before fitting {', '.join(skipped)}.")


def save_and_show(model: Model, folder: Path) -> None:
    from formulafit.cli.summary import show_model
    from formulafit.storing.folder import save_all

    # The files come first, so that a closed pipe or a second Ctrl-C cannot cost the fit.
    try:
        written = save_all(model, folder)
    finally:
        show_model(model)
    heading("Written")
    say(", ".join(map(str, written)), "  ")
    if model.data is not None:
        say("model.json and model.xlsx hold the table's rows. To share the formula alone, use --no-rows.", "  ")
