"""What new results say of a formula, in numbers and in words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Column, Floats, Ints, Mask
from formulafit.core.scoring.cusum import Cusum
from formulafit.core.table.dates import day_text
from formulafit.core.wording.messages import option
from formulafit.core.wording.notes import counted
from formulafit.core.wording.numbers import digits

# With fewer results, only a large drift can show.
_FEW = 15
# Where predictions span this factor, a drift is given as a share of them.
_WIDE = 10


class Coverage(NamedTuple):
    """Which results lie inside the interval at `level`, and whether they are too few for chance."""

    level: float
    inside: Mask
    is_low: bool


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """New results in order of time, with their `rows` in the table and their `days`, if it has dates."""

    target: Column
    rows: Ints
    days: Floats | None
    measured: Floats
    predicted: Floats
    covered: Coverage | None
    cusum: Cusum
    notes: tuple[str, ...] = ()

    @property
    def bias(self) -> float:
        """The mean of measured - predicted, in the target's unit."""
        return float(np.mean(self.measured - self.predicted))

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean((self.measured - self.predicted) ** 2)))

    @property
    def coverage(self) -> float:
        """The share of the results inside the 90% interval, or the widest that the model has; NaN if it has none."""
        return float(self.covered.inside.mean()) if self.covered else np.nan

    @property
    def drifted(self) -> bool:
        return self.cusum.drift is not None

    @property
    def shift(self) -> float:
        """How far the results have moved since the drift began, in the target's unit; 0 if they are steady."""
        return self.cusum.drift.shift if self.cusum.drift else 0.0

    @property
    def since(self) -> str | int | None:
        """The day on which the drift began, or without dates its first row, as `recalibrate` takes it."""
        if not (drift := self.cusum.drift):
            return None
        return int(self.rows[drift.start]) if self.days is None else day_text(self.days[drift.start])

    @property
    def is_drifting(self) -> bool:
        """Whether the drift lasts to the latest result."""
        return self.cusum.drift is not None and self.cusum.drift.stop == len(self.rows)

    @property
    def verdict(self) -> str:
        if not (drift := self.cusum.drift):
            few = " So few can show only a large drift." * (len(self.rows) < _FEW)
            wide = " But too many lie outside the formula's intervals." * bool(self.covered and self.covered.is_low)
            return f"Steady: no drift in {counted(len(self.rows), 'new result')}.{few}{wide}"
        count, moved = counted(drift.stop - drift.start, "result"), change(drift.shift, self.target)
        measured, predicted = (values[drift.start : drift.stop] for values in (self.measured, self.predicted))
        if 0 < _WIDE * self.predicted.min() < self.predicted.max() and measured.min() > 0:
            share = np.expm1(np.mean(np.log(measured / predicted)))
            moved = f"{abs(share):.0%} {'higher' if share > 0 else 'lower'}"
        if self.is_drifting:
            return f"Drifting since {self.when(drift.start)}: the last {count} are {moved} than expected."
        span = f"from {self.when(drift.start)} to {self.when(drift.stop - 1)}"
        return f"Drifted {span}, when {count} were {moved} than expected. It has come back since."

    @property
    def next_step(self) -> str:
        cause = "the cause in the materials, the batching or the testing"
        if self.is_drifting:
            return f"Look for {cause}. If the change is there to stay, recalibrate with {option('since', self.since)}."
        if self.drifted:
            return f"Keep the formula, and look for {cause} at that time."
        if self.covered and self.covered.is_low:
            return "Do not rely on the intervals. Recalibrate on these results, which renews them too."
        return "Keep the formula, and check again with the next results added to these."

    def when(self, position: int) -> str:
        row = f"row {self.rows[position]}"
        return row if self.days is None else f"{day_text(self.days[position])} ({row})"

    def __repr__(self) -> str:
        return f"<Check of {self.target.symbol}. {self.verdict}>"


def amount(value: float, target: Column) -> str:
    return f"{digits(value, 2)} {target.unit}".strip()


def change(shift: float, target: Column) -> str:
    return f"{amount(abs(shift), target)} {'higher' if shift > 0 else 'lower'}"
