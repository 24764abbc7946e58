"""A smooth guess at the target between and beside the measured mixes: a Gaussian process.

A search tries millions of formulas, and some fit the rows by doing wild things where there are none.
Asking a formula to stay near this guess on made-up rows rules those out. The guess is never exported.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from formulafit.core.columns import Floats, Ints, Mask

from .kernels.opcodes import INVERSE
from .steep import SHAPES
from .survey import growth, is_log_like, spans_decades, warped

_MOST_ROWS = 900
_TUNING_ROWS = 200
_TUNING_STEPS = 8
_PRIOR_PULL = 3.0
_ROBUST_STEPS = 20
# Before tuning: ln of each input's inverse length, and of the variances of signal, row noise and mix noise.
_PRIOR_LENGTH, _PRIOR_VARIANCES = -1.5, (0.5, -3.5, -3.5)
# A guess is trusted in full until its variance is this many times the squared error on unseen mixes.
_SURE = 1.5


class Guess(NamedTuple):
    """The target at the probes, and how far each value is trusted, from 0 to 1.

    `error` is the squared error on unseen mixes, as a share of the target's variance. `upward` has, for each input,
    the share of all the guess's slope along it, over the rows, that is upward. `tangle` is how many times larger the
    error of a plane is: well above 1, the inputs act through curves and on one another. For a target that spans
    decades, errors grow as this `power` of it.
    """

    values: Floats
    trust: Floats
    error: float
    upward: Floats
    tangle: float = 1.0
    power: float = 0.0


def guess(
    features: Floats,
    y: Floats,
    groups: Ints,
    probes: Floats,
    generator: np.random.Generator,
    sloped: Mask,
    law: Mapping[int, int] | None,
    robust: bool,
) -> Guess:
    """`features` and `probes` have one row for each input. The guess is a plane in the `sloped` inputs, with a
    correction that fades beyond the data. Given a `law`, it is a power law in all inputs but those, which have their
    own shapes. If `robust`, it ignores outliers.
    """
    rows = np.argsort(generator.permutation(groups.max() + 1)[groups], kind="stable")[:_MOST_ROWS]
    both, lawful = np.hstack([features, probes]), law is not None
    points = warped(both, lawful, len(y)).T
    for j, shape in (law or {}).items():
        # Signed so that it still rises with the input.
        x = SHAPES[shape](both[j]) * (-1 if shape == INVERSE else 1)
        points[:, j] = (x - x[: len(y)].mean()) / x[: len(y)].std()
    known, wanted, ends, y = points[rows], points[len(y) :], (y.min(), y.max()), y[rows]
    logarithmic = lawful or is_log_like(y) or spans_decades(y)
    target = np.log(y) if logarithmic else y
    centre, spread = target.mean(), target.std() or 1.0
    target = (target - centre) / spread
    # The usual ridge would pass for a misfit, where a few rows follow a plane closely.
    misfit = np.var(target - known @ _slopes(known, target, ridge=0.01))
    slopes = _slopes(known * (sloped | lawful), target)
    scatter = np.std(target - known @ slopes) or 1.0
    target = (target - known @ slopes) / scatter
    same = groups[rows, None] == groups[rows]
    few = slice(_TUNING_ROWS)
    lengths, (signal, row_noise, mix_noise) = _tune(known[few], target[few], same[few, few])
    correlation, bend = _matern(known * lengths, known * lengths)
    covariance = signal * correlation + mix_noise * same
    lower = lapack.dpotri(lapack.dpotrf(covariance + row_noise * np.eye(len(rows)), lower=True)[0], lower=True)[0]
    inverse = lower + np.tril(lower, -1).T
    weights = inverse @ target
    mixes = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(groups[rows])) + 1)
    left_out = np.concatenate([np.linalg.solve(inverse[np.ix_(mix, mix)], weights[mix]) for mix in mixes])
    for _ in range(_ROBUST_STEPS if robust else 0):
        # Each row is drawn in to within a typical miss of what the other rows say of it.
        misses = weights / np.diag(inverse)
        limit = 2 * np.median(np.abs(misses))
        target = target - (misses - np.clip(misses, -limit, limit)) / 2
        weights = inverse @ target
    towards = signal * _matern(wanted * lengths, known * lengths)[0]
    found = towards @ weights
    doubt = signal + row_noise + mix_noise - np.einsum("ij,ij->i", towards @ inverse, towards)
    # Rounded, so that the last bits of the linear algebra, which vary with its threads, do not steer a search.
    found = np.round(found * scatter + wanted @ slopes, 3) * spread + centre
    found = np.exp(found) if logarithmic else found
    pulls = signal * bend * weights
    rises = (pulls.sum(axis=1)[:, None] * known - pulls @ known) * lengths**2 * scatter + slopes
    upward = np.round(np.maximum(rises, 0).sum(axis=0) / (np.abs(rises).sum(axis=0) + 1e-300), 3)
    error = round(float(np.mean(left_out**2) * scatter**2), 4)
    kept = found if lawful else np.clip(found, *ends)
    doubt += ((np.log(kept / found) if logarithmic else kept - found) / (spread * scatter)) ** 2
    trust = np.round(np.sqrt(np.minimum(_SURE * np.mean(left_out**2) / doubt, 1)), 2)
    power = growth(y, y / np.exp(left_out * scatter * spread), len(mixes), True) if spans_decades(y) else 0.0
    return Guess(kept, trust, error, upward, round(float(misfit) / (error + 1e-4), 2), power)


def _slopes(points: Floats, target: Floats, ridge: float = 1.0) -> Floats:
    gram = points.T @ points + ridge * np.eye(points.shape[1])
    return np.asarray(np.linalg.solve(gram, points.T @ target), np.float64)


def _matern(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The Matérn 3/2 correlation, and its derivative in half the squared distance."""
    squared = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
    distance = np.sqrt(3 * np.maximum(squared, 0))
    decay = np.exp(-distance)
    return (1 + distance) * decay, -3 * decay


def _tune(points: Floats, target: Floats, same: Floats) -> tuple[Floats, Floats]:
    """Inverse lengths and variances that make the rows likely, by sign-based gradient steps (Rprop)."""
    inputs, identity = points.shape[1], np.eye(len(points))
    prior = np.array([*[_PRIOR_LENGTH] * inputs, *_PRIOR_VARIANCES])
    logs, steps, last = prior.copy(), np.full(len(prior), 0.4), np.zeros(len(prior))
    for _ in range(_TUNING_STEPS):
        scaled, variances = points * np.exp(logs[:inputs]), np.exp(logs[inputs:])
        correlation, slope = _matern(scaled, scaled)
        parts = [variance * part for variance, part in zip(variances, (correlation, identity, same), strict=True)]
        inverse = np.linalg.inv(parts[0] + parts[1] + parts[2])
        pull = inverse @ target
        sensitivity = (inverse - np.outer(pull, pull)) / 2
        pairs = sensitivity * slope * variances[0]
        along = 2 * pairs.sum(axis=1) @ scaled**2 - 2 * (pairs @ scaled * scaled).sum(axis=0)
        direction = np.sign([*along, *((sensitivity * part).sum() for part in parts)] + (logs - prior) * _PRIOR_PULL)
        steps *= np.where(direction * last < 0, 0.5, 1.1)
        logs, last = np.clip(logs - steps * direction, -9, 5), direction
    return np.exp(logs[:inputs]), np.exp(logs[inputs:])
