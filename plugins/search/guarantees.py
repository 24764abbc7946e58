"""The last word on a formula, by core's prover: no pole, the size cap and the user's constraints."""

import math

from formulafit.core.constraints import Constraints
from formulafit.core.formula import Const, Formula, call
from formulafit.core.formula.bounds import prove

from .problem import Problem

_BOXES = 2000


def certified(problem: Problem, formula: Formula, *, refitted: bool = False) -> Formula | None:
    """`formula`, clamped to a bound that it might cross; None if it breaks a promise.

    The kernels have proved a formula defined, unless it has since been `refitted`.
    """
    columns, wanted = problem.data.inputs, problem.constraints

    def holds(claim: Formula, at_least: float = -math.inf, at_most: float = math.inf) -> bool:
        return prove(claim, columns, at_least, at_most, max_boxes=_BOXES).status == "proved"

    if refitted and not holds(formula):
        return None
    result = formula.result
    if wanted.lower is not None and not holds(formula, at_least=wanted.lower):
        result = call("max", result, Const(wanted.lower))
    if wanted.upper is not None and not holds(formula, at_most=wanted.upper):
        result = call("min", result, Const(wanted.upper))
    clamped = Formula(result, formula.steps)
    return None if clamped.size > problem.cap or wanted.unmet(clamped, columns) else clamped


def describe(constraints: Constraints) -> str:
    """The constraints as the end of the sentence "No formula was found that ..."."""
    parts = [f"never falls with {header!r}" for header in constraints.increasing]
    parts += [f"never rises with {header!r}" for header in constraints.decreasing]
    parts += [f"uses {header!r}" for header in constraints.require]
    parts += [f"stays at or above {constraints.lower:g}"] if constraints.lower is not None else []
    parts += [f"stays at or below {constraints.upper:g}"] if constraints.upper is not None else []
    return " and ".join(parts) or "is defined over the training ranges"
