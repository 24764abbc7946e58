"""From the answers that the ribbon's VBA collects to the actions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from formulafit.addin import actions
from formulafit.addin.excel.sheets import Workbook
from formulafit.addin.functions import explain

if TYPE_CHECKING:
    from xlwings import App


def _act(book: Workbook, action: str, sheet: str, address: str, *answers: str) -> str:
    area = book.area(sheet, address)
    if action == "add_column":
        return actions.add_column(book, area, book.area(*answers))
    if action == "export":
        exporter, path, *table = answers
        return actions.export(book, area, exporter, path, book.area(*table) if table[1] else None)
    return str(getattr(actions, action)(book, area, *answers))


def perform(app: App, action: str, book_name: str, answers: Sequence[str]) -> None:
    """Do a button's work, and tell the user the outcome in one message."""
    mode = "info"
    try:
        message = actions.show_help() if action == "help" else _act(Workbook(app.books[book_name]), action, *answers)
    except Exception as error:
        message, mode = explain(error), "critical"
    app.status_bar = False
    if message:
        app.alert(message, "formulafit", mode=mode)
