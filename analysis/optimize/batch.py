"""Batch weights: the round numbers near an optimum that still meet every limit."""

import numpy as np

from formulafit.analysis.optimize.solver import Answer, Search
from formulafit.core.columns import Floats

# An input without a tolerance is still written with about six digits.
_FINEST = 1e-5
# An equation may be off by this share of what the tolerance can do to it: at 1%, a quarter of a litre in 1 m³.
_EQUATION_SHARE = 0.025
_TRACE = 0.005
_MORE_DECIMALS, _ROUNDS, _TRIES, _CHECKED = 6, 4, 250, 12


def batched(search: Search, best: Answer) -> Answer | None:
    """The best round numbers found, checked at every corner of the tolerance; None if none pass."""
    box, point = search.box, np.array(best.point)
    # A trace is not worth weighing, if the design can do without it.
    trace = (np.abs(point) < _TRACE * search.span) & (box.low <= 0) & (box.high >= 0) & (point != 0)
    if trace.any() and (found := _rounded(search, np.where(trace, 0, point), best.value, 2, strict=True)):
        return found
    found = _rounded(search, point, best.value, _MORE_DECIMALS)
    return found or _rounded(search, np.array(search.safe_near(point).point), best.value, _MORE_DECIMALS)


def _rounded(search: Search, point: Floats, value: float, more_decimals: int, *, strict: bool = False) -> Answer | None:
    """Decimals are added until rounding costs less than half the tolerance. Unless `strict`, dearer is next best."""
    box = search.box
    shares = np.maximum(search.landscape.tolerances, _FINEST)
    moves = np.diag(np.where(box.whole, 0, shares * np.abs(point)))
    swing = search.measured(np.vstack([point + moves, point - moves]))[1].reshape(len(search.exact), 2, len(point))
    play = _EQUATION_SHARE * swing.min(axis=1).sum(axis=1)
    # A weight is written to the first decimal place that its tolerance can tell, and never coarser than whole units.
    decimals = np.maximum(np.ceil(-np.log10(np.where(moves.any(axis=0), moves.sum(axis=0), 1))), 0)
    price = shares.max() / 2 * max(abs(value), 0.01)
    found = []
    for more in range(more_decimals):
        found += _on_grid(search, point, 10 ** (decimals + more), play)
        if found and found[-1].value <= value + price:
            return found[-1]
    found += [answer for answer in search.answers(point[None], play, thorough=True) if not answer.violation]
    return None if strict else min(found, default=None)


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
