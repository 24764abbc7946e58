"""Calc's menu: the questions that each item asks, and the document as the extension lends it."""

import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, NamedTuple

import msgspec

from formulafit.addin import actions
from formulafit.addin.cells import Cells
from formulafit.addin.document import Area, Document
from formulafit.addin.functions import explain
from formulafit.core.errors import FormulaFitError
from formulafit.core.host import host
from formulafit.core.table import bookkeeping, load_cells
from formulafit.fitting.options import DEFAULT_FAMILY

_EXPORTERS = {"workbook": "excel", "latex": "latex", "python": "python"}
_NO_TABLE = "None: the workbook holds none of your rows"


class Question(NamedTuple):
    """With `choices` it is a list to pick from, and otherwise a line to type in."""

    name: str
    label: str
    default: str = ""
    choices: tuple[str, ...] = ()


class Spreadsheet(Document):
    """Each method is a line of JSON to the extension's method of that name, and a line back."""

    syntax: ClassVar[Mapping[str, str]] = {"separator": ";", "decimal": "."}

    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self.incoming, self.outgoing, self.lock = incoming, outgoing, threading.Lock()

    def call(self, method: str, *arguments: Any) -> Any:
        """The extension ends this process when the user cancels."""
        with self.lock:
            self.outgoing.write(msgspec.json.encode([method, *arguments]) + b"\n")
            self.outgoing.flush()
            result, failure = msgspec.json.decode(self.incoming.readline())
        if failure:
            raise FormulaFitError(failure)
        return result

    def path(self) -> Path | None:
        return Path(path) if (path := self.call("path")) else None

    def names(self) -> Iterable[str]:
        return self.call("names")

    def values(self, area: Area) -> list[list[Any]]:
        return self.call("values", area)

    def is_free(self, column: Area) -> bool:
        return self.call("is_free", column)

    def add_sheet(self, title: str, name: str, block: Cells) -> None:
        self.call("add_sheet", title, name, block)

    def fill_column(self, column: Area, heading: str, formula: str) -> None:
        self.call("fill_column", column, heading, formula)

    def show_progress(self, fraction: float | None, message: str) -> None:
        self.call("show_progress", fraction, message)

    def ask(self, *questions: Question) -> list[str]:
        """A list of one needs no asking."""
        asked = [question for question in questions if len(question.choices) != 1]
        answers = iter(self.call("ask", asked) if asked else ())
        return [question.choices[0] if len(question.choices) == 1 else next(answers) for question in questions]

    def areas(self, method: str) -> dict[str, Area]:
        """The areas that the extension finds, by their addresses."""
        found = (Area(*area) for area in self.call(method))
        return {f"{area.sheet}.{area.address}": area for area in found}

    def selected_table(self) -> Area:
        area = next(iter(self.areas("selection").values()), None)
        if area is None or area.top >= area.bottom:
            raise FormulaFitError("First select your table with its headers, or one cell of it.")
        return area

    def model_question(self) -> tuple[Question, dict[str, Area]]:
        """Which block is meant: by default the one on the sheet in view, or else the last."""
        if not (blocks := self.areas("blocks")):
            raise FormulaFitError("This document has no model block. Make one with Train or FF_TRAIN.")
        in_view = {area.sheet for area in self.areas("selection").values()}
        default = max(reversed(blocks), key=lambda address: blocks[address].sheet in in_view)
        return Question("model", "The model block at", default, tuple(blocks)), blocks


def _search(document: Spreadsheet, item: str) -> str:
    area = document.selected_table()
    table = load_cells(document.table(area))
    others = bookkeeping(table)
    numbers = tuple(h for h, column in table.columns.items() if not column.is_text and h not in others)
    target = Question("target", f"The column of {area.address} to predict", "".join(numbers[-1:]), numbers)
    if item == "compare":
        options = Question("options", "Options, if any, such as families=gp,m5p,linear. This takes some minutes.")
        return actions.compare(document, area, *document.ask(target, options))
    families = tuple(name for name, family in host().families.items() if not family.unavailable())
    label = "Family: gp finds a short formula, and m5p a tree of linear ones"
    options = Question("options", "Options, if any, such as max_size=30; increasing=age")
    answers = document.ask(target, Question("family", label, DEFAULT_FAMILY, families), options)
    return actions.train(document, area, *answers)


def _export(document: Spreadsheet, exporter: str) -> str:
    model, blocks = document.model_question()
    tables = document.areas("tables") if exporter == "excel" else {}
    block, table = document.ask(model, Question("table", "The table to include", _NO_TABLE, (_NO_TABLE, *tables)))
    path = document.call("ask_path", str(document.folder()), host().exporter(exporter).suffix)
    return actions.export(document, blocks[block], exporter, path, tables.get(table))


def _choose(document: Spreadsheet, item: str) -> str:
    if item == "help":
        return actions.show_help()
    if item == "workbench":
        return actions.workbench(document, document.selected_table())
    if item in _EXPORTERS:
        return _export(document, _EXPORTERS[item])
    if item in ("train", "compare"):
        return _search(document, item)
    table = document.selected_table() if item == "add_column" else None
    model, blocks = document.model_question()
    block = blocks[document.ask(model)[0]]
    return actions.add_column(document, table, block) if table else actions.freeze(document, block)


def perform(document: Spreadsheet, item: str) -> None:
    """Do a menu item's work, and tell the user the outcome in one message."""
    try:
        outcome = _choose(document, item), False
    except Exception as error:
        outcome = explain(error), True
    document.call("finish", *outcome)
