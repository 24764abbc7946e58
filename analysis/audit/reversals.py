"""Where a trend reverses and by how much, in one sentence that quotes no row."""

import math
from typing import NamedTuple

import numpy as np

from formulafit.analysis.audit.probe import Probe
from formulafit.core.columns import Floats
from formulafit.core.wording.numbers import number


class Reversal(NamedTuple):
    """Against its trend, the prediction moves by up to `change`, which is the share `relative` of it.

    It typically does so from `start` to `end` of one input, and on the share `lines` of those that were followed.
    """

    change: float
    relative: float
    start: float
    end: float
    lines: float = math.nan


def gains(lines: Floats) -> Floats:
    """How far each value lies above the lowest before it on its line; 0 where there is no value."""
    with np.errstate(over="ignore"):
        return np.nan_to_num(lines - np.fmin.accumulate(lines, axis=1))


def trend(lines: Floats) -> int:
    """1 if the lines rise more than they fall, else -1."""
    with np.errstate(over="ignore"):
        return 1 if gains(lines).max(axis=1).sum() >= gains(-lines).max(axis=1).sum() else -1


def reversal(lines: Floats, stops: Floats, sign: int, noise: float) -> Reversal | None:
    """How the lines, each a prediction at the `stops`, move in the direction `sign`; None if they never do.

    Of a peak or a trough with two like sides, it is the far side.
    """
    found = _move(lines, stops, sign, noise)
    if not found or found.start > stops[0] or not (later := _move(lines, stops, -sign, noise)):
        return found
    alike = later.start > stops[0] and later.end == stops[-1] and abs(later.change) < 2 * abs(found.change)
    return later if alike else found


def _move(lines: Floats, stops: Floats, sign: int, noise: float) -> Reversal | None:
    moved = gains(sign * lines)
    sizes, ends = moved.max(axis=1), moved.argmax(axis=1)
    if not (sizes > noise).any():
        return None
    before = np.where(np.arange(len(stops)) <= ends[:, None], np.nan_to_num(sign * lines, nan=np.inf), np.inf)
    starts = len(stops) - 1 - before[:, ::-1].argmin(axis=1)
    worst = int(sizes.argmax())
    # The place is that of one line: the middle one of those whose move is worth speaking of.
    telling = np.flatnonzero(sizes >= sizes[worst] / 2)
    middle = telling[np.lexsort([ends[telling], starts[telling]])[len(telling) // 2]]
    level = float(lines[worst, starts[worst]])
    relative = float(sizes[worst]) / level if level > 0 else math.nan
    place = float(stops[starts[middle]]), float(stops[ends[middle]])
    return Reversal(sign * float(sizes[worst]), relative, *place, float(np.mean(sizes > noise)))


def in_a_sentence(probe: Probe, along: int, found: Reversal, among: str) -> str:
    """Such as "Rises with age up to about 180 days, then falls by up to 4.1 MPa (7%)". `among` says for which mixes."""
    column, low, high = probe.box.columns[along], probe.box.low[along], probe.box.high[along]
    usual, against = ("falls", "rises") if found.change > 0 else ("rises", "falls")
    share = "under 1%" if found.relative < 0.01 else f"{found.relative:.0%}"
    by = f"by up to {probe.amount(abs(found.change), 2)}" + f" ({share})" * (found.relative < 1)
    lead = f"{usual.capitalize()} with {column.symbol}"

    def at(value: float) -> str:
        return f"{number(float(f'{value:.10g}'))} {column.unit}".strip()

    def about(value: float) -> float:
        """Two digits, or what it takes to tell places apart in a narrow range."""
        step = min(abs(value), high - low, 3 * (found.end - found.start)) or high - low
        return round(value, 1 - math.floor(math.log10(step)))

    if math.isclose(found.start, found.end, rel_tol=1e-12, abs_tol=1e-300):
        place = at(min(found.start, found.end, key=lambda end: len(repr(end))))
        text = f"{lead}, but {'jumps' if found.change > 0 else 'drops'} {by} as it passes {place}"
    elif found.start <= low and found.end >= high:
        text = f"Rises or falls with {column.symbol}, depending on the other inputs: it {against} {by}"
    elif found.end >= high:
        text = f"{lead} up to about {at(about(found.start))}, then {against} {by}"
    elif found.start <= low:
        text = f"{against.capitalize()} {by} as {column.symbol} grows to about {at(about(found.end))}, then {usual}"
    else:
        text = f"{lead}, but {against} {by} between about {number(about(found.start))} and {at(about(found.end))}"
    return f"{text}{among}."
