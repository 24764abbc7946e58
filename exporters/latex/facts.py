"""The tables around the formula: its symbols, scores and intervals."""

import math

from formulafit.core.columns import Column
from formulafit.core.formula.latex.names import Names
from formulafit.core.model import Model
from formulafit.core.scoring.calibration import Calibration
from formulafit.core.scoring.metrics import METRICS
from formulafit.core.wording.messages import some
from formulafit.core.wording.numbers import count, digits, exact, fixed, whole
from formulafit.core.wording.ratios import RATIO_SCORES, left_out_of_ratios
from formulafit.core.wording.symbols import quantity, unit
from formulafit.core.wording.tabular import Cell, Table, maths

_LEVELS = (0.8, 0.9, 0.95, 0.99)
_LISTED_LEVELS = 15


def symbol_table(model: Model, names: Names) -> Table:
    columns = [(names.target, model.target), *((names.inputs[c.header], c) for c in model.used)]
    rows: list[list[Cell]] = [[maths(s), quantity(c), unit(c) or "–", _range(c)] for s, c in columns]
    for levels, symbol in names.sets.items():
        # A row cannot run over the page, so a long list takes several.
        for start in range(0, len(levels), _LISTED_LEVELS):
            named: list[Cell] = ["", ""] if start else [maths(symbol), "Set of categories"]
            rows.append([*named, "–", "; ".join(levels[start : start + _LISTED_LEVELS])])
    shown = [i for i in range(4) if any(row[i] != "–" for row in rows)]
    caption = "Symbols, units and the ranges of the data." if 3 in shown else "Symbols."
    return Table("", [caption], ["Symbol", "Quantity", "Unit", "Range"], rows).only(shown)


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


def _range(column: Column) -> str:
    if column.levels:
        return some(column.levels, _LISTED_LEVELS, "; ")
    if column.low is None or column.high is None:
        return "–"
    return f"{exact(column.low).text} to {exact(column.high).text}"
