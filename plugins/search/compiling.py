"""Compiles a family's kernels into the cache, in processes of their own. Importing this does not load numba.

So a table can be read meanwhile, and a command that fails can exit at once.
"""

import gc
import hashlib
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from multiprocessing import get_context
from pathlib import Path

import platformdirs

from formulafit.core.errors import Interrupted
from formulafit.core.family import Context

from .tuning import Tuning

_MOST_PROCESSES = 4


@cache
def cache_folder(plugins: Path = Path(__file__).parents[1]) -> Path:
    """A folder named for all kernels: numba alone would serve stale code when a callee in another file changes."""
    sources = [(path, path.stat().st_mtime, path.read_bytes()) for path in sorted(plugins.glob("*/kernels/*.py"))]
    key = repr((sys.version, metadata.version("numba"), Tuning.LAYOUT.descr, sources))
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("formulafit"))
    folder = root / "kernels" / hashlib.sha256(key.encode()).hexdigest()[:16]
    with suppress(OSError):  # without the folder, each process compiles for itself
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def _receipt(family: str) -> Path:
    return cache_folder() / f"{family}.ready"


@cache
def warm_up(family: str) -> subprocess.Popen[bytes] | None:
    """Start compiling, unless that is done. The process may outlive this one."""
    if _receipt(family).exists() or os.environ.get("NUMBA_DISABLE_JIT", "0") != "0":
        return None
    null, hidden = subprocess.DEVNULL, getattr(subprocess, "CREATE_NO_WINDOW", 0)
    command = [sys.executable, "-P", "-m", __name__, family]
    return subprocess.Popen(command, stdin=null, stdout=null, stderr=null, start_new_session=True, creationflags=hidden)


def wait_for_kernels(family: str, context: Context) -> None:
    """Return once a family's kernels are loaded. If they have to be compiled, say so, and listen for Ctrl-C."""
    from .kernels.compiler import LOADED, UNITS, load_unit

    needed = [symbol for symbol in list(UNITS) if f".{family}." in symbol and symbol not in LOADED]
    if needed and not _receipt(family).exists() and (process := warm_up(family)):
        context.progress(None, "Compiling the search (first run only, about 20 s)")
        while process.poll() is None:
            if context.cancelled():
                raise Interrupted("Stopped while compiling the search, before any formula was found.")
            time.sleep(0.05)
    for symbol in needed:
        load_unit(symbol)


def _compile(family: str, symbol: str) -> None:
    from llvmlite.binding import add_symbol

    from .kernels.compiler import UNITS, compile_unit

    gc.disable()  # the compiler makes millions of objects, and this process soon ends
    import_module(f"formulafit.plugins.{family}.evolution")
    for callee in UNITS:
        add_symbol(callee, 1)  # nothing runs here, so any address will do
    compile_unit(symbol)


def _compile_all(family: str) -> None:
    from filelock import FileLock

    from .kernels.compiler import UNITS

    import_module(f"formulafit.plugins.{family}.evolution")
    # A forked worker would inherit the lock, and keep it for ever if this process were killed.
    pool = ProcessPoolExecutor(min(os.cpu_count() or 1, _MOST_PROCESSES), get_context("spawn"))
    with FileLock(cache_folder() / "lock"), pool:
        if not _receipt(family).exists():
            list(pool.map(_compile, [family] * len(UNITS), UNITS))
            _receipt(family).touch()


if __name__ == "__main__":
    _compile_all(sys.argv[1])
