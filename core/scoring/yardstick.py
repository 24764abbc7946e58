"""How large a model's errors are while all is well, for a CUSUM to measure new ones against."""

from typing import NamedTuple, Self

import numpy as np

from formulafit.core.columns import Floats, Ints
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.scoring.cusum import BATCH, LIMIT

# A formula and a scatter from n rows are themselves a little off, which a limit higher by this over n allows for.
_DOUBT = 100


class Yardstick(NamedTuple):
    """Standard deviations of the error, in units of `floor + slope*|prediction|`.

    `unseen` holds for a new mix, `known` for one that the formula was fitted on, and `repeat` among the batches of
    one mix, if the fitted rows showed it. `limit` is the CUSUM's.
    """

    floor: float
    slope: float
    unseen: float
    known: float
    repeat: float | None
    limit: float

    @classmethod
    def of(cls, model: Model) -> Self:
        limit = LIMIT + sum(_DOUBT / max(part["rows"], 1) / len(model.scores) for part in model.scores.values())
        if (found := model.calibration) and found.sd:
            unseen, known = found.sd, found.known or found.sd
            if found.repeat and model.origin == "recalibrated":
                # A few weeks' mixes cannot show how the others differ, and their own levels rest on few results.
                unseen, known = max(unseen, 1.5 * found.repeat), max(known, 1.05 * found.repeat)
            return cls(found.floor, found.slope, unseen, known, found.repeat, limit)
        rmse = (model.scores.get("test") or model.scores.get("train") or {}).get("rmse", 0)
        if not rmse > 0:
            raise FormulaFitError(
                "This model does not know how large its errors usually are, so nothing can count as drift. "
                "Run `formulafit calibrate` on it with earlier test results."
            )
        return cls(rmse, 0.0, 1.0, 1.0, None, limit)

    def unit(self, predicted: Floats) -> Floats:
        return self.floor + self.slope * np.abs(predicted)


def fitted_batches(rows: Ints) -> Floats:
    """How many batches so many fitted rows of a mix stand for. A few are taken for the specimens of one."""
    return np.where(rows > BATCH, rows, np.minimum(rows, 1)).astype(np.float64)
