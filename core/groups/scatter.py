"""Whether the rows of a group share an error, which is what lets a formula score by remembering them."""

import numpy as np

from formulafit.core.columns import Floats, Ints, Mask
from formulafit.core.groups.rows import Rows, means, numbered, scaled

_SMALLEST_SHARE, _SIGNIFICANCE = 0.6, 1e-3
_MOST_LEVELS, _MOST_TERMS = 12, 100


def shared_error(rows: Rows, groups: Ints, varying: Mask) -> float:
    """The share of the target's scatter that belongs to whole groups; 0 unless it is large and beyond chance.

    This is an analysis of variance, after a trend in the `varying` columns is taken out within the groups, and
    a quadratic in the other columns between them.
    """
    from scipy.special import fdtrc

    sizes, y = np.bincount(groups), scaled(rows.y)
    inner = _terms(rows, varying, np.arange(len(rows)), by_level=True)
    centres = np.array([means(term, groups) for term in inner]).reshape(len(inner), len(sizes))
    slopes, within, rank = _fit(inner - centres[:, groups], y - means(y, groups)[groups])
    if (inner_freedom := len(rows) - len(sizes) - rank) < 5:
        return 0.0
    first = np.unique(groups, return_index=True)[1]
    outer = np.vstack([np.ones(len(sizes)), _terms(rows, ~varying, first, by_level=False)])
    if len(outer) ** 2 <= 2 * _MOST_TERMS:
        a, b = np.triu_indices(len(outer))
        # Few groups cannot carry a quadratic. Fewer still are a small design, whose curvature is no error.
        if len(sizes) < 12 or np.linalg.matrix_rank(outer[a] * outer[b]) + 5 <= len(sizes):
            outer = outer[a] * outer[b]
    _, between, rank = _fit(outer * np.sqrt(sizes), (means(y, groups) - slopes @ centres) * np.sqrt(sizes))
    if (outer_freedom := len(sizes) - rank) < 2:
        return 0.0
    ratio = (between / outer_freedom) / (within / inner_freedom + 1e-12)
    share = (ratio - 1) / (ratio - 1 + float(sizes.mean()))
    return share if share >= _SMALLEST_SHARE and fdtrc(outer_freedom, inner_freedom, ratio) < _SIGNIFICANCE else 0.0


def _terms(rows: Rows, columns: Mask, index: Ints, *, by_level: bool) -> Floats:
    terms = [np.empty((0, len(index)))]
    for column in np.flatnonzero(columns):
        if rows.levels[column] <= _MOST_LEVELS and (by_level or rows.text[column]):
            codes = numbered(rows.codes[column, index])
            terms.append(np.eye(codes.max() + 1)[1:, codes])
        elif not rows.text[column] and not np.isnan(values := rows.values[column, index]).all():
            values = scaled(values)
            terms.append(np.nan_to_num(values - np.nanmean(values))[None])
    return np.vstack(terms)


def _fit(terms: Floats, y: Floats) -> tuple[Floats, float, int]:
    """The least-squares weights, the sum of squares that they leave, and how many of them count."""
    weights, _, rank, _ = np.linalg.lstsq(np.round(terms.T, 12), y, rcond=1e-9)
    return weights.astype(np.float64), float(np.sum((y - weights @ terms) ** 2)), int(rank)
