"""Excel without Excel: pyOpenVBA's interpreter and object model, joined to xlwings' real Windows code.

What is mocked is pywin32, what VBA calls outside Excel, and the few members of Application that pyOpenVBA lacks.
"""

import atexit
import ctypes
import datetime
import re
import sys
from decimal import Decimal
from importlib import import_module, reload
from unittest import mock

from pyopenvba.apps.excel import Application, ExcelApplication
from pyopenvba.interpreter._objects import VBAObject, member, method
from pyopenvba.interpreter._values import (
    EMPTY,
    MISSING,
    NOTHING,
    NULL,
    VBAArray,
    VBADate,
    VBAErrorValue,
    VBAInt,
)

COM_MISSING = -2147352572
COM_ERROR = -2146828288
_PYWIN32 = (
    "pythoncom pywintypes win32api win32con win32event win32gui win32process win32timezone win32com win32com.client "
    "win32com.server win32com.server.dispatcher win32com.server.policy win32com.server.util xlwings._win32patch"
)


class ComError(Exception):
    pass


def windows_xlwings():
    """xlwings as it sets itself up on Windows, with `com_server` and `udfs`."""
    import xlwings

    if "xlwings.com_server" not in sys.modules:
        fakes = {name: mock.MagicMock(__file__=name) for name in _PYWIN32.split()}
        fakes["pywintypes"].configure_mock(com_error=ComError, TimeType=datetime.datetime)
        fakes["win32com.server"].util = fakes["win32com.server.util"]
        fakes["win32com"].server = fakes["win32com.server"]
        fakes["win32com.server.util"].unwrap.side_effect = ValueError
        sys.modules.update(fakes)
        with mock.patch.multiple(ctypes, create=True, oledll=mock.DEFAULT, windll=mock.DEFAULT, PyDLL=mock.DEFAULT):
            windows = import_module("xlwings._xlwindows")
        atexit.unregister(windows.cleanup)
        windows.win32process.GetWindowThreadProcessId.return_value = (1, 1)
        windows.get_excel_hwnds = list
        xlwings.engines.add(xlwings.Engine(impl=windows.engine))
        xlwings.engines.active = xlwings.engines["excel"]
        udfs = import_module("xlwings.udfs")
        import_module("xlwings.com_server")
        xlwings.func, xlwings.arg = udfs.xlfunc, udfs.xlarg
        if loaded := sys.modules.get("formulafit.addin.excel.udfs"):
            reload(loaded)  # another test imported it while the decorators did nothing
        for name in fakes:
            del sys.modules[name]
    return xlwings


def to_com(value):
    """A VBA value as pywin32 hands it to Python."""
    if isinstance(value, VBAArray):
        spans = [range(low, high + 1) for low, high in value.bounds]
        if len(spans) == 1:
            return tuple(to_com(value.get([i])) for i in spans[0])
        return tuple(tuple(to_com(value.get([r, c])) for c in spans[1]) for r in spans[0])
    if value is MISSING:
        return COM_MISSING
    if value is EMPTY or value is NULL or value is NOTHING:
        return None
    if isinstance(value, VBAObject):
        return Com(value)
    if isinstance(value, VBAErrorValue):
        return COM_ERROR + value.number
    if isinstance(value, VBADate):
        return value.to_datetime()
    return int(value) if isinstance(value, VBAInt) else Decimal(value) if isinstance(value, Decimal) else value


def to_vba(value):
    if isinstance(value, list | tuple):
        if value and isinstance(value[0], list | tuple):
            items = [to_vba(cell) for column in zip(*value, strict=True) for cell in column]
            return VBAArray([(0, len(value) - 1), (0, len(value[0]) - 1)], items=items)
        return VBAArray([(0, len(value) - 1)], items=[to_vba(cell) for cell in value])
    if isinstance(value, Com):
        return value.target
    assert value is None or type(value) in (str, float, int, bool), f"pywin32 may not take a {type(value)}"
    return EMPTY if value is None else VBAInt(value, "Long") if type(value) is int else value


class Com:
    """An object of the emulated Excel, as pywin32's early binding shows it."""

    def __init__(self, target):
        self.__dict__["target"] = target

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        name = name.removeprefix("Get") if name == "GetAddress" else name

        def call(*args, **named):
            named = {key: to_vba(value) for key, value in named.items() if value is not None}
            return to_com(self.target.vba_get(name, [MISSING if a is None else to_vba(a) for a in args], named))

        spec = self.target.vba_member(name)
        return call if spec and (spec.kind == "method" or name in ("Range", "Item")) else call()

    def __setattr__(self, name, value):
        self.target.vba_set(name, to_vba(value))

    def __call__(self, *args):
        return to_com(self.target.vba_get("Item", list(map(to_vba, args))))

    def __iter__(self):
        return (to_com(item) for item in self.target.vba_iterate())


class _Server(VBAObject):
    @method
    def CallUDF(self, module, name, arguments):
        return to_vba(windows_xlwings().com_server.XLPython().CallUDF(module, name, to_com(arguments)))


class _Application(Application):
    """`answers` are what the user gives to dialogs; a function of the suggestion, or a value."""

    caller, international = VBAErrorValue(2023), {1: 1, 3: ".", 5: ","}

    @member
    def Caller(self):
        return self.caller

    @member
    def International(self, Index):
        return to_vba(self.international[int(Index)])

    @member
    def UseSystemSeparators(self):
        return True

    @member
    def Visible(self):
        return True

    @member
    def Hwnd(self):
        return 1

    @method
    def InputBox(self, Prompt, Title=MISSING, Default=MISSING, Type=MISSING):
        assert len(Prompt) <= 255
        answer = self.answers.pop(0)
        answer = Default if answer is None else answer
        return self.evaluate_text(answer.removeprefix("=")) if Type == 8 and answer else answer

    @method
    def GetSaveAsFilename(self, InitialFilename=MISSING, FileFilter=MISSING):
        return self.answers.pop(0)

    @method
    def MacroOptions(self, Macro, Description, Category, ArgumentDescriptions=MISSING):
        self.described[Macro] = Description, () if ArgumentDescriptions is MISSING else to_com(ArgumentDescriptions)

    @member
    def CommandBars(self, Index):
        return self

    @member
    def Controls(self, Index):
        return self

    @member
    def Enabled(self):
        return not self.controls_off

    @method
    def OnTime(self, EarliestTime, Procedure):
        self.timers.append(Procedure.rpartition("!")[2])

    @method
    def Outside(self, name, argument=MISSING):
        return to_vba(self.outside[name](to_com(argument)))


# These stand for what leaves VBA: DLLs, a shell and a file. `Excel.outside` has their Python halves.
_OUTSIDE = """
Function LoadLibraryW(path): LoadLibraryW = Application.Outside("load"): End Function
Function Environ(name): Environ = "/home": End Function
Function StrPtr(text): StrPtr = 1: End Function
Function GetCurrentProcessId(): GetCurrentProcessId = 1: End Function
Function FindWindowExA(owner, previous, kind, caption)
    FindWindowExA = Application.Outside("next dialog", previous)
End Function
Function GetWindowThreadProcessId(handle, processId): processId = handle: End Function
Function XLPyDLLActivateAuto(result, commandLine, mode)
    result = Application.Outside("start")
    If result = "" Then Set result = Application.Outside("server") Else XLPyDLLActivateAuto = -1
End Function
Function ShellRun(commandLine, style, waits)
If waits Then Application.Outside "wait"
ShellRun = Application.Outside("shell", commandLine): End Function
Function AppleScriptTask(file, handler, request): AppleScriptTask = Application.Outside("script", request): End Function
Function StartLog(): StartLog = Application.Outside("log"): End Function
""".replace(": ", "\n")
_STAND_INS = {
    r"Private Declare .*": "",
    "As LongPtr": "As Long",
    r'CreateObject\("WScript.Shell"\)\.Run': "ShellRun",
    r"(?s)(Function MacLogText\(\) As String).*?End Function": r"\1\nMacLogText = StartLog()\nEnd Function",
}


class Excel:
    """One empty workbook, with the add-in's VBA loaded."""

    def __init__(self, modules):
        self.vba = ExcelApplication()
        self.application = self.vba.application
        self.application.__class__ = _Application
        self.commands = []
        self.outside = {
            "load": lambda _: 1,
            "next dialog": lambda _: 0,
            "start": lambda _: "",
            "server": lambda _: Com(_Server()),
            "shell": lambda line: self.commands.append(line.split('"')[3]) or 0,
            "wait": mock.Mock(return_value=0),
            "script": lambda request: self.commands.append(request.split("|")[2]) or "",
        }
        vars(self.application).update(answers=[], timers=[], described={}, controls_off=False, outside=self.outside)
        self.vba.add_workbook()
        self.vba.add_module(_OUTSIDE, name="Outside")
        for name, source in modules.items():
            for pattern, stand_in in _STAND_INS.items():
                source = re.sub(pattern, stand_in, source)
            self.vba.add_module(source, name=name)
        xlwings = windows_xlwings()
        self.com = Com(self.application)
        self.app = xlwings.App(impl=xlwings._xlwindows.App(xl=self.com))
        self.book = self.app.books[0]
        self.sheet = self.book.sheets[0]

    def evaluate(self, expression):
        """A VBA expression's value, with an error as its number."""
        self.vba.add_module(f"Function Trial()\nTrial = {expression}\nEnd Function", name="Trials")
        return to_com(self.vba.interpreter.run("Trial", []))

    def running_apps(self):
        """xlwings finds an Excel by a workbook's window."""
        return {1: self.app} if len(self.app.books) else {}

    def messages(self):
        return [dialog[1] for dialog in self.vba.dialogs]

    def press(self, macro, *answers):
        """Press a button and answer its dialogs, None for the suggestion. Returns the messages that the user sees."""
        from formulafit.addin.excel import startup

        self.application.answers[:] = answers
        self.commands.clear()
        self.vba.dialogs.clear()
        self.vba.interpreter.run(macro, [NOTHING])
        xlwings = windows_xlwings()
        with (
            mock.patch.object(startup, "settle_in"),
            mock.patch.object(xlwings, "apps", self.running_apps()),
            mock.patch.object(type(self.app), "alert") as alert,
        ):
            for code in self.commands:
                exec(code, {})  # noqa: S102
        return self.messages() + [call.args[0] for call in alert.call_args_list]
