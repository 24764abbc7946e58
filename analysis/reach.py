"""The least and the most that formulas give over small boxes of their inputs."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cache
from operator import itemgetter
from typing import Any, Self

import numpy as np

from formulafit.analysis.ensemble import Touched, Trees
from formulafit.core.columns import Column, Floats, Values
from formulafit.core.formula import OPERATORS, Branch, Call, Compare, Const, Formula, IsIn, Node, Ref, Sum, Var
from formulafit.core.formula.bounds import bounds
from formulafit.core.formula.intervals import Interval

_CORNER_BITS, _INNER_POINTS = 10, 100


class Reach:
    """Called with boxes, a row each, it gives a row of bounds for each formula; NaN where that is undefined.

    A formula that can jump gets interval bounds, which miss no leaf. On a smooth one those are far too wide, so the
    effects of the inputs' ends are added up; a `thorough` call also tries the corners and points inside.
    """

    def __init__(self, formulas: Sequence[Formula], columns: Sequence[Column]) -> None:
        self._trees, self._count = Trees(formulas), len(formulas)
        self.trees, self._columns = len(self._trees.trees), [*columns, *self._trees.trees]
        self._subjects = [_compiled(Formula(subject), columns) for subject in self._trees.subjects]
        self._leaves: Touched | None = None
        index = {column.header: i for i, column in enumerate(self._columns)}
        self._tested = [index[s.header] if isinstance(s, Var) else len(index) for s in self._trees.subjects]
        self._smooth: dict[int, Callable[[Floats], Any]] = {}
        self._rough: dict[int, Formula] = {}
        self.thresholds: list[tuple[int, float]] = []
        for row, formula in enumerate(self._trees.outers):
            tests = [node for node in formula.nodes() if isinstance(node, Compare)]
            if tests or any(index[header] >= len(columns) for header in formula.headers):
                self._rough[row] = formula
            else:
                self._smooth[row] = _compiled(formula, columns)
            self.thresholds += [
                (index[t.left.header], t.right.value) for t in tests if type(t.left) is Var and type(t.right) is Const
            ]

    def __call__(self, low: Floats, high: Floats, *, thorough: bool = False) -> Interval:
        least, most = np.empty((2, self._count, len(low)))
        if rows := list(self._smooth):
            moving = np.flatnonzero((low != high).any(axis=0))
            moves, count = _moves(len(moving), thorough), len(moving)
            probes = np.repeat((low + high).T[:, None] / 2, len(moves), axis=1)
            probes[moving] += moves.T[:, :, None] * (high - low).T[moving, None] / 2
            found = np.empty((len(rows), len(moves), len(low)))
            with np.errstate(all="ignore"):
                for row, function in enumerate(self._smooth.values()):
                    found[row] = function(probes)
                found += 0 * found
            effects = (found[:, 1 : 2 * count + 1] - found[:, :1]).reshape(len(rows), 2, count, len(low))
            least[rows] = np.minimum(found[:, 0] + effects.min(axis=1, initial=0).sum(axis=1), found.min(axis=1))
            most[rows] = np.maximum(found[:, 0] + effects.max(axis=1, initial=0).sum(axis=1), found.max(axis=1))
        if self.trees:
            ends = self._trees.bounds(*self._boxes(low, high), self._leaves)
            low, high = np.hstack([low, ends.low]), np.hstack([high, ends.high])
        for row, formula in self._rough.items():
            least[row], most[row] = bounds(formula, self._columns, low, high)
        return Interval(least, most)

    def around(self, low: Floats, high: Floats) -> tuple[Self, list[tuple[int, float]]]:
        """A quicker copy that holds to the leaves of one box, and the thresholds, by column, on the way to them."""
        held = copy(self)
        held._leaves, subjects, thresholds = self._trees.walk(*self._boxes(low[None], high[None]))
        return held, [*zip([self._tested[i] for i in subjects], thresholds.tolist(), strict=True), *self.thresholds]

    def leaves(self, points: Floats) -> Values:
        """For each point, a number that stands for the leaves it is in."""
        touched = self._trees.walk(*self._boxes(points, points))[0]
        return np.bincount(touched.box, touched.node, len(points))

    def _boxes(self, *ends: Floats) -> Interval:
        return Interval(*(np.array([of(end.T) for of in self._subjects]).reshape(-1, len(end)).T for end in ends))


@cache
def _moves(count: int, thorough: bool) -> Floats:
    """The centre, each input's two ends and, if thorough, the corners (a sample, if many) and inner points."""
    moves = [np.zeros((1, count)), np.eye(count), -np.eye(count)]
    if thorough and count:
        generator, corners = np.random.default_rng(0), np.arange(2 ** min(count, _CORNER_BITS))
        bits = [corners >> i & 1 if i < _CORNER_BITS else generator.permutation(corners & 1) for i in range(count)]
        moves += [2 * np.array(bits).T - 1.0, generator.uniform(-1, 1, (_INNER_POINTS, count))]
    return np.vstack(moves)


def _compiled(formula: Formula, columns: Sequence[Column]) -> Callable[[Floats], Any]:
    """A formula without thresholds as a function of an array a column, several times quicker than `evaluate`."""
    places = {column.header: i for i, column in enumerate(columns)}
    steps = {step.name: len(columns) + i for i, step in enumerate(formula.steps)}

    def build(node: Node) -> Callable[[list[Any]], Any]:
        match node:
            case Const(value):
                return lambda _: value
            case Var(header):
                return itemgetter(places[header])
            case Ref(name):
                return itemgetter(steps[name])
            case IsIn(header, levels):
                passes = np.array([float(level in levels) for level in columns[places[header]].levels or ()])
                return lambda known: passes[np.rint(known[places[header]]).astype(int)]
            case Branch(test, then, otherwise):
                holds, yes, no = build(test), build(then), build(otherwise)
                return lambda known: np.where(holds(known), yes(known), no(known))
            case Call(op, args):
                function, inner = OPERATORS[op].value, [build(arg) for arg in args]
                if not OPERATORS[op].domain:
                    return lambda known: function(*[part(known) for part in inner])
                # An infinite value must not turn finite further on, as in exp(ln(0)): 0*inf is NaN.
                return lambda known: (found := function(*[part(known) for part in inner])) + 0 * found
            case Sum(terms):
                offset = sum(term.weight.value for term in terms if term.factor is None)
                parts = [(term.weight.value, build(term.factor)) for term in terms if term.factor is not None]
                return lambda known: sum([weight * part(known) for weight, part in parts], offset)
        raise TypeError(f"A smooth formula cannot hold {node!r}.")

    bodies = [build(body) for body in formula.bodies]

    def run(values: Floats) -> Any:
        known = list(values)
        for body in bodies:
            known.append(body(known))
        return known[-1]

    return run
