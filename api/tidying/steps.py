"""Tidying one formula on some rows, step by step, with each step in words."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from formulafit.analysis.intervals import error_scale
from formulafit.core.columns import Floats
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.formula import Call, Compare, Const, Formula, Node, Sum, Var, evaluate, walk
from formulafit.core.formula.constants import Constants
from formulafit.core.formula.exponents import written
from formulafit.core.formula.loss import Loss
from formulafit.core.formula.nodes import ONE, rewrite
from formulafit.core.formula.rounding import FULL_DIGITS
from formulafit.core.formula.shortening import Move, Shortening, Stage, allowance
from formulafit.core.formula.terms import is_hierarchical, main_effects
from formulafit.core.formula.text import TextPrinter
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.wording.messages import some
from formulafit.core.wording.numbers import number
from formulafit.fitting.front import as_sound_as, rounded

_LONGEST_TERM = 40
# No user can give a constant this name.
_HELD = "#"


class TidyStep(NamedTuple):
    change: str
    formula: Formula


def tidy_steps(formula: Formula, train: Dataset, model: Model, share: float) -> list[TidyStep]:
    """The steps by which `formula`, one of the model's, gets shorter for at most this share of its RMSE on `train`."""
    predicted = evaluate(formula, train.values, len(train))
    train, predicted = train.take(np.isfinite(predicted)), predicted[np.isfinite(predicted)]
    if not len(train):
        return []
    plain = Loss.named("squared", train.values, train.y)
    loss = Loss(train.values, train.y, _emphasis(train, predicted))
    limit = plain(formula) + allowance(plain, formula, share)
    proved = as_sound_as(formula, train.inputs, _met(model.constraints.with_trends(model.trends), formula, train))

    family = host().families.get(model.family)
    # A response surface keeps the main effects of its squares and products, as it does in elimination.
    is_surface = bool(family and family.terms) and is_hierarchical(formula)

    def sound(other: Formula) -> bool:
        free = other.rewritten(_released)
        return plain(other) <= limit and (not is_surface or is_hierarchical(free)) and proved(free)

    loose, steps = loosened(formula).rewritten(_held), list[TidyStep]()
    # A typed formula's exponent may become 2/3, though that is larger than a number.
    cap = math.inf if model.family == "typed" else formula.size
    shortening = Shortening(loose, loss, allowance(loss, loose, share), cap=cap, sound=sound, bold=True)
    for stage in shortening.stages():
        if is_surface and main_effects(stage.formula) < main_effects(stage.before):
            # A main effect that had to stay may go now.
            shortening.refused.clear()
        changes = [_in_words(move, stage, model) for move in stage.moves if move.kind != "digits"]
        shorter = stage.formula.rewritten(_released)
        if changes or _constants(shorter) != _constants(steps[-1].formula if steps else loose):
            steps.append(TidyStep(some(changes, 3) if changes else "shorten the constants", shorter))
    # A constant that no move was found for still has all its digits.
    if steps and sound(short := rounded(steps[-1].formula, train, "auto")[0]):
        steps[-1] = steps[-1]._replace(formula=short)
    formula = steps[-1].formula if steps else formula
    # The thresholds of a typed formula mean something, such as a design code's limit.
    if model.family != "typed" and (short := _with_short_thresholds(formula, train)) != formula and proved(short):
        steps.append(TidyStep("shorten the thresholds", short))
    return steps


def loosened(formula: Formula) -> Formula:
    """A formula with no fitted constant, such as a typed one or a tree, with its plain numbers made fitted.

    Those in tests, limits, fractions and simple exponents mean what they say, as do 0, 1 and pi.
    """
    if len(Constants(formula)):
        return formula

    def fixed(node: Node) -> Node:
        return replace(node, kind="fixed") if isinstance(node, Const) and node.kind == "fitted" else node

    def change(node: Node) -> Node:
        match node:
            case Const(value, "fixed") if abs(value) not in (0, 1) and not math.isclose(abs(value), math.pi):
                return replace(node, kind="fitted")
            case Compare() | Call("div", (Const(), Const())):
                return rewrite(node, fixed)
            case Call("min" | "max" as op, args):
                return Call(op, tuple(map(fixed, args)))
            case Call("pow", (base, exponent)):
                simple = isinstance(exponent, Const) and (4 * exponent.value).is_integer()
                return Call(
                    "pow",
                    (fixed(base) if base == Const(10.0, "fitted") else base, fixed(exponent) if simple else exponent),
                )
        return node

    return formula.rewritten(change)


def _held(node: Node) -> Node:
    """Names the fixed numbers, such as a unit factor, which keeps the algebra from folding them into others."""
    if not isinstance(node, Call):
        return node
    named = (replace(a, name=_HELD) if isinstance(a, Const) and a == Const(a.value) != ONE else a for a in node.args)
    return Call(node.op, tuple(named))


def _released(node: Node) -> Node:
    return replace(node, name=None) if isinstance(node, Const) and node.name == _HELD else node


def _emphasis(train: Dataset, predicted: Floats) -> Floats:
    """Row weights by which plain errors count for half, and errors over their usual size at that prediction too.

    Where errors grow with the prediction, the RMSE alone would let the small specimens pay for every step.
    """
    floor, slope = error_scale(train.y, predicted, train.groups)
    errors, relative = train.y - predicted, 1 / (floor + slope * np.abs(predicted))
    if not slope or not floor:
        return np.ones(len(train))
    return np.sqrt((1 + relative**2 * np.mean(errors**2) / np.mean((relative * errors) ** 2)) / 2)


def _met(constraints: Constraints, formula: Formula, train: Dataset) -> Constraints:
    """Without the trends that `formula` does not hold: a fold's search may have found others than the model's."""
    bare = replace(constraints, increasing=(), decreasing=(), require=(), lower=None, upper=None)

    def held(kind: str) -> tuple[str, ...]:
        return tuple(
            h for h in getattr(constraints, kind) if not replace(bare, **{kind: (h,)}).unmet(formula, train.inputs)
        )

    return replace(constraints, increasing=held("increasing"), decreasing=held("decreasing"))


def _constants(formula: Formula) -> list[float]:
    return sorted(abs(node.value) for node in formula.nodes() if isinstance(node, Const) and abs(node.value) != 1)


def _in_words(move: Move, stage: Stage, model: Model) -> str:
    constant, printer = Constants(stage.before).entries[move.constant], TextPrinter(stage.before, model.symbols)

    def text(node: Node) -> str:
        found = printer(rewrite(node, lambda n: Const(float(f"{n.value:.3g}")) if isinstance(n, Const) else n))
        return found if len(found) <= _LONGEST_TERM else f"{found[: _LONGEST_TERM - 3]}..."

    for where, node in _parts(stage.before):
        if isinstance(node, Call) and node.op == "pow" and node.args[1] == constant:
            # An exponent such as 3/2 is a fraction only where there was room for one.
            room = 0 if Const(abs(move.value)) in stage.formula.nodes() else math.inf
            power = written(Formula(node.args[0] ** move.value, stage.before.steps), room).result
            if move.value:
                return f"write {text(node)} as {text(node.args[0] if move.value == 1 else power)}{where}"
            return f"drop {text(node)}{where}"
        for term in node.terms if isinstance(node, Sum) else ():
            if term.weight == constant and not move.value:
                return f"drop {text(term.product()) if term.factor else f'the constant {text(term.product())}'}{where}"
            if term.weight == constant and term.factor:
                return f"write {text(term.product())} as {text(term.factor)}{where}"
    return f"set {constant.name or 'a constant'} from {text(constant)} to {number(move.value)}"


def _parts(formula: Formula) -> Iterator[tuple[str, Node]]:
    """Every node, with the words that say which step it is in."""
    for where, body in zip((*(f" in {step.name}" for step in formula.steps), ""), formula.bodies, strict=True):
        yield from ((where, node) for node in walk(body))


def _with_short_thresholds(formula: Formula, train: Dataset) -> Formula:
    """Each threshold rounded as far as leaves every row on its side."""

    def change(node: Node) -> Node:
        match node:
            case Compare("<=", Var(header) as subject, Const(value, "threshold")):
                column = train.values[header]
                shorter = (float(f"{value:.{digits}g}") for digits in range(3, FULL_DIGITS))
                same = (short for short in shorter if ((column <= short) == (column <= value)).all())
                return Compare("<=", subject, Const(next(same, value), "threshold"))
        return node

    return formula.rewritten(change)
