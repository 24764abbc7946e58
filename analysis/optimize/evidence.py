"""What is known about one result at a design: by its formula, by the folds' formulas, and from real tests."""

from collections.abc import Mapping

import numpy as np

from formulafit.analysis.optimize.design import RealMix
from formulafit.analysis.ranges import Box
from formulafit.analysis.reach import Reach
from formulafit.core.columns import Floats, Ints, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Var
from formulafit.core.formula.intervals import Interval
from formulafit.core.formula.naming import substituted
from formulafit.core.model import Model
from formulafit.core.scoring.calibration import required_limit

NEAREST = 3
# The share of the rows that must have a fixed value, for the others to be passed over.
_ENOUGH_ALIKE = 0.04
# Margins come from ordinary mixes. Beyond this share of the near-data limit, they grow with the distance.
_ORDINARY = 0.75


class Results:
    """A model's tested mixes as points of the design's box, each with the mean of its replicates."""

    def __init__(self, model: Model, data: Dataset, headers: Mapping[str, str], box: Box, exact: Mask) -> None:
        from scipy.spatial import KDTree

        headers = {old: new for old, new in headers.items() if old in data.values}
        self.values = {new: data.values[old] for old, new in headers.items()}
        self._columns = [(box.index[headers[c.header]], c) for c in model.inputs if c.header in headers]
        self._data, self._box = data, box
        points = box.points(self.values, len(data))
        kept = np.isfinite(points[:, [i for i, _ in self._columns]]).all(axis=1)
        # A result at another age, say, is no guide to one at the fixed age.
        for i in np.flatnonzero(exact):
            if (alike := kept & (points[:, i] == box.low[i])).sum() >= max(NEAREST, _ENOUGH_ALIKE * kept.sum()):
                kept = alike
        places, first, mix = np.unique(self._placed(points[kept]), axis=0, return_index=True, return_inverse=True)
        self.rows, self._tree = np.flatnonzero(kept)[first], KDTree(places)
        self.points = points[self.rows]
        self.measured = np.bincount(mix.ravel(), data.y[kept]) / np.bincount(mix.ravel())
        centred = places - places.mean(axis=0) if len(places) else places
        self._trend = np.linalg.lstsq(centred, self.measured, rcond=1e-6)[0]

    def at(self, points: Floats) -> tuple[Floats, Floats]:
        """The nearest mixes' results for each point: as measured, and moved to it along the table's linear trend."""
        mixes = self.nearest(points)[1]
        moves = (self._placed(points)[:, None] - self._tree.data[mixes]) @ self._trend
        return self.measured[mixes], self.measured[mixes] + moves

    def nearest(self, points: Floats) -> tuple[Floats, Ints]:
        """For each point, the distances and the numbers of the nearest mixes."""
        distances, mixes = self._tree.query(self._placed(points), range(1, min(NEAREST, len(self.rows)) + 1))
        return distances, mixes

    def listed(self, name: str, point: Floats) -> list[RealMix]:
        (distances,), (mixes,) = self.nearest(point[None])
        return [
            RealMix(name, int(self._data.rows[row]), float(distance), self._mix(row), float(measured))
            for row, distance, measured in zip(self.rows[mixes], distances, self.measured[mixes], strict=True)
        ]

    def _mix(self, row: int) -> dict[str, float | str]:
        return {header: cells[row : row + 1].tolist()[0] for header, cells in self.values.items()}

    def _placed(self, points: Floats) -> Floats:
        """Coordinates in which each input's training range counts 1, and so does a change of category."""
        return np.hstack([
            np.sqrt(0.5) * (np.rint(points[:, [i]]) == np.arange(self._box.high[i] + 1))
            if c.is_category
            else points[:, [i]] / ((c.high or 0) - (c.low or 0) or abs(c.high or 1))
            for i, c in self._columns
        ])  # fmt: skip


class Evidence:
    """`alone` has the model's formula, and `reach` those of its folds as well. `headers` gives the design's own."""

    def __init__(
        self, name: str, model: Model, headers: Mapping[str, str], box: Box, exact: Mask, level: float | None
    ) -> None:
        self.name, self.model, self.level = name, model, level or 0.95
        folds = [fold.formula for fold in model.folds if fold.formula and level]
        renamed = {old: Var(new) for old, new in headers.items() if old != new}
        formulas = [substituted(f, renamed) if renamed else f for f in (model.formula, *folds)]
        self.inputs, self.folds = {header for formula in formulas for header in formula.headers}, len(folds)
        self.alone = Reach(formulas[:1], box.columns)
        self.reach = Reach(formulas, box.columns) if folds else self.alone
        results = None if model.data is None else Results(model, model.data, headers, box, exact)
        self.results = results if results and len(results.rows) else None

    def bound(self, side: str, predicted: Floats) -> Floats:
        """The one-sided "lower" or "upper" bound of predictions; for any other kind of output, the predictions."""
        if side not in ("lower", "upper"):
            return predicted
        try:
            limit = required_limit(self.model.calibration, "lower" if side == "lower" else "upper", self.level)
        except FormulaFitError as error:
            raise FormulaFitError(
                f"The problem needs the {side} bound of {self.name}. {error} To design on the bare prediction, with "
                f'no margin, write predicted({self.name}), or set level = "none".'
            ) from None
        return limit.value(predicted)

    def opinions(
        self, side: str, spans: Interval, distance: Floats | None, points: Floats | None, *, margin: bool
    ) -> dict[str, Floats]:
        """By source, how far the result may go to the "lower" or "upper" side. The worst of them counts.

        `spans` come from `reach`. The `distance` from the data, and the real results at `points`, count if given.
        """
        ends, worst, best = (spans.low, np.min, np.max) if side == "lower" else (spans.high, np.max, np.min)
        kind, what = side * margin, f"{side} bound" if margin else "prediction"

        found = {f"the formula's {what}": (own := self.bound(kind, ends[0]))}
        if margin and distance is not None and self.model.region:
            growth = np.maximum(distance / (_ORDINARY * self.model.region.usual), 1)
            found["that bound, widened for the distance from the data"] = ends[0] + growth * (own - ends[0])
        if self.folds:
            found[f"the {what} by the mean of the folds"] = self.bound(kind, ends[1:].mean(axis=0))
        if self.folds and margin:
            # A fold's own bound would count the spread among the folds twice, as the margin holds it already.
            found["the prediction of the least favourable fold"] = worst(ends[1:], axis=0)
        if self.results and points is not None:
            # Measurements alone would bar any design between the best mixes, and one of them alone is easily found.
            measured, moved = self.results.at(points)
            found["the best of the nearest real mixes"] = best(measured, axis=1)
            found["the middle one, allowing for the differences"] = np.median(best([measured, moved], axis=0), axis=1)
        return found
