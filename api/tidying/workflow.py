"""A shorter formula for any model, at a stated cost, with a score of its own."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from formulafit.applying.variance import with_own_regression
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Progress
from formulafit.core.formula import Formula, to_text
from formulafit.core.formula.constants import Constants
from formulafit.core.model import LEAVES, Model
from formulafit.core.reading import ReadOptions
from formulafit.core.scoring.metrics import score
from formulafit.core.settings import keywords, take
from formulafit.core.table import load_table
from formulafit.core.wording.account import method
from formulafit.core.wording.messages import option
from formulafit.core.wording.notes import storable
from formulafit.core.wording.numbers import count, digits, fixed
from formulafit.core.wording.tabular import Cell, Table
from formulafit.fitting.front import Front, predictions
from formulafit.fitting.preparation import Prepared
from formulafit.fitting.scoring import scored
from formulafit.tidying.options import TidyOptions
from formulafit.tidying.rows import plan
from formulafit.tidying.steps import TidyStep, loosened, tidy_steps

MAX_CONSTANTS = 600
# By default the RMSE may rise by its own standard error, kept between these shares.
_LEAST_COST, _MOST_COST = 0.02, 0.05


class Tidied(NamedTuple):
    """The tidied model, and what each step cost."""

    model: Model
    steps: Table


@keywords(TidyOptions, ReadOptions)
def tidy(model: Model, table: Any = None, target: str | None = None, **given: Any) -> Model:
    """`model` with short constants and simple exponents, and without the terms that earn little.

    It is tidied on the results in `table`, or on its own rows, and gets scores and intervals of its own. A model that
    cannot be made shorter comes back as it is, with a note. `tidy_with_steps` also gives what each step costs.
    """
    return tidy_with_steps(model, table, target, **given).model


@keywords(TidyOptions, ReadOptions)
def tidy_with_steps(
    model: Model, table: Any = None, target: str | None = None, *, progress: Progress | None = None, **given: Any
) -> Tidied:
    """As `tidy`, with a table of the steps."""
    reading, options = take(ReadOptions, given), TidyOptions.of(**given)
    if (constants := len(Constants(loosened(model.formula)))) > MAX_CONSTANTS:
        raise FormulaFitError(
            f"This {model.family} model has {constants:,} constants, and tidying takes up to {MAX_CONSTANTS}. "
            f"It would still be too long to read: fit a smaller one, with {option('max_size')}."
        )
    table = None if table is None else load_table(table, reading)
    prepared, untidied = plan(model, table, target, progress)
    # The promises were made over the model's ranges, whatever rows it is tidied on.
    known = {c.header: c for c in model.inputs if c.header in model.formula.headers and (c.low is not None or c.levels)}
    inputs = tuple(known.get(column.header, column) for column in prepared.data.inputs)
    train = replace(prepared.train, inputs=inputs)
    before = score(train.y, predictions(model.formula, train))
    if before["undefined"] == len(train):
        raise FormulaFitError("The formula is undefined on every row. Check the table's columns and their units.")
    usual = min(max(1 / math.sqrt(2 * len(train)), _LEAST_COST), _MOST_COST)
    share = usual if options.cost is None else options.cost / 100

    def tidied(formula: Formula, rows: Dataset) -> list[TidyStep]:
        steps = tidy_steps(formula, rows, model, share)
        shorter = steps and (
            steps[-1].formula.size < formula.size or len(to_text(steps[-1].formula)) < len(to_text(formula))
        )
        return [TidyStep("as it was", formula), *(steps if shorter else ())]

    def refit(part: Prepared) -> Front:
        assert untidied is not None
        formula = untidied(part)
        rows = replace(part.train, inputs=inputs) if formula is model.formula else part.train
        return Front.of(tidied(formula, rows)[-1].formula)

    steps = tidied(model.formula, train)
    if len(steps) == 1:
        note = f"Nothing in this formula can be shortened for {100 * share:.2g}% of its RMSE, so it is unchanged."
        note += f" A larger {option('cost')} may find something." * bool(constants)
        return Tidied(replace(model, notes=(*model.notes, note)), Table("Tidying", [note], (), ()))
    new = scored(
        Front.of(steps[-1].formula), prepared, refit, inputs=inputs, family=model.family, settings=model.settings,
        origin="edited" if model.origin == "edited" else "tidied", seed=model.seed, max_size=model.max_size,
        constraints=model.constraints, marks=model.marks, conditions=model.conditions, guide_rows=model.guide_rows,
        trends=model.trends, error_power=model.error_power,
    )  # fmt: skip
    new = with_own_regression(new, prepared.train)
    note = (
        f"Tidying took the size from {model.size:,} to {new.size:,}, and the RMSE on the {len(train):,} rows used from "
        f"{digits(before['rmse'])} to {digits(new.scores['train']['rmse'])}."
    )
    # The old notes may quote the old formula's scores, so each says whose it is.
    history = [*method(model)[:1] * (model.origin in ("recalibrated", "typed")), *storable(model.notes)]
    earlier = [text if text == LEAVES else f"Before tidying: {text}" for text in history if text not in new.notes]
    sources = (*model.sources, *([table.path] if table is not None and table.path else ()))
    new = replace(new, notes=(*new.notes, *earlier, note), sources=sources)
    summary = [f"The RMSE on these {len(train):,} rows may rise by {100 * share:.2g}% in all."]
    old, own = model.scores.get("test"), new.scores.get("test")
    if old and own and old["rows"] == own["rows"]:
        label = new.validation.label("test")
        summary.append(f"The test RMSE ({label}) was {digits(old['rmse'])}, and is now {digits(own['rmse'])}.")
    return Tidied(new, Table("Tidying", summary, ["size", "R²", "RMSE", "cost (%)", "step"], _costs(steps, train)))


def _costs(steps: list[TidyStep], train: Dataset) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    scores = [score(train.y, predictions(step.formula, train)) for step in steps]
    for step, found, last in zip(steps, scores, [None, *scores], strict=False):
        cost = last and fixed(100 * (found["rmse"] - last["rmse"]) / (scores[0]["rmse"] or math.nan), 2)
        rows.append([count(step.formula.size), fixed(found["r2"], 4), digits(found["rmse"]), cost or None, step.change])
    return rows
