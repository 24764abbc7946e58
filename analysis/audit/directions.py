"""Whether the prediction rises, falls or turns with each input."""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from formulafit.analysis.audit.findings import Evidence, Finding, shown
from formulafit.analysis.audit.pieces import Pieces
from formulafit.analysis.audit.probe import Probe
from formulafit.analysis.audit.reversals import Reversal, gains, in_a_sentence, reversal, trend
from formulafit.core.columns import Column, Floats
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Compare, Const, Formula, Var
from formulafit.core.formula.calculus import derivative

_STOPS = 24
# A reversal is placed on this finer grid.
_FINE_STOPS = 200
_MAX_THRESHOLDS = 40


class Move(NamedTuple):
    """From `point`, raising one input to `end` changes the prediction by `change`."""

    change: float
    point: Floats
    end: float
    is_real: bool = False


class Sweep(NamedTuple):
    """Of `rows` tested combinations of the other inputs, how many rise and how many fall somewhere along an input.

    `jump` is their largest jump. `stepwise` counts those that rise, and fall, from one tested value to the next.
    If the trend reverses, `sentence` says where, and `reversal` is by how much at most.
    """

    rows: int = 0
    rising: int = 0
    falling: int = 0
    jump: float = 0.0
    stepwise: tuple[int, int] | None = None
    sentence: str = ""
    reversal: float = 0.0


def direction(probe: Probe, pieces: Pieces | None, along: int, defined: bool) -> tuple[Finding, Sweep]:
    column = probe.box.columns[along]
    if column.is_category:
        return _by_level(probe, along), Sweep()
    open_stops, tested = _stops(probe, along), _tested(probe, along)
    stops = np.union1d(open_stops, _real_stops(probe, along, tested))
    count = max(8, probe.budget // (2 * len(stops) * len(probe.box.columns)))
    real = probe.real.copy()
    real[:, along] = probe.box.low[along]
    real = probe.generator.permutation(np.unique(real[probe.box.holds(real)], axis=0))[:count]
    others = probe.generator.permutation(probe.points)[: min(count, int(200 * probe.effort))]
    on_real = _lines(probe, real, along, stops)
    jumps = np.abs(np.nan_to_num(np.diff(on_real, axis=1))[:, np.nextafter(stops[:-1], np.inf) == stops[1:]])
    rising, falling = _counts(on_real, probe.noise)
    stepwise = _counts(on_real[:, np.isin(stops, tested)], probe.noise) if len(tested) > 1 else None
    sweep = Sweep(len(real), rising, falling, float(jumps.max(initial=0)), stepwise)

    # A likely mix makes the more telling example. A real row is never shown, so it comes last.
    moves = []
    for bases in (probe.typical, others):
        moves += _extreme_moves(_lines(probe, bases, along, open_stops), bases, along, open_stops)
    if pieces is not None:
        moves += _exact_moves(probe, pieces, along)
    moves += [move._replace(is_real=True) for move in _extreme_moves(on_real, real, along, stops)]
    up, down = (next((m for m in moves if sign * m.change > probe.noise), None) for sign in (1, -1))
    proved = pieces is not None
    if not proved and defined and (up is None) != (down is None):
        proved, against = _proof(probe, along, 1 if up else -1)
        up, down = up or against, down or against
    evidence: Evidence = "proved" if proved else "sampled"
    if up and down:
        rarer = down if (falling, -down.change) <= (rising, up.change) else up
        found, among = _reversal(probe, along, stops, real, others, up, down)
        sweep = sweep._replace(sentence=in_a_sentence(probe, along, found, among), reversal=abs(found.change))
        return _turning(probe, along, rarer, sweep), sweep
    result, detail = ("rises", "Never falls.") if up else ("falls", "Never rises.") if down else ("no effect", "")
    return Finding("direction", column.header, result, evidence, detail if proved else ""), sweep


def _reversal(
    probe: Probe, along: int, stops: Floats, real: Floats, others: Floats, up: Move, down: Move
) -> tuple[Reversal, str]:
    """The move against the trend among the likeliest mixes that show one, and the words that say which those are."""
    likely = real if len(real) else probe.typical
    if not probe.ensemble.trees:
        count = min(_FINE_STOPS, probe.budget // (len(probe.box.columns) * max(len(likely), len(others))))
        stops = np.union1d(stops, np.linspace(stops[0], stops[-1], count))
    lines = _lines(probe, likely if len(likely) else others, along, stops)
    against, known = -trend(lines), "tested" if len(real) else "typical"
    if found := reversal(lines, stops, against, probe.noise):
        whose = f"the {known} mixes" if len(likely) else "the combinations of the other inputs"
        share = "under 1%" if found.lines < 0.01 else f"{min(found.lines, 0.99):.0%}"
        return found, f", for {share} of {whose}" * (found.lines < 1)
    among = f", though for none of the {known} mixes" if len(likely) else ", for a few combinations of the other inputs"
    move = up if against > 0 else down
    found = reversal(_lines(probe, others, along, stops), stops, against, probe.noise)
    return found or Reversal(move.change, math.nan, float(move.point[along]), move.end), among


def _counts(lines: Floats, noise: float) -> tuple[int, int]:
    """How many lines rise somewhere, and how many fall somewhere."""
    rising, falling = (int((gains(sign * lines) > noise).any(axis=1).sum()) for sign in (1, -1))
    return rising, falling


def _tested(probe: Probe, along: int) -> Floats:
    """The input's values in the table, if they are as few as the ages at which concrete is tested."""
    values = np.unique(probe.real[:, along])
    values = values[(values >= probe.box.low[along]) & (values <= probe.box.high[along])]
    return values if len(values) <= _STOPS else values[:0]


def _turning(probe: Probe, along: int, move: Move, sweep: Sweep) -> Finding:
    column, start = probe.box.columns[along], move.point[along]
    where = f"goes from {shown(start)} to {shown(move.end)}"
    if math.isclose(start, move.end, rel_tol=1e-12, abs_tol=1e-300):
        where = f"passes {min(start, move.end, key=lambda end: len(repr(float(end)))):.10g}"
    where = "grows, for a row of the table" if move.is_real else where
    detail = (
        f"{'Rises' if move.change > 0 else 'Falls'} by {probe.amount(abs(move.change))} as {column.symbol} {where}."
    )
    if sweep.rows:
        detail += (
            f" Of {sweep.rows:,} tested combinations of the other inputs, it rises somewhere for {sweep.rising:,}"
            f" and falls somewhere for {sweep.falling:,}."
        )
    if sweep.rows and sweep.stepwise and sweep.stepwise != (sweep.rising, sweep.falling):
        detail += (
            f" Counting only from one tested value of {column.symbol} to the next, it rises for"
            f" {sweep.stepwise[0]:,} and falls for {sweep.stepwise[1]:,}."
        )
    example = None if move.is_real else probe.box.example(move.point)
    return Finding("direction", column.header, "turns", "example", detail, example)


def _stops(probe: Probe, along: int) -> Floats:
    """Even steps, finer ones at the ends, and both sides of each threshold."""
    low, high, subject = probe.box.low[along], probe.box.high[along], Var(probe.box.columns[along].header)
    count = _STOPS // 3 if len(probe.ensemble.trees) > 1 else _STOPS
    near_end = (high - low) * np.array([1e-4, 1e-3, 1e-2] if not probe.ensemble.trees else [])
    stops = [np.linspace(low, high, count + 1), low + near_end, high - near_end]
    tests = [node for node in probe.formula.nodes() if isinstance(node, Compare) and node.left == subject]
    for test in list(dict.fromkeys(tests))[:_MAX_THRESHOLDS]:
        if isinstance(test.right, Const):
            stops.append(np.nextafter(test.right.value, [-np.inf, test.right.value, np.inf]))
    return np.unique(np.clip(np.concatenate(stops), low, high))


def _real_stops(probe: Probe, along: int, tested: Floats) -> Floats:
    """Some of the data's own values."""
    shares = np.linspace(0, 1, _STOPS // (6 if len(probe.ensemble.trees) > 1 else 2))
    some = np.quantile(probe.real[:, along], shares, method="nearest") if len(probe.real) else tested
    return np.clip(np.union1d(tested, some), probe.box.low[along], probe.box.high[along])


def _lines(probe: Probe, bases: Floats, along: int, stops: Floats) -> Floats:
    points = np.repeat(bases, len(stops), axis=0)
    points[:, along] = np.tile(stops, len(bases))
    return probe(points).reshape(len(bases), len(stops))


def _extreme_moves(lines: Floats, bases: Floats, along: int, stops: Floats) -> list[Move]:
    """The largest rise and the largest fall between any two stops of a line."""
    moves = []
    for sign in (1, -1) if lines.size else ():
        moved = gains(sign * lines)
        row, end = divmod(int(moved.argmax()), len(stops))
        point = bases[row].copy()
        point[along] = stops[end - np.nan_to_num(sign * lines[row, end::-1], nan=np.inf).argmin()]
        moves.append(Move(sign * float(moved[row, end]), point, float(stops[end])))
    return moves


def _exact_moves(probe: Probe, pieces: Pieces, along: int) -> list[Move]:
    """The largest rise and fall within any leaf, and across any border."""
    within = pieces.slopes[:, along] * (pieces.high - pieces.low)[:, along]
    moves = []
    for leaf in (int(within.argmax()), int(within.argmin())):
        point = pieces.middle(leaf)
        point[along] = pieces.low[leaf, along]
        moves.append(Move(float(within[leaf]), point, float(pieces.high[leaf, along])))
    borders = pieces.borders(along)
    for sign, sizes, points in ((1, borders.most, borders.most_at), (-1, borders.least, borders.least_at)):
        if len(sizes):
            worst = (sign * sizes).argmax()
            moves.append(Move(float(sizes[worst]), points[worst], math.nextafter(points[worst, along], math.inf)))
    return moves


def _proof(probe: Probe, along: int, sign: int) -> tuple[bool, Move | None]:
    """Whether the slope provably keeps its sign; if it does not, a move the other way."""
    header, formula = probe.box.columns[along].header, probe.formula
    tests = [node for node in formula.nodes() if isinstance(node, Compare)]
    # A slope says nothing about a jump.
    if probe.ensemble.trees or any(header in Formula(test, formula.steps).headers for test in dict.fromkeys(tests)):
        return False, None
    try:
        slope = derivative(formula, header)
    except FormulaFitError:
        return False, None
    least, most = (0.0, math.inf) if sign > 0 else (-math.inf, 0.0)
    verdict = probe.prove(slope, least, most, [_opened(column) for column in probe.box.columns])
    if verdict.status != "refuted":
        return verdict.status == "proved", None
    point, (low, high) = probe.point(verdict), (probe.box.low[along], probe.box.high[along])
    reach = (high - low) * np.logspace(-7, -1, 7)
    stops = np.unique(np.clip(point[along] + np.concatenate([-reach, reach]), low, high))
    moves = _extreme_moves(_lines(probe, point[None], along, stops), point[None], along, stops)
    return False, next((move for move in moves if -sign * move.change > probe.noise), None)


def _opened(column: Column) -> Column:
    """The range without its lower end, where a root's slope is infinite. The formula is continuous there."""
    if column.low is None or column.low == column.high:
        return column
    return replace(column, low=math.nextafter(column.low, math.inf) if column.low else 1e-60 * (column.high or 1))


def _by_level(probe: Probe, along: int) -> Finding:
    column = probe.box.columns[along]
    levels = column.levels or ()
    bases = probe.points[: max(4, min(200, probe.budget // (len(levels) * len(probe.box.columns))))]
    lines = _lines(probe, bases, along, np.arange(len(levels), dtype=np.float64))
    lines = lines[np.isfinite(lines).all(axis=1)]
    if not len(lines) or np.ptp(lines, axis=1).max() <= probe.noise:
        return Finding("direction", column.header, "no effect", "sampled")
    means = lines.mean(axis=0)
    highest, lowest = int(means.argmax()), int(means.argmin())
    gap = lines[:, highest] - lines[:, lowest]
    detail = (
        f"On average {levels[highest]} is highest and {levels[lowest]} lowest. In the samples the first less the "
        f"second runs from {probe.amount(gap.min())} to {probe.amount(gap.max())}."
    )
    return Finding("direction", column.header, "differs by level", "example", detail)
