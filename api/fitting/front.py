"""From a family's formulas to a front: round them, prove the constraints, and drop the dominated ones."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from formulafit.core.columns import Column, Floats
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Context
from formulafit.core.formula import Formula, evaluate
from formulafit.core.formula.bounds import prove
from formulafit.core.formula.conventions import conventional
from formulafit.core.formula.loss import Loss
from formulafit.core.formula.rounding import FULL_DIGITS, fewest_digits, with_digits
from formulafit.core.formula.shortening import Shortening, allowance, with_simple_values
from formulafit.core.wording.messages import option
from formulafit.fitting.options import Digits

# Short constants may raise the error by this share of its own standard error, and by this share at most.
_OF_STANDARD_ERROR, _MOST_COST = 0.2, 0.01
# A fold's formula has its constants from the very rows, which alone may cut its squared error to this share.
_AS_GOOD, _MATCHED_ROWS = 0.95, 2000
# A formula's proofs take longer than its rounding, and the rounding of short constants changes nothing.
_unmet = lru_cache(128)(Constraints.unmet)


class Front(NamedTuple):
    """Formulas of rising size and accuracy, with the chosen one among them. `lead` is the context's."""

    chosen: Formula
    formulas: tuple[Formula, ...]
    lead: Any = None

    @classmethod
    def of(cls, formula: Formula) -> "Front":
        return cls(formula, (formula,))

    def match(self, other: Formula, *samples: Dataset) -> Formula:
        """The most accurate formula that is no larger than `other`, or a little larger and better on no sample.

        A front has gaps, and its longer constants take more nodes. If none is such, the smallest stands in.
        """
        near = [formula for formula in self.formulas if 0 < formula.size - other.size <= 2 + other.size // 4]
        for sample in samples if near else ():
            rows = sample.take(np.arange(0, len(sample), 1 + len(sample) // _MATCHED_ROWS))
            error = Loss.named("squared", rows.values, rows.y)
            least = _AS_GOOD * error(other)
            near = [formula for formula in near if least <= error(formula) < math.inf]
        return [self.formulas[0], *(formula for formula in self.formulas if formula.size <= other.size), *near][-1]


def measure_of(train: Dataset, context: Context, loss: str, chosen: Formula) -> Loss:
    """The error that a family minimised."""
    if context.error_power:
        return Loss.named("squared", train.values, train.y).growing(context.error_power, chosen)
    return Loss.named("relative" if context.relative else loss, train.values, train.y)


def with_short_constants(formulas: Sequence[Formula], train: Dataset, context: Context, loss: str) -> list[Formula]:
    """A search's formulas with short constants and simple exponents, at a cost that the data cannot tell from none."""
    measure, stated = measure_of(train, context, loss, formulas[0]), context.constraints
    share = min(_OF_STANDARD_ERROR / math.sqrt(2 * len(train)), _MOST_COST)
    found: list[Formula] = []
    for formula in formulas:
        room, cap = allowance(measure, formula, share), context.max_size or math.inf
        sound = as_sound_as(formula, train.inputs, stated if found else stated.with_trends(context.trends))
        # Within a cap of the user's, every node is wanted for accuracy.
        usual = conventional(formula, train.values, len(train))
        if usual.size <= (cap if context.simplest else formula.size):
            formula = usual if measure(usual) <= measure(formula) + 1e-3 * room and sound(usual) else formula
        if context.simplest and sound(simple := with_simple_values(formula, measure, cap)):
            formula = simple
        # Few moves break a promise, so the proofs are repeated at every stage only if the outcome does.
        short = Shortening(formula, measure, room, cap=cap).result()
        if not sound(short):
            short = formula if found else Shortening(formula, measure, room, cap=cap, sound=sound).result()
        found.append(short)
    return found


def as_sound_as(formula: Formula, columns: tuple[Column, ...], constraints: Constraints) -> Callable[[Formula], bool]:
    """The test that another formula meets the constraints, and has no pole unless this one may have: neither in the
    columns' ranges, nor where an input that was seen as a mere trace is left out.
    """

    def has_value_without(claim: Formula, absent: Column) -> bool:
        row = {
            c.header: np.array([0.0 if c is absent else c.typical], object if c.is_category else float) for c in columns
        }
        return bool(np.isfinite(evaluate(claim, row, 1)).all())

    optional = [c for c in columns if c.has_traces and has_value_without(formula, c)]

    @lru_cache(2)
    def defined(claim: Formula) -> bool:
        return prove(claim, columns, max_boxes=2000).status == "proved"

    return lambda other: (
        all(has_value_without(other, column) for column in optional)
        and (defined(other) or not defined(formula))
        and not _unmet(constraints, other, columns)
    )


def rounded(
    formula: Formula, train: Dataset, digits: Digits, constraints: Constraints | None = None
) -> tuple[Formula, str | None]:
    """`formula` with its constants as they will be printed, and the constraint that it then fails, if any.

    Digits are added if a constraint needs them.
    """
    if digits == "auto":
        digits = fewest_digits(formula, train.values, train.y)
    for count in (*range(FULL_DIGITS if digits == "full" else digits, FULL_DIGITS, 3), FULL_DIGITS):
        short = with_digits(formula, count)
        if not (unmet := _unmet(constraints, short, train.inputs) if constraints else None):
            break
    return short, unmet


def predictions(formula: Formula, data: Dataset) -> Floats:
    """What `Model.predict` gives for these rows: a level that training never saw has no prediction."""
    predicted = evaluate(formula, data.values, len(data))
    for column in data.inputs:
        if column.levels and column.header in formula.headers:
            predicted[~np.isin(data.values[column.header], column.levels)] = np.nan
    return predicted


def choose(formulas: Sequence[Formula], measure: Loss, family: str, max_size: int | None) -> Front:
    """The first formula that is allowed, and the front around it. Training rows alone decide both."""
    sound = [(formula, error) for formula in formulas if (error := measure(formula)) < math.inf]
    if not sound:
        raise FormulaFitError(f"{family} found no formula that is defined on every training row. Try another family.")
    allowed = [(formula, error) for formula, error in sound if max_size is None or formula.size <= max_size]
    if not allowed:
        raise FormulaFitError(
            f"{family} cannot meet {option('max_size', max_size)}: its smallest formula has size "
            f"{min(formula.size for formula, _ in sound)}. Allow that, or choose another family."
        )
    chosen, its_error = allowed[0]
    # The family's choice stands, so a formula that would dominate it is not offered.
    rivals = [(formula, error) for formula, error in allowed if formula.size > chosen.size or error > its_error]
    # Nor is one that would bring the levels of an unused category, such as customers, into the model's files.
    rivals = [pair for pair in rivals if all(use in chosen.uses for use in pair[0].uses if use[1])]
    front: list[tuple[Formula, float]] = []
    for formula, error in sorted([allowed[0], *rivals], key=lambda pair: (pair[0].size, pair[1])):
        if not front or error < front[-1][1]:
            front.append((formula, error))
    return Front(chosen, tuple(formula for formula, _ in front))
