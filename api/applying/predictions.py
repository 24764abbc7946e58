"""A table of predictions, with what a reader should know about each row."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from formulafit.core.columns import NOT_POSITIVE, Floats, Values
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import evaluate
from formulafit.core.model import Model
from formulafit.core.region import FAR
from formulafit.core.scoring.calibration import Side, required_limit
from formulafit.core.table import load_table
from formulafit.core.table.prediction import conversion_notes

if TYPE_CHECKING:
    import pandas as pd

LEVEL, LOWER_LEVEL = 0.9, 0.95


class _Flag(NamedTuple):
    kind: str = ""
    headers: Sequence[str] = ()
    result: str = ""

    def __str__(self) -> str:
        inputs = f"{self.kind}: {', '.join(self.headers)}" if self.headers else self.kind
        return "; ".join(filter(None, (inputs, self.result)))


def predict_table(
    model: Model, table: Any, level: float | None = None, lower_level: float | None = None
) -> "pd.DataFrame":
    """The table's own columns, then `predicted`, its interval, its one-sided lower bound, and `flag`.

    The limits are `lower_90`, `upper_90` and `lower_bound_95`, or as `level` and `lower_level` ask. A default
    one that the model has too few rows for is left out, and `attrs["messages"]` says why.
    `flag` says why a row is missing or doubtful, and `attrs["flagged"]` counts the rows for each reason.
    """
    table = load_table(table)
    values, rows = model.read_inputs(table)
    predicted = evaluate(model.formula, values, rows)
    added: dict[str, Any] = {"predicted": predicted}
    messages = []
    wanted: list[tuple[str, Side, float | None, float]] = [
        ("lower", "from", level, LEVEL),
        ("upper", "to", level, LEVEL),
        ("lower_bound", "lower", lower_level, LOWER_LEVEL),
    ]
    for name, side, asked, default in wanted:
        share = default if asked is None else asked
        try:
            limit = required_limit(model.calibration, side, share)
            added[f"{name}_{share * 100:g}"] = limit.value(predicted)
        except FormulaFitError as error:
            if asked is not None:
                raise
            messages.append(str(error))
    found = _flags(model, table, values, predicted)
    added["flag"] = list(map(str, found))
    result = table.to_frame().rename(columns={name: f"{name} (input)" for name in added}).assign(**added)
    if (converted := conversion_notes(table, model.used, others=model.symbols)) and model.target.unit:
        converted.append(f"The predictions are not converted: they are in {model.target.unit}.")
    result.attrs["messages"] = [*converted, *messages[:1]]
    reasons = Counter(reason for flag in found for reason in (flag.kind, flag.result) if reason)
    result.attrs["flagged"] = dict(reasons.most_common())
    return result


def flags(model: Model, table: Any) -> list[str]:
    """For each row, why its prediction is missing or doubtful; empty where nothing is known against it."""
    table = table if isinstance(table, Mapping) else load_table(table)
    values, rows = model.read_inputs(table)
    return list(map(str, _flags(model, table, values, evaluate(model.formula, values, rows))))


def _flags(model: Model, table: Any, values: Mapping[str, Values], predicted: Floats) -> list[_Flag]:
    found = [_Flag()] * len(predicted)
    if region := model.flag_region:
        for row in np.flatnonzero(region.distance(values) > 1):
            found[row] = _Flag(FAR)
    for index, headers in enumerate(model.outside(table)):
        if headers:
            found[index] = _Flag("outside training range", headers)
    for row in np.flatnonzero((predicted <= 0) & model.target.is_positive):
        found[row] = found[row]._replace(result=NOT_POSITIVE)
    blanks = {column.header: column.blank(values[column.header]) for column in model.used}
    for row in np.flatnonzero(np.isnan(predicted)):
        blank = [header for header, gaps in blanks.items() if gaps[row]]
        found[row] = _Flag("blank or unknown" if blank else "formula undefined", blank)
    return found
