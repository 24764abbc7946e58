"""A search's formulas so far, as a model to look at while it goes on."""

from collections.abc import Callable, Sequence

import numpy as np

from formulafit.core.dataset import Dataset
from formulafit.core.formula import Formula
from formulafit.core.formula.rounding import with_digits
from formulafit.core.model import Candidate, Model
from formulafit.core.scoring.metrics import score
from formulafit.fitting.front import predictions

_MOST_ROWS, _DIGITS = 2000, 4


def drafting(train: Dataset, family: str, preview: Callable[[Model], None]) -> Callable[[Sequence[Formula]], None]:
    """The `on_front` of a context, which hands `preview` a model with training scores alone, on a sample."""
    rows = train.take(np.unique(np.linspace(0, len(train) - 1, _MOST_ROWS, dtype=int)))

    def on_front(formulas: Sequence[Formula]) -> None:
        found = [Candidate(with_digits(f, _DIGITS), {"train": score(rows.y, predictions(f, rows))}) for f in formulas]
        front = {candidate.formula.size: candidate for candidate in reversed(found)}
        model = Model(found[0].formula, train.inputs, train.target, family, origin="fitted")
        preview(model.with_front([front[size] for size in sorted(front)], found[0]))

    return on_front
