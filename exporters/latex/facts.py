"""The tables around the formula: its symbols, constants, scores and intervals."""

import math
import re

from formulafit.core.calibration import Calibration
from formulafit.core.columns import Column
from formulafit.core.formula import Const
from formulafit.core.formula.latex_names import Names
from formulafit.core.formula.latex_notation import math_number
from formulafit.core.formula.latex_text import escape
from formulafit.core.model import Model
from formulafit.core.table.units import split_unit
from formulafit.exporters.latex.table import Table

_SCORES = {"r2": "$R^2$", "r": "$r$", "rmse": "RMSE", "mae": "MAE", "mape": r"MAPE (\%)", "a20": "a20"}
_PARTS = {"train": "Training", "test": "Held out"}
LEVELS = (0.8, 0.9, 0.95, 0.99)
_LISTED_LEVELS = 15
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def quantity(column: Column) -> str:
    """The header as LaTeX, without the unit where that is shown apart."""
    name, found = split_unit(column.header)
    return escape(name if name and found == column.unit else column.header, breakable=True)


def unit(column: Column) -> str:
    """The unit as LaTeX, with a typed `m^3` raised."""
    raised = re.sub(r"\^(-?[0-9]+)", lambda power: power[1].translate(_RAISED), column.unit)
    return escape(raised, breakable=True)


def symbol_table(model: Model, names: Names) -> Table:
    columns = [(names.target, model.target), *((names.inputs[c.header], c) for c in model.used)]
    rows = [["Symbol", "Quantity", "Unit", "Range"]]
    rows += [[f"${s}$", quantity(c), unit(c) or "--", _range(c)] for s, c in columns]
    for levels, symbol in names.sets.items():
        # A row cannot run over the page, so a long list takes several.
        first, *more = (_listed(levels[i : i + _LISTED_LEVELS]) for i in range(0, len(levels), _LISTED_LEVELS))
        rows += [[f"${symbol}$", "Set of categories", "--", first], *(["", "", "--", listed] for listed in more)]
    shown = [i for i in range(4) if any(row[i] != "--" for row in rows[1:])]
    caption = "Symbols, units and the ranges of the training data." if 3 in shown else "Symbols."
    return Table("symbols", caption, "".join("lppp"[i] for i in shown), [[[row[i] for i in shown] for row in rows]])


def constant_table(model: Model, names: Names) -> Table | None:
    if not names.constants:
        return None
    kinds = {node.name: node.kind for node in model.formula.nodes() if isinstance(node, Const)}
    rows = [["Constant", "Value", "Standard error"]]
    for name, (symbol, value) in names.constants.items():
        error = _rounded(model.errors[name], 2) if name in model.errors else "--"
        rows.append([f"${symbol}$", f"${math_number(value)}$", error if kinds[name] == "fitted" else "given"])
    count = 3 if model.errors else 2
    return Table("constants", "The named constants.", "lrr"[:count], [[row[:count] for row in rows]])


def score_table(model: Model) -> Table | None:
    if not model.scores:
        return None
    parts = list(model.scores.values())
    in_unit = f" ({unit(model.target)})" if model.target.unit else ""
    rows = [["", *(_PARTS.get(part) or escape(part) for part in model.scores)]]
    for key, title in (("rows", "Rows scored"), ("undefined", "Rows without a prediction")):
        if any(scores.get(key) for scores in parts):
            rows.append([title, *(f"{scores.get(key, 0):.0f}" for scores in parts)])
    for key, title in _SCORES.items():
        values = [scores.get(key, math.nan) for scores in parts]
        if key in ("rmse", "mae", "mape"):
            rows.append([title + (in_unit if key != "mape" else ""), *(_rounded(value, 3) for value in values)])
        else:
            rows.append([title, *(f"${v:.3f}$" if abs(v) < 1000 else _rounded(v, 3) for v in values)])
    caption = "Accuracy of the formula as it is printed."
    if left_out := sum(scores.get("mape_left_out", 0) for scores in parts):
        caption += f" MAPE leaves out the rows with a measured value of zero ({left_out:.0f})."
    return Table("scores", caption, "p" + "r" * len(parts), [rows])


def interval_table(calibration: Calibration | None, target: str, in_unit: str) -> Table | None:
    if calibration is None:
        return None

    def margin(factor: float) -> str:
        fixed, growing = (math_number(float(f"{factor * part:.4g}")) for part in (calibration.floor, calibration.slope))
        grown = rf" + {growing}\,\lvert {target}\rvert" if factor * calibration.slope else ""
        return f"${fixed}{grown}$".replace("+ -", "- ")

    rows = [["Level", "Either side", "Below"]]
    for level in LEVELS:
        both, lower = calibration.limit("to", level), calibration.limit("lower", level)
        if both is not None and lower is not None:
            rows.append([rf"{100 * level:g}\%", margin(both.factor), margin(-lower.factor)])
    caption = "Margins of the prediction" + (f" ({in_unit})." if in_unit else ".")
    return Table("interval", caption, "lpp", [rows]) if len(rows) > 1 else None


def _rounded(value: float, digits: int) -> str:
    if not math.isfinite(value):
        return "--"
    if 1e-3 <= abs(value) < 1e6:
        return f"${value:.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}$"
    return f"${math_number(float(f'{value:.{digits}g}'))}$"


def _range(column: Column) -> str:
    if column.levels:
        more = len(column.levels) - _LISTED_LEVELS
        return _listed(column.levels[:_LISTED_LEVELS]) + (f" and {more} more" if more > 0 else "")
    if column.low is None or column.high is None:
        return "--"
    return " to ".join(f"${math_number(float(f'{end:.6g}'))}$" for end in (column.low, column.high))


def _listed(levels: tuple[str, ...]) -> str:
    return "; ".join(escape(level, breakable=True) for level in levels)
