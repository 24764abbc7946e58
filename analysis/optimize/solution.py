"""From a problem and its models to a design."""

from collections.abc import Mapping

import numpy as np

from formulafit.analysis.optimize.batch import batched
from formulafit.analysis.optimize.conflicts import feasible
from formulafit.analysis.optimize.design import Check, Design, Outcome, Prediction
from formulafit.analysis.optimize.gauge import Gauge, judged
from formulafit.analysis.optimize.inputs import ConflictError
from formulafit.analysis.optimize.landscape import Landscape
from formulafit.analysis.optimize.problem import Problem
from formulafit.analysis.optimize.solver import QUICK, THOROUGH, Answer, Search
from formulafit.analysis.optimize.terms import outputs_in
from formulafit.analysis.optimize.tradeoff import axes, compromises, tradeoff
from formulafit.analysis.optimize.wording import at_worst, basis, described, ends_reached
from formulafit.core.columns import Floats
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model


def solve(problem: Problem, models: Mapping[str, Model], *, with_tradeoff: bool = True) -> Design:
    """The best design found. `models` are by the names that the problem's formulas use."""
    landscape = Landscape(problem, models)
    box, compared = landscape.box, axes(landscape)
    search = Search(landscape, landscape.aim, landscape.limits)
    best = search.best(THOROUGH)
    if best.violation:
        best = search.best(QUICK, [feasible(landscape, best)])
    shown = [landscape.aim, *compared, *landscape.quantities.values(), *(limit.slack for limit in landscape.limits)]
    idle = set(box.index).difference(landscape.depends_on(shown), *(e.inputs for e in landscape.evidence.values()))
    if (batch := batched(search, _with_usual(search, best, idle)) or batched(search, best)) is None:
        raise ConflictError("No batch weights were found that meet every limit throughout the tolerance. Relax one.")
    points = np.array([batch.point])
    if with_tradeoff and compared:
        points = compromises(landscape, points[0])
    # The trade-off's searches may have come upon something better.
    aims = judged(landscape, points, [landscape.aim])[0]
    point, aim = points[aims.argmin()], f"{problem.objective}{basis(landscape, landscape.objective)}"
    totals = landscape.at(point[None], list(landscape.quantities.values()))[:, 0].tolist()
    return Design(
        f"{'Most' if problem.maximize else 'Least'} {aim}{', at worst' * bool(outputs_in(landscape.aim))}",
        float(-aims.min() if problem.maximize else aims.min()), box.example(point),
        {header: share for header, share in zip(box.index, landscape.tolerances.tolist(), strict=True) if share},
        dict(zip(landscape.quantities, totals, strict=True)),
        {name: _prediction(landscape, name, point) for name in models},
        _outcomes(search, point, idle), _checks(search.gauge, point),
        tuple(real for n, e in landscape.evidence.items() if e.results for real in e.results.listed(n, point)),
        tradeoff(landscape, points, point) if with_tradeoff and compared else None,
        (*_unchecked(search.gauge), *_notes(landscape, point, idle)), problem.level or 0.95, box.columns,
    )  # fmt: skip


def _with_usual(search: Search, best: Answer, idle: set[str]) -> Answer:
    """`best` with the inputs that nothing depends on as they are in the nearest real mix, if the limits allow."""
    box, usual = search.box, np.array([best.point])
    for results in (e.results for e in reversed(search.landscape.evidence.values()) if e.results and idle):
        row = results.points[results.nearest(usual)[1][0, 0]]
        taken = np.isfinite(row) & [header in idle for header in box.index]
        usual = np.where(taken, np.clip(row, box.low, box.high), usual)
    (found,) = search.answers(usual)
    return best if found.violation else found


def _outcomes(search: Search, point: Floats, idle: set[str]) -> tuple[Outcome, ...]:
    """A limit binds if one input more or less by its tolerance, which covers the rounding, would break it."""
    landscape, box, found = search.landscape, search.box, list[Outcome]()
    moves = np.diag(np.where(box.whole, 0, np.maximum(2 * landscape.tolerances, 1e-3) * np.abs(point)))
    shortfall = search.measured(np.clip(np.vstack([point - moves, point + moves]), box.low, box.high))[1]
    for limit, short in zip(landscape.limits, shortfall, strict=True):
        value = float(landscape.at(point[None], [limit.subject])[0, 0])
        worst = None if limit.nominal else at_worst(landscape, limit, point)
        found.append(Outcome(described(landscape, limit), value, bool(limit.exact or short.any()), worst))
    ends = {header: text for header, text in ends_reached(landscape, point).items() if header not in idle}
    return *found, *(Outcome(text, float(point[box.index[header]]), True) for header, text in ends.items())


def _checks(gauge: Gauge, point: Floats) -> tuple[Check, ...]:
    ends = gauge.landscape.tolerated(point[None])
    return tuple(
        Check(name, side, source, float(value[0]))
        for kind, name in gauge.outputs
        for side, said in gauge.opinions(kind, name, point[None], gauge.reaches[name](*ends, thorough=True)).items()
        for source, value in said.items()
    )


def _prediction(landscape: Landscape, name: str, point: Floats) -> Prediction:
    predicted = landscape.models[name].predict(landscape.own(name, point[None]))
    try:
        lower, upper = (float(landscape.evidence[name].bound(side, predicted)[0]) for side in ("lower", "upper"))
    except FormulaFitError:
        return Prediction(float(predicted[0]), None, None)
    return Prediction(float(predicted[0]), lower, upper)


def _unchecked(gauge: Gauge) -> list[str]:
    landscape, notes = gauge.landscape, []
    for name in dict.fromkeys(name for kind, name in gauge.outputs if kind != "predicted"):
        if not landscape.evidence[name].folds:
            notes.append(f"The model of {name} keeps no folds' formulas, so the design is not checked against them.")
        if not landscape.problem.near_data:
            notes.append(f"With near_data = false, the design is not checked against real results of {name}.")
        elif not landscape.evidence[name].results:
            notes.append(f"The design is not checked against real results of {name}. Give the table of tests.")
    return notes


def _notes(landscape: Landscape, point: Floats, idle: set[str]) -> list[str]:
    problem, box = landscape.problem, landscape.box
    free = [column for i, column in enumerate(box.columns) if box.low[i] < box.high[i]]
    notes = []
    if unset := [column.symbol for column in free if column.header in idle]:
        notes.append(f"Nothing in the problem or the formulas depends on {', '.join(unset)}; any usual value will do.")
    for name in (name for name in problem.totals if landscape.quantities[name] == landscape.objective):
        counted = {*landscape.objective.headers, *idle}
        if gratis := [c.symbol for c in free if c.header not in counted and not c.is_category]:
            notes.append(f"No {name} is given for {', '.join(gratis)}, so the design uses as much as it likes.")
    if landscape.inputs.extra:
        notes.append(f"No model has {', '.join(landscape.inputs.extra)} as an input, so no prediction allows for it.")
    first = next(iter(landscape.models))
    shared = set(landscape.inputs.headers[first].values())
    for name, model in landscape.models.items():
        if outside := model.outside(landscape.own(name, point[None]))[0] if model.used else ():
            notes.append(f"The design is outside the training range of {name} in {', '.join(outside)}.")
        predicted, target = _prediction(landscape, name, point).predicted, model.target
        if target.low is not None and target.high is not None and not target.low <= predicted <= target.high:
            notes.append(f"The predicted {name} is outside all that was measured, {target.low:g} to {target.high:g}.")
        if own := [model.symbols[old] for old, new in landscape.inputs.headers[name].items() if new not in shared]:
            notes.append(f"The model of {name} has inputs that the model of {first} lacks: {', '.join(own)}.")
        if problem.near_data and not model.region:
            notes.append(f"Only the ranges of the tests of {name} are known, so the design may be far from any test.")
    return notes
