"""What the buttons of Excel's ribbon and Calc's menu do. Each returns a sentence for the user."""

import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from xlsxwriter.utility import xl_rowcol_to_cell

from formulafit.addin import training
from formulafit.addin.arguments import read_model
from formulafit.addin.background import Job
from formulafit.addin.block import to_block
from formulafit.addin.cells import Caller, as_cells, as_text
from formulafit.addin.descriptions import input_references
from formulafit.addin.document import Area, Document
from formulafit.addin.manual import help_page
from formulafit.addin.options import made, read_options
from formulafit.addin.places import free_path, home
from formulafit.addin.workbench import Selection, open_workbench
from formulafit.applying.rows import with_table
from formulafit.core.errors import FormulaFitError
from formulafit.core.host import host
from formulafit.core.reading import ReadOptions
from formulafit.core.saving.files import replace_file
from formulafit.core.table import load_cells, match_columns
from formulafit.study.options import Running, StudyOptions

COMPARING = (StudyOptions, Running, ReadOptions)


class _Status(Job):
    """Shows progress in the document, once a second at most."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document, self.shown = document, 0.0
        self.progress(None, "reading the table")

    def progress(self, fraction: float | None, message: str) -> None:
        if fraction is None or time.monotonic() - self.shown > 1:
            self.shown = time.monotonic()
            # A busy or closed spreadsheet is no reason to lose the work.
            with suppress(Exception):
                self.document.show_progress(fraction, message)


def workbench(document: Document, table: Area) -> str:
    cells = document.table(table)
    document.show_progress(None, "opening the workbench")
    open_workbench(Selection(f"{table.sheet}!{table.address}", cells, table.top, table.left))
    return ""


def train(document: Document, table: Area, target: str, family: str, options: str) -> str:
    data = document.table(table)
    if not target.strip():
        raise FormulaFitError("No column was named. Give the header of the column to predict.")
    key, work = training.training_request(data, target.strip(), family.strip() or None, as_cells(options))
    name = document.add_block(training.file_block(training.make_and_store(key, work, _Status(document))))
    return f"The model is on a new sheet, with the name {name}. To use it, select your table and press Add column."


def add_column(document: Document, table: Area, block: Area) -> str:
    model, cells = read_model(document.block_at(block), Caller()), document.table(table)
    read = load_cells(cells)
    # This refuses a column in another unit, also where the units have a row of their own.
    match_columns(read.columns, model.used, others=list(model.symbols), units=read.units)
    header_rows = read.header_rows or (1,)
    first = int(read.rows[0]) - 1
    addresses = [xl_rowcol_to_cell(table.top - 1 + first, table.left - 1 + n) for n in range(len(cells[0]))]
    for number in header_rows:
        with suppress(FormulaFitError):
            references = input_references(model, [as_text(cell) for cell in cells[number - 1]], addresses)
            break
    else:
        raise FormulaFitError("The inputs' headers are not all in one row. Put them in one, and try again.")
    formula = str(model.export("excel-formula", cells=references, **document.syntax))
    column = document.empty_column(table._replace(bottom=table.top - 1 + int(read.rows[-1])))
    document.fill_column(column._replace(top=table.top - 1 + first), f"Predicted {model.target.header}", formula)
    return f"The predictions are in {column.address}. They work without the add-in."


def freeze(document: Document, cell: Area) -> str:
    block = document.block_at(cell)
    read_model(block, Caller())
    name = document.add_block([["" if cell is None else cell for cell in row] for row in block])
    return f"A frozen copy is on a new sheet. In formulas, give its name as the model: FF_PREDICT({name}, ...)."


def export(document: Document, block: Area, exporter: str, chosen: str, table: Area | None) -> str:
    model, suffix = read_model(document.block_at(block), Caller()), host().exporter(exporter).suffix
    if table:
        model = with_table(model, load_cells(document.table(table)))
    path = Path(chosen)
    if not path.is_absolute():
        # For a OneDrive or SharePoint folder, the dialog gives a web address.
        path = document.folder() / unquote(path.name)
    # The Mac's dialog always adds a workbook's suffix.
    stem = path.stem if path.suffix.lower() in (suffix, ".xlsx") else path.name
    return f"Saved {model.export(exporter, free_path(path.with_name(stem + suffix)))}"


def compare(document: Document, table: Area, target: str, options: str) -> str:
    from formulafit.study.comparison import compare

    given = read_options(as_cells(options), *COMPARING)
    chosen = vars(made(StudyOptions, given)) | vars(made(Running, given))
    read = load_cells(document.table(table), made(ReadOptions, given))
    out = free_path(document.folder() / "formulafit study")
    study = compare(read, target.strip(), out, progress=_Status(document).progress, **chosen)
    webbrowser.open((out / "report.html").as_uri())
    try:
        placed = f"is on a new sheet, with the name {document.add_block(to_block(study.recommended))}"
    except Exception:
        # In these minutes the workbook may have been closed, and the study is safe on disk.
        placed = "could not be put on a sheet, but its file is there too"
    return f"The study is in {out}. The recommended model, {study.recommendation}, {placed}."


def show_help() -> str:
    webbrowser.open(replace_file(home() / "help.html", help_page()).as_uri())
    return ""
