"""The tables around the formula: its scores and intervals."""

import math

from formulafit.core.model import Model
from formulafit.core.scoring.calibration import Calibration
from formulafit.core.scoring.metrics import METRICS
from formulafit.core.wording.numbers import count, digits, fixed, whole
from formulafit.core.wording.ratios import RATIO_SCORES, left_out_of_ratios
from formulafit.core.wording.symbols import unit
from formulafit.core.wording.tabular import Cell, Table

_LEVELS = (0.8, 0.9, 0.95, 0.99)


def score_table(model: Model) -> Table | None:
    if not (parts := list(model.scores.values())):
        return None
    rows: list[list[Cell]] = [
        [title, *(count(scores.get(key, 0)) for scores in parts)]
        for key, title in (("rows", "Rows scored"), ("undefined", "Rows without a prediction, scored as blind guesses"))
        if any(scores.get(key) for scores in parts)
    ]
    for key in ("r2", "r", "rmse", "mae", "mape", "a20"):
        title = METRICS[key].label + f" ({unit(model.target)})" * bool(model.target.unit and key in ("rmse", "mae"))
        values = (scores.get(key, math.nan) for scores in parts)
        rows.append([title, *(digits(v, 3) if key in ("rmse", "mae", "mape") else fixed(v) for v in values)])
        if key == "r2" and (sd := model.validation.spread(model.folds)) is not None:
            rows.append(["SD of R² among folds", *(fixed(sd if part == "test" else math.nan) for part in model.scores)])
    for key, title, decimals in RATIO_SCORES:
        if any(math.isfinite(scores.get(key, math.nan)) for scores in parts):
            rows.append([f"Measured/predicted: {title}", *(fixed(scores[key], decimals) for scores in parts)])
    caption = [model.validation.meaning(model.folds) or "Accuracy of the formula as it is printed."]
    if left_out := max(scores.get("mape_left_out", 0) for scores in parts):
        caption.append(f"MAPE leaves out the rows with a measured value of zero ({left_out:.0f}).")
    caption += left_out_of_ratios(model.scores.values())
    return Table("", caption, ["", *(model.validation.label(part).capitalize() for part in model.scores)], rows)


def interval_table(calibration: Calibration | None) -> Table | None:
    rows: list[list[Cell]] = [
        [f"{level:.0%}", whole(both.factor), whole(-lower.factor)]
        for level in _LEVELS
        if calibration and (both := calibration.limit("to", level)) and (lower := calibration.limit("lower", level))
    ]
    return Table("", ["The factor of the margin."], ["Level", "Either side", "Below"], rows) if rows else None
