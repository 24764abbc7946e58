"""Work that runs beside the page, so that the page never waits and a reload does not end it."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model


def explained(error: Exception, doing: str) -> str:
    """An error's own message if it is meant for users. Any other is logged too."""
    if isinstance(error, FormulaFitError):
        return error.args[0]
    logging.getLogger(__name__).error(doing, exc_info=error)
    return f"{doing} failed ({type(error).__name__}: {error}). Please tell formulafit's authors."


class Job:
    """`task` runs in a thread. Then `done` runs with the page's own code, and finds a `result` or an `error`."""

    def __init__(self, label: str, task: Callable[["Job"], Any], done: Callable[["Job"], None]) -> None:
        self.label, self.message, self.error, self.running = label, "", "", True
        self.fraction: float | None = None
        self.draft: Model | None = None
        self.result: Any = None
        self.stop, self.began = threading.Event(), time.monotonic()
        self.thread = threading.Thread(target=self._run, args=(task, done, asyncio.get_running_loop()), daemon=True)
        self.thread.start()

    def progress(self, fraction: float | None, message: str) -> None:
        self.fraction, self.message = fraction, message

    def preview(self, draft: Model) -> None:
        self.draft = draft

    def _run(
        self, task: Callable[["Job"], Any], done: Callable[["Job"], None], loop: asyncio.AbstractEventLoop
    ) -> None:
        try:
            self.result = task(self)
        except Exception as error:
            self.error = explained(error, self.label)

        def finish() -> None:
            self.running = False
            done(self)

        with suppress(RuntimeError):  # the workbench has ended
            loop.call_soon_threadsafe(finish)
