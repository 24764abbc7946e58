"""Rounding fitted constants, once, before anything is scored or exported."""

import math
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from formulafit.core.columns import Floats, Values
from formulafit.core.formula.evaluation import evaluate
from formulafit.core.formula.formula import Formula
from formulafit.core.formula.nodes import Const, Node

FEWEST_DIGITS = 2
# The most that a spreadsheet keeps.
FULL_DIGITS = 15


def with_digits(formula: Formula, digits: int) -> Formula:
    """`formula` with every fitted constant rounded to this many significant digits, within its bounds."""

    def rounded(node: Node) -> Node:
        if not isinstance(node, Const) or node.kind != "fitted":
            return node
        value = float(f"{node.value:.{digits}g}")
        low, high = node.bounds or (None, None)
        value = value if low is None else max(value, low)
        return replace(node, value=value if high is None else min(value, high))

    return formula.rewritten(rounded) if _has_fitted(formula) else formula


def fewest_digits(formula: Formula, values: Mapping[str, Values], y: Floats) -> int:
    """The fewest significant digits that leave every training prediction practically unchanged.

    That means within 0.5% of the formula's own RMSE and 0.05% of the target's standard deviation.
    """
    if not _has_fitted(formula):
        return FULL_DIGITS
    exact = evaluate(formula, values, len(y))
    defined = np.isfinite(exact)
    if not defined.any():
        return FULL_DIGITS
    rmse = float(np.sqrt(np.mean((exact - y)[defined] ** 2)))
    # The floor lets an exact fit shed the noise in its last digits.
    tolerance = max(min(0.005 * rmse, 0.0005 * float(y.std())), 1e-7 * float(y.std()))

    def change(digits: int) -> float:
        rounded = evaluate(with_digits(formula, digits), values, len(y))
        return float(np.abs(rounded - exact)[defined].max()) if (np.isfinite(rounded) == defined).all() else math.inf

    # A digit gains a factor of about ten, so a large change tells how many need not be tried.
    digits = FEWEST_DIGITS
    while digits < FULL_DIGITS and (found := change(digits)) > tolerance:
        digits += max(int(math.log10(found / tolerance)) - 1, 1) if tolerance and found < float(y.std()) else 1
    return min(digits, FULL_DIGITS)


def _has_fitted(formula: Formula) -> bool:
    return any(isinstance(node, Const) and node.kind == "fitted" for node in formula.nodes())
