"""Fitting a model's constants to a plant's own results, with its shape kept."""

import dataclasses
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from formulafit.analysis.refitting import refits
from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Formula
from formulafit.core.formula.bounds import prove
from formulafit.core.formula.constants import Constants
from formulafit.core.metrics import score
from formulafit.core.model import Model
from formulafit.core.settings import keywords
from formulafit.core.split import hold_out
from formulafit.core.table import as_table
from formulafit.fitting.front import assess, make_model, predictions, rounded
from formulafit.fitting.options import RecalibrateOptions
from formulafit.fitting.preparation import Prepared
from formulafit.updating.intervals import RECALIBRATED, rows_for, with_intervals


@keywords(RecalibrateOptions)
def recalibrate(model: Model, table: Any, target: str | None = None, **given: Any) -> Model:
    """`model` with its constants refitted to the results in `table`, and scored on them.

    The shape, the thresholds and the constraints are kept. The fewer the rows, the closer the result stays to
    an overall correction of the old formula. `target` names the measured column if its header differs.
    """
    options = RecalibrateOptions.of(**given)
    table = as_table(table)
    data, notes, grouping = rows_for(model, table, target, options.group_by)
    held_out = hold_out(data, 0.2 if options.test_fraction is None else options.test_fraction, options.seed)
    split = f"{held_out.sum():,} of {len(data):,} are held out for the test. {grouping}"
    sources = [*model.sources, *([Path(table.attrs["source"])] if table.attrs.get("source") else [])]
    prepared = Prepared.of(
        data, held_out, f"{RECALIBRATED} {split if held_out.any() else 'None is held out.'}", notes, sources
    )
    old = {column.header: column for column in model.inputs}
    columns = tuple(_joined(old[column.header], column) for column in prepared.data.inputs)
    prepared = dataclasses.replace(prepared, data=dataclasses.replace(prepared.data, inputs=columns))
    before = predictions(model.formula, prepared.data)
    was_defined = _is_defined(model.formula, columns)
    unmet = None

    def refit(part: Prepared) -> Formula:
        return next(refits(model, part.train)).formula

    for formula, how in refits(model, prepared.train):
        formula = rounded(formula, prepared.train, options.digits, model.constraints)
        unmet = model.constraints.unmet(formula, columns)
        if unmet is None and (not was_defined or _is_defined(formula, columns)):
            candidate = with_intervals(assess(formula, prepared), prepared.data, refit, options.seed)
            part, rows = ("test", held_out) if held_out.any() else ("train", ~held_out)
            note = (
                f"In recalibrating, {how}. On the {'held-out' if held_out.any() else 'new'} rows the RMSE went from "
                f"{score(data.y[rows], before[rows])['rmse']:.4g} to {candidate.scores[part]['rmse']:.4g}."
            )
            return make_model(
                candidate, prepared, [note], family=model.family, settings=model.settings, seed=options.seed,
                constraints=model.constraints, origin="recalibrated",
            )  # fmt: skip
    raise FormulaFitError(
        f"No constants were found with which the formula still provably {unmet or 'has a value'} over the old and "
        "new ranges together. Fit a new model to these rows, with the same constraints."
    )


def _is_defined(formula: Formula, columns: tuple[Column, ...]) -> bool:
    """Only a change of constants can move a pole into the ranges."""
    return not len(Constants(formula)) or prove(formula, columns, max_boxes=2000).status == "proved"


def _joined(old: Column, new: Column) -> Column:
    """The column over the old range and the new, since the formula keeps what it learnt from the old rows."""
    if new.levels is not None:
        return replace(new, levels=tuple(sorted({*(old.levels or ()), *new.levels})))
    ends = [end for end in (old.low, old.high, new.low, new.high) if end is not None]
    return replace(new, low=min(ends), high=max(ends))
