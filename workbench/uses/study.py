"""Every family on one table, and the report on them."""

from pathlib import Path
from typing import Any

from nicegui import ui

import formulafit
from formulafit.core.commandline import command_line
from formulafit.core.errors import Interrupted
from formulafit.core.settings import names_of
from formulafit.core.wording.models import naming
from formulafit.fitting.options import Columns, Demands, Grouping, Inputs, Seed
from formulafit.study.options import Running, StudyOptions
from formulafit.workbench import forms
from formulafit.workbench.jobs import Job
from formulafit.workbench.results import Result, results_of
from formulafit.workbench.sources import Sheet, options_in
from formulafit.workbench.transfer import download_button, report_button, zipped_folder
from formulafit.workbench.widgets import box, button, commands, empty, follow, onward, outcome, remarks, table, title
from formulafit.workbench.work import TABLE, Work

# What the first two steps have settled holds for the study too.
_INHERITED = [name for cls in (Inputs, Columns, Grouping, Seed, Demands) for name in names_of(cls)]


def show(work: Work) -> None:
    if not (sheet := work.sheet) or not work.is_ready:
        with empty("o_table_chart", "The table comes first", "A study compares every family on a table of results."):
            onward(work, "Go to the table", TABLE).classes("first")
        return
    form = work.forms["study"]

    def more() -> None:
        forms.fields(StudyOptions, form, sheet.table.headers, skip=["families", *_INHERITED])
        # Nothing leaves the machine, so there is no cluster.
        forms.fields(Running, form, skip=["scheduler"])

    with box("bar"):
        title(f"A study of {sheet.target}")
        words = "Every family on the same folds, with one recommended and a report for a paper. It takes some minutes."
        ui.label(words).classes("muted")
    with box("card line top"):
        with box("grow"):
            forms.fields(StudyOptions, form, only=["families"], offers={"families": list(formulafit.families())})
        running = button("Run the study", lambda: _run(work, sheet), "o_play_arrow", "unelevated").classes("first")
        follow(lambda: work.state("study"), lambda: running.set_enabled(not work.state("study")[1]))
    # Above the options, which fill more than a screen.
    outcome(work, "study", lambda found: _draw(work, *found), stoppable=True)
    forms.folded("More options", more)


def _run(work: Work, sheet: Sheet) -> None:
    form = {name: value for name, value in work.forms["fit"].items() if name in _INHERITED} | work.forms["study"]
    # One folder for a table's studies, so that one which was stopped resumes.
    folder = work.forms["study"].setdefault("folder", work.new_folder(served=True))

    def task(job: Job) -> Any:
        options, running = options_in(StudyOptions, form), options_in(Running, form)
        given = {"progress": job.progress, "stop": job.stop, **vars(options), **vars(running)}
        try:
            study, out = formulafit.compare(sheet.table, sheet.target, folder, **given), work.out("study")
        except Interrupted as error:
            raise Interrupted(str(error).replace(f" in {folder}", "")) from None
        words = ["compare", sheet.source.word, "--target", sheet.target, "--out", out]
        made = (command_line(words, options, running, sheet.reading),)
        heading = f"{naming(study.recommendation).name}, by the study"
        return study, folder, results_of(study.recommended, heading, f"{out}/recommended/model.json", made, sheet)

    work.start("study", "Comparing", task)


def _draw(work: Work, study: formulafit.Study, folder: Path, results: list[Result]) -> None:
    with box("card stack"):
        with box("line wrap"):
            with box("grow"):
                title(f"Recommended for {study.recommended.target.header}: {naming(study.recommendation).title}", 3)
            report_button(folder / "report.html")
            download_button("study.zip", "study.zip", lambda: zipped_folder(folder))
            button("See the formula", lambda: work.look_at(results), "o_functions")
        remarks(study.reason)
        table(study.summary)
        remarks(f"{label} failed. {why}" for label, why in study.failures.items())
        remarks(f"{label} was left out. {why}" for label, why in study.left_out.items())
    commands(results[0].made)
