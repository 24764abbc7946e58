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
        except FormulaFitError as error:
            self.error = error.args[0]
        except Exception as error:
            logging.getLogger(__name__).exception(self.label)
            self.error = f"{self.label} failed ({type(error).__name__}: {error}). Please tell formulafit's authors."

        def finish() -> None:
            self.running = False
            done(self)

        with suppress(RuntimeError):  # the workbench has ended
            loop.call_soon_threadsafe(finish)
