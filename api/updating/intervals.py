"""New prediction intervals for a model, from new results or from folds of its own rows."""

from dataclasses import replace
from typing import Any, Literal

from formulafit.analysis.intervals import from_errors
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Context, Progress
from formulafit.core.model import Model
from formulafit.core.reading import ReadOptions
from formulafit.core.scoring.calibration import Calibration
from formulafit.core.scoring.metrics import score
from formulafit.core.settings import keywords, make_settings, take
from formulafit.core.table import DataTable, load_table
from formulafit.core.wording.numbers import digits, fixed
from formulafit.fitting.front import Front, predictions
from formulafit.fitting.options import Grouping, SearchOptions
from formulafit.fitting.preparation import Prepared
from formulafit.fitting.procedure import refitter, run_context, shares, usable_family
from formulafit.fitting.scoring import Refit, in_folds, scored
from formulafit.updating.new_rows import new_rows


@keywords(Grouping, ReadOptions)
def calibrate(
    model: Model, table: Any = None, target: str | None = None, *, progress: Progress | None = None, **given: Any
) -> Model:
    """`model`, with the same formulas, and with new prediction intervals for the whole front.

    They come from the test results in `table`, less any mix that the formula was fitted on. With no table,
    the model's own fit is repeated on five folds of its rows, and each fold's left-out errors are used.
    """
    reading, options = take(ReadOptions, given), Grouping.of(**given)
    if table is None:
        found, notes = _from_folds(model, progress)
    else:
        found, notes = _from_new_rows(model, load_table(table, reading), target, options.group_by)
    front = model.front
    own = found[front.index(model)]
    if own is None or not own.limit("to", 0.9):
        lack = f"There are too few rows: a 90% interval needs 9 mixes, and there are {own.groups if own else 0}."
        raise FormulaFitError(" ".join([lack, "Add data.", *notes]))
    candidates = tuple(c._replace(calibration=new) for c, new in zip(model.candidates, found, strict=False))
    return replace(model, calibration=own, candidates=candidates, notes=(*model.notes, *notes))


def _from_new_rows(
    model: Model, table: DataTable, target: str | None, group_by: str
) -> tuple[list[Calibration | None], list[str]]:
    data, notes, _ = new_rows(model, table, target, group_by)
    found: list[Calibration | None] = []
    for member in model.front:
        # A formula whose inputs the new table lacks is left without intervals, rather than with the old ones.
        readable = data.values.keys() >= set(member.formula.headers)
        errors = from_errors(data.y, predictions(member.formula, data), data.groups) if readable else None
        lowest = min(data.target, model.target, key=lambda column: column.low if column.low is not None else 1e308)
        found.append(errors and errors.within(lowest, model.constraints))
    scores = score(data.y, predictions(model.formula, data))
    note = (
        f"The intervals were calibrated on {len(data):,} new rows, where the formula of size {model.size} has "
        f"R² {fixed(scores['r2'])} and RMSE {digits(scores['rmse'])}."
    )
    return found, [note, *notes]


def _from_folds(model: Model, progress: Progress | None) -> tuple[list[Calibration | None], list[str]]:
    if model.folds:
        return [member.calibration for member in model.front], []
    if model.data is None or model.origin != "fitted":
        raise FormulaFitError("This model's fit cannot be repeated on folds. Give a table of new test results.")
    prepared, front = in_folds(model.data, model.seed), Front(model.formula, tuple(m.formula for m in model.front))
    again = scored(front, prepared, fitted_again(model, prepared, progress), constraints=model.constraints)
    note = "The intervals come from repeating the fit on folds, each time without the rows being predicted."
    return [member.calibration for member in again.front], [note]


def fitted_again(model: Model, prepared: Prepared, progress: Progress | None) -> Refit:
    """The model's own fit, for one fold of `prepared` after another."""
    family = usable_family(model.family)
    settings: Any = make_settings(family.settings, model.settings, family.name)
    trends: Literal["auto", "none"] = "none" if model.trends is None else "auto"
    options = SearchOptions(seed=model.seed or 0, max_size=model.max_size, work=model.work, trends=trends)
    context = Context(constraints=model.constraints, on_progress=progress)
    each = run_context(context, family, options, shares(family, len(model.folds) + 1))
    refit = refitter(family, settings, "auto", each, prepared.runs)
    # `model` may have been picked from its front, so each formula is matched by its size.
    return lambda part: _at_size(refit(part), model.size)


def _at_size(front: Front, size: int) -> Front:
    return front._replace(chosen=min(front.formulas, key=lambda formula: abs(formula.size - size)))
