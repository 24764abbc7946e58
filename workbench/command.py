"""`formulafit app`."""

import secrets
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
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
    """Open the workbench, on DATA if you give it: a table or a model.json.

    It works offline, and only this computer can reach it. Quit on the page, or Ctrl-C, ends it.
    """
    if not find_spec("nicegui"):
        raise FormulaFitError('The workbench needs NiceGUI. Install it with: pip install "formulafit[app]"')
    import webbrowser

    from formulafit.workbench.sources import Source

    source = None
    if data:
        source = Source.of_cells(sys.stdin.buffer.read()) if str(data) == "-" else Source.of_file(data)
    with listening(port) as listener:
        token = secrets.token_urlsafe(24)
        address = "http://{}:{}/{}/".format(*listener.getsockname(), token)
        if not no_browser:
            # The browser starts while the server loads. Some browsers' commands return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with _as_if_missing("aiohttp", "requests", "tornado"):
            from formulafit.workbench.server import serve

        serve(
            listener,
            token,
            source,
            lambda: click.echo(f"The workbench is at {address}"),
            close_with_page=close_with_page,
        )


@contextmanager
def _as_if_missing(*modules: str) -> Iterator[None]:
    """Socket.IO loads each optional client and server that is installed, which is a fifth of the workbench's start."""
    hidden = [name for name in modules if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


def listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise FormulaFitError(f"Port {port} cannot be used: {cause}. Choose another, or leave out --port.") from None


@hookimpl
def formulafit_commands(cli: click.Group) -> None:
    cli.add_command(app)
