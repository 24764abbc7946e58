"""The scatter among batches of one mix, where a formula's own rows repeat their mixes."""

import numpy as np
from msgspec.structs import replace

from formulafit.analysis.intervals import deviation
from formulafit.core.columns import Mask
from formulafit.core.dataset import Dataset
from formulafit.core.formula import evaluate
from formulafit.core.groups.standard import mix_codes, numbered_rows
from formulafit.core.model import Candidate
from formulafit.core.scoring.calibration import Calibration
from formulafit.core.scoring.cusum import BATCH

_FEWEST_REPEATS = 30


class Repeats:
    """The fitted rows of those mixes that have more results than one batch would give."""

    def __init__(self, data: Dataset, fitted: Mask) -> None:
        rows = data.order[fitted[data.order]]
        mix = numbered_rows(mix_codes(data.take(rows))) if len(rows) and data.inputs else np.arange(len(rows))
        often = np.bincount(mix)[mix] > BATCH
        self.rows, self.mix, self.data = rows[often], mix[often], data.take(rows[often])

    def added(self, calibration: Calibration, candidate: Candidate) -> Calibration:
        """`calibration` with the errors to expect of these mixes, if there are enough of them."""
        if len(self.rows) < _FEWEST_REPEATS:
            return calibration
        y, fitted = self.data.y, evaluate(candidate.formula, self.data.values, len(self.rows))
        unit = calibration.floor + calibration.slope * np.abs(fitted)
        # A formula can follow the small differences among its own rows of a mix, but not among another fold's.
        errors = (y - (fitted if candidate.unseen is None else candidate.unseen[self.rows])) / unit
        kept = np.isfinite(errors)
        _, member, sizes = np.unique(self.mix[kept], return_inverse=True, return_counts=True)
        if kept.sum() - len(sizes) < _FEWEST_REPEATS:
            return calibration
        within = errors[kept] - (np.bincount(member, errors[kept]) / sizes)[member]
        repeat = deviation(within * np.sqrt(sizes / np.maximum(sizes - 1, 1))[member])
        known = deviation(((y - fitted) / unit)[kept])
        # Results that never vary, as from a calculation, leave rounding alone.
        return replace(calibration, repeat=repeat, known=max(repeat, known)) if repeat > 1e-6 * known else calibration
