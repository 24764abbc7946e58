"""`sensitivity`: how much each input matters, as a table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from formulafit.analysis.sensitivity import permutation_importance, sensitivities
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.table import input_values, load_table

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("input", "share (%)", "range", "-20% (%)", "+20% (%)", "±20% (%)", "importance")


def sensitivity(model: Model, table: Any = None) -> "pd.DataFrame":
    """One row for each input in use, the largest share first. What does not apply is NaN.

    `range` is that of the prediction as the input runs over its range with the others at their means, and
    `share (%)` is its part of the sum of those. The 20% columns are the changes in the prediction for that much
    less and more of the input, and between the two, in percent of the target's range. `importance` is the fall
    in R² when the input is shuffled, on the model's test rows or else its training rows.

    With `table`, ranges, means and rows are the table's. A typed model has no others.
    """
    import pandas as pd

    columns, target, data = model.used, model.target, model.data
    if table is not None:
        table, headers = load_table(table), [*model.symbols, target.header]
        values = input_values(table, columns, others=headers)
        columns, data = tuple(column.measured(values[column.header]) for column in columns), None
        if (y := _measured(table, model, headers)) is not None and np.isfinite(y).any():
            data, target = Dataset.of(columns, target, values, y).take(np.isfinite(y)), target.measured(y)
    elif data is not None and model.held_out is not None and model.held_out.any():
        data = data.take(model.held_out)
    if unknown := [column.header for column in columns if column.typical is None]:
        raise FormulaFitError(f"The range and mean of {unknown[0]!r} are not known. Give a table of inputs too.")
    found = sensitivities(model.formula, columns, target)
    falls = (
        [np.nan] * len(found)
        if data is None
        else [i.mean for i in permutation_importance(model.formula, columns, data)]
    )
    rows = [
        (s.column.header, 100 * s.share, s.range, 100 * s.down, 100 * s.up, 100 * s.swing, fall)
        for s, fall in zip(found, falls, strict=True)
    ]
    return pd.DataFrame(rows, columns=COLUMNS).sort_values(
        COLUMNS[1], ascending=False, kind="stable", ignore_index=True
    )


def _measured(table: Any, model: Model, headers: list[str]) -> Any:
    """The target's column, which a table of inputs need not have."""
    try:
        return input_values(table, [model.target], others=headers)[model.target.header]
    except FormulaFitError:
        return None
