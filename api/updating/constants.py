"""Fitting a model's constants to a plant's own results, with its shape kept."""

import dataclasses
import math
from typing import Any

from msgspec.structs import replace

from formulafit.analysis.refitting import Refit, refits, with_short_digits
from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Formula
from formulafit.core.formula.bounds import prove
from formulafit.core.formula.constants import Constants
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.reading import ReadOptions
from formulafit.core.scoring.metrics import score
from formulafit.core.settings import keywords, take
from formulafit.core.table import load_table
from formulafit.fitting.front import Front, predictions, rounded
from formulafit.fitting.options import RecalibrateOptions
from formulafit.fitting.preparation import Prepared, divided
from formulafit.fitting.scoring import scored, with_fold_intervals
from formulafit.updating.new_rows import changed_conditions, new_rows

# Errors this many times the old ones call the shape into question.
_WORSE = 2


@keywords(RecalibrateOptions, ReadOptions)
def recalibrate(model: Model, table: Any, target: str | None = None, **given: Any) -> Model:
    """`model` with its constants refitted to the results in `table`, and scored on them.

    The shape, the conditions and the constraints are kept. The fewer the rows, the closer the result stays to
    an overall correction of the old formula. `target` names the measured column if its header differs.
    """
    reading, options = take(ReadOptions, given), RecalibrateOptions.of(**given)
    table = load_table(table, reading)
    data, notes, grouping = new_rows(model, table, target, options.group_by, options)
    prepared = divided(table, data, grouping, options, notes)
    old = {column.header: column for column in model.inputs}
    columns = tuple(_joined(old[column.header], column) for column in prepared.data.inputs)
    was_defined = _is_defined(model.formula, columns)
    family = host().families.get(model.family)
    is_search = family is not None and family.short_constants(family.settings())
    shortens = is_search and options.digits == "auto"
    changed = changed_conditions(model, table, data)

    def recalibrated(part: Prepared) -> Refit:
        train, unmet = dataclasses.replace(part.train, inputs=columns), None
        for formula, how in refits(model, train):
            for long in [with_short_digits(formula, model, train), formula] if shortens else [formula]:
                final, unmet = rounded(long, train, options.digits, model.constraints)
                if unmet is None and (not was_defined or _is_defined(final, columns)):
                    return Refit(final, how)
        raise FormulaFitError(
            f"No constants were found with which the formula still provably {unmet or 'has a value'} over the old and "
            "new ranges together. Fit a new model to these rows, with the same constraints."
        )

    def refit(part: Prepared) -> Front:
        return Front.of(recalibrated(part).formula)

    formula, how = recalibrated(prepared)
    new = scored(
        Front.of(formula), prepared, refit, inputs=columns, origin="recalibrated", family=model.family,
        settings=model.settings, seed=options.seed, constraints=model.constraints, marks=model.marks,
        conditions=tuple(c for c in model.conditions if c.header not in changed),
        guide_rows=model.guide_rows, error_power=model.error_power,
    )  # fmt: skip
    part = "test" if "test" in new.scores else "train"
    rows = prepared.held_out if prepared.held_out.any() else ~prepared.held_out
    before = score(data.y[rows], predictions(model.formula, data)[rows])
    name, key, unit = ("MAPE", "mape", "%") if model.error_power == 1 else ("RMSE", "rmse", "")
    note = (
        f"The constants were recalibrated on new rows: {how}. The {name} ({new.validation.label(part)}) went from "
        f"{before[key]:.4g}{unit} to {new.scores[part][key]:.4g}{unit}."
    )
    if is_search and new.scores[part][key] > _WORSE * model.scores.get("test", {}).get(key, math.inf):
        note += (
            " That is well above the error on the old rows. The shape was kept, and whole and simple exponents are "
            "part of it, so a new fit may do better."
        )
    new = with_fold_intervals(new, prepared, refit)
    return dataclasses.replace(new, notes=(*new.notes, note), sources=(*model.sources, *new.sources))


def _is_defined(formula: Formula, columns: tuple[Column, ...]) -> bool:
    """Only a change of constants can move a pole into the ranges."""
    return not len(Constants(formula)) or prove(formula, columns, max_boxes=2000).status == "proved"


def _joined(old: Column, new: Column) -> Column:
    """The column over the old range and the new, since the formula keeps what it learnt from the old rows."""
    if new.levels is not None:
        return replace(new, levels=tuple(sorted({*(old.levels or ()), *new.levels})))
    ends = [end for end in (old.low, old.high, new.low, new.high) if end is not None]
    return replace(new, low=min(ends), high=max(ends))
