"""The designs between the least of one quantity and the least of another."""

import numpy as np

from formulafit.analysis.optimize.batch import batched
from formulafit.analysis.optimize.design import Compromise, Tradeoff
from formulafit.analysis.optimize.gauge import judged
from formulafit.analysis.optimize.landscape import Landscape
from formulafit.analysis.optimize.solver import GLANCE, QUICK, Effort, Search
from formulafit.analysis.optimize.terms import Limit, output, outputs_in
from formulafit.core.columns import Floats
from formulafit.core.formula import Formula, evaluate

_BETWEEN = 6


def axes(landscape: Landscape) -> list[Formula]:
    return [landscape.settled(landscape.words.formula(text), low_is_bad=False) for text in landscape.problem.tradeoff]


def compromises(landscape: Landscape, best: Floats) -> Floats:
    """Batch weights for the two ends, and for the least of the first quantity under even caps on the second."""
    first, second = axes(landscape)
    found = [best]

    def add(aim: Formula, effort: Effort, cap: float | None = None) -> None:
        def search(give: float) -> Search:
            slack = [] if cap is None else [Formula(cap + give * abs(cap) - second.result)]
            caps = [Limit("", formula, second, nominal=not outputs_in(second)) for formula in slack]
            return Search(landscape, aim, [*landscape.limits, *caps])

        strict = search(0)
        answer = strict.best(effort, strict.answers(np.array([found[0], found[-1]])))
        # The cap only spaces the designs, so it gives way to round numbers.
        if not answer.violation and (batch := batched(search(0.003), answer)):
            found.append(np.array(batch.point))

    for aim in (first, second):
        if aim != landscape.aim:
            add(aim, QUICK)
    x, y = judged(landscape, np.array(found), [first, second])
    least, most = y.min(), y[x.argmin()]
    for cap in np.linspace(least, most, _BETWEEN + 2)[1:-1] if most - least > 1e-3 * abs(most) else ():
        add(first, GLANCE, float(cap))
    return np.array(found)


def tradeoff(landscape: Landscape, points: Floats, chosen: Floats) -> Tradeoff:
    formulas = axes(landscape)
    x, y = judged(landscape, points, formulas)
    front: list[Compromise] = []
    close = 1e-6 * np.abs(x).max(), 1e-6 * np.abs(y).max()
    for i in np.lexsort((y, x)):
        if not front or y[i] < front[-1].y - close[1]:
            if front and x[i] <= front[-1].x + close[0]:
                front.pop()
            front.append(Compromise(float(x[i]), float(y[i]), landscape.box.example(points[i])))
    own_x, own_y = judged(landscape, chosen[None], formulas)[:, 0].tolist()
    first, second = landscape.problem.tradeoff
    return Tradeoff((first, second), tuple(front), (own_x, own_y), _tested(landscape, formulas))


def _tested(landscape: Landscape, formulas: list[Formula]) -> tuple[tuple[float, float], ...]:
    """The first model's real mixes that meet its requirements with the same margin."""
    name, evidence = next(iter(landscape.evidence.items()))
    if (results := evidence.results) is None:
        return ()
    rows, values = len(results.rows), {header: cells[results.rows] for header, cells in results.values.items()}
    for kind, model in {found for f in (*formulas, *(x.slack for x in landscape.limits)) for found in outputs_in(f)}:
        if model == name and kind != "distance":
            values[output(kind, name)] = evidence.bound(kind, results.measured)
    if not all(set(formula.headers) <= set(values) for formula in formulas):
        return ()
    kept = np.ones(rows, dtype=bool)
    for limit in landscape.limits:
        if outputs_in(limit.slack) and not limit.exact and set(limit.slack.headers) <= set(values):
            kept &= evaluate(limit.slack, values, rows) >= 0
    x, y = (evaluate(formula, values, rows)[kept].tolist() for formula in formulas)
    return tuple(dict.fromkeys(zip(x, y, strict=True)))
