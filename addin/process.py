"""The Python process that a spreadsheet starts."""

import os
import sys
from pathlib import Path

from formulafit.addin.places import home, log_file

_MAX_LOG_BYTES = 2**20


def settle_in() -> None:
    """Leave the host's current folder, which may be a stranger's, and send all output to the log."""
    os.environ["PYTHONSAFEPATH"] = "1"
    # A conda environment that was not activated does not find its own DLLs.
    if sys.platform == "win32" and (libraries := Path(sys.base_prefix, "Library", "bin")).is_dir():
        os.environ["PATH"] = f"{libraries}{os.pathsep}{os.environ.get('PATH', '')}"
    # Nor does PySR find the Julia that was set up while it was.
    if Path(sys.prefix, "conda-meta").is_dir():
        os.environ["CONDA_PREFIX"] = sys.prefix
    path = log_file()
    os.chdir(home())
    log = path.open("w" if path.exists() and path.stat().st_size > _MAX_LOG_BYTES else "a", 1, "utf-8", "replace")
    for stream in (1, 2):
        os.dup2(log.fileno(), stream)
    sys.stdout = sys.stderr = log
