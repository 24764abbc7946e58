"""The child process in which PySR runs."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from formulafit.core.columns import Floats
from formulafit.core.errors import FormulaFitError
from formulafit.plugins.pysr.installation import VARIABLE, interpreter

_LOG_TAIL = 20_000


class Run:
    """A running search, and what it has said so far."""

    def __init__(self, folder: Path, child: "subprocess.Popen[bytes]") -> None:
        self.folder, self.child = folder, child

    def has_ended(self, wait: float) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.child.wait(wait)
        return self.child.returncode is not None

    @property
    def version(self) -> str:
        """PySR's version; empty until its import has succeeded."""
        path = self.folder / "version.txt"
        return path.read_text(encoding="utf-8") if path.exists() else ""

    @property
    def share_done(self) -> float | None:
        counts = re.findall(r"Progress: (\d+) / ([1-9]\d*) total iterations", self._log())
        return int(counts[-1][0]) / int(counts[-1][1]) if counts else None

    @property
    def last_words(self) -> str:
        """The line of the output that best says what went wrong."""
        lines = [line.strip() for line in self._log().splitlines() if line.strip()]
        errors = [line for line in lines if re.match(r"(?:\w+\.)*\w*(?:Error|Exception|ERROR)\b.*:", line)]
        return (errors or lines or [f"exit code {self.child.returncode}"])[-1][:300].rstrip(".")

    def _log(self) -> str:
        with (self.folder / "output.log").open("rb") as log:
            log.seek(max(0, os.fstat(log.fileno()).st_size - _LOG_TAIL))
            return log.read().decode("utf-8", "replace")


@contextlib.contextmanager
def started(folder: Path, request: Mapping[str, Any], x: Floats, y: Floats) -> Iterator[Run]:
    """Start the worker in `folder`. On leaving, it and all that it started are ended."""
    (folder / "request.json").write_text(json.dumps(request), encoding="utf-8")
    np.savez(folder / "table.npz", x=x, y=y)
    # A script's folder leads its import path, so the worker runs from a copy.
    worker = shutil.copy(Path(__file__).with_name("worker.py"), folder)
    threads = dict.fromkeys(("PYTHON_JULIACALL_THREADS", "JULIA_NUM_THREADS"), str(request["threads"]))
    command = [*interpreter(), str(worker)]
    # A relative path is meant from the user's folder, not from the worker's.
    command[0] = str(Path(shutil.which(command[0]) or command[0]).absolute())
    with (folder / "output.log").open("wb") as log:
        try:
            # In a group of its own, it does not see the user's Ctrl-C, and can be ended whole.
            child = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, **threads, "PYTHONUTF8": "1"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise FormulaFitError(f"Cannot start {command[0]} for PySR: {error.strerror}. Check {VARIABLE}.") from None
    try:
        yield Run(folder, child)
    finally:
        _end(child)


def _end(child: "subprocess.Popen[bytes]") -> None:
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    elif child.poll() is None:
        command = ["taskkill", "/F", "/T", "/PID", str(child.pid)]
        subprocess.run(command, capture_output=True, check=False, creationflags=subprocess.CREATE_NO_WINDOW)
    child.wait()
