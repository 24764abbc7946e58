"""Variable projection: the constants that enter a formula linearly are solved exactly, whatever the others are."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from formulafit.core.columns import Floats, Mask
from formulafit.core.formula.rounding import FULL_DIGITS


@dataclass(frozen=True, eq=False)
class Projection:
    """`predict` takes the vector of all constants, which lies between `low` and `high`."""

    predict: Callable[[Floats], Floats]
    y: Floats
    low: Floats
    high: Floats

    def linear(self, vector: Floats) -> Mask:
        """Constants in which the prediction is linear, all at once. Of `A*B*x`, that is `A` alone."""
        found = np.zeros(len(vector), dtype=bool)
        # A zero would hide whatever it multiplies.
        vector = np.where(vector == 0, 1e-3, vector)
        for index in range(len(vector)):
            found[index] = True
            base, columns, units = self.basis(vector, found)
            trial, agrees = vector.copy(), bool(np.isfinite(columns).all() and columns.any(axis=0).all())
            for weights in np.random.default_rng(0).uniform(0.3, 3, (2, len(units))) * [[1], [-1]] if agrees else ():
                trial[found] = weights * units
                error = np.abs(self.predict(trial) - base - columns @ weights)
                agrees &= bool((error <= 1e-9 * np.abs(columns).max()).all())
            found[index] = agrees
        return found

    def basis(self, vector: Floats, linear: Mask) -> tuple[Floats, Floats, Floats]:
        """The prediction with the linear constants at 0, what a unit of each adds, and those units.

        A unit is sized to add about as much as the prediction or the target holds, so that no digits are lost.
        """
        origin = np.where(linear, 0.0, vector)
        base, columns, units = self.predict(origin), [], []
        size = max(np.abs(base).max(), np.abs(self.y).max())
        for direction in np.eye(len(vector))[linear]:
            unit, column = 1.0, self.predict(origin + direction) - base
            for _ in range(5):
                ratio = np.abs(column).max() / size
                if 0.1 < ratio < 10 or not np.isfinite(ratio):
                    break
                unit = unit / ratio if ratio else unit * 1e50
                column = self.predict(origin + unit * direction) - base
            columns.append(column)
            units.append(unit)
        return base, np.reshape(columns, (-1, len(base))).T, np.array(units)

    def solved(self, vector: Floats, linear: Mask) -> tuple[Floats, Floats]:
        """`vector` with the best linear constants, and the columns of those that stopped at no bound."""
        from scipy.optimize import lsq_linear

        base, columns, units = self.basis(vector, linear)
        if not (columns.size and np.isfinite(columns).all()):
            return vector, np.empty((len(base), 0))
        low, high = self.low[linear], self.high[linear]
        weights, free = np.linalg.lstsq(columns, self.y - base, rcond=1e-15)[0], np.ones(len(units), dtype=bool)
        if ((weights * units < low) | (weights * units > high)).any():
            found = lsq_linear(columns, self.y - base, (low / units, high / units), method="bvls")
            weights, free = found.x, found.active_mask == 0
        vector = vector.copy()
        vector[linear] = np.clip(weights * units, low, high)
        return vector, columns[:, free]

    def shortened(self, vector: Floats, linear: Mask) -> Floats:
        """`vector` with the linear constants cut to a spreadsheet's digits, each cut made up for by those left.

        Where huge terms nearly cancel, cutting them all at once would cost more than the fit's own error.
        """
        _, columns, units = self.basis(vector, linear)
        vector, places = vector.copy(), np.flatnonzero(linear)
        order = np.argsort(-(10 ** np.floor(np.log10(np.abs(vector[linear])))) / units)
        for done, place in enumerate(places[order], 1):
            vector[place] = float(f"{vector[place]:.{FULL_DIGITS}g}")
            left, misfit = order[done:], self.y - self.predict(vector)
            if np.isfinite(misfit).all() and np.isfinite(columns).all():
                vector[places[left]] += np.linalg.lstsq(columns[:, left], misfit, rcond=1e-15)[0] * units[left]
        return vector
