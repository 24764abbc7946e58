"""Batch weights: the round numbers near an optimum that still meet every limit."""

import numpy as np

from formulafit.analysis.optimize.solver import Answer, Search
from formulafit.core.columns import Floats

# An input without a tolerance is still written with about six digits.
_FINEST = 1e-5
# An equation may be off by this share of what the tolerance can do to it: at 1%, a quarter of a litre in 1 m³.
_EQUATION_SHARE = 0.025
_MORE_DECIMALS, _ROUNDS, _TRIES, _CHECKED = 6, 4, 250, 12


def batched(search: Search, best: Answer) -> Answer | None:
    """The best round numbers found, checked at every corner of the tolerance; None if none pass."""
    return _rounded(search, best) or _rounded(search, search.polished(np.array(best.point), thorough=True))


def _rounded(search: Search, best: Answer) -> Answer | None:
    box, point = search.box, np.array(best.point)
    shares = np.maximum(search.landscape.tolerances, _FINEST)
    point = np.where(np.abs(point) < 1e-9 * search.span, np.clip(0, box.low, box.high), point)
    moves = np.diag(np.where(box.whole, 0, shares * np.abs(point)))
    swing = search.measured(np.vstack([point + moves, point - moves]))[1].reshape(len(search.exact), 2, len(point))
    play = _EQUATION_SHARE * swing.min(axis=1).sum(axis=1)
    # A weight is written to the first decimal place that its tolerance can tell, and never coarser than whole units.
    decimals = np.maximum(np.ceil(-np.log10(np.where(moves.any(axis=0), moves.sum(axis=0), 1))), 0)
    price = shares.max() / 2 * max(abs(best.value), 0.01)
    found = []
    for more in range(_MORE_DECIMALS):
        found += _on_grid(search, point, 10 ** (decimals + more), play)
        if found and found[-1].value <= best.value + price:
            return found[-1]
    found += [answer for answer in search.answers(point[None], play, thorough=True) if not answer.violation]
    return min(found, default=None)


def _on_grid(search: Search, point: Floats, scale: Floats, play: Floats) -> list[Answer]:
    """The best multiples of `1/scale` that a walk from `point` finds, if any pass. Nothing stays nothing."""
    box, generator = search.box, np.random.default_rng(0)
    low, high = np.ceil(box.low * scale - 1e-9), np.floor(box.high * scale + 1e-9)
    free = (box.low < box.high) & (low <= high) & ~box.whole & (point != 0)
    here, tried = point, set[Answer]()

    def rank(answer: Answer) -> tuple[float, float, float]:
        return answer.violation, answer.value, float(np.abs(np.subtract(answer.point, point)) @ scale)

    for _ in range(_ROUNDS):
        steps = np.rint(generator.normal(0, 1, (_TRIES, len(point))) * np.linspace(0, 1.5, _TRIES)[:, None])
        points = np.where(free, np.clip(np.rint(here * scale) + steps, low, high) / scale, point)
        tried.update(search.answers(np.unique(np.clip(points, box.low, box.high), axis=0), play))
        here = np.array(min(tried, key=rank).point)
    passed = np.array([answer.point for answer in sorted(tried, key=rank)[:_CHECKED] if not answer.violation])
    checked = search.answers(passed, play, thorough=True) if len(passed) else []
    return [answer for answer in checked if not answer.violation][:1]
