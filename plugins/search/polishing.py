"""Refits a formula's constants in double precision on all rows, and makes them round where the data allow."""

import itertools
import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from formulafit.core.columns import Floats
from formulafit.core.dataset import Dataset
from formulafit.core.formula import Call, Const, Formula, Node, Sum, call, evaluate, rewrite, total
from formulafit.core.formula.algebra import simplify
from formulafit.core.formula.constants import Constants

# A loss below this share of the best constant's is the rounding of the data, not an error.
EXACT = 1e-11
_STEPS = 12
# How far a round value may lie from the fitted one and still be tried.
_NEAR = 0.03


def _fixed(formula: Formula, place: int, value: float) -> Formula:
    """The formula with one of its fitted constants made a fixed number."""
    places = itertools.count()
    return formula.rewritten(
        lambda node: (
            Const(value) if isinstance(node, Const) and node.kind == "fitted" and next(places) == place else node
        )
    )


def _without_phase(node: Node) -> Node:
    """`sin(u + 1.57)` as `cos(u)`, and so on for any phase near a quarter turn."""
    match node:
        case Call("sin" | "cos" as op, (Sum(terms),)):
            phase = sum(term.weight.value for term in terms if term.factor is None) / (math.pi / 2)
            if phase and abs(phase - round(phase)) < _NEAR:
                quarter = round(phase) + (op == "cos")
                wave = call("cos" if quarter % 2 else "sin", total(t for t in terms if t.factor is not None))
                return -wave if quarter % 4 > 1 else wave
    return node


def _measure(residuals: Floats, absolute: bool) -> float:
    with np.errstate(over="ignore"):
        loss = float(np.mean(np.abs(residuals)) ** 2 if absolute else np.mean(residuals**2))
    return loss if math.isfinite(loss) else math.inf


def baseline(y: Floats, emphasis: Floats, absolute: bool) -> float:
    """The loss of the best constant."""
    centre = np.median(y) if absolute else np.average(y, weights=emphasis**2)
    return _measure((y - centre) * emphasis, absolute) or 1.0


class Polisher:
    """Measures and refits formulas on one dataset under one loss."""

    def __init__(self, data: Dataset, loss: str, *, powers: bool) -> None:
        self.data, self.absolute, self.powers = data, loss == "absolute", powers
        self.emphasis = 1 / np.abs(data.y) if loss == "relative" else np.ones(len(data))
        self.baseline = baseline(data.y, self.emphasis, self.absolute)
        self._measure = partial(_measure, absolute=self.absolute)

    def _residuals(self, formula: Formula) -> Floats:
        return (self.data.y - evaluate(formula, self.data.values, len(self.data))) * self.emphasis

    def loss(self, formula: Formula) -> float:
        """As a share of the best constant's, as the kernels count it."""
        return self._measure(self._residuals(formula)) / self.baseline

    def refit(self, formula: Formula) -> Formula:
        """Gauss-Newton steps, halved until they help. The result is never worse."""
        constants, rows = Constants(formula), (self.data.values, len(self.data))
        values, residuals = constants.start, self._residuals(formula)
        for _ in range(_STEPS if len(values) else 0):
            if not 0 < (loss := self._measure(residuals)) < math.inf:
                break
            weights = (np.abs(residuals) + 0.01 * math.sqrt(loss)) ** -0.5 if self.absolute else np.ones(1)
            slopes = constants.slopes(values, *rows) * (weights * self.emphasis)[:, None]
            norms = np.linalg.norm(slopes, axis=0) + 1e-300
            step = np.linalg.lstsq(slopes / norms, residuals * weights, rcond=1e-6)[0] / norms
            for stride in (1, 0.5, 0.2, 0.05):
                found = (self.data.y - constants.predictions(values + stride * step, *rows)) * self.emphasis
                if self._measure(found) < loss:
                    values, residuals = values + stride * step, found
                    break
            if self._measure(residuals) > loss * (1 - 1e-3):
                break
        return constants.formula_at(values)

    def without_intercept(self, formula: Formula) -> Formula:
        if not isinstance(formula.result, Sum):
            return formula
        return self.refit(Formula(total(term for term in formula.result.terms if term.factor is not None)))

    def tidy(self, formula: Formula) -> Formula:
        """The formula refitted, with each round value and omission that the data cannot tell from the best fit."""
        formula = self.refit(formula)
        # Three standard errors: a true law is seldom refused, and a false one costs no visible accuracy.
        allowed = max(self.loss(formula) * (1 + 9 / len(self.data)), min(100 * self.loss(formula), EXACT), 1e-24)
        while simpler := next((f for f in self._simpler(formula) if self.loss(f) <= allowed), None):
            formula = simpler
        return formula

    def _simpler(self, formula: Formula) -> Iterator[Formula]:
        """Refitted variants with one fitted constant fewer, the likeliest first."""
        if isinstance(formula.result, Sum):
            terms = formula.result.terms
            for dropped in terms:
                part = evaluate(Formula(dropped.product()), self.data.values, len(self.data))
                if dropped.factor is None or np.abs(part).max() < _NEAR * self.data.y.std():
                    yield self._settled(total(term for term in terms if term is not dropped))
        if (shifted := rewrite(formula.result, _without_phase)) != formula.result:
            yield self._settled(shifted)
        values = Constants(formula).start.tolist()
        # Whole numbers and halves; near zero, the constant is tried without.
        gaps = [abs(value - round(2 * value) / 2) / max(abs(value), 1) for value in values]
        for place in np.argsort(gaps, kind="stable"):
            if gaps[place] < _NEAR and abs(values[place]) < 10.5:
                yield self._settled(_fixed(formula, int(place), round(2 * values[place]) / 2).result)

    def _settled(self, node: Node) -> Formula:
        return self.refit(Formula(simplify(node, powers=self.powers)))
