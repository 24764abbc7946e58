"""Where new rows may fall: boxes of input ranges, and made-up rows called probes."""

from typing import NamedTuple

import numpy as np

from formulafit.core.columns import TRACE, Floats, Mask
from formulafit.core.formula import IsIn

from .features import Features
from .kernels import layout
from .survey import is_log_like

# The share of probes that lie just outside the data's box, and their weight beside the others.
_OUTSIDE, _FAINT = 0.3, 0.3
# Under a power law: the share of probes that are larger or smaller specimens, and how far an input may then go.
_SCALED, _FARTHEST, _FIRM = 0.3, 3.0, 1.0
# Ages and frequencies, which never vanish, have a mean at least this many times their median.
_SKEWED = 1.2
# A positive input must leave a formula defined from this share of its least value to this multiple of its largest.
_SMALLEST, _LARGEST = 0.02, 2.0


class Probes(NamedTuple):
    """`values` has a row for each feature. `beyond` marks the probes outside the data's ranges."""

    values: Floats
    emphasis: Floats
    beyond: Mask


def _is_test(features: Features) -> Mask:
    return np.array([isinstance(node, IsIn) for node in features.nodes])


def _overshoot(levels: Floats, groups: int) -> float:
    """How far below its sorted levels an input may turn up: further if they are few, or sparse at that end."""
    span = levels[-1] - levels[0]
    return levels[min(2, len(levels) - 1)] - levels[0] + span * (0.03 + 3 / min(len(levels), groups))


def _lowered(levels: Floats, groups: int) -> float:
    """A positive input stays positive, or no logarithm or ratio would be allowed."""
    margin = min(_overshoot(levels, groups), 0.4 * (levels[-1] - levels[0]))
    return levels[0] - (min(margin, levels[0] / 2) if levels[0] >= 0 else margin)


def _may_vanish(levels: Floats, groups: int) -> bool:
    """Whether an input looks like the amount of something that a mix could do without."""
    skewed = is_log_like(levels) and levels.mean() > _SKEWED * np.median(levels)
    return 0 < levels[0] < max(0.3 * levels.mean(), _overshoot(levels, groups)) and not skewed


def make_boxes(features: Features, groups: int, lawful: bool) -> dict[int, Floats]:
    """The low and high ends of the boxes that `kernels.layout` names. A `lawful` target is used far beyond its data,
    and its inputs are sizes and strengths. Only one that is seen as a trace might be left out.
    """
    values, levels = features.values, [np.unique(row) for row in features.values]
    data = np.array([values.min(axis=1), values.max(axis=1)])
    wide = np.array([(_lowered(x, groups), -_lowered(-x[::-1], groups)) for x in levels]).T
    if lawful:
        reach = np.minimum(data[1] / np.where(data[0] > 0, data[0], data[1] + (data[1] == 0)), _FARTHEST)
        wide[1] = np.where(data[0] > 0, np.maximum(wide[1], data[1] * reach), wide[1])
    wide = np.where(_is_test(features), data, wide)
    trace = data[0] < TRACE * values.mean(axis=1)
    optional = np.array([_may_vanish(x, groups) for x in levels]) & (trace | (not lawful))
    wide[0, optional & trace & (not lawful)] = 0
    zeroed = np.array([np.where(optional, 0, wide[0]), wide[1]])
    domain = np.array([np.minimum(wide[0] * _SMALLEST, wide[0]), np.maximum(wide[1], data[1] * _LARGEST)])
    domain = np.where(_is_test(features), data, domain)
    mean, half = values.mean(axis=1), values.std(axis=1) / 2
    typical = np.array([np.maximum(mean - half, (data[0] + mean) / 2), np.minimum(mean + half, (data[1] + mean) / 2)])
    spans = np.array([[0], [1]]) * np.ptp(data, axis=0) * ~_is_test(features)
    return {
        layout.DATA: data, layout.WIDE: wide, layout.ZEROED: zeroed, layout.TYPICAL: typical, layout.DOMAIN: domain,
        layout.FAR: data + spans, layout.REMOTE: data + 9 * spans,
    }  # fmt: skip


def make_probes(features: Features, wide: Floats, generator: np.random.Generator, lawful: bool) -> Probes:
    """Rows that a lab might test next.

    Most are a real row with half its inputs moved towards another's. The rest have one input at an end of `wide`
    or, for a `lawful` target, are a real row made more extreme in all its positive inputs.
    """
    inputs, rows = features.values.shape
    count = int(min(max(0.4 * rows, 128), 600))
    count += -(rows + count) % layout.LANES
    own, other = (features.values[:, generator.integers(rows, size=count)] for _ in range(2))
    reach = np.minimum(generator.uniform(0.2, 1.4, own.shape), 1)
    reach[_is_test(features)] = 1
    outside = generator.random(count) < _OUTSIDE
    reach[(generator.random(own.shape) > max(0.5, 1 / inputs)) | outside] = 0
    values = own * (1 - reach) + other * reach
    pushed = generator.integers(inputs, size=outside.sum())
    values[pushed, outside] = wide[generator.integers(2, size=len(pushed)), pushed]
    scaled, positive = (generator.random(count) < _SCALED) & ~outside & lawful, wide[0] > 0
    logs = np.log(own[positive])
    away = (logs - logs.mean(axis=1)[:, None]) * generator.uniform(0.2, 1.2, count)
    own[positive] = np.clip(np.exp(logs + away), *wide[:, positive, None])
    beyond = outside | scaled
    return Probes(np.where(scaled, own, values), np.where(beyond, _FIRM if lawful else _FAINT, 1.0), beyond)
