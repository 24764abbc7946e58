"""What keeps Excel for Windows from starting Python."""

import locale
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path, PureWindowsPath

from formulafit.addin.cells import FAILURE
from formulafit.addin.checks import Check
from formulafit.addin.excel import server
from formulafit.addin.excel.xlam import dll_file, server_command
from formulafit.addin.places import log_file

REINSTALL = "Run: pip install --force-reinstall xlwings, then: formulafit addin install"

# Microsoft Defender's rules, by their ids. The states that stop a program are Block and Warn.
_RULES = {
    "d4f940ab-401b-4efc-aadc-ad5f3c50688a": "Block all Office applications from creating child processes",
    "92e97fa1-2edf-4476-bdd6-9dd0b4dddc7b": "Block Win32 API calls from Office macros",
}
_STOPPING = (1, 6)


def store_python() -> Check | None:
    if "WindowsApps" not in PureWindowsPath(sys.base_prefix).parts:
        return None
    return Check(
        "This Python is from the Microsoft Store, which hides its files and its server from Excel.",
        "Install Python from python.org, then formulafit in that Python, and run: formulafit addin install",
    )


def checks(has_pywin32: bool) -> Iterator[Check]:
    """The Store and Defender stop only a start from within Excel, so a trial from here cannot show them."""
    if problem := store_python():
        yield problem
    if any(Path(os.environ.get("LOCALAPPDATA", ""), "Packages").glob("Microsoft.Office.Desktop_*")):
        yield Check(
            "Excel is from the Microsoft Store, and that edition cannot reach the worksheet functions' server.",
            "Remove Microsoft Office Desktop Apps in Settings > Apps, and install Office from office.com.",
        )
    for rule in _defender_rules():
        yield Check(
            f'Microsoft Defender has the rule "{rule}", which stops the add-in unless it is excluded.',
            f"Ask your IT department to exclude formulafit.xlam and {sys.executable}. "
            "The formulafit command and exported workbooks work as it is.",
        )
    if absent := [str(dll_file(bits)) for bits in (32, 64) if not dll_file(bits).exists()]:
        yield Check(f"{' and '.join(absent)} cannot be found.", REINSTALL)
    # xlwings' DLL passes the command in the system's code page.
    elif "?" in sys.executable.encode(locale.getencoding(), "replace").decode("latin-1"):
        yield Check(
            f"xlwings cannot start {sys.executable}: the path has letters from outside Windows' code page.",
            r"Install formulafit in an environment with a plain path, such as C:\formulafit.",
        )
    elif has_pywin32:
        yield _trial()


def _defender_rules() -> list[str]:
    try:
        defender = import_module("win32com.client").GetObject("winmgmts:root/Microsoft/Windows/Defender")
        (chosen,) = defender.InstancesOf("MSFT_MpPreference")
        ids, states = chosen.AttackSurfaceReductionRules_Ids, chosen.AttackSurfaceReductionRules_Actions
    except Exception:  # Defender may be absent or switched off
        return []
    stopping = {name.lower() for name, state in zip(ids or (), states or (), strict=False) if state in _STOPPING}
    return [rule for name, rule in _RULES.items() if name in stopping]


def _trial() -> Check:
    before = log_file().read_text("utf-8", "replace") if log_file().exists() else ""
    try:
        with server.started(server_command(sys.executable)) as call:
            cause = str(call("FF_FAMILIES")[0][0])
        if not cause.startswith(FAILURE):
            return Check("xlwings' DLL starts the server, and FF_FAMILIES answers through it.")
    except Exception as error:
        logged = log_file().read_text("utf-8", "replace").removeprefix(before) if log_file().exists() else ""
        cause = " ".join([str(error), *logged.strip().splitlines()[-1:]])
    cure = f"If an antivirus program has blocked {sys.executable}, allow it. If not: {REINSTALL.removeprefix('Run: ')}"
    return Check(f"The worksheet functions' server does not work: {cause}", cure)
