"""One table for the models of several targets."""

import math
from collections.abc import Sequence

from formulafit.core.model import Model
from formulafit.core.scoring.validation import HELD_OUT, TRAINING
from formulafit.core.wording.numbers import count, digits, fixed
from formulafit.core.wording.symbols import labelled
from formulafit.core.wording.tabular import Cell, Table


def joint_table(models: Sequence[tuple[str, Model]]) -> Table:
    """A row for each named model. All were scored in the same way."""
    part = "test" if all("test" in model.scores for _, model in models) else "train"
    label = models[0][1].validation.label(part)
    rows: list[list[Cell]] = []
    for name, model in models:
        scores = model.scores[part]
        row: list[Cell] = [labelled(model.target), name, count(model.size), count(scores["rows"]), fixed(scores["r2"])]
        row += [digits(scores["rmse"], 3), digits(scores["mae"], 3), fixed(scores.get("ratio_cov", math.nan))]
        rows.append([*row, fixed(model.scores["train"]["r2"])])
    caption = (
        f"Each target's model, scored on {label}{' rows' * (label in (TRAINING, HELD_OUT))}. RMSE and MAE are in the "
        "target's unit. CoV is that of measured/predicted, for a positive target."
    )
    table = Table(
        "Targets", [caption], ["Target", "Model", "Size", "Rows", "R²", "RMSE", "MAE", "CoV", "R², training"], rows
    )
    return table if part == "test" else table.only(range(8))
