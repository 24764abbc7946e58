"""What `doctor` finds, and the checks that do not depend on the host."""

import subprocess
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from formulafit.addin.cells import FAILURE, Caller
from formulafit.addin.libreoffice.extension import worker_command
from formulafit.addin.places import home, log_file
from formulafit.core.host import host


class Check(NamedTuple):
    """A finding. If it has a cure, something is wrong."""

    finding: str
    cure: str = ""

    def __str__(self) -> str:
        return f"PROBLEM  {self.finding}\n         {self.cure}" if self.cure else f"ok       {self.finding}"


def python_checks() -> Iterator[Check]:
    try:
        home().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home()).close()
    except OSError as error:
        yield Check(f"{home()} cannot be written: {error.strerror}.", "Set FORMULAFIT_HOME to a folder of your own.")
        return
    yield Check(f"Trained models and the log are kept in {home()}.")
    request = msgspec.json.encode(["FF_FAMILIES", [], Caller()]) + b"\n"
    answer = subprocess.run(worker_command(), input=request, capture_output=True, check=False)
    if answer.stdout.startswith(b"[[") and FAILURE.encode() not in answer.stdout[:20]:
        yield Check(f"The worksheet functions run in {worker_command()[0]}.")
    else:
        cause = (answer.stderr or answer.stdout).decode(errors="replace").strip().rpartition("\n")[2]
        yield Check(
            f"The worksheet functions do not run: {cause or f'see {log_file()}'}",
            "Install formulafit again in this Python.",
        )
    for name, reason in host().broken.items():
        yield Check(f"The plugin {name} failed to load: {reason}.", "Upgrade or uninstall it.")
