"""Running a family in the engineer's variables, and writing its formulas back in the table's columns."""

import dataclasses
from collections.abc import Callable, Sequence

import msgspec

from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Context
from formulafit.core.formula import Formula, call, fitted
from formulafit.core.formula.algebra import simplify
from formulafit.core.formula.loss import Loss
from formulafit.core.knowledge import Knowledge
from formulafit.core.wording.messages import option
from formulafit.knowledge.turns import steadiest
from formulafit.knowledge.variables import Change, change_for

Run = Callable[[Dataset, Context], Sequence[Formula]]
# The size of `/1000`.
_UNIT_FACTOR = 2


def with_knowledge(run: Run, train: Dataset, context: Context, searches: bool) -> Sequence[Formula]:
    """The formulas that `run` finds, given what the constraints know. The recommended one is still the first.

    A search also gets the room of the scale's unit factor, which can join a product's coefficient. Where it cannot,
    a search has smaller formulas to stand in.
    """
    demands = context.constraints
    if demands.knowledge == Knowledge():
        return run(train, context)
    change = change_for(train, demands.knowledge)
    for note in change.notes:
        context.warn(note)
    if change.data.target.low == change.data.target.high:
        return [change.written_back(Formula(fitted(change.data.y[0])))]
    context.relative = change.data.target.header != train.target.header and bool((train.y > 0).all())
    room = _room(change, demands, context.max_size)
    if room and searches and demands.knowledge.dimensional and not demands.knowledge.base:
        room += _UNIT_FACTOR
    own = {
        "constraints": _translated(change, demands),
        "max_size": room,
        "on_front": context.on_front and (lambda found: context.preview(lambda: [*map(change.written_back, found)])),
    }
    inner = dataclasses.replace(context, **own)  # type: ignore[arg-type]
    first, *others = (_bounded(change.written_back(f), change, demands) for f in run(change.data, inner))
    vars(context).update({name: value for name, value in vars(inner).items() if name not in own})
    if searches and context.find_trends and context.simplest:
        every, loss = [first, *others], "relative" if context.relative else "squared"
        first = steadiest(every, train, Loss.named(loss, train.values, train.y))
        others = [formula for formula in every if formula is not first]
    if unmet := demands.unmet(first, train.inputs):
        context.warn(f"Another formula stands in for the family's own choice, which was not one that {unmet}.")
    # If the first turns out too large, or fails a constraint, the next smaller one takes its place.
    found = [first, *sorted(others, key=lambda f: (f.size > first.size, abs(f.size - first.size)))]
    return [_within(formula, context.max_size) for formula in found] if demands.knowledge.dimensional else found


def _within(formula: Formula, max_size: int | None) -> Formula:
    """With its unit factor in its coefficient, `0.014*d^2` for `14*d^2/1000`, if it is too large otherwise."""
    if max_size is None or formula.size <= max_size:
        return formula
    return Formula(simplify(formula.result, powers=False), formula.steps)


def _room(change: Change, demands: Constraints, max_size: int | None) -> int | None:
    """The size left to the family, beside the scale and one new input. What others add is checked afterwards."""
    if max_size is None:
        return None
    scale = change.written_back(Formula(fitted(1))).size - 1
    if scale >= max_size:
        raise FormulaFitError(
            f"The {'known formula' if change.knowledge.base else 'scale'} with a single factor has size {scale + 1}, "
            f"which is over {option('max_size', max_size)}. Allow more."
        )
    if (overhead := change.overhead) is None:
        overhead = scale + max((change.meaning(header).size - 1 for header in change.nodes), default=0)
    return max(max_size - overhead, min(3, max_size - scale))


def _translated(change: Change, demands: Constraints) -> Constraints:
    """What to ask of the family's formula so that the final one meets the demands. They are proved on that one.

    The scale already gives its own inputs a trend, against which the factor may rightly lean, as in a size effect.
    """
    knowledge, columns = change.knowledge, change.train.inputs
    scale = change.written_back(Formula(fitted(1)))
    meanings = {c.header: change.meaning(c.header) for c in change.data.inputs if not c.is_category}

    def users(header: str) -> list[str]:
        found = [h for h, meaning in meanings.items() if header in knowledge.opened(header, meaning, ())[0].headers]
        return [] if header in knowledge.opened(header, scale, ())[0].headers else found

    rising, falling = dict[str, None](), dict[str, None]()
    for headers, same, opposite in ((demands.increasing, rising, falling), (demands.decreasing, falling, rising)):
        for header in headers:
            for user in users(header):
                if not Constraints(increasing=(header,), knowledge=knowledge).unmet(meanings[user], columns):
                    same[user] = None
                elif not Constraints(decreasing=(header,), knowledge=knowledge).unmet(meanings[user], columns):
                    opposite[user] = None
    categories = [c.header for c in columns if c.is_category and c.header in demands.require]
    required = [min(found, key=lambda h: meanings[h].size) for h in demands.require if (found := users(h))]
    lower, upper = demands.lower, demands.upper
    if change.scaled:
        lower, upper = 0.0 if lower is not None and lower >= 0 else None, None
    return msgspec.structs.replace(
        demands,
        increasing=tuple(h for h in rising if h not in falling),
        decreasing=tuple(h for h in falling if h not in rising),
        require=tuple(dict.fromkeys([*required, *categories])),
        lower=lower,
        upper=upper,
        knowledge=Knowledge(),
    )


def _bounded(formula: Formula, change: Change, demands: Constraints) -> Formula:
    """A factor cannot keep a scaled formula within bounds, so the formula is cut off where it may pass one."""
    for op, limit, side in (("max", demands.lower, "lower"), ("min", demands.upper, "upper")):
        if limit is not None and Constraints(**{side: limit}).unmet(formula, change.train.inputs):  # type: ignore[arg-type]
            formula = Formula(call(op, formula.result, limit), formula.steps)
    return formula
