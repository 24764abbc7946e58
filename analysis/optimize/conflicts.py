"""Naming the parts of an impossible problem that cannot hold together."""

import numpy as np

from formulafit.analysis.optimize.inputs import ConflictError
from formulafit.analysis.optimize.landscape import Landscape
from formulafit.analysis.optimize.solver import QUICK, Answer, Search
from formulafit.analysis.optimize.terms import Limit, outputs_in
from formulafit.analysis.optimize.wording import at_worst, described, ends_reached
from formulafit.core.formula import Const, Formula

_NO_AIM = Formula(Const(0.0))
_BRIEF = QUICK._replace(regions=2, starts=2, generations=4, stride=4)


def feasible(landscape: Landscape, closest: Answer) -> Answer:
    """A point that meets every limit after all, or the error that names a least set of limits that conflict."""
    limits = list(landscape.limits)
    last = Search(landscape, _NO_AIM, limits).best(QUICK, [closest], any_will_do=True)
    if not last.violation:
        if np.isnan(landscape.at(np.array([last.point]), [landscape.aim])[0, 0]):
            raise ConflictError(f"{landscape.problem.objective} has no value where the limits hold. Check its formula.")
        return last
    # Nearness goes first, so that where the user's own limits clash, they alone are named.
    for limit in sorted(limits, key=_blame):
        rest = [other for other in limits if other is not limit]
        if rest and Search(landscape, _NO_AIM, rest).best(_BRIEF, [last], any_will_do=True).violation:
            limits = rest
    culprit = max(limits, key=_blame)
    rest = [other for other in limits if other is not culprit]
    slack = culprit.slack.result
    too_high = culprit.exact and landscape.at(np.array([last.point]), [culprit.slack])[0, 0] > 0
    aim, everything = Formula(slack if too_high else -slack), [o for o in landscape.limits if o is not culprit]
    reach = Search(landscape, aim, everything).best(QUICK, [last])
    edge = reach if rest == everything else Search(landscape, aim, rest).best(_BRIEF, [reach])
    raise _error(landscape, culprit, rest, edge, reach)


def _blame(limit: Limit) -> int:
    kinds = {kind for kind, _ in outputs_in(limit.slack)}
    return 0 if "distance" in kinds else 3 if kinds else 1 if limit.exact else 2


def _error(landscape: Landscape, culprit: Limit, rest: list[Limit], edge: Answer, reach: Answer) -> ConflictError:
    """`edge` comes closest to `culprit` under `rest`, and `reach` under all the other limits."""
    involved = landscape.depends_on(limit.slack for limit in (culprit, *rest) if _blame(limit))
    ends = [
        text
        for header, text in ends_reached(landscape, np.array(edge.point), fixed=True).items()
        if header in involved or not _blame(culprit)
    ]
    parts = (*(described(landscape, limit) for limit in (culprit, *rest)), *ends)
    lines = ["No design was found that meets the whole problem. These conflict:", *(f"  - {part}" for part in parts)]
    value = at_worst(landscape, culprit, np.array(reach.point))
    if not reach.violation and np.isfinite(value):
        lines.append(f"With the rest of the problem kept, the closest found for the first is {value:.5g}.")
    if (loose := [limit for limit in (culprit, *rest) if not limit.nominal]) and landscape.tolerances.any():
        checked = {kind for limit in loose for kind, _ in outputs_in(limit.slack)} - {"predicted"}
        evidence = ", and against any folds' formulas and nearest real results" * bool(checked)
        lines.append(f"A limit must hold throughout the weighing tolerance{evidence}.")
    near = any(not _blame(limit) for limit in (culprit, *rest))
    lines.append(f"Relax one of them{'; near_data = false allows designs that the data do not support' * near}.")
    return ConflictError("\n".join(lines), parts)
