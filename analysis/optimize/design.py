"""The answer to a design problem, and its tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from formulafit.core.columns import Column

Mix = Mapping[str, float | str]


class Prediction(NamedTuple):
    """A model's prediction for the design, and its one-sided bounds at the problem's level, where it has them."""

    predicted: float
    lower: float | None
    upper: float | None


class Outcome(NamedTuple):
    """A constraint, its variable side at the design and at its `worst`, and whether it holds the design back."""

    text: str
    value: float
    binding: bool
    worst: float | None = None


class Check(NamedTuple):
    """How far one source lets a model's result go to the "lower" or "upper" `side`, within the tolerance."""

    model: str
    side: str
    source: str
    value: float


class RealMix(NamedTuple):
    """A tested row of a model's table. In `distance`, the whole range of one input counts 1."""

    model: str
    row: int
    distance: float
    mix: Mix
    measured: float


class Compromise(NamedTuple):
    """A design on the trade-off: neither quantity can fall without the other rising."""

    x: float
    y: float
    mix: Mix


class Tradeoff(NamedTuple):
    """`chosen` is the design's own place, and `tested` that of each real row that met the requirements."""

    names: tuple[str, str]
    front: tuple[Compromise, ...]
    chosen: tuple[float, float]
    tested: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Design:
    """`mix` has each input's batch weight by header, and `tolerances` the share by which it may be off.

    `value` is the objective's. `totals` holds the defined names too.
    """

    objective: str
    value: float
    mix: Mix
    tolerances: Mapping[str, float]
    totals: Mapping[str, float]
    predictions: Mapping[str, Prediction]
    constraints: tuple[Outcome, ...]
    checks: tuple[Check, ...]
    nearest: tuple[RealMix, ...]
    tradeoff: Tradeoff | None
    notes: tuple[str, ...]
    level: float
    columns: tuple[Column, ...]

    @property
    def binding(self) -> list[str]:
        """The constraints and bounds that hold the design back."""
        return [outcome.text for outcome in self.constraints if outcome.binding]
