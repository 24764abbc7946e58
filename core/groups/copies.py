"""Finding the rows that are nearly one row: replicates as they were weighed, rounded copies, rows with gaps."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from formulafit.core.columns import Floats, Ints, Mask
from formulafit.core.groups.rows import Rows, count, joined, numbered, scaled, splittable, unevenness

# Distances as shares of each column's range. They are uneven so that round values do not fall on them.
_REACHES = 0.00131 * 2.0 ** np.arange(0, 7.5, 0.5)
_ROUNDING = 0.015
_NEIGHBOURS, _PROBED_CELLS = 24, 1e7
# Each combination of blank columns costs a pass over the rows, so only the commonest are matched.
_GAP_PATTERNS = 200


def evened(rows: Rows, among: Mask) -> Rows:
    """`rows` with near copies made equal: tight clusters, with empty space around, in some of these columns."""
    whole = np.isnan(rows.values[among]).sum(axis=0) == 0
    if not whole.any():
        return rows
    for columns in _weighed(rows, among, whole):
        clusters = _clusters(rows, columns, _reach(rows.distinct(columns, whole), throughout=True))
        if clusters is not None and unevenness(clusters) <= 1.5:
            break
    else:
        columns, clusters = among, _clusters(rows, among, _reach(rows.distinct(among, whole), throughout=False))
    if clusters is None or clusters.max() + 1 == count(rows.key(columns)):
        return rows
    values, codes = rows.values.copy(), rows.codes.copy()
    for column in np.flatnonzero(columns):
        lowest = np.full(clusters.max() + 1, np.nan)
        np.fmin.at(lowest, clusters, values[column])
        values[column], codes[column] = lowest[clusters], numbered(lowest)[clusters]
    return replace(rows, values=values, codes=codes)


def _points(rows: Rows) -> Floats:
    return np.where(rows.text[:, None], rows.values, scaled(rows.values))


def _weighed(rows: Rows, among: Mask, whole: Mask) -> list[Mask]:
    """Sets of columns that may be weighed amounts, largest first. Measurements look alike, but agree less well."""
    fine = np.flatnonzero(among & ~rows.text & (rows.levels >= 15))
    if len(fine) <= 6:
        sets = [list(some) for size in range(len(fine), 0, -1) for some in combinations(fine, size)]
    else:
        steps = _steps(rows.distinct(among, whole))[np.isin(np.flatnonzero(among), fine)]
        sets = [list(fine[steps <= step]) for step in np.unique(steps[steps < 0.1])[::-1][:4]] + [list(fine)]
    return [np.isin(np.arange(len(among)), some) for some in sets]


def _steps(rows: Rows) -> Floats:
    """How far each column differs, if it commonly does, between a row and its nearest in the other columns."""
    points = _points(rows).astype(np.float32)
    steps = []
    for probe in rows.sample(int(np.clip(_PROBED_CELLS / points.size, 8, 400))):
        apart = np.abs(points - points[:, [probe]])
        # The logarithm lets many close columns outweigh a few that are far apart.
        logs = np.log(apart + np.float32(0.01))
        distances = logs.sum(axis=0) - logs
        distances[:, probe] = 1e9
        nearest = distances <= distances.min(axis=1, keepdims=True) + 1e-4
        steps.append(apart.mean(axis=1, where=nearest))
    return np.array([np.quantile(s[s > 0], 0.35) if (s > 0).mean() > 0.2 else np.inf for s in np.transpose(steps)])


def _reach(rows: Rows, *, throughout: bool) -> float:
    """A distance that joins some rows while twice as far joins hardly any more; 0 if there is none."""
    from scipy.spatial.distance import cdist

    points = np.ascontiguousarray(_points(rows).T)
    probes = rows.sample(int(np.clip(2 * _PROBED_CELLS / points.size, 12, 60 if throughout else 2000)))
    distances = cdist(points[probes], points, "chebyshev")
    neighbours = np.array([np.searchsorted(np.sort(d[d <= _REACHES[-1]]), _REACHES, "right") for d in distances])
    gains = np.log(len(probes) / (1 / neighbours).sum(axis=0))
    reaches, gain, more = _REACHES[:-2], gains[:-2], gains[2:] - gains[:-2]
    # Among few columns, rows are close by chance, and a join or two prove nothing.
    chance = len(rows) ** 2 * (2 * reaches) ** points.shape[1]
    doubt = np.clip(100 * chance, 0.1, 2 if throughout or points.shape[1] > 2 else 6) / len(probes)
    merits = np.where(more < min(0.1 * (~rows.text).sum(), 0.25), gain / (more + doubt), 0)
    # Only a table that is full of replicates can show that rows further apart than rounding are one.
    if (replicates := merits * (gain > 0.4)).max() >= (3 if points.shape[1] > 1 else 10):
        return float(reaches[replicates.argmax()])
    return 0.0 if throughout else float(reaches[(merits >= 3) & (reaches < _ROUNDING)].max(initial=0))


def _clusters(rows: Rows, columns: Mask, reach: float) -> Ints | None:
    """Rows joined where they are within `reach`. One with gaps joins the nearest in the columns that it has."""
    from scipy.spatial import KDTree

    if not reach:
        return None
    points, groups = _points(rows)[columns].T, numbered(rows.key(columns))
    first = np.unique(groups, return_index=True)[1]
    blank = np.isnan(points[first])
    whole = first[~blank.any(axis=1)]
    for gaps in [np.zeros(points.shape[1], dtype=bool), *_patterns(blank)]:
        asking = first[(blank == gaps).all(axis=1)]
        tree = KDTree(points[whole][:, ~gaps], balanced_tree=False)
        ranks = range(1, 2 if gaps.any() else _NEIGHBOURS)
        _, near = tree.query(points[asking][:, ~gaps], ranks, p=np.inf, distance_upper_bound=reach)
        found = near < len(whole)
        groups = joined(groups, asking[np.nonzero(found)[0]], whole[near[found]])
    return groups if splittable(groups) else None


def with_incomplete(groups: Ints, rows: Rows, recipe: Mask) -> Ints:
    """Join a row with gaps to the rows that agree with it in all the rest: it may be any of their mixes."""
    blank, keys = np.isnan(rows.values[recipe]).T, rows.keys[recipe]
    whole, kinds, found = keys.sum(axis=0), numbered(rows.key(recipe)), groups
    for gaps in _patterns(blank):
        rest = numbered(whole - keys[gaps].sum(axis=0))
        incomplete = np.flatnonzero(blank[:, gaps].all(axis=1) & (blank.sum(axis=1) == gaps.sum()))
        partner = np.full(len(groups), -1)
        partner[rest[incomplete]] = incomplete
        # A row that agrees with many recipes says too little to belong to any.
        partner[np.flatnonzero(np.bincount(rest[np.unique(kinds, return_index=True)[1]]) > 6)] = -1
        matched = np.flatnonzero(partner[rest] >= 0)
        found = joined(found, matched, partner[rest[matched]])
    return found if splittable(found) else groups


def _patterns(blank: Mask) -> list[Mask]:
    patterns, counts = np.unique(blank[blank.any(axis=1) & ~blank.all(axis=1)], axis=0, return_counts=True)
    return list(patterns[counts > np.sort(counts)[::-1][_GAP_PATTERNS:].max(initial=0)])
