"""Long work, run so that the spreadsheet never waits past its patience.

Nothing is cut short to meet the wait: the work goes on, and a later call collects it. So a result depends on
its arguments alone, never on the machine's load or on whether the search had to be compiled first.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from formulafit.core.errors import FormulaFitError

T = TypeVar("T")

# Excel shows its "waiting for another application" dialog after about 90 s, and Python may first have to start.
FIRST_WAIT = 55.0
LATER_WAIT = 10.0
# Editing a table again and again must not leave a pile of searches running.
_MAX_RUNNING = 4

# Excel's function wizard calculates at every key press. What is quick or stored comes back, but no long work starts.
in_wizard = ContextVar("in_wizard", default=False)


@dataclass
class Job:
    stop: threading.Event = field(default_factory=threading.Event)
    result: Future[Any] = field(default_factory=Future)
    stage: str = ""

    def progress(self, fraction: float | None, message: str) -> None:
        self.stage = f" ({fraction:.0%} done)" if fraction is not None else f" ({message})" if message else ""

    def run(self, work: Callable[["Job"], Any]) -> None:
        try:
            self.result.set_result(work(self))
        except BaseException as error:
            self.result.set_exception(error)


_jobs: dict[str, Job] = {}


def patiently(key: str, work: Callable[[Job], T]) -> T:
    """The result of `work`, started now or by an earlier call with this key; or an error that says to ask again."""
    if in_wizard.get():
        raise FormulaFitError("Press OK to calculate or, if no dialog is open, Ctrl+Alt+F9.")
    seconds = LATER_WAIT if key in _jobs else FIRST_WAIT
    if key not in _jobs:
        running = [other for other, job in _jobs.items() if not job.result.done()]
        if len(running) >= _MAX_RUNNING:
            _jobs.pop(running[0]).stop.set()
        _jobs[key] = Job()
        threading.Thread(target=_jobs[key].run, args=(work,), daemon=True).start()
    job = _jobs[key]
    if not wait([job.result], seconds).done:
        raise FormulaFitError(
            f"Still working{job.stage}; in a minute, press Ctrl+Alt+F9 (in LibreOffice, Ctrl+Shift+F9) for the result."
        )
    return _jobs.pop(key).result.result()
