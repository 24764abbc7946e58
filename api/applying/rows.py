"""Giving a model that has no rows a user's table for them."""

from dataclasses import replace
from typing import Any

from formulafit.core.model import Model
from formulafit.core.table import load_table
from formulafit.fitting.grouping import grouped
from formulafit.updating.new_rows import read_results


def with_table(model: Model, table: Any, target: str | None = None) -> Model:
    """`model` with the results in `table` as its rows. Those of mixes that it was not fitted on count as held out.

    Its formula, scores and intervals stay as they are. `target` names the measured column if its header differs.
    """
    table = load_table(table)
    data, notes = read_results(model, table, target)
    data, _ = grouped(table, data, "auto")
    held_out, present = ~model.was_fitted(data), set(data.values)
    model = model.without_rows()
    model = replace(
        model,
        inputs=tuple(column for column in model.inputs if column.header in present),
        candidates=tuple(c for c in model.candidates if present.issuperset(c.formula.headers)),
        region=model.region and model.region.over(present),
        notes=(*model.notes, *notes),
    )
    return model.with_rows(replace(data, target=model.target), held_out)
