"""What the commands print. Results go to standard output, progress to standard error."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from formulafit.cli.spelling import spelled

if TYPE_CHECKING:
    from formulafit.core.family import Progress
    from formulafit.core.wording.tabular import Table


def say(text: str, indent: str = "", hanging: str | None = None) -> None:
    """A paragraph, wrapped for a terminal and left on one line for a file or a pipe."""
    width = min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else sys.maxsize
    hanging = indent if hanging is None else hanging
    wrapper = textwrap.TextWrapper(width, indent, hanging, break_long_words=False, break_on_hyphens=False)
    click.echo(wrapper.fill(spelled(text)))


def heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def table(rows: Sequence[Sequence[str]], *, right: Iterable[int] = ()) -> None:
    """Aligned columns; those numbered in `right` are set to the right. The last one wraps."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    right = set(right)
    for row in rows:
        cells = [
            cell.rjust(w) if i in right else cell.ljust(w) for i, (cell, w) in enumerate(zip(row, widths, strict=True))
        ]
        lead = "  " + "".join(f"{cell}  " for cell in cells[:-1])
        if len(row) - 1 in right or not row[-1]:
            click.echo((lead + cells[-1]).rstrip())
        else:
            say(row[-1], lead, " " * len(lead))


def section(title: str, lines: Iterable[str]) -> None:
    heading(title)
    for line in lines:
        say(line, "  ", "    ")


def show_notes(notes: Sequence[str]) -> None:
    if notes:
        heading("Notes")
    for note in notes:
        say(note, "  - ", "    ")


def show_table(found: Table) -> None:
    section(found.title, found.summary)
    if found.rows:
        table(found.texts(), right=[i for i, numeric in enumerate(found.numeric) if numeric])


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A progress callback that draws a bar on a terminal, and elsewhere prints a line now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    if not console.is_terminal:
        shown: list[object] = [""]

        def log(fraction: float | None, message: str) -> None:
            stage = message if fraction is None else int(fraction * 4)
            if stage != shown[0]:
                shown[0] = stage
                click.echo(message if fraction is None else f"{label} {fraction:4.0%}  {message}", err=True)

        yield log
        return
    columns = BarColumn(24), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    with Progress(TextColumn(label), *columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=None)

        def draw(fraction: float | None, message: str) -> None:
            bar.update(task, description=message, completed=fraction, total=None if fraction is None else 1)

        yield draw
