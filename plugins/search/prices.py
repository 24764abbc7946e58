"""What size and intricacy cost on one table, in ln(error)."""

import math
from dataclasses import dataclass

from .kernels.layout import Workspace
from .settings import DEFAULT_MAX_SIZE
from .tuning import Tuning

# The price of a broken trend, where the most accurate formula within a cap is wanted.
CAPPED_TREND = 0.05
# A formula to be signed should seldom need a `max`.
_PLAIN_FLOOR = 1.05
# A product of powers is calm by itself, and the guide's own scatter would bend its exponents.
_LAWFUL_GUIDANCE = 0.3
# In a power law, `*x^p` is easy to read and no lucky shape. Each of its nodes costs this much on one row of evidence.
_FACTOR_PRICE = 0.25
# On this much evidence that price is doubled, as few rows know their own scatter poorly.
_SCANT = 60
# Past this tangle a further term is likely real, and its price for luck falls in proportion, down to a least share.
_SLIGHT_TANGLE, _LEAST_LUCK = 1.7, 0.4
# Past this many inputs for each mix, luck hardly grows.
_MOST_CROWD = 1.5
# Near this few rows, some small formula always fits by luck, and the price soars.
_HANDFUL = 3.3


@dataclass(frozen=True)
class Prices:
    """A part must save more than a fit to noise would and, if the `simplest` is wanted, enough to be worth reading."""

    tuning: Tuning
    rows: int
    groups: int
    inputs: int
    simplest: bool
    lawful: bool
    tangle: float

    @property
    def evidence(self) -> float:
        """How many independent rows the data are worth: more than its mixes, fewer than its rows."""
        return math.sqrt(self.rows * self.groups)

    @property
    def _ease(self) -> float:
        return max(_SLIGHT_TANGLE / max(self.tangle, _SLIGHT_TANGLE), _LEAST_LUCK)

    @property
    def node(self) -> float:
        tuning = self.tuning
        luck = min(tuning.size_price / self.evidence, tuning.most_luck) + (_HANDFUL / self.evidence) ** 4
        if self.simplest:
            crowd = min(self.inputs / self.groups, _MOST_CROWD)
            luck *= 1 + tuning.crowding * crowd**2 * self._ease * (not self.lawful)
            return max(luck, tuning.plain_price)
        return max(luck * self._ease, tuning.least_size_price)

    def set(self, w: Workspace, max_size: int, guided: bool) -> None:
        tuning = self.tuning
        # A small formula has less room to fit noise, and needs less holding back.
        caution = min(max_size / DEFAULT_MAX_SIZE, 1)
        w.guidance = guided * caution * min(tuning.guide_worth / self.evidence, tuning.most_guidance)
        w.intricacy_price = caution**2 * tuning.intricacy_price / self.evidence
        w.credit = max(self.node - tuning.evident_price, 0) * (w.intricacy_price > 0)
        w.lawful = self.lawful and self.simplest
        if self.simplest:
            w.intricacy_price = max(w.intricacy_price, tuning.plain_intricacy)
            w.tuning.floor_price = _PLAIN_FLOOR
        elif not self.lawful:
            w.tuning.in_exponent = w.tuning.awkward_product = w.tuning.inner_function = w.tuning.step = 0
        if w.lawful:
            w.guidance *= _LAWFUL_GUIDANCE
            w.factor_credit = max(self.node - _FACTOR_PRICE * (1 + _SCANT / self.evidence) / self.evidence, 0)
        else:
            w.tuning.sum_price = 1
            # A table that is tangled needs its inputs multiplied together, which is steep.
            w.steepness_price = self.simplest * tuning.steepness * w.intricacy_price * self._ease**3
