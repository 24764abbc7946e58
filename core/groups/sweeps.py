"""Finding the columns that vary within a mix: those that were swept, measured on each specimen, or derived."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from formulafit.core.columns import Ints, Mask
from formulafit.core.groups.rows import FEWEST_GROUPS, Rows, count, numbered, scaled, splittable, unevenness
from formulafit.core.groups.scatter import shared_error

# A designed experiment's factor has fewer levels than this.
_MANY_LEVELS = 10
# A star or Box-Behnken design fills less of its grid than this. A second sweep must fill nearly all.
_FILLED, _FULL = 0.55, 0.85
_PATTERNS, _PROBED_CELLS = 24, 1e7


@dataclass(frozen=True, eq=False)
class Sweep:
    """The idea that distinct `rows` are one mix if they differ only in `columns`. The others are its recipe."""

    rows: Rows
    columns: Mask

    @cached_property
    def key(self) -> Ints:
        return self.rows.key(~self.columns)

    @cached_property
    def mixes(self) -> int:
        return count(self.key)

    @cached_property
    def groups(self) -> Ints:
        return numbered(self.key)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.groups)

    @property
    def gain(self) -> float:
        return math.log(len(self.rows) / self.mixes)

    @cached_property
    def crossed(self) -> bool:
        """Whether nearly every recipe was tested at every setting of the columns."""
        return len(self.rows) >= _FULL * self.mixes * count(self.rows.key(self.columns))

    @property
    def many(self) -> bool:
        """Whether there are too many recipes, beside the columns' levels, for them to be one more factor."""
        levels = int(self.rows.levels[self.columns].max())
        return self.mixes >= min(4 * levels, max(_MANY_LEVELS, 2 * levels))

    @property
    def filled(self) -> float:
        """The share of its levels at which a recipe was tested, for the worst of the columns that have few."""
        few = np.flatnonzero(self.columns & (self.rows.levels <= 6))
        default = 1.0 if self.crossed else _FILLED
        return min(
            (count(self.key + self.rows.keys[j]) / self.mixes / self.rows.levels[j] for j in few), default=default
        )

    @property
    def spaced_like_ages(self) -> bool:
        """Whether it is one column whose steps widen, as in 7, 28, 90. A design's factors have even steps."""
        levels = np.unique(self.rows.values[self.columns])
        if self.columns.sum() > 1 or self.rows.text[self.columns].any() or not 3 <= len(levels) <= _MANY_LEVELS:
            return False
        steps = np.diff(levels)
        return bool(steps[-1] >= 1.99 * steps[0] and scaled(levels).mean() < 0.45)

    @cached_property
    def plausible(self) -> bool:
        """Whether groups are of like size, and each column varies throughout them, unlike in a parametric series."""
        sizes, several = self.sizes, self.sizes[self.groups] > 1
        if not splittable(self.groups) or unevenness(self.groups) > (4 if self.columns.mean() < 0.5 else 1.5):
            return False
        for codes in self.rows.codes[self.columns]:
            cells = numbered(self.groups * (codes.max() + 1) + codes)
            commonest = np.zeros(len(sizes), dtype=np.int64)
            np.maximum.at(commonest, self.groups, np.bincount(cells)[cells])
            if commonest[sizes > 1].sum() > 0.65 * several.sum():
                return False
        return True

    @property
    def isolated(self) -> bool:
        """Whether recipes repeat far more than by chance, and no other column would join many more of them."""
        rows, recipe = self.rows, np.flatnonzero(~self.columns)
        # A few columns that many rows share describe a material or a laboratory, not a mix.
        if len(recipe) <= self.columns.sum() and len(rows) > self.mixes**2 / 4:
            return False
        left = np.array([count(self.key - rows.keys[j]) for j in recipe])
        chances = np.array([np.sum((np.bincount(rows.codes[j]) / len(rows)) ** 2) for j in recipe])
        # A column that follows from the others, as a ratio does, agrees whenever they do.
        derived = chances[left == self.mixes].min(initial=1) if len(recipe) > 2 else 1
        repeats = self.sizes @ (self.sizes - 1) >= 2 * chances.prod() / derived * len(rows) ** 2
        margin = 3 * (unevenness(self.groups) if self.columns.sum() > 1 else 1)
        return bool(repeats and margin * math.log(self.mixes / left.min()) <= self.gain)

    def rivals(self, others: list["Sweep"]) -> list["Sweep"]:
        """The ideas that fit the layout as well as this one. In a designed experiment every factor does."""
        found = []
        for other in others:
            common = self.columns & other.columns
            if (common == self.columns).all() or (common == other.columns).all():
                continue
            # Many recipes are no factor of a design, and nor are several amounts that change together.
            recipes = self.many or self.mixes >= _MANY_LEVELS or other.columns.sum() > self.columns.sum()
            if (other.columns == ~self.columns).all() and recipes:
                continue
            alike = other.mixes >= FEWEST_GROUPS and abs(other.gain - self.gain) < 0.1 * self.gain
            if (alike and other.columns.sum() <= self.columns.sum()) or (other.crossed and not common.any()):
                found.append(other)
        return found

    def evident(self, others: list["Sweep"]) -> bool:
        """Whether the layout alone shows the sweep."""
        if rivals := self.rivals(others):
            return self.gain > 0.7 and self.spaced_like_ages and not any(other.spaced_like_ages for other in rivals)
        return (self.crossed and (self.many or self.columns.mean() < 0.5)) or self.isolated


def sweeps(rows: Rows) -> list[Sweep]:
    """The ideas that would join some of these rows, which are all different."""
    ideas = [Sweep(rows, columns) for columns in _differences(rows)]
    return [idea for idea in ideas if idea.mixes <= min(0.95 * len(rows), len(rows) - 3)]


def shown_by_layout(ideas: list[Sweep]) -> Mask | None:
    """The fewest columns that make an evident sweep, and of those the ones that join most rows."""
    return _best({i: i.gain / 100 - i.columns.sum() for i in ideas if i.plausible and i.evident(ideas)})


def shown_by_target(ideas: list[Sweep], *, first: bool) -> Mask | None:
    """Mixes in a factorial plan, each tested at two ages, look like one factor more. Only the target can tell."""
    filled = _FILLED if first else _FULL
    large = [idea for idea in ideas if idea.gain > 0.3 and (idea.crossed or len(idea.rows) <= idea.mixes**2 / 2)]
    even = [idea for idea in large if unevenness(idea.groups) <= 1.3 and idea.plausible and idea.filled >= filled]
    return _best({idea: share for idea in even if (share := shared_error(idea.rows, idea.groups, idea.columns))})


def _best(merits: dict[Sweep, float]) -> Mask | None:
    """The best idea's columns. Equals are taken together, so that the order of the columns decides nothing."""
    best = [idea.columns for idea, merit in merits.items() if merit == max(merits.values())]
    return np.any(best, axis=0) if best else None


def _differences(rows: Rows) -> list[Mask]:
    """Each column alone, and the smallest sets of columns in which a row commonly differs from another."""
    probes = rows.sample(int(np.clip(_PROBED_CELLS / max(rows.codes.size, 1), 12, 400)))
    weights = np.random.default_rng(0).integers(0, 2**64, len(rows.codes), dtype=np.uint64)
    support: Counter[int] = Counter()
    pairs: dict[int, tuple[int, int, int]] = {}
    for probe in probes:
        differs = rows.codes != rows.codes[:, [probe]]
        widths = differs.sum(axis=0)
        near = np.flatnonzero((widths > 1) & (widths < len(weights)))
        if len(near) > 200:
            near = near[widths[near] <= np.partition(widths[near], 200)[200]]
        patterns, first = np.unique(weights @ differs[:, near], return_index=True)
        support.update(patterns.tolist())
        pairs.update(zip(patterns.tolist(), ((widths[row], probe, row) for row in near[first]), strict=True))
    ranks = {key: (pairs[key][0], -seen) for key, seen in support.items() if seen >= 0.1 * len(probes)}
    limit = sorted(ranks.values())[_PATTERNS:][:1]
    common = [pairs[key] for key, rank in ranks.items() if not limit or rank < limit[0]]
    return [*np.eye(len(weights), dtype=bool), *(rows.codes[:, a] != rows.codes[:, b] for _, a, b in common)]
