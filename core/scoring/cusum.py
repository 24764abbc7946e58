"""Whether a series of errors has drifted: Page's two-sided CUSUM, in steps that a spreadsheet can repeat row by row.

A *mix* here is a recipe at one age, and its errors are alike for good. A *batch* is one making of a recipe, and its
specimens and ages are alike too. Neither likeness is drift, so both are taken out before the errors are summed.
"""

import math
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Floats, Ints

# In standard deviations: half of the shift to be caught, and the most that one result counts for.
ALLOWANCE, CLIP = 0.5, 3.0
# The sums' limit, which grows with the logarithm of a series longer than `SERIES`, so that false alarms do not.
LIMIT, SERIES, GROWTH = 6.6, 100, 1.5
# Without dates, neighbouring rows of one recipe are one batch, up to this many.
BATCH = 6
# A variance counts as smaller than expected when its logarithm is, by this many standard errors.
EVIDENCE = 1.5
# An estimate of the scatter within mixes starts from this many results' worth of the whole scatter.
PRIOR = 2
# The formula's word on a mix is worth this many results of it at most.
TRUST = 100
# A step needs this many results on each side, and this many standard errors.
_SHORTEST, _STEP = 5, 3.5


class Series(NamedTuple):
    """Results in order of time. `error` is (measured - predicted)/`unit`, and `spread` its standard deviation.

    `before` counts the batches of the row's mix that the formula was fitted on, and `usual` is their mean error.
    `repeat` is the standard deviation among batches of one mix, if it is known. `limit` is for a short series.
    """

    error: Floats
    unit: Floats
    spread: Floats
    mix: Ints
    batch: Ints
    before: Floats
    usual: Floats
    repeat: float | None = None
    limit: float = LIMIT


class Drift(NamedTuple):
    """The rows from `start` up to `stop` lie `shift` off, in the target's unit. The limit was passed at `alarm`."""

    start: int
    alarm: int
    stop: int
    shift: float


class Cusum(NamedTuple):
    """The sums of the errors above and below the formula, neither negative, and the latest drift."""

    above: Floats
    below: Floats
    limit: float
    drift: Drift | None


def cusum(series: Series) -> Cusum:
    rows = len(series.error)
    repeat = _repeat(series) if series.repeat is None else series.repeat**2
    count, expected = _expected(series, repeat, rows)
    z = np.clip((series.error - expected) / np.sqrt(repeat * (1 + 1 / count)), -CLIP, CLIP)
    weight = _weights(z, series.batch)
    sums = np.zeros((rows + 1, 2))
    for row, gain in enumerate(weight[:, None] * (np.outer(z, (1, -1)) - ALLOWANCE)):
        sums[row + 1] = np.maximum(sums[row] + gain, 0)
    limit = series.limit + GROWTH * math.log(max(weight.sum() / SERIES, 1))
    return Cusum(sums[1:, 0], sums[1:, 1], limit, _latest(series, repeat, sums, limit))


def step(error: Floats, unit: Floats, mix: Ints, batch: Ints, day: Floats) -> Drift | None:
    """The day that best parts the errors in two levels, if they differ beyond chance.

    This is for the rows that a formula was fitted on. It has taken up part of any shift, which blunts a CUSUM.
    """
    sizes, none = np.bincount(mix)[mix], np.zeros(len(error))
    error = error - (level := error.mean())
    if not (spread := error.std()) > 0:
        return None
    repeat = _repeat(Series(error, unit, none + spread, mix, batch, none, none))
    # Generalised least squares: so much of its mix's mean is taken from a row that what is left is independent.
    shared = (1 - np.sqrt(1 / (1 + sizes / _trust(spread, repeat)))) / sizes

    def own(values: Floats) -> Floats:
        return values - shared * np.bincount(mix, values)[mix]

    z = np.clip(own(error) / own(error).std(), -CLIP, CLIP)
    weight = _weights(z, batch)
    early, sums = np.cumsum(weight), np.cumsum(weight * (z - np.average(z, weights=weight)))
    late = early[-1] - early
    cuts = np.flatnonzero((np.diff(day, append=day[-1]) > 0) & (np.minimum(early, late) >= _SHORTEST))
    t = np.abs(sums[cuts]) / np.sqrt(early[cuts] * late[cuts] / early[-1])
    if not (t > _STEP).any():
        return None
    start = int(cuts[t.argmax()]) + 1
    terms = np.column_stack([own(1 / unit), own((day >= day[start]) / unit)])
    return Drift(start, start, len(z), float(np.linalg.lstsq(terms, own(error + level))[0][1]))


def batches(recipe: Ints, day: Floats | None = None) -> Ints:
    """Each row's batch: one recipe on one day or, without days, up to `BATCH` neighbouring rows of one recipe."""
    if day is not None:
        return np.unique(np.column_stack([day, recipe]), axis=0, return_inverse=True)[1].ravel()
    rows = np.arange(len(recipe))
    first = np.maximum.accumulate(np.where(np.diff(recipe, prepend=-1) != 0, rows, 0))
    return np.cumsum((rows - first) % BATCH == 0) - 1


def _sizes(*keys: Ints) -> Ints:
    """For each row, how many have its keys."""
    _, member, sizes = np.unique(np.column_stack(keys), axis=0, return_inverse=True, return_counts=True)
    return sizes[member.ravel()]


def _earlier(series: Series, stop: int) -> tuple[Floats, Floats]:
    """For each row, the other batches of its mix that lie above it and above `stop`, and the sum of their errors."""
    share = 1 / _sizes(series.mix, series.batch) * (np.arange(len(series.mix)) < stop)
    found = np.zeros((len(share), 2))
    totals: dict[tuple[int, int], Floats] = {}
    for row, part in enumerate(np.column_stack([share, share * series.error])):
        whole, own = (totals.setdefault((series.mix[row], key), np.zeros(2)) for key in (-1, series.batch[row]))
        found[row] = whole - own
        whole += part
        own += part
    return found[:, 0], found[:, 1]


def _is_smaller(ratio: float, freedom: float) -> bool:
    return freedom > 0 and ratio < math.exp(-EVIDENCE * math.sqrt(2 / freedom))


def _repeat(series: Series) -> Floats:
    """The variance among batches of one mix: the whole variance, unless the series shows that it is less."""
    count, total = _earlier(series, len(series.error))
    again = count > 1e-9
    count, total, share = count[again], total[again], 1 / _sizes(series.mix, series.batch)[again]
    squares = ((series.error[again] - total / count) / series.spread[again]) ** 2 / (1 + 1 / count)
    ratio = (share @ np.minimum(squares, CLIP**2) + PRIOR) / (share.sum() + PRIOR)
    return series.spread**2 * (ratio if _is_smaller(ratio, share.sum()) else 1.0)


def _expected(series: Series, repeat: Floats | float, stop: int) -> tuple[Floats, Floats]:
    """How many results' worth is known of each row's mix, and the error that they lead one to expect."""
    count, total = _earlier(series, stop)
    count += series.before + _trust(series.spread, repeat)
    return count, (total + series.before * series.usual) / count


def _trust(spread: Floats | float, repeat: Floats | float) -> Floats:
    """How many results of a mix the formula's word on it is worth."""
    return repeat / np.maximum(spread**2 - repeat, repeat / TRUST)


def _weights(z: Floats, batch: Ints) -> Floats:
    """What each row is worth: the less the rows of a batch differ, the nearer they come to one result."""
    member = np.unique(batch, return_inverse=True)[1]
    within = z - (np.bincount(member, z) / np.bincount(member))[member]
    freedom = len(z) - int(member.max()) - 1
    ratio = float(within @ within) / max(freedom, 1)
    return 1 / (1 + (np.bincount(member)[member] - 1) * (1 - ratio) * _is_smaller(ratio, freedom))


def _latest(series: Series, repeat: Floats | float, sums: Floats, limit: float) -> Drift | None:
    """The last climb past the limit, from where that sum left 0. `sums` begins with a row of zeros."""
    climbing = np.argwhere((sums[1:] > limit) & (sums[1:] > sums[:-1]))
    if not len(climbing):
        return None
    last, side = climbing[-1]
    own, rows = sums[:, side], len(series.error)
    start = int(np.flatnonzero(own[: last + 1] == 0)[-1])
    alarm, peak = start + int(np.argmax(own[start + 1 :] > limit)), start + int(np.argmax(own[start : last + 2]))
    change = (series.error - _expected(series, repeat, start)[1]) * series.unit
    # The sum also falls as a mix's new level becomes its usual one, so the errors themselves must have come back.
    fallen = own[peak:].min() <= own[peak] - limit
    stop = peak if fallen and change[peak:].mean() / change[start:peak].mean() < 0.5 else rows
    return Drift(start, alarm, stop, float(change[start:stop].mean()))
