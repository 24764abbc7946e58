"""Building the Calc extension."""

import io
import sys
import zipfile
from importlib.metadata import version

from formulafit.addin.arguments import Argument, Kind
from formulafit.addin.block import MAX_BLOCK_ROWS, TITLE
from formulafit.addin.cells import FAILURE, MAX_CELLS
from formulafit.addin.functions import FUNCTIONS, Function
from formulafit.addin.ribbon import RIBBON
from formulafit.templates import render

IDENTIFIER = "org.formulafit.Functions"
MENU = "org.formulafit.Menu"
FILE_NAME = "formulafit.oxt"

_TEMPLATES = {
    "formulafit_calc.py": "calc.py.j2",
    "functions.components": "calc_components.xml.j2",
    "functions.idl": "calc.idl.j2",
    "CalcAddIns.xcu": "calc.xcu.j2",
    "Addons.xcu": "calc_menu.xcu.j2",
    "description.xml": "calc_description.xml.j2",
    "META-INF/manifest.xml": "calc_manifest.xml.j2",
}


def worker_command() -> list[str]:
    # -P keeps the current folder, which may be a stranger's, off the module path.
    return [sys.executable, "-P", "-m", "formulafit.addin.libreoffice.worker"]


def _method(function: Function) -> str:
    return "ff" + function.name.removeprefix("FF_").title().replace("_", "")


def _by_range(argument: Argument) -> bool:
    """As plain values, a table loses its dates and cannot hold an error cell. Only plain values can be optional."""
    return argument.kind is Kind.TABLE and not argument.optional


def files() -> dict[str, str]:
    """The extension's content, by file name."""
    values = {
        "functions": FUNCTIONS.values(),
        "method": _method,
        "parameter": lambda argument: f"the{argument.name.title()}",
        "by_range": _by_range,
        "identifier": IDENTIFIER,
        "menu": MENU,
        "ribbon": RIBBON,
        "labels": {button.item: button.label for group in RIBBON.values() for button in group},
        "version": version("formulafit"),
        "command": ascii(worker_command()),
        "block_rows": MAX_BLOCK_ROWS,
        "block_title": TITLE,
        "max_cells": MAX_CELLS,
        "failure": FAILURE,
    }
    return {name: render(f"addin/{template}", **values) for name, template in _TEMPLATES.items()}


def build() -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files().items():
            archive.writestr(name, text)
    return content.getvalue()
