"""How a steep input enters a power law: as `x^p`, as Abrams' `exp(k*x)` or as Arrhenius's `exp(k/x)`.

They differ little over the rows, and by orders of magnitude beyond them.
"""

from collections.abc import Callable, Mapping

import numpy as np

from formulafit.core.columns import Floats

from .kernels import opcodes as ops
from .kernels.hazards import WIDE_SPAN

# What the target's logarithm is a straight line in, by its opcode.
SHAPES: Mapping[int, Callable[[Floats], Floats]] = {ops.LN: np.log, ops.INPUT: np.positive, ops.INVERSE: np.reciprocal}
# Up to this exponent a power is the plainest account. Another shape must gain this chi-squared over it.
_STEEP, _EVIDENCE = 0.8, 4.0
# The mixes beyond one for each input that it takes to tell.
_SPARE_MIXES = 8


def steep_shapes(features: Floats, y: Floats, mixes: int, largest_power: float) -> dict[int, int]:
    """The shape of each positive feature that is better off as no power. `y` is positive."""
    found: dict[int, int] = {}
    if mixes < len(features) + _SPARE_MIXES:
        return found
    columns, target = np.array([np.log(x) if x.min() > 0 else x for x in features]), np.log(y)
    exponents, error = _least_squares(columns, target)
    for j in np.flatnonzero((np.abs(exponents) > _STEEP) & (features.min(axis=1) > 0)).tolist():
        x, others = features[j], np.delete(columns, j, axis=0)
        least, shape = min(
            (_least_squares(np.vstack([others, SHAPES[shape](x)]), target)[1], shape)
            for shape in (ops.INPUT, ops.INVERSE)
        )
        is_barred = abs(exponents[j]) > 2 * largest_power and x.max() <= WIDE_SPAN * x.min()
        if is_barred or least < error * np.exp(-_EVIDENCE / mixes):
            found[j], columns[j], error = shape, SHAPES[shape](x), least
    return found


def _least_squares(columns: Floats, y: Floats) -> tuple[Floats, float]:
    """The slopes, and the share of the variance that they leave."""
    centred, spreads = columns.T - columns.mean(axis=1), columns.std(axis=1) + 1e-300
    slopes = np.linalg.lstsq(centred / spreads, y - y.mean())[0] / spreads
    return np.round(slopes, 6), round(float(np.var(y - centred @ slopes) / np.var(y)), 9)
