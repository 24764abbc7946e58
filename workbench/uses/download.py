"""The model as files, and as one formula for a cell."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui
from xlsxwriter.utility import xl_col_to_name

import formulafit
from formulafit.core.errors import FormulaFitError
from formulafit.core.host import host
from formulafit.fitting.options import Sharing
from formulafit.storing.folder import MODEL_FILE, standard_paths
from formulafit.workbench import forms
from formulafit.workbench.results import Result
from formulafit.workbench.sources import options_in
from formulafit.workbench.transfer import download, zipped_folder
from formulafit.workbench.widgets import box, button, commands, copyable, live, notice, outcome, title
from formulafit.workbench.work import Work

_CELL = "excel-formula"
# A plugin's exporter goes by its own name.
_NAMES = {
    "excel": ("Excel workbook", "o_table_view"),
    "latex": ("LaTeX", "o_functions"),
    "python": ("Python", "o_code"),
}


def show(work: Work, result: Result) -> None:
    sharing = work.forms["sharing"]

    def model() -> formulafit.Model:
        return result.model.without_rows() if sharing.get("no_rows") else result.model

    def fetch(name: str, make: Callable[[], Any]) -> None:
        client = ui.context.client

        def deliver(content: Any) -> None:
            with client:
                download(name, content)

        work.start(result.job("download"), f"Writing {name}", lambda _: make(), deliver)

    def everything() -> bytes:
        formulafit.save_all(model(), folder := work.new_folder())
        return zipped_folder(folder)

    def offer(heading: str, icon: str, words: str, name: str, make: Callable[[], Any]) -> None:
        first = not offers.default_slot.children
        with offers, box("card stack tight offer"):
            with box("line"):
                ui.icon(icon)
                title(heading, 3)
            ui.label(words).classes("muted grow")
            taking = button(name, lambda: fetch(name, make), "o_file_download", "unelevated" if first else "outline")
            taking.classes("first" * first).props["aria-label"] = f"Download {name}"

    with box("line bar"):
        with box("grow"):
            title("Download the formula")
            ui.label("Every file computes exactly the formula that was scored.").classes("muted")
        button("All in one zip", lambda: fetch("model.zip", everything), "o_folder_zip")
    offers = box("offers")
    for key, path in standard_paths("").items():
        if exporter := host().exporters.get(key):
            make = partial(lambda key: model().export(key), key)
            offer(*_NAMES.get(key, (key, "o_description")), exporter.summary, path.name, make)
    words = "To open here again, or in the add-in. The zip has its rows too, for plots and tidying."
    offer("Model", "o_data_object", words, MODEL_FILE, lambda: model().files(MODEL_FILE)[Path(MODEL_FILE)])
    outcome(work, result.job("download"))
    forms.fields(Sharing, sharing)
    with box("card stack"):
        _cell_formula(work, result)
    live(
        lambda: dict(sharing),
        lambda: commands(
            result.commands("export", "--to", "all", "--out", "export", options=(options_in(Sharing, sharing),))
        ),
    )


def _cell_formula(work: Work, result: Result) -> None:
    form, model, settings = work.forms["cell"], result.model, host().exporter(_CELL).settings

    def draw() -> None:
        try:
            copyable(str(model.export(_CELL, None, **form)), "the cell formula")
        except FormulaFitError as error:
            notice(error.args[0], "warning")
        if "cells" not in form and model.used:
            places = (f"{xl_col_to_name(at)}2 {column.header}" for at, column in enumerate(model.used))
            ui.label(f"It takes its inputs from: {', '.join(places)}.").classes("muted")

    title("One formula for a cell", 3)
    live(lambda: dict(form), draw)
    forms.folded("Other cells, or another language", lambda: forms.fields(settings, form))
