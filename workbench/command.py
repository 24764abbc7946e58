"""`formulafit app`."""

import sys
from importlib.util import find_spec
from pathlib import Path

import click

from formulafit.core.errors import FormulaFitError
from formulafit.core.hookspecs import hookimpl


@click.command(short_help="Open the workbench: the whole product as a page in your browser.")
@click.argument("data", type=click.Path(path_type=Path, allow_dash=True), required=False)
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@click.option("--close-with-page", is_flag=True, help="End a few minutes after the last tab closes.")
def app(data: Path | None, port: int, no_browser: bool, close_with_page: bool) -> None:
    """Open the workbench, on the table or saved model DATA if you give one.

    It works offline, and only this computer can reach it. Quit on the page, or Ctrl-C, ends it.
    """
    if not find_spec("nicegui"):
        raise FormulaFitError('The workbench needs NiceGUI. Install it with: pip install "formulafit[app]"')
    from formulafit.workbench.server import serve
    from formulafit.workbench.sources import Source

    def announce(address: str) -> None:
        click.echo(f"The workbench is at {address}")
        if not no_browser:
            import threading
            import webbrowser

            # Some browsers' commands return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    source = data and (Source.of_cells(sys.stdin.buffer.read()) if str(data) == "-" else Source.of_file(data))
    serve(source, port, announce, close_with_page=close_with_page)


@hookimpl
def formulafit_commands(cli: click.Group) -> None:
    cli.add_command(app)
