"""A note on the few rows that cause most of a fit's error, as a mistyped result does."""

from dataclasses import replace

import numpy as np

from formulafit.core.columns import Floats
from formulafit.core.model import Model
from formulafit.core.wording.notes import Private, counted
from formulafit.fitting.front import predictions

_LEAST_ROWS, _MOST_STRAYS = 10, 3
# In median deviations: about five standard ones.
_FAR = 7.5
# A miss under this share of the target's own deviation spoils nothing.
_SLIGHT = 0.25


def with_stray_note(model: Model) -> Model:
    if (train := model.training) is None or len(train) < _LEAST_ROWS:
        return model
    y, predicted = train.y, predictions(model.formula, train)
    misses = _deviations(y - predicted)
    far = misses > max(_FAR * np.median(misses), _SLIGHT * np.median(_deviations(y)))
    # Large rows miss by more where errors grow with the target.
    shares = misses / (np.maximum(np.abs(y), np.abs(predicted)) + 1e-300)
    far &= shares > min(_FAR * float(np.median(shares)), 0.5)
    if not 0 < far.sum() <= _MOST_STRAYS or (share := (misses[far] ** 2).sum() / (misses**2).sum()) < 0.5:
        return model
    rows = ", ".join(f"row {row}" for row in sorted(train.rows[far].tolist()))
    note = f"{share:.0%} of the squared error comes from {counted(int(far.sum()), 'result')}"
    cure = "Check for a mistyped value, and fit again."
    return replace(model, notes=(*model.notes, Private(f"{note}: {rows}. {cure}", f"{note}. {cure}")))


def _deviations(values: Floats) -> Floats:
    return np.abs(values - np.median(values))
