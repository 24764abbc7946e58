"""The life of the workbench's process: its address, its tabs, its folder and its end."""

import asyncio
import secrets
import shutil
import signal
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from filelock import FileLock
from nicegui import Client, app, ui

from formulafit.workbench import page, warming
from formulafit.workbench.guard import Guard
from formulafit.workbench.sources import Source
from formulafit.workbench.work import RESULTS, Work

# Long enough to reopen a tab that was closed by mistake.
LINGER_SECONDS = 300
# For every tab to say that it has ended.
_FAREWELL_SECONDS = 0.5
_PREFIX = "formulafit-workbench-"


class Tabs:
    """Each browser tab's work, which outlives a reload."""

    def __init__(self, folder: Path, first: Source | None) -> None:
        self.folder, self._first = folder, first
        self._works: dict[str, tuple[Work, Client, str | None]] = {}

    def work_of(self, client: Client) -> Work:
        """A tab that the browser put to sleep comes back as a copy, like a duplicated one whose original is gone."""
        key = app.storage.tab.get("work")
        work, earlier, tab = self._works.get(key or "", (None, client, None))
        if work is None or (tab != client.tab_id and earlier.has_socket_connection):
            key = app.storage.tab["work"] = secrets.token_hex(8)
            work = Work(self.folder)
            if self._first:
                work.open(self._first)
        self._works[str(key)] = work, client, client.tab_id
        return work

    async def until_deserted(self) -> None:
        """It counts its own turns and not the clock, which runs on while a laptop sleeps."""
        idle = 0
        while idle < LINGER_SECONDS:
            await asyncio.sleep(1)
            in_use = any(client.has_socket_connection or work.is_busy for work, client, _ in self._works.values())
            idle = 0 if in_use else idle + 1

    def close(self) -> None:
        for work, *_ in self._works.values():
            work.close()


def serve(
    listener: socket.socket, token: str, first: Source | None, ready: Callable[[], None], *, close_with_page: bool
) -> None:
    """Run until Quit or a signal. `first` is opened in every new tab."""
    with _own_folder() as folder:
        tabs, outer = Tabs(folder, first), FastAPI()
        guarded = Guard(outer, listener.getsockname()[1], token)
        # uvicorn's own logging needs a console, and Windows's Start menu gives none.
        config = uvicorn.Config(
            guarded, ws="wsproto", log_config=None, proxy_headers=False, timeout_graceful_shutdown=2
        )
        server, ending = uvicorn.Server(config), asyncio.Event()

        def end(*_: object) -> None:
            server.should_exit = True

        async def end_when_told() -> None:
            await ending.wait()
            await asyncio.sleep(_FAREWELL_SECONDS)
            end()

        @ui.page("/")
        async def index(client: Client) -> None:
            page.prepare()
            await client.connected()
            if client.has_socket_connection:
                page.show(tabs.work_of(client), ending)
                ui.timer(0.5, warming.begin, once=True)

        async def started() -> None:
            ready()
            if close_with_page:
                await tabs.until_deserted()
                end()

        (folder / RESULTS).mkdir()
        app.add_static_files(f"/{RESULTS}", folder / RESULTS, max_cache_age=0)
        app.on_startup(started)
        app.on_startup(end_when_told)
        ui.run_with(
            outer, mount_path=f"/{token}", title="formulafit", favicon=page.ICON,
            language="en-US", tailwind=False, reconnect_timeout=30, binding_refresh_interval=None,
            gzip_middleware_factory=None, show_welcome_message=False,
        )  # fmt: skip
        # uvicorn raises a signal again once it has stopped, which by default would skip the clearing up.
        for number in signal.Signals:
            if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
                signal.signal(number, end)
        try:
            server.run([listener])
        finally:
            warming.finish()
            tabs.close()


def clear_abandoned() -> None:
    """Delete the folder of any workbench that was killed."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            with FileLock(folder / "lock", blocking=False):
                pass
            shutil.rmtree(folder)


@contextmanager
def _own_folder() -> Iterator[Path]:
    """A private folder for uploads, results and every other temporary file, such as a half-written report."""
    clear_abandoned()
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name, FileLock(Path(name, "lock")):
        usual, tempfile.tempdir = tempfile.tempdir, name
        try:
            yield Path(name)
        finally:
            tempfile.tempdir = usual
