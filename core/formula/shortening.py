"""Short constants and simple exponents: fix one constant after another, while the rest make up for it.

The moves are planned on the formula's linearisation, where each takes microseconds, and then tried on the formula.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Literal, NamedTuple

import numpy as np

from formulafit.core.columns import Floats, Mask
from formulafit.core.formula.algebra import has_powers, simplified
from formulafit.core.formula.constants import Constants
from formulafit.core.formula.exponents import SIMPLE, written
from formulafit.core.formula.formula import Formula
from formulafit.core.formula.loss import Loss
from formulafit.core.formula.nodes import Call, Const, Node, Sum, Var, walk
from formulafit.core.formula.references import with_reference_values
from formulafit.core.formula.rounding import FULL_DIGITS, with_digits

Kind = Literal["zero", "one", "whole", "exponent", "digits"]
Role = Literal["exponent", "addend", "factor"]

# The share of the allowance that may go on the formula's shape. The rest is kept for its digits.
_FOR_SHAPE, _BOLDLY_FOR_SHAPE = 0.6, 0.8
# A bold stage changes one constant of every this many.
_STRIDE = 12
# Doubling a constant is charged this share of the allowance, so that one which the data leave loose stays put.
_STIFFNESS = 0.01
# An exponent within this share, and this many standard errors, of a whole number is taken for that number.
_NEAR, _STANDARD_ERRORS = 0.1, 2
_FACTORS = ("mul", "div", "pow", "sqrt", "cbrt", "exp")


class Move(NamedTuple):
    """The constant numbered `constant` goes to `value`, and all the constants to `vector`."""

    kind: Kind
    constant: int
    value: float
    vector: Floats


class Stage(NamedTuple):
    """A formula, and the moves that led to it from the constants of `before`."""

    formula: Formula
    before: Formula
    moves: list[Move]


def allowance(loss: Loss, formula: Formula, share: float) -> float:
    """The rise in the loss that makes the error larger by `share`. An exact fit may shed its last digits' noise."""
    return max(loss(formula) * ((1 + share) ** 2 - 1), 1e-15 * loss.baseline)


def with_simple_values(formula: Formula, loss: Loss, cap: float) -> Formula:
    """Each exponent that the rows cannot tell from a simple value takes it, and such an intercept goes.

    With few rows, no allowance would cover that.
    """
    for _ in range(len(Constants(formula))):
        spare = max(len(loss.y) - len(Constants(formula)), len(loss.y) / 2)
        work = Shortening(formula, loss, loss(formula) * _STANDARD_ERRORS**2 / spare, cap=cap)
        if not (0 < work.allowance < math.inf and work.take_simple_value()):
            break
        formula = work.formula
    return formula


class _Linearised:
    """What it costs to move a constant, with the free ones making up for it as well as they can."""

    def __init__(self, work: "Shortening", constants: Constants, free: Mask) -> None:
        self.constants, self.vector, self.free = constants, constants.start, free.copy()
        loss, self.scale = work.loss, np.where(self.vector == 0, 1.0, np.abs(self.vector))
        slopes = loss.slopes(constants, self.vector)[:, free] * self.scale[free] / math.sqrt(len(loss.y))
        stiffness = math.sqrt(_STIFFNESS * work.allowance) * np.eye(free.sum())
        # A square root of the constants' covariance, which keeps twice the digits that the normal equations would.
        self.root = np.zeros((len(free), free.sum()))
        self.root[free] = np.linalg.inv(np.linalg.qr(np.vstack([slopes, stiffness]), mode="r"))
        errors = (loss.y - work.predicted) * loss.emphasis
        errors = np.sign(errors) * np.abs(errors).mean() if loss.absolute else errors
        self.downhill = 2 * (errors @ slopes) @ self.root[free] / math.sqrt(len(loss.y))
        self._measure()

    def _measure(self) -> None:
        self.variance = np.maximum(np.einsum("ij,ij->i", self.root, self.root), 1e-300).tolist()
        self.gain = (self.root @ self.downhill).tolist()

    def cost(self, index: int, value: float) -> float:
        if not self.constants.low[index] <= value <= self.constants.high[index]:
            return math.inf
        shift = float((value - self.vector[index]) / self.scale[index])
        return float((shift * shift + max(-shift * self.gain[index], 0)) / self.variance[index])

    @np.errstate(over="ignore", invalid="ignore")
    def fix(self, kind: Kind, index: int, value: float) -> Move:
        along = self.root @ self.root[index] / self.variance[index]
        self.vector = self.vector + along * self.scale * (value - self.vector[index]) / self.scale[index]
        self.root = self.root - np.outer(along, self.root[index])
        self.vector[index], self.root[index], self.free[index] = value, 0.0, False
        self._measure()
        return Move(kind, index, value, self.vector)


class Shortening:
    """Shortens `formula` so that neither its loss nor the mean square of its change exceeds `allowance`.

    The free constants are refitted to the formula's own predictions. That is the same as refitting the data if it
    is the best fit, and if not, keeps what held it back: smoothing, a penalty or a constraint. Those of a `law`
    are refitted to the data, and may become fixed whole numbers or halves. Every stage is `sound`, and grows no
    larger than `cap`. If `bold`, the shape changes a little at a time, and one change may spend all there is for it.
    """

    def __init__(
        self,
        formula: Formula,
        loss: Loss,
        allowance: float,
        *,
        cap: float = math.inf,
        sound: Callable[[Formula], bool] = lambda formula: True,
        bold: bool = False,
        law: bool = False,
    ) -> None:
        self.formula, self.loss, self.allowance = formula, loss, allowance
        self.cap, self.sound, self.bold, self.law = max(cap, formula.size), sound, bold, law
        self.room_for_fractions = formula.size if bold else self.cap
        self.for_shape = allowance * (_BOLDLY_FOR_SHAPE if bold else _FOR_SHAPE)
        self.predicted = loss.predictions(formula)
        self.aim = loss if law else replace(loss, y=self.predicted, absolute=False)
        self.start, self.spent = (loss.of(self.predicted), self.aim.of(self.predicted)), 0.0
        self.powers = has_powers(formula)
        self.given = {s.name: s for s in formula.steps if not len(Constants(Formula(s.node, formula.steps)))}
        self.refused: set[tuple[float, str]] = set()

    def result(self) -> Formula:
        return [self.formula, *(stage.formula for stage in self.stages())][-1]

    def stages(self) -> Iterator[Stage]:
        """The changes of shape, then of digits."""
        if math.isfinite(self.start[0]):
            yield from self.shapes()
            if not self.bold:
                self.formula = with_reference_values(self.formula, self.loss.values)
            yield from self.digits()

    def shapes(self) -> Iterator[Stage]:
        """Idle constants and weights of 1 vanish, and exponents become simple."""
        for _ in range(4 * len(Constants(self.formula))):
            constants = Constants(self.formula)
            if not len(constants) or not (moves := self._plan_shape(constants)):
                return
            if taken := self._take(constants, moves, np.ones(len(constants), dtype=bool), self.for_shape):
                yield Stage(self._written(self.formula), constants.formula, taken)

    def take_simple_value(self) -> bool:
        """Make simple the exponent or intercept that is nearest to it, if the allowance covers that."""
        constants, spare = Constants(self.formula), _spare_intercept(self.formula, self.loss.y)
        options = [
            (kind, index, value, dislike)
            for index, (constant, role) in enumerate(zip(constants.entries, _roles(constants), strict=True))
            for kind, value, dislike in _plain_values(constant.value, role, law=False)
            if (kind == "exponent" and abs(constant.value - value) <= _NEAR * abs(value))
            or (kind == "zero" and constant == spare)
        ]
        if not options:
            return False
        linear = _Linearised(self, constants, free := np.ones(len(constants), dtype=bool))
        best = min((linear.cost(i, value) * dislike, kind, i, value) for kind, i, value, dislike in options)
        if not best[0] <= self.allowance:
            return False
        return bool(self._take(constants, [linear.fix(*best[1:])], free, 1.5 * self.allowance))

    def digits(self) -> Iterator[Stage]:
        """The constants that are left get as few digits as they can."""
        free, made = np.ones(len(Constants(self.formula)), dtype=bool), []
        before, limit = self.formula, min(self.spent + self.allowance * (0.5 if self.bold else 1), self.allowance)
        for _ in range(3 * len(free)):
            constants = Constants(self.formula)
            taken = self._take(constants, self._plan_digits(constants, free, limit), free, limit)
            made += taken
            free[[move.constant for move in taken]] = False
            if not free.any():
                break
        constants = Constants(with_digits(self.formula, FULL_DIGITS))
        # An exponent may have come to rest on a simple value after all.
        places = enumerate(zip(constants.start.tolist(), _roles(constants), strict=True))
        simple = [i for i, (value, role) in places if role == "exponent" and abs(value) in SIMPLE]
        yield Stage(self._written(_fixed(constants.formula, simple)), before, made)

    def _plan_shape(self, constants: Constants) -> list[Move]:
        """The cheapest moves first. Unless bold, none takes more than half of what is left."""
        linear = _Linearised(self, constants, np.ones(len(constants), dtype=bool))
        left, roles = self.for_shape - self.spent, _roles(constants)
        options = [
            (kind, index, value, dislike)
            for index, start in enumerate(constants.start.tolist())
            for kind, value, dislike in _plain_values(start, roles[index], self.law)
            if _key(value, start) not in self.refused and linear.cost(index, value) <= left
        ]
        moves: list[Move] = []
        while not self.bold or len(moves) <= len(constants) // _STRIDE:
            priced = [
                (linear.cost(i, v) * dislike, kind, i, v)
                for kind, i, v, dislike in options
                # Some half lies near any number, so that tells of a law only if the data rule out its surroundings.
                if linear.free[i] and (kind != "whole" or min(linear.cost(i, v + d) for d in (-0.25, 0.25)) > left)
            ]
            if not priced or not (best := min(priced))[0] <= (left if self.bold else left / 2):
                break
            left -= linear.cost(*best[2:])
            moves.append(linear.fix(*best[1:]))
        return moves

    def _plan_digits(self, constants: Constants, free: Mask, limit: float) -> list[Move]:
        """Exponents first, then the constant that needs most digits, while most others can still make up for it."""
        linear, roles = _Linearised(self, constants, free), _roles(constants)
        left, moves = 0.9 * (limit - self.spent), []
        while waiting := np.flatnonzero(linear.free).tolist():
            index = min(waiting, key=lambda i: (roles[i] != "exponent", linear.variance[i]))
            share, now = left * min(2 / (len(waiting) + 1), 1), float(linear.vector[index])
            for digits in range(1, FULL_DIGITS + 1):
                value = float(f"{now:.{digits}g}")
                if linear.cost(index, value) <= share and _key(value, constants.start[index]) not in self.refused:
                    break
            left -= min(linear.cost(index, value), share)
            moves.append(linear.fix("digits", index, value))
        return moves

    def _take(self, constants: Constants, moves: list[Move], free: Mask, limit: float) -> list[Move]:
        """Make as many of the moves as prove to cost what was planned. If the first does not, it is refused."""
        while moves:
            formula = self._moved(constants, moves, free)
            predicted = self.loss.predictions(formula)
            cost = max(self.loss.of(predicted) - self.start[0], self.aim.of(predicted) - self.start[1])
            # Something is kept for the constants that are still free.
            last = len(moves) == free.sum()
            if cost <= (limit if last else limit - 0.2 * (limit - self.spent)):
                final = self._written(formula)
                if final.size <= self.cap and self.sound(final):
                    self.formula, self.predicted, self.spent = formula, predicted, max(cost, 0.0)
                    return moves
            if len(moves) == 1:
                self.refused.add(_key(moves[0].value, constants.start[moves[0].constant]))
            moves = moves[: len(moves) // 2]
        return []

    def _moved(self, constants: Constants, moves: list[Move], free: Mask) -> Formula:
        free, indices = free.copy(), [move.constant for move in moves]
        free[indices] = False
        vector = np.clip(np.nan_to_num(moves[-1].vector), constants.low, constants.high).clip(-1e300, 1e300)
        formula = constants.formula_at(vector)
        if free.any():
            if not self.aim(formula) - self.start[1] <= self.allowance:
                # The plan went further than the linearisation holds, so the others may do better from where they were.
                formula = min(formula, constants.formula_at(np.where(free, constants.start, vector)), key=self.aim)
            formula = self.aim.refit(formula, free, 0.01 * self.allowance)
        if moves[0].kind == "digits":
            return formula
        return simplified(_fixed(formula, indices), powers=self.powers)

    def _written(self, formula: Formula) -> Formula:
        """The formula as it is handed out. A step with nothing fitted in it, such as a user's own, is as it came."""
        formula = written(formula, self.room_for_fractions)
        if not self.given:
            return formula
        return Formula(formula.result, tuple(self.given.get(step.name, step) for step in formula.steps))


def _key(value: float, start: float) -> tuple[float, str]:
    """Names a move from one stage to the next, in which constants are renumbered and shift a little."""
    return value, f"{start:.1g}"


def _plain_values(start: float, role: Role, law: bool) -> Iterator[tuple[Kind, float, float]]:
    """The values at which a constant would simplify the formula, each with how much less welcome it is."""
    yield "zero", 0.0, 1.0
    if role == "exponent":
        for value in sorted(SIMPLE, key=lambda value: abs(value - abs(start)))[:3]:
            yield "exponent", math.copysign(value, start), SIMPLE[value]
    elif law and 0.25 < abs(start) < 10.25:
        yield "whole", round(2 * start) / 2, 1.0
    elif role == "factor" and 0.5 < abs(start) < 2:
        yield "one", math.copysign(1.0, start), 1.0


def _spare_intercept(formula: Formula, y: Floats) -> Const | None:
    """The constant of the outer sum, unless it may be what keeps a positive target's predictions positive."""
    terms = formula.result.terms if isinstance(formula.result, Sum) else ()
    rest = [node for term in terms if term.factor for node in walk(term.factor)]
    is_product = len(terms) == 2 and all(isinstance(n, Var | Const) or getattr(n, "op", "") in _FACTORS for n in rest)
    return next((term.weight for term in terms if not term.factor), None) if is_product or y.min() <= 0 else None


def _roles(constants: Constants) -> list[Role]:
    roles: dict[Node, Role] = {}
    for node in constants.formula.nodes():
        if isinstance(node, Call) and node.op == "pow":
            roles[node.args[1]] = "exponent"
        elif isinstance(node, Sum):
            roles |= {term.weight: "addend" for term in node.terms if term.factor is None}
    return [roles.get(constant, "factor") for constant in constants.entries]


def _fixed(formula: Formula, indices: list[int]) -> Formula:
    """The formula with some of its fitted constants made plain numbers."""
    slots, places = Constants(formula).slots, count()

    def change(node: Node) -> Node:
        if isinstance(node, Const) and node.kind == "fitted" and slots[next(places)] in indices:
            return Const(node.value)
        return node

    return formula.rewritten(change)
