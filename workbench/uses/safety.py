"""Characteristic and design values of a resistance."""

from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui

import formulafit
from formulafit.factors.options import SafetyOptions
from formulafit.workbench import forms
from formulafit.workbench.jobs import Job
from formulafit.workbench.results import Result
from formulafit.workbench.sources import options_in
from formulafit.workbench.transfer import download_button, report_button, zipped_folder
from formulafit.workbench.widgets import box, button, commands, notice, outcome, remarks, tables, title
from formulafit.workbench.work import Work


def show(work: Work, result: Result) -> None:
    key, form = result.job("safety"), work.forms[f"safety {list(result.model.symbols)}"]

    def calibrate(job: Job) -> Any:
        options, (table, words, reading) = options_in(SafetyOptions, form), work.rows_for(result)
        found = formulafit.safety(result.model, table, progress=job.progress, **vars(options))
        job.progress(None, "writing the report")
        formulafit.save_safety(found, folder := work.new_folder(served=True))
        made = result.commands("safety", *words, "--out", out := work.out("safety"), options=(options, reading))
        equations = {
            name: Result(getattr(found, name), f"{name.capitalize()} equation", f"{out}/{name}/model.json", made)
            for name in ("characteristic", "design")
        }
        return found, folder, equations

    with box("bar"):
        title("Design values")
        ui.label("The factors that make a resistance a characteristic and a design value, by EN 1990 Annex D.").classes(
            "muted"
        )
    with box("card line top"):
        with box("stack grow"):
            forms.fields(SafetyOptions, form)
        button("Calibrate", lambda: work.start(key, "Calibrating", calibrate), "o_shield", "unelevated").classes(
            "first"
        )
    outcome(work, key, lambda found: _draw(work, *found))


def _draw(work: Work, found: Any, folder: Path, equations: dict[str, Result]) -> None:
    with box("card stack"):
        with box("line wrap"):
            report_button(folder / "safety.html")
            download_button("safety.zip", "safety.zip", lambda: zipped_folder(folder))
            for name, equation in equations.items():
                button(f"See the {name} equation", partial(work.look_at, [equation]), "o_functions")
        for warning in found.warnings:
            notice(warning, "warning")
        tables(found.tables)
        remarks(found.notes)
    commands(equations["design"].made)
