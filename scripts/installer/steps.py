"""What the installer, the uninstaller and the Start menu have the installed Python do. It runs in pythonw.

Usage: steps.py install [excel] [silent] [again] | remove | close | workbench
A later installer calls `remove`, `close` and `install` of this version, so their names and meanings must stay.
"""

import os
import shutil
import subprocess
import sys
import winreg
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import win32api
import win32con
import win32gui
import win32process

from formulafit.addin.process import settle_in

PYTHON = Path(sys.prefix, "python.exe")
ADDIN_PROBLEM = 5
# Importing these shows that they run here, and writes the bytecode and font list that a first start would wait for.
_LIBRARIES = ("nicegui", "pandas", "numba", "scipy.stats", "sklearn.model_selection", "matplotlib.figure")


def tell(message):
    win32api.MessageBox(0, message, "formulafit", win32con.MB_ICONWARNING | win32con.MB_SETFOREGROUND)


def set_path(present):
    """Put the command's folder at the end of the user's PATH, or take it out. The user's entries stay as written."""
    folder, receipt = str(PYTHON.parents[1]), PYTHON.with_name("added-to-path")
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            path, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            path, kind = "", winreg.REG_EXPAND_SZ
        entries = path.split(";") if path else []
        others = [entry for entry in entries if entry.casefold() != folder.casefold()]
        if present and others == entries:
            receipt.touch()
            winreg.SetValueEx(key, "Path", 0, kind, ";".join([*entries, folder]))
        elif not present and receipt.exists():
            winreg.SetValueEx(key, "Path", 0, kind, ";".join(others))
    # Explorer passes the new PATH on. A program that does not answer is no reason to fail.
    with suppress(win32api.error):
        everyone, message = win32con.HWND_BROADCAST, win32con.WM_SETTINGCHANGE
        win32gui.SendMessageTimeout(everyone, message, 0, "Environment", win32con.SMTO_ABORTIFHUNG, 2000)


def _addin_problems():
    """The command runs with a hidden console, so that the programs that it starts open none."""
    command = [PYTHON, "-X", "utf8", "-m", "formulafit", "addin", "install"]
    done = subprocess.run(
        command, input="", capture_output=True, encoding="utf-8", creationflags=subprocess.CREATE_NO_WINDOW
    )
    print(done.stdout + done.stderr)
    if done.returncode:
        return [done.stderr.strip().rpartition("\n")[2]]
    return [
        line.removeprefix("PROBLEM").strip() for line in done.stdout.splitlines() if line.startswith(("PROBLEM", " "))
    ]


def install(*flags):
    import formulafit
    from formulafit.fitting.options import DEFAULT_FAMILY

    # A version that is put back gets its add-in and PATH entry, even if what stopped the new one stops a library here.
    for library in () if "again" in flags else _LIBRARIES:
        import_module(library)
    set_path(True)
    problems = _addin_problems() if "excel" in flags else []
    # The kernels are compiled for this processor, and found again by their files' paths and times: so here, and last.
    formulafit.families()[DEFAULT_FAMILY].warm_up()
    if problems:
        if "silent" not in flags:
            tell(
                "\n\n".join(["The workbench and the command are ready, but the Excel add-in may not work.", *problems])
            )
        sys.exit(ADDIN_PROBLEM)


def remove():
    """All that lies outside the program's folder and belongs to this Python. An add-in for another Python stays."""
    from formulafit.addin.excel import installation, xlam
    from formulafit.plugins.search.compiling import cache_folder
    from formulafit.workbench.server import clear_abandoned

    set_path(False)
    clear_abandoned()
    shutil.rmtree(cache_folder(), ignore_errors=True)
    if xlam.is_current(installation.addin_path()):
        print(*installation.remove())


def close():
    """End every other process of this Python: workbenches, searches, the compiler and the add-in's server."""
    rights = win32con.PROCESS_QUERY_INFORMATION | win32con.PROCESS_VM_READ | win32con.PROCESS_TERMINATE
    for number in set(win32process.EnumProcesses()) - {os.getpid()}:
        with suppress(win32api.error, OSError):  # it is another user's, or has ended
            process = win32api.OpenProcess(rights, False, number)
            if Path(win32process.GetModuleFileNameEx(process, 0)).parent.samefile(PYTHON.parent):
                win32api.TerminateProcess(process, 1)


def workbench():
    from formulafit.addin.workbench import open_workbench
    from formulafit.core.errors import FormulaFitError

    try:
        open_workbench()
    except FormulaFitError as error:
        tell(str(error))


if __name__ == "__main__":
    settle_in()
    # The add-in names python.exe. And a study's workers need standard streams, which a child of pythonw lacks.
    sys.executable = str(PYTHON)
    step, *flags = sys.argv[1:]
    {"install": install, "remove": remove, "close": close, "workbench": workbench}[step](*flags)
