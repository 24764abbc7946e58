"""The model as a named function, `=PREDICT(300, 180, 28)`, for Excel 365 and 2024."""

import re
import unicodedata

from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.exporters.excel.pasted import MAX_LET_NAMES
from formulafit.exporters.excel.plan import Plan
from formulafit.exporters.excel.syntax import excess

NAME = "PREDICT"
_MAX_PARAMETERS = 253


def legal_names(symbols: dict[str, str], prefix: str) -> dict[str, str]:
    """A name that Excel accepts for each header. The prefix keeps `C`, `LM1` and `TRUE` from their meanings."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for header, symbol in symbols.items():
        name = prefix + re.sub(r"[^A-Za-z0-9_À-ÖØ-öø-ÿΑ-Ωα-ωА-я]", "_", unicodedata.normalize("NFKC", symbol))[:60]
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        names[header] = name
    return names


def usage(model: Model) -> str:
    return f"={NAME}({', '.join(column.symbol for column in model.used)})"


def definition(plan: Plan) -> str:
    """The LAMBDA as a file holds it. It reads the same tables of coefficients as the sheets do."""
    parameters = legal_names({column.header: column.symbol for column in plan.model.used}, "_xlpm.x_")
    problem = None
    if len(plan.cells) > MAX_LET_NAMES or len(parameters) > _MAX_PARAMETERS:
        problem = "it needs more names than Excel allows in one formula"
    else:
        steps = [f"_xlpm.step_{number}" for number in range(len(plan.cells))]
        placed = plan.place(parameters, steps, plan.guard)
        named = "".join(f"{name},{text}," for name, text in zip(steps, placed.cells, strict=True))
        body = f"_xlfn.LET({named}{placed.prediction})" if named else placed.prediction
        formula = f"=_xlfn.LAMBDA({','.join([*parameters.values(), body])})"
        if not (problem := excess(formula)):
            return formula
    raise FormulaFitError(f"This model is too large for a named LAMBDA: {problem}. Export it without named_lambda.")
