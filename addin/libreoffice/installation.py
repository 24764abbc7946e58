"""Putting the extension into LibreOffice, with its own `unopkg`."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from formulafit.addin.checks import Check
from formulafit.addin.libreoffice.extension import FILE_NAME, IDENTIFIER, build, files, worker_command
from formulafit.addin.places import home
from formulafit.core.errors import FormulaFitError
from formulafit.core.saving.files import replace_file

# Earlier versions cannot read the extension's IDL file.
OLDEST = (25, 2)

_INSTALL = "Run: formulafit addin install --host libreoffice"
_GET = (
    f"Install LibreOffice {OLDEST[0]}.{OLDEST[1]} or later, with Python scripting (python3-uno on Debian and Ubuntu)."
)
__all__ = ["FILE_NAME", "build", "checks", "install", "remove"]


def _program(name: str) -> str:
    usual = ["/Applications/LibreOffice.app/Contents/MacOS", rf"{os.environ.get('PROGRAMFILES')}\LibreOffice\program"]
    # On Windows the .com files are the ones that write to the console.
    name += ".com" if sys.platform == "win32" else ""
    found = shutil.which(name) or shutil.which(name, path=os.pathsep.join(usual))
    if not found:
        raise FormulaFitError(f"LibreOffice's {name} was not found. {_GET} Its program folder must be on the PATH.")
    return found


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    # LibreOffice's Python would take the first python3 on the PATH, perhaps a virtual environment's, for its home.
    path = os.pathsep.join(p for p in os.get_exec_path() if not Path(p).parent.joinpath("pyvenv.cfg").exists())
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", check=False,
        env={**os.environ, "PATH": path},
    )  # fmt: skip


def _unopkg(action: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    # For root, unopkg manages only the extensions that all users share.
    shared = ["--shared"] if sys.platform != "win32" and os.geteuid() == 0 else []
    return _run(_program("unopkg"), action, *shared, *arguments)


def _require(result: subprocess.CompletedProcess[str], doing: str) -> None:
    if result.returncode:
        said = " ".join((result.stderr + result.stdout).split())[:400]
        raise FormulaFitError(f"LibreOffice could not {doing} ({said}). Close LibreOffice and try again.")


def _version_check() -> Check:
    said = _run(_program("soffice"), "--version").stdout
    number = re.search(r"(\d+)\.(\d+)", said)
    if number and (int(number[1]), int(number[2])) < OLDEST:
        return Check(f"LibreOffice {number[0]} is too old for the extension.", _GET)
    folder = Path(_program("soffice")).resolve().parent
    if (folder / "fundamentalrc").exists() and not (folder / "pythonloader.py").exists():
        return Check("LibreOffice is installed without Python scripting.", _GET)
    return Check(f"LibreOffice {number[0] if number else '(version unknown)'} is installed.")


def _receipt() -> Path:
    return home() / FILE_NAME


def _registration() -> str:
    listed = _unopkg("list", IDENTIFIER)
    return "" if listed.returncode else listed.stdout


def install() -> list[str]:
    if (check := _version_check()).cure:
        raise FormulaFitError(" ".join(check))
    with tempfile.TemporaryDirectory() as folder:
        draft = replace_file(Path(folder, FILE_NAME), build())
        _require(_unopkg("add", "--force", str(draft)), "add the extension")
        replace_file(_receipt(), draft.read_bytes())
    return [f"Added the extension to LibreOffice, for {worker_command()[0]}.", "Restart LibreOffice."]


def remove() -> list[str]:
    installed = bool(_registration())
    if installed:
        _require(_unopkg("remove", IDENTIFIER), "remove the extension")
    _receipt().unlink(missing_ok=True)
    return ["Removed the extension from LibreOffice." if installed else "The extension is not installed."]


def checks() -> Iterator[Check]:
    try:
        yield _version_check()
        registration = _registration()
    except FormulaFitError:
        yield Check("LibreOffice was not found.", _GET)
        return
    if not registration:
        yield Check("The extension is not installed.", _INSTALL)
    elif "is registered: no" in registration:
        yield Check("The extension is disabled.", "Enable it under Tools > Extensions, or install it again.")
    elif not _is_current():
        yield Check("The extension was built for another Python, or by another version of formulafit.", _INSTALL)
    else:
        yield Check("The extension is installed and up to date.")


def _is_current() -> bool:
    if not zipfile.is_zipfile(_receipt()):
        return False
    with zipfile.ZipFile(_receipt()) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()} == files()
