"""Starting the workbench where there is no terminal: as a process of its own, which ends after its page is closed."""

import re
import shlex
import subprocess
import sys
import webbrowser
from contextlib import suppress

import msgspec

from formulafit.addin.cells import Cells
from formulafit.addin.places import home, log_file
from formulafit.core.errors import FormulaFitError

COMMAND = shlex.split("-m formulafit app --no-browser --close-with-page")


class Selection(msgspec.Struct):
    """What `formulafit app -` reads. It goes through a pipe, so that no copy of the table reaches the disk."""

    name: str
    rows: Cells
    first_row: int
    first_column: int


def open_workbench(selection: Selection | None = None) -> None:
    """Return as soon as the browser has the page's address."""
    address = _start(selection)
    if not webbrowser.open(address):
        raise FormulaFitError(f"No browser could be started. Open one yourself, at {address}")


def _start(selection: Selection | None) -> str:
    command = [sys.executable, "-P", "-X", "utf8", *COMMAND, *["-"] * bool(selection)]
    with log_file().open("ab") as log:
        logged = log.tell()
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, cwd=home(),
            start_new_session=True, creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )  # fmt: skip
    assert process.stdin and process.stdout
    # A workbench that cannot start may end before it has read the table.
    with suppress(OSError), process.stdin:
        process.stdin.write(msgspec.json.encode(selection) if selection else b"")
    with process.stdout:
        for line in process.stdout:
            if address := re.search(rb"http://\S+", line):
                return address[0].decode()
    status = process.wait()
    said = log_file().read_bytes()[logged:].decode(errors="replace")
    if refusal := re.search(r"^Error: (.*)", said, re.MULTILINE | re.DOTALL):
        raise FormulaFitError(refusal[1].strip())
    raise FormulaFitError(f"The workbench stopped with exit status {status}. The details are in {log_file()}.")
