"""The `formulafit` command."""

import gc
import io
import sys
from functools import cache
from importlib import import_module
from typing import Any

import click

from formulafit.cli.spelling import spelled
from formulafit.core import hookspecs
from formulafit.core.errors import FormulaFitError

# Each is the command of that name in the module of that name.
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
    "check",
    "tidy",
    "recalibrate",
    "calibrate",
    "safety",
    "anova",
    "audit",
    "optimize",
)
# These hold families, exporters and reviews but no commands, so --help need not wait for them.
_BELOW_COMMANDS = ("formulafit.plugins.", "formulafit.exporters.", "formulafit.analysis.")


@cache
def plugin_commands() -> dict[str, click.Command]:
    """The commands that plugins add. One that fails, or takes a name in use, is named and left out."""
    found: dict[str, click.Command] = {}
    for entry in hookspecs.installed():
        if entry.module.startswith(_BELOW_COMMANDS):
            continue
        plugins, offered = hookspecs.new_registry(), click.Group()
        try:
            plugins.register(entry.load())
            plugins.hook.formulafit_commands(cli=offered)
            if taken := offered.commands.keys() & {*COMMANDS, *found}:
                raise ValueError(f"there already is a command {min(taken)!r}")
            found |= offered.commands
        except (Exception, SystemExit) as error:
            click.echo(f"The plugin {entry.name} failed to load ({type(error).__name__}: {error}).", err=True)
    return found


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS, *plugin_commands()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return getattr(import_module(f"formulafit.cli.{cmd_name}"), cmd_name)
        return plugin_commands().get(cmd_name)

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
    # Imports make millions of objects that all stay, and collecting among them takes a tenth of a command's time.
    gc.set_threshold(200_000)
    formulafit(prog_name="formulafit")
