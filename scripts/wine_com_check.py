"""The Windows half of wine_com_check.sh. It does what the add-in's VBA does, with ctypes and pywin32 for VBA."""

import csv
import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import pythoncom
from win32com.client import VARIANT, dynamic

from formulafit.addin.block import from_blocks
from formulafit.addin.cells import FAILURE
from formulafit.addin.excel import xlam
from formulafit.addin.functions import FUNCTIONS, call
from formulafit.tables.demo import DEMO_FILE

FOLDER = Path(tempfile.mkdtemp())
FACTS = (str(FOLDER), ",", ".", 1.0)


class Variant(ctypes.Structure):
    _fields_ = [("type", ctypes.c_ushort), ("reserved", ctypes.c_ushort * 3), ("value", ctypes.c_void_p * 2)]


def activate(mode, session=0):
    """The DLL's entry point: 1 starts or finds the server, and -1 ends it."""
    dll = ctypes.WinDLL(str(xlam.dll_folder() / f"xlwings64-{version('xlwings')}.dll"))
    result = Variant()
    # Another command gets another class id, as another Excel would. Wine never frees that of an ended server.
    line = xlam.server_command(sys.executable) + " " * session
    if dll.XLPyDLLActivateAuto(ctypes.byref(result), line.encode("mbcs"), mode):
        sys.exit(ctypes.wstring_at(result.value[0]))
    return mode == 1 and dynamic.DumbDispatch(pythoncom.ObjectFromAddress(result.value[0], pythoncom.IID_IDispatch))


def udf(server, name, *values):
    values += (None,) * (len(FUNCTIONS[name].arguments) - len(values))
    # Each range stays an array of its own within the list of arguments, as in VBA.
    array = pythoncom.VT_ARRAY | pythoncom.VT_VARIANT
    sent = [VARIANT(array, value) if isinstance(value, list | tuple) else value for value in (*values, FACTS)]
    method = server._oleobj_.GetIDsOfNames("CallUDF")
    result = server._oleobj_.Invoke(
        method, 0, pythoncom.DISPATCH_METHOD, True, "formulafit.addin.excel.udfs", name, sent
    )
    result = result if isinstance(result, tuple) else (result,)
    return [list(row) for row in (result if isinstance(result[0], tuple) else [result])]


def timed(label, action):
    start = time.perf_counter()
    result = action()
    print(f"{label}: {time.perf_counter() - start:.2f} s")
    return result


def command(action):
    result = subprocess.run([sys.executable, "-m", "formulafit", "addin", action], capture_output=True, text=True)
    print(result.stdout + result.stderr, end="")
    return result.returncode


def main():
    os.environ["FORMULAFIT_HOME"] = str(FOLDER / "home")
    # Excel's current folder is often the open workbook's. Nothing in it may be imported.
    for module in ("xlwings", "formulafit", "numpy"):
        (FOLDER / f"{module}.py").write_text("raise SystemExit('imported from the current folder')")
    headers, *rows = csv.reader(DEMO_FILE.read_text(encoding="utf-8").splitlines())
    table = [headers, *(list(map(float, row)) for row in rows)]
    here = Path.cwd()
    os.chdir(FOLDER)
    server = timed("Starting the server", lambda: activate(1))
    os.chdir(here)

    block = timed("FF_TRAIN m5p", lambda: udf(server, "FF_TRAIN", table, "strength", "m5p"))
    (model,) = from_blocks(block)
    problem = [["input", "cost", "fixed"], ["cement", 0.1, None], ["age", None, 28.0], ["minimize", "cost", None]]
    arguments = {
        **dict.fromkeys(FUNCTIONS, (block,)),
        **dict.fromkeys(["FF_PREDICT", "FF_LEAF", "FF_IN_RANGE", "FF_INTERVAL"], (block, table)),
        "FF_TRAIN": (table, "strength", "m5p"),
        "FF_MODEL": ("A / B^(water/cement)", table, "strength", "A=100; B=8"),
        "FF_OPTIMIZE": (block, [*problem, ["requirement", "strength >= 30", None]]),
        "FF_LOAD": (str(model.save(FOLDER / "model.json")),),
        "FF_FAMILIES": (),
    }
    for name, values in arguments.items():
        result = timed(name, lambda name=name, values=values: udf(server, name, *values))
        assert not str(result[0][0]).startswith(FAILURE), result
        assert result == call(name, values), f"{name} differs from a direct call"
    assert [cell for (cell,) in udf(server, "FF_PREDICT", block, table)] == model.predict(DEMO_FILE).tolist()
    # pywin32 can send only one error value, whatever code it is given. The server must not take it for a number.
    error = [headers, [VARIANT(pythoncom.VT_ERROR, 0), *table[1][1:]], table[2]]
    assert (result := udf(server, "FF_PREDICT", block, error))[0] == ["#N/A"], result

    times = []
    for _ in range(30):
        start = time.perf_counter()
        udf(server, "FF_PREDICT", block, table[:2])
        times.append(time.perf_counter() - start)
    print(f"One-row FF_PREDICT through COM, median: {statistics.median(times) * 1000:.1f} ms")

    search = "FF_TRAIN", table, "strength", "gp", "seconds=2"
    for _ in range(60):
        first = timed("FF_TRAIN gp", lambda: udf(server, *search))
        if "Still working" not in first[0][0]:
            break
    assert from_blocks(first), first
    activate(-1)
    server = timed("Starting a second server", lambda: activate(1, session=1))
    assert timed("FF_TRAIN gp, stored", lambda: udf(server, *search)) == first
    activate(-1, session=1)

    assert [command(action) for action in ("install", "doctor", "remove", "doctor")] == [0, 0, 0, 1]
    print(f"All {len(arguments)} functions answered through xlwings {version('xlwings')}'s DLL and COM server.")


if __name__ == "__main__":
    main()
