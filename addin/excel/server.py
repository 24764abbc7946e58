"""Calling the worksheet functions as the add-in's VBA does on Windows: through xlwings' DLL and COM server."""

import ctypes
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from formulafit.addin.cells import as_rows
from formulafit.addin.excel.xlam import UDFS, dll_file
from formulafit.addin.functions import FUNCTIONS
from formulafit.core.errors import FormulaFitError

_START, _END = 1, -1
_FACTS = ("", ",", ".", 1.0, False)


class _Variant(ctypes.Structure):
    _fields_ = (("type", ctypes.c_ushort), ("reserved", ctypes.c_ushort * 3), ("value", ctypes.c_void_p * 2))


def _activate(command: str, mode: int) -> int:
    """The address of the server's interface."""
    if sys.platform != "win32":
        raise FormulaFitError("xlwings' DLL needs Windows.")
    result = _Variant()
    entry = ctypes.WinDLL(str(dll_file(8 * struct.calcsize("P")))).XLPyDLLActivateAuto
    if entry(ctypes.byref(result), command.encode("mbcs"), mode):
        raise FormulaFitError(" ".join(ctypes.wstring_at(result.value[0]).partition("\nCommand:")[0].split()))
    return result.value[0]


@contextmanager
def started(command: str) -> Iterator[Callable[..., list[list[Any]]]]:
    """Start a server, and give a function that takes a worksheet function's name and arguments."""
    com, client = import_module("pythoncom"), import_module("win32com.client")
    server = com.ObjectFromAddress(_activate(command, _START), com.IID_IDispatch)

    def call(name: str, *values: Any) -> list[list[Any]]:
        given = (*values, *[None] * (len(FUNCTIONS[name].arguments) - len(values)), _FACTS)
        # Each range stays an array of its own within the list of arguments, as in VBA.
        sent = [client.VARIANT(com.VT_ARRAY | com.VT_VARIANT, v) if isinstance(v, list | tuple) else v for v in given]
        return as_rows(server.Invoke(server.GetIDsOfNames("CallUDF"), 0, com.DISPATCH_METHOD, True, UDFS, name, sent))

    try:
        yield call
    finally:
        _activate(command, _END)
