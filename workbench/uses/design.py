"""The cheapest mix that meets the user's requirements."""

import json
from pathlib import Path
from typing import Any

from nicegui import ui

import formulafit
from formulafit.core.columns import Column
from formulafit.core.wording.numbers import exact, number
from formulafit.design import design_tables
from formulafit.workbench import forms
from formulafit.workbench.results import Result
from formulafit.workbench.sources import Source
from formulafit.workbench.transfer import Inlet, download_button, picture, zipped_folder
from formulafit.workbench.widgets import box, button, commands, outcome, tables, title
from formulafit.workbench.work import Work

_PROBLEM = "problem.toml"
_HEADS = {
    "cost": "Cost per unit", "co2": "CO₂ per unit", "density": "Density",
    "low": "At least", "high": "At most", "fixed": "Fixed at",
}  # fmt: skip
_MARGINS = {"Its 95% bound": 0.95, "Its 90% bound": 0.9, "The bare prediction": "none"}
_ADVICE = "One a line, with <=, >= or ==. With densities you can add volume == 1."


def show(work: Work, result: Result) -> None:
    model, key = result.model, result.job("design")
    form, name = work.forms[f"design {list(model.symbols)} {model.target.header}"], model.target.symbol
    aims = {"Least cost": ("minimize", "cost"), "Least CO₂": ("minimize", "co2")}
    aims |= {f"Most {name}": ("maximize", name), f"Least {name}": ("minimize", name)}
    usual = model.target.typical
    form.setdefault("aim", "Least cost")
    form.setdefault("margin", list(_MARGINS)[0 if model.calibration else -1])
    form.setdefault("requirements", f"{name} >= {number(float(f'{usual:.2g}'))}" if usual else "")

    def solve(problem: Path, word: str, folder: Path) -> None:
        def task(_: object) -> Any:
            design = formulafit.optimize(model, problem)
            formulafit.save_design(design, folder)
            return design, folder, result.commands("optimize", word, "--out", "design")

        work.start(key, "Designing", task)
        ui.run_javascript("showArrived()")

    def from_form() -> None:
        aim, folder = aims[form["aim"]], work.new_folder()
        if aim[1] in _HEADS and not any(form.get(f"{aim[1]} {header}") for header in model.symbols):
            advice = f"Fill in “{_HEADS[aim[1]]}” for the inputs that have one, or choose another aim."
            ui.notify(advice, type="warning")
            return
        (folder / _PROBLEM).write_text(_problem(form, aim, model.inputs), encoding="utf-8")
        solve(folder / _PROBLEM, _PROBLEM, folder)

    def from_file(source: Source) -> None:
        solve(source.path or Path(), source.word, work.new_folder())

    with box("line bar"):
        with box("grow"):
            title("Design a mix")
            ui.label("The best inputs that meet your requirements, near the mixes that were tested.").classes("muted")
        Inlet(work, from_file).button("Open a problem file", kind="flat")
    with box("card design"):
        with box("amounts"):
            for head in ("Input", "Tested", *_HEADS.values()):
                ui.label(head).classes("hint")
            for column in model.inputs:
                _amounts(column, form)
        with box("stack"):
            for entry, label, choices in (("aim", "Aim", aims), ("margin", f"Judge {name} by", _MARGINS)):
                choice = forms.styled(ui.select(list(choices), label=label, value=form[entry]))
                choice.on_value_change(lambda event, entry=entry: form.update({entry: event.value}))
            with box("field"):
                limits = ui.textarea("Requirements", value=form["requirements"]).props("rows=4 spellcheck=false")
                forms.styled(limits).classes("mono").on_value_change(lambda e: form.update(requirements=e.value))
                ui.label(_ADVICE).classes("hint")
            button("Design", from_form, "o_tune", "unelevated")
    with box("stack arrived"):
        outcome(work, key, _draw)


def _amounts(column: Column, form: dict[str, Any]) -> None:
    ui.label(column.symbol).classes("clip").props["title"] = column.header
    known = column.low is not None and column.high is not None
    span = f"{exact(column.low or 0).text} to {exact(column.high or 0).text} {column.unit}" if known else ""
    ui.label(span).classes("muted clip")
    for part, head in _HEADS.items():
        entry = f"{part} {column.header}"
        if column.is_category and (part != "fixed" or not column.levels):
            box()
            continue
        control = ui.select(list(column.levels), clearable=True) if column.levels else ui.number().props("step=any")
        control.value = form.get(entry)
        forms.styled(control).on_value_change(lambda event, entry=entry: form.update({entry: event.value}))
        control.props["aria-label"] = f"{head}: {column.header}"


def _problem(form: dict[str, Any], aim: tuple[str, str], columns: tuple[Column, ...]) -> str:
    """The form as a problem file. TOML writes texts, numbers and lists as JSON does."""

    def entered(part: str) -> dict[str, Any]:
        return {c.symbol: value for c in columns if (value := form.get(f"{part} {c.header}")) is not None}

    requirements = [line.strip() for line in form["requirements"].splitlines() if line.strip()]
    for part, sign in (("low", ">="), ("high", "<=")):
        requirements += [f"{name} {sign} {number(value)}" for name, value in entered(part).items()]
    tables = {"": {aim[0]: aim[1], "level": _MARGINS[form["margin"]], "requirements": requirements}}
    tables |= {part: entered(part) for part in ("cost", "co2", "density", "fixed")}
    lines = []
    for heading, entries in tables.items():
        lines += [f"\n[{heading}]"] * bool(heading and entries)
        lines += [" = ".join(json.dumps(side, ensure_ascii=False) for side in pair) for pair in entries.items()]
    return "\n".join([*lines, ""])


def _draw(found: Any) -> None:
    design, folder, lines = found
    with box("card stack"):
        with box("line spread"):
            title("The best mix found")
            download_button("design.zip", "design.zip", lambda: zipped_folder(folder))
        tables(design_tables(design))
        if design.tradeoff:
            picture(folder / "tradeoff.png", "The trade-off between the two aims")
    commands(lines)
    ui.run_javascript("showArrived()")
