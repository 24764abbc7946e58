"""A model on the screen."""

import textwrap

import click

from formulafit.cli.display import heading, say, section, show_notes, show_table, table
from formulafit.core.columns import Column
from formulafit.core.formula.constants import Constants
from formulafit.core.formula.leaves import leaves
from formulafit.core.formula.text import TextPrinter
from formulafit.core.host import host
from formulafit.core.knowledge import Knowledge
from formulafit.core.model import Model
from formulafit.core.table import split_unit
from formulafit.core.wording.account import held
from formulafit.core.wording.numbers import count, digits, exact, fixed, whole, with_spread
from formulafit.core.wording.ratios import ratio_table
from formulafit.core.wording.regression import Statistics
from formulafit.core.wording.tabular import Cell, Table

# Past this size a formula is for the exports, not for the screen.
_MAX_PRINTED_SIZE = 1200
_FRONT_LINES, _TERM_LINES = 12, 60


def show_model(model: Model, *, whole_front: bool = False) -> None:
    """The formula, its symbols, its scores, the front and the notes."""
    title, unit = " ".join(model.target.header.split()), model.target.unit
    title += f" in {unit}" if unit and split_unit(title)[1] != unit else ""
    heading(f"Formula for {title} ({model.family}, size {model.size})")
    _show_formula(model)
    if model.used:
        heading("Inputs")
        table([[c.symbol, _range(c), " ".join(c.header.split()) if c.header != c.symbol else ""] for c in model.used])
    if model.errors:
        _show_constants(model)
    if model.origin == "fitted" and (found := held(model)):
        section("Taken from the data", found)
    if model.scores:
        _show_scores(model)
    if statistics := Statistics.of(model):
        _show_terms(statistics)
    if len(model.front) > 1:
        _show_front(model, whole_front)
    for review in host().reviews(model):
        section(review.title, review.summary)
    show_notes(model.notes)


def _show_formula(model: Model) -> None:
    if model.size > _MAX_PRINTED_SIZE:
        say("Too long to print here; the exports hold it whole.", "  ")
        return
    printer = TextPrinter(model.formula, model.symbols)
    steps = model.formula.steps
    rules = leaves(model.formula)
    if len(rules) > 1:
        named = {step.name for step in steps}
        table(
            [
                [leaf.name if leaf.name in named else printer(leaf.node), f"if {printer.rule(leaf.conditions)}"]
                for leaf in rules
            ]
        )
        click.echo()
    else:
        say(f"{model.target.symbol} = {printer(model.formula.result)}", "  ", "      ")
    for step in steps:
        say(f"{step.name} = {printer(step.node)}", "  ", "      ")


def _range(column: Column) -> str:
    if column.levels is not None:
        return textwrap.shorten(", ".join(column.levels), 50, placeholder=" ...")
    if column.low is None or column.high is None:
        return column.unit
    return f"{exact(column.low)} to {exact(column.high)} {column.unit}".strip()


def _show_constants(model: Model) -> None:
    constants = Constants(model.formula)
    named = zip(constants.names, constants.start, strict=True)
    rows: list[list[Cell]] = [[n, whole(v), digits(model.errors[n], 2)] for n, v in named if n and n in model.errors]
    show_table(Table("Constants", (), ["", "value", "standard error"], rows))


def _show_scores(model: Model) -> None:
    rows: list[list[Cell]] = []
    remarks = [model.validation.meaning(model.folds), model.split]
    for part, found in model.scores.items():
        label, scatter = model.validation.label(part), model.validation.spread(model.folds) if part == "test" else None
        errors = digits(found["rmse"]), digits(found["mae"]), fixed(found["mape"], 1)
        rows.append([label, count(found["rows"]), with_spread(fixed(found["r2"]), scatter), *errors])
        if part == "test" and found["r2"] <= 0:
            remarks.append("Do not use this formula: on these rows, the mean of the results would have done better.")
        if found["undefined"]:
            remarks.append(f"{found['undefined']:.0f} rows ({label}) have no prediction, and count against the score.")
        if found["mape_left_out"]:
            remarks.append(f"MAPE leaves out {found['mape_left_out']:.0f} rows ({label}) that measure 0.")
    show_table(Table("Scores", (), ["", "rows", "R²", "RMSE", "MAE", "MAPE (%)"], rows))
    for remark in filter(None, remarks):
        say(remark, "  ")
    if ratios := ratio_table({model.validation.label(part): found for part, found in model.scores.items()}):
        show_table(ratios)


def _show_terms(found: Statistics) -> None:
    """A surface's main effects mean little in the table's units, so it gets the coded ones."""
    shown = (found.coded if found.is_surface else None) or found.coefficients
    show_table(shown if len(shown.rows) <= _TERM_LINES else Table(shown.title, (), (), ()))
    for remark in (found.verdict, *found.notes, "`formulafit anova` gives the analysis of variance and every table."):
        say(remark, "  ")


def _in_a_line(model: Model) -> str:
    """What was found comes first, and the user's own steps are left out. A tree does not fit a line."""
    formula, knowledge = model.formula, model.constraints.knowledge
    if formula.steps and knowledge == Knowledge():
        return ""
    printer, given = TextPrinter(formula, model.symbols), {step.name for step in knowledge.steps}
    steps = [f"{step.name} = {printer(step.node)}" for step in reversed(formula.steps) if step.name not in given]
    return "; ".join([printer(formula.result), *steps])


def _show_front(model: Model, every: bool) -> None:
    front = model.front
    stride = 1 if every else -(-len(front) // _FRONT_LINES)
    shown = [other for index, other in enumerate(front) if index % stride == 0 or other is model]
    heading("Other sizes")
    rows = [["size", "R², training", f"R², {model.validation.label('test')}", ""]]
    for other in shown:
        scores = [str(fixed(other.scores[part]["r2"])) if part in other.scores else "" for part in ("train", "test")]
        text = _in_a_line(other) if other.size < 200 else ""
        text = text if every or len(text) <= 80 else f"{text[:77]}..."
        rows.append([str(other.size), *scores, "<- chosen" if other is model else text])
    table(rows, right=range(3))
    more = f" `formulafit show` lists all {len(front)}." if len(shown) < len(front) else ""
    say(f"Take one with --pick SIZE in show, predict or export.{more}", "  ")
