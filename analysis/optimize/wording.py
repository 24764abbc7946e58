"""Limits and bounds in words."""

from formulafit.analysis.optimize.gauge import Gauge
from formulafit.analysis.optimize.landscape import Landscape
from formulafit.analysis.optimize.terms import Limit, outputs_in
from formulafit.core.columns import Floats
from formulafit.core.formula import Formula
from formulafit.core.wording.numbers import exact


def basis(landscape: Landscape, formula: Formula) -> str:
    """What of each model a formula uses, in brackets after a space; empty if it uses none."""
    level = f"{100 * (landscape.problem.level or 0.95):g}%"
    used = [(kind, name) for kind, name in outputs_in(formula) if kind != "distance"]
    words = [
        (f"the {level} {kind} bound" if kind in ("lower", "upper") else "the prediction")
        + f" of {name}" * (len(used) > 1)
        for kind, name in used
    ]
    return f" (on {' and '.join(words)})" if words else ""


def described(landscape: Landscape, limit: Limit) -> str:
    return limit.label + basis(landscape, limit.slack)


def at_worst(landscape: Landscape, limit: Limit, point: Floats) -> float:
    """The value of a limit's variable side that comes closest to breaking it."""
    found = Gauge(landscape, [limit.subject], [limit.nominal])(point[None], thorough=True)
    return float((found.high if limit.ceiling else found.low)[0, 0])


def ends_reached(landscape: Landscape, point: Floats, *, fixed: bool = False) -> dict[str, str]:
    """By header, the end of its range at which an input stands; with `fixed`, those that cannot move as well."""
    box, found = landscape.box, dict[str, str]()
    for i, column in enumerate(box.columns):
        origins, margin = landscape.inputs.origins[column.header], landscape.tolerances[i] / 2
        if box.low[i] == box.high[i]:
            value = column.levels[0] if column.levels else str(exact(point[i]))
            found |= {column.header: f"{column.symbol} = {value} ({origins[0]})"} if fixed else {}
        elif not column.is_category:
            for end, sign, origin in zip((box.low[i], box.high[i]), (">=", "<="), origins, strict=True):
                if abs(point[i] - end) <= max(1e-6 * (box.high[i] - box.low[i]), margin * abs(end)):
                    found[column.header] = f"{column.symbol} {sign} {exact(end)} ({origin})"
    return found
