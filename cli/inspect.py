"""The `inspect` command."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from formulafit.cli.options import flags
from formulafit.cli.spelling import spelled
from formulafit.core.reading import ReadOptions
from formulafit.core.wording.messages import some

if TYPE_CHECKING:
    from formulafit.tables.inspection import ColumnProfile, Profile

_SHOWN = 5


def _name(header: str) -> str:
    return " ".join(header.split())


def _range(column: ColumnProfile) -> str:
    if column.type == "category" and column.levels:
        return some(list(column.levels), _SHOWN, total=column.distinct)
    if column.min is None:
        return f"{column.distinct:,} different" if column.distinct else ""
    return f"{column.min:.6g} to {column.max:.6g}"


def _print_columns(found: Profile) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    titles = ("Column", "Type", "Unit", "Range", "Missing", "Use")
    columns = (Column(t, justify="right" if t == "Missing" else "left", overflow="fold") for t in titles)
    table = Table(*columns, box=None, pad_edge=False)
    for column in found.columns:
        use = f"left out: {column.reason}" if column.reason else column.role
        cells = (_name(column.header), column.type, column.unit, _range(column), f"{column.missing:,}", use)
        table.add_row(*map(Text, cells), style="dim" if column.reason else None)
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(table)


def _layout(found: Profile) -> Iterator[str]:
    from formulafit.core.wording.notes import counted, name_rows

    form = f"sheet {found.sheet!r}" if found.sheet else found.form
    yield f"{Path(found.source).name}: {form}" + (f", in {found.encoding}" if found.encoding else "")
    yield f"Header: {name_rows(found.header_rows) if found.header_rows else 'none'}"
    yield (
        f"Data: {counted(found.rows, 'row')} ({found.first_data_row} to {found.last_data_row}), "
        f"{found.complete_rows:,} of them complete; {counted(len(found.columns), 'column')}"
    )
    if found.target and found.target_assumed:
        yield f"Target: taken to be {_name(found.target)!r}; --target names another"


def _findings(found: Profile) -> dict[str, list[str]]:
    sets = [" = ".join(map(str, rows[:_SHOWN])) + " = ..." * (len(rows) > _SHOWN) for rows in found.duplicates]
    repeats = "1 row repeats" if found.duplicate_rows == 1 else f"{found.duplicate_rows:,} rows repeat"
    collinear = [f"{_name(pair.columns[0])} and {_name(pair.columns[1])}: r = {pair.r:.3f}" for pair in found.collinear]
    if len(collinear) > 2 * _SHOWN:
        collinear[2 * _SHOWN :] = ["...; --json lists more pairs"]
    if found.inflation:
        names = ", ".join(map(_name, found.inflation))
        collinear.append(f"Nearly a weighted sum of the other inputs (VIF over 10): {names}")
    return {
        "Duplicates": [f"{repeats} an earlier one: rows {'; '.join(sets[:_SHOWN])}{'; ...' * (len(sets) > _SHOWN)}"]
        if sets
        else [],
        "Groups": [found.groups.description] if found.groups else [],
        "Suspected outliers": [
            f"{_name(column.header)}: "
            + some([f"{far.value:g} (row {far.row})" for far in column.outliers], _SHOWN, total=column.outlier_count)
            for column in found.columns
            if column.outliers
        ],
        "Collinear columns": collinear,
    }


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@click.option("--target", metavar="COL", help="The column to predict. Default: the last measured one.")
@flags(reading=ReadOptions)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
def inspect(data: Path, target: str | None, reading: ReadOptions, as_json: bool) -> None:
    """Show how a table is read, before you fit it.

    Lists the header, each column's type, unit, range and missing values, and any duplicate rows, groups,
    suspected outliers and collinear columns.
    """
    from formulafit.tables import inspection

    found = inspection.inspect(data, target, **vars(reading))
    found = replace(found, notes=tuple(map(spelled, found.notes)), ambiguities=tuple(map(spelled, found.ambiguities)))
    if as_json:
        click.echo(json.dumps(found.to_dict(), indent=2))
        return
    click.echo("\n".join(_layout(found)) + "\n")
    _print_columns(found)
    click.echo()
    remarks = {"Notes": list(found.notes), "To settle before a fit": list(found.ambiguities)}
    for title, lines in (_findings(found) | {title: lines for title, lines in remarks.items() if lines}).items():
        click.echo("\n  ".join([f"{title}:", *lines]) if lines else f"{title}: none")
