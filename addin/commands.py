"""`formulafit addin`: build, install, remove and check the spreadsheet add-in."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import click

import formulafit
from formulafit.core.hookspecs import hookimpl

_HOSTS = click.Choice(["excel", "libreoffice"], case_sensitive=False)
_host_option = click.option(
    "--host",
    type=_HOSTS,
    default="excel" if sys.platform in ("win32", "darwin") else "libreoffice",
    show_default=True,
    help="The spreadsheet program.",
)


def _installation(host: str) -> ModuleType:
    """The host's module with `FILE_NAME`, `build`, `install`, `remove` and `checks`."""
    return import_module(f"formulafit.addin.{host}.installation")


@click.group()
def addin() -> None:
    """Install the add-in for Excel or LibreOffice Calc."""


@hookimpl
def formulafit_commands(cli: click.Group) -> None:
    cli.add_command(addin)


@addin.command(short_help="Build the add-in and an example workbook.")
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="Folder for the files.")
@click.option("--host", type=_HOSTS, default="excel", show_default=True, help="The spreadsheet program.")
def build(out: Path, host: str) -> None:
    """Build the add-in and an example workbook, without installing anything.

    The add-in runs this Python, so build it on the computer that will use it.
    """
    from formulafit.addin.example import write_example
    from formulafit.core.saving.files import write_file

    installation = _installation(host)
    click.echo(f"Wrote {write_file(out / installation.FILE_NAME, installation.build())}")
    click.echo(f"To see every function at work, open {write_example(out)}")


@addin.command()
@_host_option
def install(host: str) -> None:
    """Build the add-in for this Python and put it in place."""
    from formulafit.addin.example import write_example
    from formulafit.addin.places import home
    from formulafit.fitting.options import FitOptions

    for line in _installation(host).install():
        click.echo(line)
    formulafit.families()[FitOptions.family].warm_up()  # so that the first FF_TRAIN need not wait
    click.echo(f"To see every function at work, open {write_example(home() / 'example')}")


@addin.command()
@_host_option
def remove(host: str) -> None:
    """Take the add-in out again. Your workbooks and trained models stay."""
    from formulafit.addin.places import home

    for line in _installation(host).remove():
        click.echo(line)
    if home().exists():
        click.echo(f"Trained models and the example stay in {home()}. Delete that folder to be rid of them.")


@addin.command()
@_host_option
def doctor(host: str) -> None:
    """Say what is wrong with the add-in, and how to mend it."""
    from itertools import chain

    from formulafit.addin.checks import python_checks

    problems = 0
    for check in chain(python_checks(), _installation(host).checks()):
        click.echo(str(check))
        problems += bool(check.cure)
    if problems:
        sys.exit(1)
