"""Telling the rows that a formula was fitted on from later results of the same mixes.

A plant's results are written to few digits, so many a new one equals an old one of its mix by chance. Leaving all
those out would leave the extremes. So the evidence is taken from the table as a whole.
"""

import numpy as np

from formulafit.core.columns import Floats, Ints, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.groups.standard import mix_codes, numbered_rows
from formulafit.core.model import Model
from formulafit.fitting.front import predictions

# So many equal results, one after another, are a copy.
_RUN = 8
# Where no more than this share of the rows would match by chance, every match counts.
_RARE = 0.05


def has_rows(model: Model) -> bool:
    """Whether the model has all the rows that it was fitted on."""
    return bool(model.training) and len(model.training or ()) == model.scores.get("train", {}).get("rows")


def fitted_rows(model: Model, data: Dataset, groups: Ints | None = None) -> Mask:
    """Which rows of `data` the formula was fitted on. `groups` has the mixes of `data`, then of the fitted rows."""
    if not (old := model.training) or not has_rows(model):
        return _by_score(model, data)
    groups = numbered_rows(mix_codes(data, old)) if groups is None else groups
    step = next((10.0**-d for d in range(6) if np.allclose(data.y, data.y.round(d), rtol=1e-9, atol=0)), 0.0)
    mine, theirs = groups[: len(data)], groups[len(data) :]
    found, used = _in_runs(_keys(mine, data.y, step), _keys(theirs, old.y, step))
    rest, slack = np.flatnonzero(~found), 0.5001 * step + 1e-4 * np.abs(data.y[~found])
    # Results moved by a digit or two match as often as new ones would.
    matched, *moved = (
        _paired(mine[rest], data.y[rest] + 2 * by * slack, slack, theirs[~used], old.y[~used])
        for by in (0, -1, 1, -2, 2)
    )
    chance = max(np.sum(moved[:2]) / 2, np.sum(moved) / 4)
    doubt = 3 * np.sqrt(chance * (1 - chance / max(len(rest), 1)))
    if matched.sum() - chance > doubt or (chance <= _RARE * len(rest) and matched.sum() > chance):
        found[rest] = matched
    return found


def _keys(groups: Ints, y: Floats, step: float) -> list[tuple[int, str]]:
    rounded = (np.round(y / step) if step else y).tolist()
    return [(group, f"{value:z.6g}") for group, value in zip(groups.tolist(), rounded, strict=True)]


def _in_runs(new: list[tuple[int, str]], old: list[tuple[int, str]]) -> tuple[Mask, Mask]:
    """The rows on each side that are in a run which the other has too, forwards or backwards."""
    runs = {tuple(old[at : at + _RUN])[::way]: at for at in range(len(old) - _RUN + 1) for way in (1, -1)}
    found, used = np.zeros(len(new), dtype=bool), np.zeros(len(old), dtype=bool)
    for at in range(len(new) - _RUN + 1):
        if (start := runs.get(tuple(new[at : at + _RUN]))) is not None:
            found[at : at + _RUN] = used[start : start + _RUN] = True
    return found, used


def _paired(groups: Ints, y: Floats, slack: Floats, old_groups: Ints, old: Floats) -> Mask:
    """Which results equal an old one of their group. Each old one is used once."""
    left = {group: old[old_groups == group] for group in np.intersect1d(groups, old_groups)}
    found = np.zeros(len(y), dtype=bool)
    for row in np.flatnonzero(np.isin(groups, old_groups)):
        apart = np.abs(left[groups[row]] - y[row])
        if apart.min() <= slack[row]:
            found[row], left[groups[row]][apart.argmin()] = True, np.inf
    return found


def _by_score(model: Model, data: Dataset) -> Mask:
    """Without the rows, they can still be known by their score, if they stand together."""
    train, found = model.scores.get("train", {}), np.zeros(len(data), dtype=bool)
    if 0 < (count := int(train.get("rows", 0))) <= len(data):
        sizes = np.abs(np.nan_to_num(data.y - predictions(model.formula, data)))
        mae, mse = (np.convolve(sizes**power, np.ones(count), "valid") / count for power in (1, 2))
        same = np.isclose(mae, train["mae"], 1e-9, 0) & np.isclose(np.sqrt(mse), train["rmse"], 1e-9, 0)
        found[same.argmax() : same.argmax() + count] = same.any()
    return found
