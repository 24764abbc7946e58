"""Building the Excel add-in, without Excel."""

import io
import re
import shlex
import sys
import tempfile
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from pyopenvba import ExcelFile
from pyopenvba.exceptions import PyOpenVBAError

from formulafit.addin.arguments import Kind
from formulafit.addin.block import TITLE
from formulafit.addin.cells import FAILURE, MAX_CELLS
from formulafit.addin.excel.startup import NOT_PERMITTED
from formulafit.addin.functions import FUNCTIONS, Function
from formulafit.addin.ribbon import NAME_PREFIX, RIBBON
from formulafit.templates import render

FILE_NAME = "formulafit.xlam"
APPLESCRIPT = "formulafit.applescript"
UDFS = "formulafit.addin.excel.udfs"

_STARTUP = "formulafit.addin.excel.startup"
# On a Mac, VBA can learn how a command ended only from its log.
_WITH_EXIT_STATUS = ("/bin/sh", "-c", '"$@"; echo "exit $?" >&2', "sh")
_RIBBON_PART = "customUI/customUI.xml"
_RIBBON_LINK = (
    '<Relationship Id="formulafitRibbon" Target="customUI/customUI.xml" '
    'Type="http://schemas.microsoft.com/office/2006/relationships/ui/extensibility"/>'
)


def dll_folder() -> Path:
    """Where pip or conda put xlwings' DLLs: the environment's root, or the user's own folder with `pip --user`."""
    listed = (file for file in distribution("xlwings").files or () if file.match("xlwings64-*.dll"))
    return next((Path(file.locate()).resolve().parent for file in listed), Path(sys.prefix))


def dll_file(bits: int) -> Path:
    return dll_folder() / f"xlwings{bits}-{distribution('xlwings').version}.dll"


def server_command(interpreter: str) -> str:
    return f'"{interpreter}" -P -c "import {_STARTUP} as s;s.serve(\'$(CLSID)\')"'


def literal(text: str) -> str:
    """Text as a VBA expression in ASCII, since a module is stored in whichever code page its author had."""
    parts = []
    for plain, other in re.findall(r"([ -~]{1,300})|(.)", text, re.DOTALL):
        units = memoryview(other.encode("utf-16")[2:]).cast("H")
        parts += ['"' + plain.replace('"', '""') + '"'] if plain else [f"ChrW({unit})" for unit in units]
    lines = [" & ".join(parts[start : start + 12]) for start in range(0, len(parts), 12)]
    return " & _\n        ".join(lines) or '""'


def _kinds(function: Function) -> str:
    return "".join({Kind.TABLE: "T", Kind.REFERENCES: "R"}.get(argument.kind, "V") for argument in function.arguments)


def modules(interpreter: str | None = None) -> dict[str, str]:
    """The add-in's VBA, by module."""
    interpreter = interpreter or sys.executable
    sources = {
        "FormulaFitPython": render(
            "addin/python.bas.j2", literal=literal, version=distribution("xlwings").version, interpreter=interpreter,
            shell_interpreter=shlex.join([*_WITH_EXIT_STATUS, interpreter]), not_permitted=NOT_PERMITTED,
            dll_folder=str(dll_folder()), applescript=APPLESCRIPT, server_command=server_command(interpreter),
        ),
        "FormulaFitCells": render(
            "addin/cells.bas.j2", module=UDFS, failure=FAILURE, max_cells=MAX_CELLS
        ),
        "FormulaFitFunctions": render(
            "addin/functions.bas.j2", functions=FUNCTIONS.values(), literal=literal, kinds=_kinds
        ),
        "FormulaFitButtons": render(
            "addin/buttons.bas.j2", module=_STARTUP, name_prefix=NAME_PREFIX, block_title=TITLE
        ),
    }  # fmt: skip
    return {name: source.replace("\n", "\r\n") for name, source in sources.items()}


def build() -> bytes:
    """The .xlam, tied to this Python and its version of xlwings."""
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, FILE_NAME)
        with ExcelFile.create_new(draft) as book:
            project = book.vba_project()
            for name, source in modules().items():
                project.add_module(name, source)
            project.delete_module("Module1")
            book.save()
        return _with_ribbon(draft)


def _with_ribbon(draft: Path) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(draft) as source, zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            part = source.read(name)
            if name == "_rels/.rels":
                part = part.replace(b"</Relationships>", f"{_RIBBON_LINK}</Relationships>".encode())
            elif name == "docProps/core.xml":
                # The blank workbook names its own author, whom Excel would show as the add-in's.
                part = re.sub(rb"(<dc:creator>|<cp:lastModifiedBy>)[^<]*", rb"\1formulafit", part)
            archive.writestr(name, part)
        archive.writestr(_RIBBON_PART, render("addin/ribbon.xml.j2", ribbon=RIBBON))
    return content.getvalue()


def is_current(path: Path) -> bool:
    """Whether the add-in at `path` has the VBA that `build` would give it now."""
    try:
        with ExcelFile(path) as book:
            found = book.vba_modules()
    except (PyOpenVBAError, OSError, zipfile.BadZipFile):
        return False
    return all(source.strip() in found.get(name, "") for name, source in modules().items())
