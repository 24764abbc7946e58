"""Workbooks recalculated from their formulas, by three engines that share no code with ours or each other."""

import io
import json
import math
import os
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import openpyxl
from openpyxl.utils import coordinate_to_tuple

# Without the first, LibreOffice shows the values cached in the file.
_SETTINGS = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item>
<item oor:path="/org.openoffice.Setup/L10N">
<prop oor:name="ooSetupSystemLocale" oor:op="fuse"><value>{locale}</value></prop></item>
</oor:items>
"""


class Values:
    """The values stored in a workbook. An error is its text, such as "#N/A"; an empty cell is None."""

    def __init__(self, path):
        self.path, self.sheets = Path(path), {}

    @cached_property
    def book(self):
        """Read only, so that a sheet is parsed when it is asked for, and no chart ever."""
        return openpyxl.load_workbook(io.BytesIO(self.path.read_bytes()), data_only=True, read_only=True)

    def grid(self, sheet):
        if sheet not in self.sheets:
            self.book[sheet].reset_dimensions()
            rows = list(self.book[sheet].values)
            width = max(map(len, rows), default=0)
            self.sheets[sheet] = [[*row, *[None] * (width - len(row))] for row in rows]
        return self.sheets[sheet]

    def cell(self, sheet, address):
        (row, column), grid = coordinate_to_tuple(address), self.grid(sheet)
        return grid[row - 1][column - 1] if row <= len(grid) and column <= len(grid[0]) else None

    def named(self, name):
        """The value of the cell with this defined name."""
        ((sheet, address),) = self.book.defined_names[name].destinations
        return self.cell(sheet, address.replace("$", ""))

    def rows(self, sheet):
        return list(map(tuple, self.grid(sheet)))

    def column(self, sheet, heading):
        """The cells below the first one that reads `heading`."""
        rows = self.rows(sheet)
        top = next(number for number, row in enumerate(rows) if heading in row)
        return [row[rows[top].index(heading)] for row in rows[top + 1 :]]


def numbers(cells):
    """Cells as floats, with NaN for an error, text or nothing."""
    return np.array([cell if type(cell) in (int, float) else math.nan for cell in cells], dtype=float)


def with_ironcalc(paths):
    """One `Values` a workbook. The recalculated copies go in a folder `ironcalc` beside the first."""
    import ironcalc

    folder = _folder(paths, "ironcalc")
    for path in map(Path, paths):
        model = ironcalc.load_from_xlsx(str(path), "en", "UTC")
        model.evaluate()
        (folder / path.name).write_bytes(model.to_xlsx())
    return [Values(folder / Path(path).name) for path in paths]


def with_pyopenvba(paths):
    """The same by pyOpenVBA, whose makers measured it against Excel. It is slow, so keep the workbooks small."""
    from pyopenvba.apps.excel import ExcelApplication

    found = [Values(path) for path in paths]
    for values in found:
        excel = ExcelApplication.open(values.path, with_vba=False)
        cells = [(s.name, at, cell) for s in excel.workbook.sheets_ for at, cell in s.cells_.items() if cell.formula]
        # It has no CalculateFull, and saving takes longer than calculating.
        for _, _, cell in cells:
            cell.stale, cell.value = True, "#NOT CALCULATED"
        excel.application.Calculate()
        for sheet, (row, column), cell in cells:
            value = getattr(cell.value, "name", getattr(cell.value, "value", cell.value))
            values.grid(sheet)[row - 1][column - 1] = None if value == "" else value
    return found


def recalculated(engine, paths, need_program):
    """By "ironcalc", "pyopenvba", "libreoffice", or "libreoffice de-DE" for a locale with a decimal comma."""
    program, *locale = engine.split()
    if program == "libreoffice":
        return with_libreoffice(paths, need_program("soffice"), *locale)
    return {"ironcalc": with_ironcalc, "pyopenvba": with_pyopenvba}[program](paths)


def write_profile(folder, locale="en-US"):
    """Settings for LibreOffice that nothing else uses. Gives their address."""
    (Path(folder) / "user").mkdir()
    (Path(folder) / "user" / "registrymodifications.xcu").write_text(_SETTINGS.format(locale=locale))
    return Path(folder).as_uri()


@cache
def _profile(locale):
    """One for this process, as LibreOffice takes longer to set up a profile than to start."""
    folder = tempfile.TemporaryDirectory()
    write_profile(folder.name, locale)
    return folder


def with_libreoffice(paths, soffice="soffice", locale="en-US"):
    """The same, in one run of LibreOffice. Each `Values.path` is the workbook as LibreOffice saves it."""
    return [Values(path) for path in convert(paths, "xlsx", soffice, locale)]


def convert(paths, suffix, soffice="soffice", locale="en-US"):
    """Recalculate the workbooks and save them as "xlsx" or "pdf"."""
    folder = _folder(paths, f"libreoffice {locale}")
    results = [folder / f"{Path(path).stem}.{suffix}" for path in paths]
    for result in results:
        result.unlink(missing_ok=True)
    command = [soffice, f"-env:UserInstallation={Path(_profile(locale).name).as_uri()}", "--headless", "--convert-to"]
    # LibreOffice ignores the files past about the 250th argument.
    for start in range(0, len(paths), 200):
        batch = [*command, suffix, "--outdir", folder, *paths[start : start + 200]]
        run = subprocess.run(batch, capture_output=True, text=True, timeout=900, check=True)
    assert all(result.exists() for result in results), run.stdout + run.stderr
    return results


@contextmanager
def driven_calc(need_program, **environment):
    """A running LibreOffice, for which `calc("put", "A1:B1", rows)` does one of calc_driver.py's steps."""
    # Debian's python3-uno belongs to the system's Python.
    driver = [need_program("/usr/bin/python3"), Path(__file__).with_name("calc_driver.py"), need_program("soffice")]
    environment = {**os.environ, "PATH": os.defpath, "LC_ALL": "en_US.UTF-8", **environment}
    with subprocess.Popen(driver, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment) as process:

        def step(*request):
            print(json.dumps(request, default=str), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield step


def _folder(paths, name):
    assert len({Path(path).stem for path in paths}) == len(paths), "the workbooks need different names"
    folder = Path(paths[0]).parent / name
    folder.mkdir(exist_ok=True)
    return folder
