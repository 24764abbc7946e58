"""The Windows half of wine_com_check.sh. It calls the functions as the add-in's VBA does."""

import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

import pythoncom
from win32com.client import VARIANT

from formulafit.addin.arguments import Kind
from formulafit.addin.block import from_blocks
from formulafit.addin.cells import FAILURE
from formulafit.addin.excel import server, xlam
from formulafit.addin.functions import FUNCTIONS, call
from formulafit.core.errors import FormulaFitError
from formulafit.tables.demo import DEMO_FILE

FOLDER = Path(tempfile.mkdtemp())


def started(program="python.exe", session=0):
    # Another command gets another class id, as another Excel would. Wine never frees that of an ended server.
    return server.started(xlam.server_command(str(Path(sys.executable).with_name(program))) + " " * session)


def timed(label, action):
    start = time.perf_counter()
    result = action()
    print(f"{label}: {time.perf_counter() - start:.2f} s")
    return result


def command(action):
    result = subprocess.run([sys.executable, "-m", "formulafit", "addin", action], capture_output=True, text=True)
    print(result.stdout + result.stderr, end="")
    return result.returncode


def every_function(udf, table):
    old, new = table[:700], [table[0], *table[700:]]
    block = timed("FF_TRAIN m5p", lambda: udf("FF_TRAIN", old, "strength", "m5p"))
    (model,) = from_blocks(block)
    problem = [["input", "cost", "fixed"], ["cement", 0.1, None], ["age", None, 28.0], ["minimize", "cost", None]]
    special = {
        "FF_TRAIN": (old, "strength", "m5p"),
        "FF_MODEL": ("A / B^(water/cement)", table, "strength", "A=100; B=8"),
        "FF_OPTIMIZE": (block, [*problem, ["requirement", "strength >= 30", None]]),
        "FF_TIDY": (block, old),
        "FF_ANOVA": (udf("FF_TRAIN", old, "strength", "linear"),),
        "FF_LOAD": (str(model.save(FOLDER / "model.json")),),
    }
    for name, function in FUNCTIONS.items():
        needed = [argument.kind for argument in function.arguments if not argument.optional]
        values = special.get(name) or [block if kind is Kind.MODEL else new for kind in needed]
        result = timed(name, lambda name=name, values=values: patiently(udf, name, *values))
        assert not str(result[0][0]).startswith(FAILURE), result
        assert result == patiently(lambda name, *values: call(name, values), name, *values), f"{name} differs"
    assert [cell for (cell,) in udf("FF_PREDICT", block, table)] == model.predict(DEMO_FILE).tolist()
    # pywin32 can send only one error value, whatever code it is given. The server must not take it for a number.
    error = [table[0], [VARIANT(pythoncom.VT_ERROR, 0), *table[1][1:]], table[2]]
    assert (result := udf("FF_PREDICT", block, error))[0] == ["#N/A"], result
    times = timeit.repeat(lambda: udf("FF_PREDICT", block, table[:2]), number=1, repeat=30)
    print(f"One-row FF_PREDICT through COM, median: {statistics.median(times) * 1000:.1f} ms")


def patiently(udf, *given):
    for _ in range(90):
        if "Still working" not in str((result := udf(*given))[0][0]):
            break
    return result


def main():
    os.environ["FORMULAFIT_HOME"] = str(FOLDER / "home")
    os.environ["NUMBA_CACHE_DIR"] = str(FOLDER / "cache")
    # Excel's current folder is often the open workbook's. Nothing in it may be imported.
    for module in ("xlwings", "formulafit", "numpy"):
        (FOLDER / f"{module}.py").write_text("raise SystemExit('imported from the current folder')")
    headers, *rows = csv.reader(DEMO_FILE.read_text(encoding="utf-8").splitlines())
    table = [headers, *(list(map(float, row)) for row in rows)]
    try:
        with started("absent.exe"):
            raise AssertionError("A program that is not there was started")
    except FormulaFitError as error:
        print(f"A failed start says: {error}")
    with chdir(FOLDER), started() as udf:
        every_function(udf, table)

    # pythonw has no console and no standard streams, and must still compile the search in processes of its own.
    search = "FF_TRAIN", table, "strength", "gp", "seconds=2"
    with started("pythonw.exe") as udf:
        first = timed("FF_TRAIN gp in pythonw, with compiling", lambda: patiently(udf, *search))
    assert from_blocks(first) and any(FOLDER.glob("cache/kernels/*/gp.ready")), first
    with started(session=1) as udf:
        assert timed("FF_TRAIN gp, stored", lambda: udf(*search)) == first

    assert [command(action) for action in ("install", "doctor", "remove", "doctor")] == [0, 0, 0, 1]
    print(f"All {len(FUNCTIONS)} functions answered through xlwings {version('xlwings')}'s DLL and COM server.")


if __name__ == "__main__":
    main()
