"""`formulafit fit`."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path

import click

import formulafit
from formulafit.cli.display import progress_bar, say, show_table
from formulafit.cli.options import PATH, command, flags, out_option
from formulafit.cli.results import check_folders, save_and_show
from formulafit.core.reading import ReadOptions
from formulafit.fitting.options import FitOptions, Sharing


@command("Find a formula for a table, and export it.")
@click.argument("data", type=PATH)
@click.option(
    "--target", "targets", multiple=True, required=True, metavar="COL", help="The column to predict. May be repeated."
)
@out_option("Folder for model.json, .xlsx, .tex and .py.", required=True)
@flags(options=FitOptions, sharing=Sharing, reading=ReadOptions)
def fit(
    data: Path, targets: tuple[str, ...], out: Path, options: FitOptions, sharing: Sharing, reading: ReadOptions
) -> None:
    """Find a formula for one column of DATA, a CSV file or a workbook, and export it.

    A column can be named by any unambiguous start of its header. Ctrl-C ends a search early and keeps the
    best formula so far.

    \b
    formulafit fit mixes.xlsx --target strength --out result
    formulafit fit mixes.csv --target strength --family m5p --set min_instances=30 --out tree
    """
    from formulafit.core.host import host
    from formulafit.core.table import load_table
    from formulafit.core.wording.joint import joint_table
    from formulafit.core.wording.models import naming
    from formulafit.storing.folder import target_folders

    host().family(options.family).warm_up()
    table = load_table(data, reading)
    headers = table.targets(targets)
    folders = target_folders(out, headers)
    check_folders(folders.values(), data)
    with progress_bar("Searching") as progress:
        models = formulafit.fit(table, headers, progress=progress, **vars(options))
    # A folder that cannot be written must not cost the other targets' fits.
    with ExitStack() as saves:
        for header, model in reversed(models.items()):
            saves.callback(save_and_show, model, folders[header], sharing)
    if len(models) > 1:
        show_table(joint_table([(naming(model.family).title, model) for model in models.values()]))
    if skipped := [header for header in headers if header not in models]:
        say(f"Stopped before fitting {', '.join(skipped)}.")
