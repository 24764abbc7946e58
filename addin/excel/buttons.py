"""What the ribbon's buttons do. Each returns a sentence for the user."""

from __future__ import annotations

import time
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from xlsxwriter.utility import xl_rowcol_to_cell

from formulafit.addin import training
from formulafit.addin.arguments import read_model
from formulafit.addin.background import Job
from formulafit.addin.block import to_block
from formulafit.addin.cells import Caller, as_cells, as_text
from formulafit.addin.descriptions import input_references
from formulafit.addin.excel import sheets
from formulafit.addin.functions import explain
from formulafit.addin.manual import help_page
from formulafit.addin.options import made, read_options
from formulafit.addin.places import free_path, home
from formulafit.applying.rows import with_table
from formulafit.core.errors import FormulaFitError
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.reading import ReadOptions
from formulafit.core.saving.files import replace_file
from formulafit.core.table import load_cells, match_columns
from formulafit.study.options import Running, StudyOptions

if TYPE_CHECKING:
    from xlwings import App, Book

COMPARING = (StudyOptions, Running, ReadOptions)


class _Status(Job):
    """Shows progress in Excel's status bar, once a second at most."""

    def __init__(self, app: App) -> None:
        super().__init__()
        self.app, self.shown = app, 0.0

    def progress(self, fraction: float | None, message: str) -> None:
        if fraction is None or time.monotonic() - self.shown > 1:
            self.shown = time.monotonic()
            # A busy or closed Excel is no reason to lose the work.
            with suppress(Exception):
                self.app.status_bar = f"formulafit: {message}" + ("" if fraction is None else f" {fraction:.0%}")


def _model(book: Book, sheet: str, address: str) -> Model:
    return read_model(sheets.block_at(book.sheets[sheet].range(address)), Caller())


def train(book: Book, sheet: str, address: str, target: str, family: str, options: str) -> str:
    data = sheets.table_cells(book.sheets[sheet].range(address))
    if not target.strip():
        raise FormulaFitError("No column was named. Give the header of the column to predict.")
    key, work = training.training_request(data, target.strip(), family.strip() or None, as_cells(options))
    name = sheets.add_block(book, training.file_block(training.make_and_store(key, work, _Status(book.app))))
    return f"The model is on a new sheet, with the name {name}. To use it, select your table and press Add column."


def add_column(book: Book, sheet: str, address: str, model_sheet: str, model_address: str) -> str:
    model, table = _model(book, model_sheet, model_address), book.sheets[sheet].range(address)
    cells = sheets.table_cells(table)
    read = load_cells(cells)
    # This refuses a column in another unit, also where the units have a row of their own.
    match_columns(read.columns, model.used, others=list(model.symbols), units=read.units)
    header_rows = read.header_rows or (1,)
    first = int(read.rows[0]) - 1
    addresses = [xl_rowcol_to_cell(table.row - 1 + first, table.column - 1 + n) for n in range(len(cells[0]))]
    for number in header_rows:
        with suppress(FormulaFitError):
            references = input_references(model, [as_text(cell) for cell in cells[number - 1]], addresses)
            break
    else:
        raise FormulaFitError("The inputs' headers are not all in one row. Put them in one, and try again.")
    formula = str(model.export("excel-formula", cells=references))
    column = sheets.empty_column(table.resize(int(read.rows[-1]), table.shape[1]))
    sheets.fill_column(column, training.PREDICTED + model.target.header, first, formula)
    return f"The predictions are in {column.address.replace('$', '')}. They work without the add-in."


def freeze(book: Book, sheet: str, address: str) -> str:
    block = sheets.block_at(book.sheets[sheet].range(address))
    read_model(block, Caller())
    name = sheets.add_block(book, [["" if cell is None else cell for cell in row] for row in block])
    return f"A frozen copy is on a new sheet. In formulas, give its name as the model: FF_PREDICT({name}, ...)."


def export(book: Book, sheet: str, address: str, exporter: str, chosen: str, table_sheet: str, table: str) -> str:
    model, suffix = _model(book, sheet, address), host().exporter(exporter).suffix
    if table:
        model = with_table(model, load_cells(sheets.table_cells(book.sheets[table_sheet].range(table))))
    path = Path(chosen)
    if not path.is_absolute():
        # For a OneDrive or SharePoint folder, the dialog gives a web address.
        path = sheets.folder_of(book) / unquote(path.name)
    # The Mac's dialog always adds a workbook's suffix.
    stem = path.stem if path.suffix.lower() in (suffix, ".xlsx") else path.name
    return f"Saved {model.export(exporter, free_path(path.with_name(stem + suffix)))}"


def compare(book: Book, sheet: str, address: str, target: str, options: str) -> str:
    from formulafit.study.comparison import compare

    given = read_options(as_cells(options), *COMPARING)
    chosen = vars(made(StudyOptions, given)) | vars(made(Running, given))
    table, _ = training.training_table(sheets.table_cells(book.sheets[sheet].range(address)), given)
    out = free_path(sheets.folder_of(book) / "formulafit study")
    study = compare(table, target.strip(), out, progress=_Status(book.app).progress, **chosen)
    webbrowser.open((out / "report.html").as_uri())
    try:
        placed = f"is on a new sheet, with the name {sheets.add_block(book, to_block(study.recommended))}"
    except Exception:
        # In these minutes the workbook may have been closed, and the study is safe on disk.
        placed = "could not be put on a sheet, but its file is there too"
    return f"The study is in {out}. The recommended model, {study.recommendation}, {placed}."


def show_help() -> str:
    webbrowser.open(replace_file(home() / "help.html", help_page()).as_uri())
    return ""


ACTIONS: dict[str, Callable[..., str]] = {f.__name__: f for f in (train, add_column, freeze, export, compare)}


def perform(app: App, action: str, book_name: str, answers: Sequence[str]) -> None:
    """Do a button's work, and tell the user the outcome in one message."""
    mode = "info"
    try:
        message = show_help() if action == "help" else ACTIONS[action](app.books[book_name], *answers)
    except Exception as error:
        message, mode = explain(error), "critical"
    app.status_bar = False
    if message:
        app.alert(message, "formulafit", mode=mode)
