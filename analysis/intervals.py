"""Calibrating prediction intervals on rows that a formula was not fitted on."""

import numpy as np
from msgspec.structs import replace

from formulafit.core.columns import Floats, Ints, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.scoring.calibration import Calibration

# The share of the scale that may follow the prediction. The rest keeps an interval open around 0.
_SHARES = np.linspace(0, 0.95, 20)
# A positive target may span decades. There, the rest can be as little as this share of the smallest prediction.
_OF_SMALLEST = 0.2
# A growing scale must beat a constant one by this much log-likelihood: chi-squared's 5% point, halved.
_EVIDENCE = 1.92


def calibrate(data: Dataset, predicted: Floats, held_out: Mask) -> Calibration | None:
    """Split-conformal calibration: training rows shape the scale, and held-out rows alone set the width."""
    train = ~held_out
    scale = error_scale(data.y[train], predicted[train], data.groups[train])
    return from_errors(data.y[held_out], predicted[held_out], data.groups[held_out], scale)


def from_errors(
    measured: Floats, predicted: Floats, groups: Ints, scale: tuple[float, float] | None = None
) -> Calibration | None:
    """The calibration of predictions that were made without these rows. `scale` is fitted to them if not given."""
    floor, slope = scale or error_scale(measured, predicted, groups)
    defined = np.isfinite(predicted)
    if not defined.any():
        return None
    measured, predicted = measured[defined], predicted[defined]
    residuals = (measured - predicted) / (floor + slope * np.abs(predicted))
    member = np.unique(groups[defined], return_inverse=True)[1]
    found = Calibration.of(floor, slope, residuals, int(member.max()) + 1, _effective(residuals, member))
    # Where the margin is wider than the prediction, a lower limit is half of the least measured/predicted seen.
    least = np.min(measured[predicted > 0] / predicted[predicted > 0], initial=1)
    return replace(found, ratio=float(f"{least / 2:.1g}") if least > 0 else None, sd=deviation(residuals))


def deviation(errors: Floats) -> float:
    """The root mean square, in which a blunder counts for no more than five times the mean error."""
    sizes = np.abs(errors)
    for _ in range(3):
        sizes = np.minimum(sizes, 5 * sizes.mean())
    return float(f"{np.sqrt(np.mean(sizes**2)):.3g}")


def _effective(residuals: Floats, member: Ints) -> int:
    """The rows over their design effect: from one a group, if a group's errors are alike in size, to one a row."""
    sizes = np.sort(np.abs(residuals))
    ranks = (sizes.searchsorted(np.abs(residuals)) + sizes.searchsorted(np.abs(residuals), "right") - len(sizes)) / 2
    sums = np.bincount(member, ranks)
    effect = float(sums @ sums) / max(float(ranks @ ranks), 1) * len(sums) / max(len(sums) - 1, 1)
    return max(int(len(residuals) / max(effect, 1)), len(sums))


def error_scale(measured: Floats, predicted: Floats, groups: Ints) -> tuple[float, float]:
    """The mean error as `floor + slope*|predicted|`, by the likelihood of Laplace errors."""
    defined = np.isfinite(predicted)
    errors, sizes = np.abs(measured - predicted)[defined], np.abs(predicted[defined])
    # A tree that reproduces its training rows says nothing about the size of its errors.
    if not len(errors) or not 1e-9 * sizes.mean() < errors.mean() < 1e100 or not sizes.any():
        return 1.0, 0.0
    relative = sizes / sizes.mean()
    shares, least = _SHARES, _OF_SMALLEST * float(np.min(predicted[defined])) / sizes.mean()
    if measured.min() > 0 and 0 < least < 1 - shares[-1]:
        shares = np.append(shares, 1 - np.geomspace(1 - shares[-1], max(least, 1e-12), 12)[1:])
    means = [float(np.mean(errors / (1 - share + share * relative))) for share in shares]
    losses = np.log(means) + [np.log(1 - share + share * relative).mean() for share in shares]
    gains = (losses[0] - losses) * len(np.unique(groups[defined]))
    best = int(gains.argmax())
    if gains[best] < _EVIDENCE:
        # A positive target's errors so often grow with it that, until the rows tell, each share has its say.
        chances = np.exp(gains[: len(_SHARES)])
        undecided = measured.min() > 0 and gains[len(_SHARES) - 1] > -_EVIDENCE
        best = round(np.average(np.arange(len(_SHARES)), weights=chances)) if undecided else 0
    floor, slope = means[best] * (1 - shares[best]), means[best] * shares[best] / sizes.mean()
    return float(f"{floor:.3g}"), float(f"{slope:.3g}")
