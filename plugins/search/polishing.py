"""Refits a formula's constants in double precision on all rows, and makes an exact law's round."""

import math

from formulafit.core.columns import Floats
from formulafit.core.formula import Call, Formula, Node, Sum, call, total
from formulafit.core.formula.algebra import simplified
from formulafit.core.formula.constants import Constants
from formulafit.core.formula.loss import Loss
from formulafit.core.formula.shortening import Shortening

# A loss below this share of the best constant's is the rounding of the data, not an error.
EXACT = 1e-11
# How far from a quarter turn a phase may lie and still be tried as one.
_NEAR = 0.03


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


def baseline(y: Floats, emphasis: Floats, absolute: bool) -> float:
    """The loss of the best constant."""
    return Loss({}, y, emphasis, absolute).baseline


class Polisher:
    """Measures and refits formulas on one dataset under one loss."""

    def __init__(self, measure: Loss, *, powers: bool) -> None:
        self.measure, self.powers = measure, powers
        self.baseline, self.refit = self.measure.baseline, self.measure.refit

    def growing(self, power: float, formula: Formula) -> "Polisher":
        """With each error relative to this power of the formula's prediction."""
        return Polisher(self.measure.growing(power, formula), powers=self.powers)

    def loss(self, formula: Formula) -> float:
        """As a share of the best constant's, as the kernels count it."""
        return self.measure(formula) / self.baseline

    def without_intercept(self, formula: Formula) -> Formula:
        if not isinstance(formula.result, Sum):
            return formula
        return self.refit(Formula(total(term for term in formula.result.terms if term.factor is not None)))

    def tidy(self, formula: Formula) -> Formula:
        """The formula refitted, with each round value and omission that the data cannot tell from the best fit."""
        formula = self.refit(formula)
        loss = self.loss(formula)
        # Three standard errors: a true law is seldom refused, and a false one costs no visible accuracy.
        spare = max(len(self.measure.y) - len(Constants(formula)), 1)
        room = max(9 * loss / spare, min(100 * loss, EXACT), 1e-24)
        if (shifted := formula.rewritten(_without_phase)) != formula:
            shifted = self.refit(simplified(shifted, powers=self.powers))
            formula = shifted if self.loss(shifted) <= loss + room else formula
        # One move gets a third of the allowance. The law may not grow, so that it stays within any cap.
        stages = Shortening(formula, self.measure, 3 * room * self.baseline, cap=0, law=True).shapes()
        return [formula, *(stage.formula for stage in stages)][-1]
