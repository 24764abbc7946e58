"""The `formulafit` command."""

import io
import sys
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

import click

from formulafit.cli.spelling import spelled
from formulafit.core.errors import FormulaFitError

# Each is the command of that name in the module of that name. The add-in brings its own through an entry point.
COMMANDS = (
    "demo",
    "inspect",
    "fit",
    "show",
    "predict",
    "export",
    "families",
    "compare",
    "report",
    "formula",
    "recalibrate",
    "calibrate",
    "audit",
    "optimize",
)
_GROUP = "formulafit.commands"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS, *entry_points(group=_GROUP).names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return getattr(import_module(f"formulafit.cli.{cmd_name}"), cmd_name)
        return next((entry.load() for entry in entry_points(group=_GROUP, name=cmd_name)), None)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except FormulaFitError as error:
            raise click.ClickException(spelled(str(error))) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="formulafit")
def formulafit() -> None:
    """Find a short formula for a table of lab results, and export it to Excel, LaTeX and Python.

    Start with `formulafit demo`. Every command has its own --help.
    """


def main() -> None:
    # A Windows pipe uses the local code page, which lacks Greek letters and more.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    formulafit(prog_name="formulafit")
