"""Step 3: one formula, with all that speaks for and against it."""

from functools import partial
from itertools import groupby

from nicegui import ui

from formulafit.applying.viewing import scored_pairs, typeset
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.wording.account import held
from formulafit.core.wording.messages import advised
from formulafit.core.wording.numbers import digits, fixed, with_spread
from formulafit.core.wording.ratios import ratio_table
from formulafit.core.wording.symbols import within
from formulafit.core.wording.tabular import Table
from formulafit.fitting.options import FitOptions, FormulaOptions, Meanings
from formulafit.tidying.options import TidyOptions
from formulafit.workbench import charts, forms, making
from formulafit.workbench.results import Result
from formulafit.workbench.steps.sliders import Sliders
from formulafit.workbench.widgets import (
    box,
    button,
    commands,
    empty,
    figures,
    follow,
    live,
    live_with,
    notice,
    onward,
    outcome,
    remarks,
    table,
    title,
)  # fmt: skip
from formulafit.workbench.work import FIND, USE, Work

# In em, of the card that holds the equation.
_WIDTH = 40
_UNTIDIED = "This formula cannot be made shorter at a small cost. To allow more, see Options of Tidy below."


def show(work: Work) -> None:
    def draw() -> None:
        if not work.results:
            with empty("o_functions", "No formula yet", "Let the search find some, or score one that you know."):
                onward(work, "Find a formula", FIND).classes("first")
                _typing(work, None)
            return
        with box("columns narrow-first"):
            _shelf(work)
            live_with(lambda: work.result, partial(_formula, work), "stack fill")

    live(lambda: tuple(work.results), draw)


def headline(model: Model) -> tuple[str, str]:
    """The name and value of its most telling R²."""
    if not model.scores:
        return "not scored", ""
    part = "test" if "test" in model.scores else "train"
    return f"R², {model.validation.label(part)}", fixed(model.scores[part]["r2"]).text


def _shelf(work: Work) -> None:
    """Every formula of this tab, the latest first."""
    results = list(work.results)

    def mark() -> None:
        if work.result in results:
            tabs.value = str(results.index(work.result))

    with box("card scroll shelf"), ui.tabs().props("vertical no-caps dense aria-label=Formulas") as tabs:
        for _, members in groupby(enumerate(results), lambda pair: (pair[1].title, pair[1].path)):
            group = list(members)
            with box("group"):
                ui.label(group[0][1].title).classes("clip")
                ui.label(headline(group[0][1].model)[0]).classes("hint")
            for at, result in group:
                with ui.tab(str(at), ""):
                    ui.label(f"Size {result.model.size:,}")
                    if result.chosen and len(group) > 1:
                        ui.icon("star").props("aria-label=Recommended role=img aria-hidden=false title=Recommended")
                    ui.label(headline(result.model)[1]).classes("score")
    follow(lambda: work.result, mark)
    tabs.on_value_change(lambda event: setattr(work, "result", results[int(event.value)]))
    ui.run_javascript("showChosen()")


def _formula(work: Work, result: Result) -> None:
    model = result.model
    with box("line bar"):
        with box("grow"):
            title(f"Formula for {model.target.header}")
            ui.label(f"{result.title}, size {model.size:,}").classes("muted")
        button("Tidy", lambda: making.tidy(work, result), "o_auto_fix_high").tooltip("Shorter constants, fewer terms")
        _typing(work, result)
        onward(work, "Use this formula", USE).classes("first")
    outcome(work, result.job("tidy"), lambda found: None if found else notice(_UNTIDIED, "good"))
    with box("stack scroll"):
        work.start("audit", "Auditing", lambda _: host().reviews(model))
        with box("plots"):
            with box("card stack grow"):
                ui.html(typeset(model, _WIDTH), sanitize=False).classes("typeset equation")
                _scores(model)
                if result.beside:
                    _beside(work, result.beside)
            with box("card audit"), box("stack tight scroll").props("tabindex=0"):
                outcome(work, "audit", partial(_audit, model))
        with box("plots"):
            if model.used and all(column.typical is not None for column in model.used):
                with box("card stack tight grow"):
                    Sliders(model, work.forms[f"point {result.path} {model.inputs}"])
            if scored_pairs(model):
                with box("card parity"):
                    title("Measured against predicted", 3)
                    charts.chart(charts.parity(model), "Measured against predicted values", "parity-chart")
        if result.steps and result.steps.rows:
            with box("card stack"):
                table(result.steps)
        with box("card stack"):
            title("How it was made and scored", 3)
            remarks([model.validation.meaning(model.folds), model.split, *held(model) * (model.origin == "fitted")])
            remarks(model.notes)
            if ratios := ratio_table({model.validation.label(part): found for part, found in model.scores.items()}):
                table(ratios)
            forms.folded("Options of Tidy", lambda: forms.fields(TidyOptions, work.forms["tidy"]))
            commands(result.made if result.chosen else result.commands("show"))


def _scores(model: Model) -> None:
    facts, unit = [], f" {model.target.unit}".rstrip()
    for part in (part for part in ("test", "train") if part in model.scores):
        found, label = model.scores[part], model.validation.label(part)
        spread = model.validation.spread(model.folds) if part == "test" else None
        facts.append((f"R², {label}", with_spread(fixed(found["r2"]), spread).text))
        facts.append((f"RMSE, {label}", digits(found["rmse"], 3).text + unit))
        if len(facts) == 2:
            facts.append((f"MAPE, {label}", f"{fixed(found['mape'], 1).text} %"))
    figures(facts)
    if "test" not in model.scores:
        notice(model.split or "It has no score on unseen rows.", "warning")
    elif not model.scores["test"]["r2"] > 0:
        notice("Do not use this formula: on these rows, the mean of the results would have done better.")
    if undefined := max((found["undefined"] for found in model.scores.values()), default=0):
        notice(f"{undefined:.0f} rows have no prediction, and count against the score.", "warning")


def _beside(work: Work, other: Result) -> None:
    with box("stack tight beside"):
        with box("line"):
            facts = " ".join(headline(other.model))
            ui.label(f"Beside it: {other.title}, size {other.model.size:,}; {facts}").classes("muted grow")
            button("Go back to it", lambda: setattr(work, "result", other), kind="flat").classes("small")
        if not other.model.formula.steps:
            ui.html(typeset(other.model, _WIDTH), sanitize=False).classes("typeset")


def _audit(model: Model, reviews: list[Table]) -> None:
    def details(review: Table) -> None:
        with body.clear():
            with box("line spread"):
                title(review.title)
                button("Close", dialog.close, kind="flat").props("autofocus")
            table(Table("", (), review.columns, review.rows))
        dialog.open()

    with ui.dialog() as dialog:
        body = box("card stack dialog large")
    for review in reviews:
        with box("line spread"):
            title(review.title, 3)
            if review.rows:
                button("Evidence", partial(details, review), kind="flat").classes("small")
        remarks(str(within(line, *model.inputs, model.target)) for line in review.summary)


def _typing(work: Work, beside: Result | None) -> None:
    """The button and the dialog for a formula of the user's own."""
    sheet, form = (beside and beside.sheet) or (work.sheet if work.is_ready else None), work.forms["typed"]
    if sheet is None:
        return

    def score() -> None:
        making.typed(work, sheet, beside)

    def fit_constant(name: str) -> None:
        form["constants"] = [*form.get("constants", ()), f"{name}=1"]
        fill()
        score()

    def unknown_names() -> None:
        job, _ = work.state("typed")
        for advice in advised(job.error if job else ""):
            for name in (name for name, value in advice.get("constants", {}).items() if value == "START"):
                button(f"Fit {name} as a constant", partial(fit_constant, name))

    def fill() -> None:
        work.forget("typed")
        with body.clear():
            title(f"Your own formula for {sheet.target}")
            typed = ui.input("Formula", value=form.get("formula", ""), on_change=lambda e: form.update(formula=e.value))
            forms.styled(typed).props("autofocus spellcheck=false").classes("mono").on("keydown.enter", score, args=[])
            symbols = [c.symbol for c in sheet.profile.columns if c.header in sheet.inputs]
            remarks([f"Write it as on paper or in Excel, with these names: {', '.join(symbols)}."])
            forms.fields(Meanings, form, only=["constants"])
            shared = [name for name in vars(FormulaOptions()) if name in vars(FitOptions()) and name != "columns"]
            forms.folded("More options", lambda: forms.fields(FormulaOptions, form, skip=["constants", *shared]))
            outcome(work, "typed")
            with box("line end"):
                button("Cancel", dialog.close, kind="flat")
                live(lambda: work.state("typed"), unknown_names)
                button("Score it", score, kind="unelevated")
        dialog.open()

    with ui.dialog() as dialog:
        body = box("card stack dialog")
    button("Type your own", fill, "o_edit")
