"""Step 1: the table as it was read, its target, and the reader's questions."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from markupsafe import Markup
from nicegui import ui

from formulafit.core.commandline import command_line
from formulafit.core.reading import ReadOptions
from formulafit.core.settings import names_of
from formulafit.core.table import split_unit
from formulafit.core.wording.notes import counted
from formulafit.core.wording.numbers import exact
from formulafit.fitting.options import FitOptions
from formulafit.tables.demo import DEMO_CREDIT, DEMO_FILE
from formulafit.tables.inspection import ColumnProfile
from formulafit.workbench import forms
from formulafit.workbench.sources import Sheet, Source
from formulafit.workbench.transfer import Inlet, download_button, paste_button
from formulafit.workbench.widgets import (
    box,
    button,
    commands,
    follow,
    live,
    live_with,
    notice,
    onward,
    outcome,
    remarks,
    title,
)
from formulafit.workbench.work import FIND, Work

_MOST_ROWS, _MOST_COLUMNS, _MOST_LETTERS = 100, 100, 60
_DEMO = Source.of_file(Path(str(DEMO_FILE)))


def show(work: Work) -> None:
    inlet = Inlet(work, work.open)
    live(lambda: work.sheet and work.source, lambda: (_loaded if work.sheet else _welcome)(work, inlet))


def _answer(work: Work, options: Mapping[str, Any]) -> None:
    forms.apply(work.forms["fit"], options, ReadOptions, FitOptions)
    work.read()


def _reading_form(work: Work) -> None:
    columns = work.sheet.table.headers if work.sheet else ()
    forms.fields(ReadOptions, work.forms["fit"], columns, changed=work.read)


def _welcome(work: Work, inlet: Inlet) -> None:
    def second_try() -> None:
        if work.source and (job := work.jobs.get("read")) and job.error:
            forms.folded("Read it another way", lambda: _reading_form(work))
            if earlier := work.earlier:
                button(f"Go back to {earlier[0].name}", lambda: work.open(*earlier), "undo", "flat")

    with box("scroll"), box("stack welcome"):
        title("From lab results to a short formula", 1)
        ui.label("Give it a table with a row for each test. Take away a formula in a live Excel workbook.").classes(
            "lead"
        )
        outcome(work, "read", answer=lambda options: _answer(work, options))
        live(lambda: work.state("read"), second_try)
        with box("dropzone"):
            ui.icon("o_upload_file")
            title("Drop a file here")
            ui.label("Excel, OpenDocument, CSV or text, as it came from the lab").classes("muted")
            with box("line wrap"):
                inlet.button("Choose a file", kind="unelevated").classes("first")
                paste_button()
                button("Try the demo", lambda: work.open(_DEMO), "o_science")
        with box("line spread"):
            with box("line muted"):
                ui.icon("o_lock")
                ui.label("Nothing leaves this computer.")
            Inlet(work, work.open_model, drops=False).button("Open a saved model", "o_history", "flat")


def _loaded(work: Work, inlet: Inlet) -> None:
    answers = 0

    def answer(options: Mapping[str, Any]) -> None:
        nonlocal answers
        answers += 1
        _answer(work, options)

    def reading() -> None:
        given = any(name in work.forms["fit"] for name in names_of(ReadOptions))
        forms.folded("How the file is read", lambda: _reading_form(work), open=given and not answers)

    def lead_on() -> None:
        next_.enabled = work.is_ready
        next_.text = "Settle the above first" if work.sheet and work.sheet.obstacles else "Next: find a formula"

    of_sheet = partial(live_with, lambda: work.sheet)
    with box("columns wide-first"):
        with box("stack fill"):
            with box("line bar"):
                with box("grow"):
                    of_sheet(_caption)
                paste_button("flat")
                inlet.button("Another file", kind="flat")
            with box("card grid").props("tabindex=0 role=region aria-label=Table"):
                of_sheet(lambda sheet: _grid(work, sheet))
        with box("card side"):
            with box("stack scroll"):
                title("What should the formula predict?")
                of_sheet(lambda sheet: _findings(work, sheet, answer))
                with box():
                    # Drawn again only when it would be out of date, as the user may be typing in it.
                    live(lambda: (answers, work.sheet and work.sheet.table.headers), reading)
                    of_sheet(lambda sheet: forms.folded("Command", lambda: _command(sheet)))
            with box("foot"):
                next_ = onward(work, "", FIND).classes("first")
                follow(lambda: (work.sheet, work.is_ready), lead_on)


def _findings(work: Work, sheet: Sheet, answer: Callable[[Mapping[str, Any]], None]) -> None:
    found = sheet.profile
    numbers = [column.header for column in found.columns if column.type == "number" or column.header == found.target]
    choice = forms.styled(ui.select(numbers, label="Target", value=found.target))
    choice.on_value_change(lambda event: _set_role(work, sheet, event.value, "target"))
    ui.label(f"{sheet.extent} Each column's role is under its name.").classes("muted")
    outcome(work, "read", answer=answer)
    for obstacle in sheet.obstacles:
        notice(obstacle, answer=answer)
    for note in sheet.notes:
        notice(note, "note", answer)
    remarks([sheet.grouping, DEMO_CREDIT * (sheet.source is _DEMO)])


def _caption(sheet: Sheet) -> None:
    found, source = sheet.profile, sheet.source
    title(source.name + f", sheet {found.sheet}" * bool(found.sheet and source.path))
    parts = (len(found.columns), "column", _MOST_COLUMNS), (found.rows, "row", _MOST_ROWS)
    sizes = (counted(count, noun) + f" (the first {most} are shown)" * (count > most) for count, noun, most in parts)
    ui.label(" and ".join(sizes)).classes("muted")


def _command(sheet: Sheet) -> None:
    target = ["--target", sheet.target] * bool(sheet.target)
    commands([command_line(["inspect", sheet.source.word, *target], sheet.reading)])
    if content := sheet.source.content:
        download_button(f"Save the cells as {sheet.source.word}", sheet.source.word, lambda: content)


def _set_role(work: Work, sheet: Sheet, header: str, role: str) -> None:
    """Inputs are named in full only once a column is wanted that the reader would leave out."""
    form = work.forms["fit"]
    usual = [column.header for column in sheet.profile.columns if column.role == "input"]
    dropped = [other for other in form.pop("drop", ()) if other != header]
    named = [other for other in form.pop("inputs", ()) if other != header]
    form["target"] = header if role == "target" else sheet.target
    if role == "input" and (named or header not in usual):
        named = [other for other in sheet.table.headers if other in (*sheet.inputs, header)]
    elif role == "left out" and not named:
        dropped.append(header)
    form |= {"inputs": named} if named else {"drop": dropped} if dropped else {}
    work.read()


def _grid(work: Work, sheet: Sheet) -> None:
    columns, table = sheet.profile.columns[:_MOST_COLUMNS], sheet.table
    roles = dict.fromkeys(sheet.inputs, "input") | {sheet.target: "target"}
    styles = [f"{roles.get(c.header, 'out')} {'number' * (c.type == 'number')}" for c in columns]
    with box(tag="table"):
        with box(tag="thead"), box(tag="tr"):
            with box("row-number", "th"):
                ui.label("Row")
            for column, style in zip(columns, styles, strict=True):
                with box(style, "th"):
                    _heading(work, sheet, column, roles.get(column.header, "left out"))
        rows = []
        for at, number in enumerate(table.rows[:_MOST_ROWS]):
            cells = (
                Markup('<td class="{}">{}</td>').format(style, _cell(table[column.header][at]))
                for column, style in zip(columns, styles, strict=True)
            )
            rows.append(Markup('<tr><td class="row-number">{}</td>{}</tr>').format(number, Markup().join(cells)))
        ui.html(str(Markup().join(rows)), sanitize=False, tag="tbody")


def _cell(value: Any) -> str:
    return exact(value).text if isinstance(value, float) else "–" if value is None else value[:_MOST_LETTERS]


def _heading(work: Work, sheet: Sheet, column: ColumnProfile, role: str) -> None:
    name, unit = split_unit(column.header)
    name = name if unit == column.unit and name else column.header
    ui.label(name).classes("name").props["title"] = column.header
    ui.label(column.unit or (column.type if column.type != "number" else "no unit")).classes("unit")
    others = ["input", "left out", *["target"] * (column.type == "number")] * (role != "target")
    with ui.button(role.capitalize(), color=None).props("unelevated dense no-caps no-wrap").classes("role") as chip:
        chip.props.update({"aria-label": f"{column.header}: {role}", "data-column": column.header})
        if others:
            chip.props("icon-right=expand_more")
            with ui.menu():
                for other in (other for other in others if other != role):
                    words = {"input": "Use as an input", "left out": "Leave out", "target": "Make it the target"}[other]
                    ui.menu_item(words, lambda other=other: _set_role(work, sheet, column.header, other))
        else:
            chip.props("tabindex=-1")
    if role == "left out" and column.reason:
        ui.label(column.reason).classes("unit reason")
