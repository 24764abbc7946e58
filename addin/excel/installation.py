"""Putting the add-in where Excel loads it at every start."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

from formulafit.addin.checks import Check
from formulafit.addin.excel import windows
from formulafit.addin.excel.xlam import APPLESCRIPT, FILE_NAME, build, is_current
from formulafit.core.errors import FormulaFitError
from formulafit.core.saving.files import check_writable, replace_file

_INSTALL = "Close Excel and run: formulafit addin install"
_USE_CALC = "For LibreOffice, run: formulafit addin install --host libreoffice"
__all__ = ["FILE_NAME", "build", "checks", "install", "remove"]


def _system() -> str:
    return sys.platform


def addin_path() -> Path:
    """In the startup folder, which Excel trusts, so that there is no macro warning."""
    if _system() == "win32":
        return Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART", FILE_NAME)
    if _system() == "darwin":
        office = Path.home() / "Library" / "Group Containers" / "UBF8T346G9.Office"
        return office / "User Content.localized" / "Startup.localized" / "Excel" / FILE_NAME
    raise FormulaFitError(f"Excel runs on Windows and macOS only. {_USE_CALC}")


def _scripts() -> dict[Path, bytes]:
    """On a Mac, Excel may run only the scripts in one folder. Ours is xlwings', under a name that we can remove."""
    if _system() != "darwin":
        return {}
    xlwings = distribution("xlwings")
    source = Path(str(xlwings.locate_file(f"xlwings/xlwings-{xlwings.version}.applescript")))
    return {Path.home() / "Library" / "Application Scripts" / "com.microsoft.Excel" / APPLESCRIPT: source.read_bytes()}


def install() -> list[str]:
    if _system() == "win32" and (refusal := windows.store_python()):
        raise FormulaFitError(" ".join(refusal))
    contents = {addin_path(): build(), **_scripts()}
    try:
        check_writable(contents)
        for path, content in contents.items():
            replace_file(path, content)
    except FormulaFitError as error:
        raise FormulaFitError(f"{error} {_INSTALL}") from None
    problems = [str(check) for check in _environment_checks() if check.cure]
    return [*(f"Wrote {path}" for path in contents), *problems, "Restart Excel: it will have a formulafit tab."]


def remove() -> list[str]:
    present = [path for path in (addin_path(), *_scripts()) if path.exists()]
    for path in present:
        try:
            path.unlink()
        except OSError as error:
            raise FormulaFitError(f"Cannot remove {path}: {error.strerror}. Close Excel and try again.") from None
    return [f"Removed {path}" for path in present] or ["The add-in is not installed."]


def checks() -> Iterator[Check]:
    try:
        path = addin_path()
    except FormulaFitError:
        yield Check("Excel does not run on this system.", _USE_CALC)
        return
    if not path.exists():
        yield Check(f"The add-in is not in {path.parent}.", _INSTALL)
    elif not is_current(path):
        yield Check(f"{path} is damaged, or was built for another Python, formulafit or xlwings.", _INSTALL)
    else:
        yield Check(
            f"{path} is up to date. If Excel has no formulafit tab, see its disabled add-ins and macro settings."
        )
    for script, content in _scripts().items():
        current = script.exists() and script.read_bytes() == content
        yield Check(f"{script} is in place.") if current else Check(f"{script} is missing or old.", _INSTALL)
    yield from _environment_checks()


def _environment_checks() -> Iterator[Check]:
    module = "xlwings._xlwindows" if _system() == "win32" else "appscript"
    # An ordinary exit would let xlwings end other programs' hidden Excel processes.
    code = f"import os, {module}; os._exit(0)"
    # A pipe would be waited on for as long as any service lives that the import has started.
    with tempfile.TemporaryFile() as output:
        trial = subprocess.run([sys.executable, "-P", "-c", code], stdout=output, stderr=output, check=False)
        output.seek(0)
        cause = output.read().decode(errors="replace").strip().rpartition("\n")[2]
    if trial.returncode:
        yield Check(f"xlwings cannot talk to Excel ({cause}).", windows.REINSTALL)
    if _system() == "win32":
        yield from windows.checks(has_pywin32=not trial.returncode)
