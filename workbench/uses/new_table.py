"""A second table, for a model to predict or to be checked on."""

from collections.abc import Callable, Mapping
from typing import Any

from nicegui import ui

from formulafit.core.reading import DEFAULTS, ReadOptions
from formulafit.core.settings import changed
from formulafit.workbench import forms
from formulafit.workbench.results import Result
from formulafit.workbench.sources import Source
from formulafit.workbench.transfer import Inlet, paste_button
from formulafit.workbench.widgets import box, button, live_with, outcome, title
from formulafit.workbench.work import Work


def with_new_table(
    work: Work,
    result: Result,
    heading: str,
    words: str,
    task: Callable[[Source, dict[str, Any]], Any],
    draw: Callable[[Any], None],
    *classes: type,
) -> None:
    """Asks for a table, runs `task` on it and on the form of `classes` and the reading, and draws what comes out."""
    key, form = result.job(heading), work.forms[heading]

    def run() -> None:
        if source := form.get("source"):
            given = dict(form)
            work.start(key, f"Working on {source.name}", lambda _: task(source, given))

    def take(source: Source, reading: ReadOptions = DEFAULTS) -> None:
        form.clear()
        form["source"] = source
        answer(changed(reading))

    def answer(options: Mapping[str, Any]) -> None:
        forms.apply(form, options, *classes, ReadOptions)
        run()

    def options() -> None:
        for cls in (*classes, ReadOptions):
            forms.fields(cls, form, changed=run)

    with box("bar"):
        title(heading)
        ui.label(words).classes("muted")
    with box("dropzone low"), box("line wrap"):
        ui.label("Drop a file here, or").classes("muted")
        Inlet(work, take).button("Choose a file", kind="unelevated").classes("first")
        paste_button()
        if sheet := work.sheet:
            button("Use the table of step 1", lambda: take(sheet.source, sheet.reading), "o_table_chart")
    if key not in work.jobs:
        run()
    outcome(work, key, draw, answer=answer)
    live_with(lambda: form.get("source"), lambda _: forms.folded("How the file is read", options))
