"""A first look at the rows, by regression on a broken line in each input: how errors grow, and what each input does."""

from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Floats, Ints, Mask
from formulafit.core.formula.loss import error_sizes

# In standard errors: an idle input, an evident trend, and a stretch against it that is large, or slight.
_IDLE, _EVIDENT, _REVERSED, _SLIGHTLY_REVERSED = 2.0, 3.0, 2.5, 3.0
# A target is lawful if a power law leaves little of its logarithm's variance, or hardly more than the broken lines do.
_CLOSE, _NEARLY_STRAIGHT = 0.1, 1.14
# A lawful target's errors count in proportion, unless its root explains them better by this log-likelihood a row.
_ROOT_IS_BETTER = 0.03
# A reversal is large if it takes back this share of the trend.
_LARGE_SHARE = 0.25
# What errors that grow must gain in log-likelihood: chi-squared's 1% point, halved, since misfit grows too.
# About a power law that rests on this many mixes for each input they are the rule, and need less.
_GROWTH_EVIDENCE, _LAWFUL_GROWTH_EVIDENCE, _UNCROWDED = 3.3, 1.0, 5
# An input that moves the target by less than this share of its scatter has no trend worth holding.
_SLIGHT = 0.03
# The mixes beyond one for each input that a regression on all of them needs. With fewer, some input matches
# by chance, so its error counts this many times.
_SPARE_MIXES, _MANY_TRIES = 3, 1.4
# With more inputs than this, none is tested for a curve.
_MOST_CURVES = 60
_DECADES = 30


class Survey(NamedTuple):
    """Errors grow as `fitted**power`. A `lawful` target is close to a power law.

    `directions` has 1 for each input that the target rises with, and -1 where it falls. `evident` marks the inputs
    with any clear effect, and `curved` those of them whose effect is clearly no straight line.
    """

    fitted: Floats
    power: float
    lawful: bool
    directions: Ints
    evident: Mask
    curved: Mask


def is_log_like(values: Floats) -> bool:
    """Whether positive values spread more evenly as logarithms, as ages and frequencies do."""

    def skew(x: Floats) -> float:
        return abs(float(np.mean((x - x.mean()) ** 3))) / (float(x.std()) ** 3 or 1.0)

    return bool(values.min() > 0 and values.max() > 4 * values.min() and skew(np.log(values)) < skew(values))


def spans_decades(y: Floats) -> bool:
    """Whether a target is so wide that plain errors would leave its small rows no say."""
    return bool(y.min() > 0 and np.quantile(y, 0.95) > _DECADES * np.quantile(y, 0.05))


def warped(features: Floats, logarithmic: bool, measured: int | None = None) -> Floats:
    """Each row of `features` on the scale that suits its first `measured` values, and standardised by them.

    In a power law, that scale is always the logarithm.
    """
    rows = np.array([np.log(x) if x.min() > 0 and (logarithmic or is_log_like(x[:measured])) else x for x in features])
    rows -= rows[:, :measured].mean(axis=1)[:, None]
    return rows / np.maximum(rows[:, :measured].std(axis=1), 1e-300)[:, None]


def survey(features: Floats, y: Floats, groups: Ints) -> Survey:
    """`features` has a row for each input."""
    groups = np.unique(groups, return_inverse=True)[1]
    mixes, positive = int(groups.max()) + 1, bool(y.min() > 0)
    inputs, target = warped(features, positive), np.log(y) if positive else y
    pieces = [_pieces(x, int(np.clip(mixes // (6 * len(inputs)), 1, 4))) for x in warped(features, False)]
    rises, errors, fitted = _regression(np.vstack(pieces), target, groups)
    law = _regression(inputs, target, groups)[2]
    bent, straight = (np.var(target - p) / (target.var() or 1) for p in (fitted, law))
    lawful, power, sizes = bool(straight < max(_CLOSE, _NEARLY_STRAIGHT * bent)), 0.0, y
    if positive:
        expected = lawful and mixes > _UNCROWDED * len(inputs)
        power, sizes = growth(y, np.exp(fitted), mixes, lawful, expected), error_sizes(y, np.exp(fitted))
    directions, curved = _signs(inputs, target, groups), np.zeros(len(inputs), dtype=bool)
    if len(levelled := np.flatnonzero([len(np.unique(x)) > 2 for x in inputs])) and len(inputs) <= _MOST_CURVES:
        squares = np.vstack([inputs, inputs[levelled] ** 2])
        curved[levelled] = _signs(squares, target, groups, len(inputs))[len(inputs) :] != 0
    evident = (directions != 0) | curved
    owners = np.repeat(np.arange(len(inputs)), [len(part) for part in pieces])
    along = directions[owners] * rises
    gains = along * np.ptp(np.vstack(pieces), axis=1)
    large = gains < -_LARGE_SHARE * np.bincount(owners, np.maximum(gains, 0))[owners]
    directions[owners[along < -np.where(large, _REVERSED, _SLIGHTLY_REVERSED) * errors]] = 0
    return Survey(sizes, power, lawful and power > 0, directions, evident, curved)


def _signs(inputs: Floats, y: Floats, groups: Ints, fixed: int = 0) -> Ints:
    """The sign of each evident slope, once the idle inputs after the first `fixed` are out.

    Ingredients that add up to 1 m³ would hide one another.
    """
    kept, slopes, errors = np.arange(len(inputs)), np.zeros(len(inputs)), np.ones(len(inputs))
    if groups.max() < len(inputs) + _SPARE_MIXES:
        # Elimination would fit noise, so each input stands alone beside the fixed ones.
        for j in kept[fixed:]:
            slopes[j], errors[j] = (found[-1] for found in _regression(inputs[[*range(fixed), j]], y, groups)[:2])
        kept, errors = kept[:0], errors * _MANY_TRIES
    while len(kept):
        slopes[kept], errors[kept], _ = _regression(inputs[kept], y, groups)
        strength = np.abs(slopes[kept]) / (errors[kept] + 1e-300)
        strength[:fixed] = np.inf
        if strength.min() > _IDLE:
            break
        weakest = np.argsort(strength, kind="stable")[: max(min((strength <= _IDLE).sum(), len(kept) - 20), 1)]
        slopes[kept[weakest]], kept = 0, np.delete(kept, weakest)
    return (np.sign(slopes) * (np.abs(slopes) > np.maximum(_EVIDENT * errors, _SLIGHT * y.std()))).astype(np.int64)


def _pieces(x: Floats, count: int) -> Floats:
    """`x` as a sum of ramps, each over an equal share of its different values."""
    levels = np.unique(x)
    knots = np.unique(levels[np.linspace(0, len(levels) - 1, count + 1).round().astype(int)])
    return np.clip(x, knots[:-1, None], knots[1:, None])


def _regression(columns: Floats, y: Floats, groups: Ints) -> tuple[Floats, Floats, Floats]:
    """Slopes, their standard errors with each mix as one piece of evidence, and the fitted values."""
    columns, mixes = columns - columns.mean(axis=1)[:, None], groups.max() + 1
    gram = columns @ columns.T
    # A slight ridge shares an effect between inputs that are copies of each other.
    pull = np.linalg.solve(gram + np.diag(1e-3 * gram.diagonal() + 1e-12), columns)
    slopes = pull @ (y - y.mean())
    fitted = y.mean() + slopes @ columns
    spare = max(mixes - len(columns) - 1, 0.01)
    by_mix = np.array([np.bincount(groups, row) for row in pull * (y - fitted)])
    # With few mixes the sandwich is too hopeful, so it may not fall below the textbook error.
    variance = np.maximum((by_mix**2).sum(axis=1), (pull**2).sum(axis=1) * np.var(y - fitted))
    return slopes, np.sqrt(variance * mixes / spare * (1 + 4 / spare)), fitted


def growth(y: Floats, fitted: Floats, mixes: int, close: bool, expected: bool = False) -> float:
    """0, 1/2 or 1, by the likelihood of Laplace errors. `close` says that the fit misses by little but scatter."""
    sizes, misses = fitted / np.exp(np.log(fitted).mean()), np.abs(y - fitted) + 1e-9 * y
    losses = {power: float(np.log(np.mean(misses / sizes**power))) for power in (0.0, 0.5, 1.0)}
    best = min(losses, key=lambda power: losses[power])
    if (losses[0.0] - losses[best]) * mixes <= (_LAWFUL_GROWTH_EVIDENCE if expected else _GROWTH_EVIDENCE):
        return 0.0
    if close:
        return 0.5 if losses[0.5] < losses[1.0] - _ROOT_IS_BETTER else 1.0
    # Away from a power law the misfit grows too, and R² suffers from any weighting, so it is a step milder.
    return best - 0.5
