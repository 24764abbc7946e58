"""Step 2: the search, and its front as it grows."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from nicegui import ui

import formulafit
from formulafit.core.formula import to_text
from formulafit.core.formula.leaves import leaves
from formulafit.core.model import Model
from formulafit.core.settings import describe, names_of
from formulafit.core.wording.models import naming
from formulafit.core.wording.notes import counted
from formulafit.core.wording.numbers import fixed
from formulafit.fitting.options import FitOptions
from formulafit.workbench import charts, forms, making
from formulafit.workbench.sources import Sheet
from formulafit.workbench.widgets import (
    box,
    button,
    commands,
    empty,
    follow,
    live,
    live_with,
    notice,
    onward,
    progress,
    title,
)
from formulafit.workbench.work import FORMULA, TABLE, Work

AT_HAND = ("increasing", "decreasing", "trends", "define", "base")
_MOST_WANTED = ("max_size", "seconds", "dimensional", "reference", "bounds", "require")
# The first step has the columns' roles, and the family and its settings have controls of their own.
ELSEWHERE = ("inputs", "drop", "family", "settings")
_MOST_WRITTEN = 300
_DOUBLE_CLICK_SECONDS = 0.5


def show(work: Work) -> None:
    def draw() -> None:
        if work.sheet and work.is_ready:
            with box("columns wide-last"):
                _options(work, work.sheet)
                live(lambda: work.state("find"), lambda: _search(work), "stack fill")
        else:
            words = "The table has a question for you." if work.sheet else "A search needs a table of test results."
            with empty("o_table_chart", "The table comes first", words):
                onward(work, "Go to the table", TABLE).classes("first")

    live(lambda: (work.sheet, work.is_ready), draw)


def _options(work: Work, sheet: Sheet) -> None:
    form, families = work.forms["fit"], formulafit.families()
    others = [name for name in dict.fromkeys([*_MOST_WANTED, *names_of(FitOptions)]) if name not in AT_HAND + ELSEWHERE]

    def family() -> str:
        return form.get("family", FitOptions.family)

    def about() -> None:
        ui.label(families[family()].summary).classes("hint")
        if reason := families[family()].unavailable():
            notice(reason, "warning")

    def settings() -> None:
        if describe(cls := families[family()].settings):
            own = work.forms[f"family {family()}"]
            forms.folded(f"Settings of {naming(family()).words}", lambda: forms.fields(cls, own), open=bool(own))

    def more() -> None:
        forms.fields(FitOptions, form, sheet.table.headers, only=others)

    def press() -> None:
        job, running = work.state("find")
        if not job or not running:
            making.find(work, sheet)
        elif time.monotonic() - job.began > _DOUBLE_CLICK_SECONDS:
            job.stop.set()

    def relabel() -> None:
        job, running = work.state("find")
        find.text, find.icon = ("Stop", "stop") if running else ("Find again" if job else "Find", "search")
        find.props.set_bool("outline", job and not running and not job.error)

    with box("card side"):
        with box("stack scroll"):
            with box():
                title(f"A formula for {sheet.target}")
                ui.label(f"{sheet.extent} All below is optional.").classes("muted")
            with box("field"):
                titles = {name: naming(name).title for name in sorted(families, key=lambda name: naming(name).title)}
                choice = ui.select(titles, label="Family", value=family())
                forms.styled(choice).on_value_change(lambda event: form.update(family=event.value))
                live(family, about)
            numbers = [header for header in sheet.inputs if not sheet.table.columns[header].is_text]
            forms.fields(FitOptions, form, numbers, only=AT_HAND)
            with box():
                forms.folded("More options", more, open=any(name in form for name in others))
                live(family, settings)
        with box("foot"):
            find = button("Find", press, "search", "unelevated").classes("first")
            follow(lambda: work.state("find"), relabel)


def _search(work: Work) -> None:
    job, running = work.state("find")
    if job and running:
        with box("bar"):
            progress(job)
        live(lambda: job.draft is None, lambda: _front(lambda: job.draft) if job.draft else _waiting(True))
    elif job and job.error:
        notice(job.error, answer=lambda options: _again(work, options))
        _waiting(False)
    elif job:
        _found(work, job.result)
    else:
        _waiting(False)


def _again(work: Work, options: Mapping[str, Any]) -> None:
    forms.apply(work.forms["fit"], options, FitOptions)
    if work.sheet:
        making.find(work, work.sheet)


def _waiting(running: bool) -> None:
    with box("card fill"):
        words = "Formulas of every size appear here as they are found. Stop keeps the best so far."
        empty("o_insights", "Looking for the first formula" if running else "Press Find", words)


def _found(work: Work, found: making.Found) -> None:
    def pick(at: int) -> None:
        work.result, work.step = results[at], FORMULA

    results = found.results
    chosen = next(result for result in results if result.chosen)
    with box("line bar"):
        with box("grow"):
            title(f"{counted(len(results), 'formula')} for {chosen.model.target.header}")
            several = "Larger ones fit better, and are harder to read. Click any to look at it."
            ui.label(several if len(results) > 1 else "Click it to look at it.").classes("muted")
        words = "See the recommended one" if len(results) > 1 else "See the formula"
        see = button(words, lambda: pick(results.index(chosen)), kind="unelevated")
        see.props("icon-right=arrow_forward")
    if found.again and (sheet := chosen.sheet):
        words = "You stopped the search, so these formulas are not fully scored on unseen rows."
        with box("line"):
            with box("grow"):
                notice(words + " Finishing it may find others; these stay in step 3." * (not found.same), "warning")
            button("Score them" if found.same else "Finish and score", lambda: making.find(work, sheet, found))
    _front(lambda: chosen.model, pick)
    commands(chosen.made)


def _front(model: Callable[[], Model | None], pick: Callable[[int], None] | None = None) -> None:
    def plot() -> None:
        if found := model():
            charts.redraw(drawn, charts.front(found))

    with box("card fill front"):
        drawn = charts.chart({}, "The accuracy of each formula against its size", "front-chart")
        follow(model, plot)
        if pick:
            drawn.on_point_click(lambda event: pick(event.data_index))
        live_with(model, lambda found: _listing(found, pick), "scroll listing")


def _listing(model: Model, pick: Callable[[int], None] | None) -> None:
    parts = [part for part in ("train", "test") if part in model.scores]
    with box(f"entry heads parts-{len(parts)}"):
        for head in ("Size", *(f"R², {model.validation.label(part)}" for part in parts), "Formula"):
            ui.label(head)
    for at, member in enumerate(model.front):
        with box(f"entry parts-{len(parts)} {'chosen' * (member is model)}", "button" if pick else "div") as row:
            for cell in (str(member.size), *(fixed(member.scores[part]["r2"]).text for part in parts)):
                ui.label(cell)
            with box("line"):
                if member is model:
                    ui.label("Recommended" if pick else "Best so far").classes("badge")
                ui.label(_in_a_line(member)).classes("clip mono")
        if pick:
            row.on("click", lambda at=at: pick(at), args=[])
    ui.run_javascript("showChosen()")


def _in_a_line(model: Model) -> str:
    if (rules := len(leaves(model.formula))) > 1:
        return f"A tree of {rules:,} rules"
    return to_text(model.formula, model.symbols) if model.size <= _MOST_WRITTEN else "Too long for a line"
