"""Running a family in the engineer's variables, and writing its formulas back in the table's columns."""

from collections.abc import Callable, Sequence

from formulafit.core.dataset import Dataset
from formulafit.core.family import Context
from formulafit.core.formula import Formula

Run = Callable[[Dataset, Context], Sequence[Formula]]


def with_knowledge(run: Run, train: Dataset, context: Context) -> Sequence[Formula]:
    """The formulas that `run` finds, given what the constraints know."""
    return run(train, context)
