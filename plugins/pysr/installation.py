"""Whether PySR can run, and with which Python. Nothing here imports it, starts Julia or uses the network."""

import os
import shlex
import shutil
import sys
from importlib.util import find_spec

from formulafit.core.commandline import typed

# A variable, not a setting: settings travel in workbooks and study records, and must not name a program.
VARIABLE = "FORMULAFIT_PYSR_PYTHON"


def interpreter() -> list[str]:
    """The command that starts a Python with PySR."""
    given = os.environ.get(VARIABLE, "").strip()
    if not given or shutil.which(given):
        return [given or sys.executable]
    # POSIX rules would take the backslashes in a Windows path for escapes.
    return [word.strip("\"'") for word in shlex.split(given, posix=False)]


def set_up_advice() -> str:
    return (
        f"With internet access, run `{typed([sys.executable, '-c', 'import pysr'])}` once, which downloads them; "
        f"or set {VARIABLE} to a Python in which PySR works."
    )


def unavailable() -> str | None:
    if os.environ.get(VARIABLE, "").strip():
        try:
            program = interpreter()[0]
        except ValueError:
            return f"{VARIABLE} has a quotation mark that is never closed. Correct it, or unset it."
        if shutil.which(program):
            return None
        return f"{VARIABLE} names {program}, which is not a program. Set it to a Python that has PySR, or unset it."
    if find_spec("pysr") is None:
        return (
            'PySR is not installed. Run `pip install "formulafit[pysr]"`, then `python -c "import pysr"` once, '
            "which downloads Julia and its packages."
        )
    if not _julia_is_set_up():
        return f"PySR is installed, but Julia and its packages are not. {set_up_advice()}"
    return None


def _julia_is_set_up() -> bool:
    """juliapkg, which installs them for PySR, writes its record only after they have all compiled."""
    try:
        from juliapkg.deps import load_meta

        record = load_meta() or {}
    except (ImportError, OSError, ValueError):
        return False
    installed = any(package.get("name") == "SymbolicRegression" for package in record.get("pkgs", ()))
    return installed and shutil.which(record["executable"]) is not None
