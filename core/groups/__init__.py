"""Finding the rows that are one mix, so that a score is earned on mixes that the formula has not seen.

The evidence is in the values. No header is read, and no order or unit matters.
"""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from formulafit.core.columns import Ints, Mask, Values
from formulafit.core.dataset import Dataset
from formulafit.core.groups.copies import evened, with_incomplete
from formulafit.core.groups.rows import Rows, as_numbers, means, numbered, scaled, splittable, unevenness, united
from formulafit.core.groups.scatter import shared_error
from formulafit.core.groups.sweeps import shown_by_layout, shown_by_target, sweeps
from formulafit.core.wording.messages import listed
from formulafit.core.wording.notes import counted


def find_groups(
    data: Dataset, described: Mapping[str, Values] | None = None, labels: Mapping[str, Values] | None = None
) -> tuple[Ints, str]:
    """Each row's group, and a sentence that says what was grouped.

    `described` has further columns that could have been inputs, and `labels` those that could not, any of
    which may identify the mix.
    """
    rows = Rows.of({**{c.header: data.values[c.header] for c in data.inputs}, **(described or {})}, data.y)
    even, recipe = _recipe(rows)
    groups = with_incomplete(numbered(even.key(recipe)), even, recipe)
    inputs = np.array([any(name in data.values for name in names) for names in rows.names], dtype=bool)
    if inputs.sum() > (~inputs).sum() > 0 and splittable(found := united(groups, numbered(rows.key(inputs)))):
        groups = found
    symbols = {column.header: column.symbol for column in data.inputs}
    varied = [name for column in np.flatnonzero(~recipe) for name in rows.names[column]]
    apart = [symbol for header, symbol in symbols.items() if header in varied]
    # A model names no unused column. Where those decide, the inputs alone would not describe the groups.
    shared = "recipe" if (~inputs & recipe).any() else "inputs"
    alike = f"the same {shared}" if even == rows else f"the same or nearly the same {shared}"
    alike += f" apart from {listed(apart)}" if apart else ""
    named = groups
    for cells in (labels or {}).values():
        named = united(named, _identified(rows, cells))
    if named.max() < groups.max() and splittable(named):
        groups, alike = named, "the same identifier" + f", or {alike}," * bool(groups.max() + 1 < len(data))
    _, first, groups = np.unique(groups, return_index=True, return_inverse=True)
    if len(first) == len(data):
        return np.arange(len(data)), "No two rows repeat the same inputs, so each row is its own group."
    sentence = f"Rows with {alike} stay together: {counted(len(first), 'group')} in {len(data):,} rows."
    return np.argsort(np.argsort(first))[groups], sentence


@lru_cache(maxsize=1)
def _recipe(rows: Rows) -> tuple[Rows, Mask]:
    """The rows with their near copies made equal, and the columns that tell one mix from another.

    The last answer is kept, as a table is often inspected and then fitted, or fitted again.
    """
    recipe = np.ones(len(rows.names), dtype=bool)
    while recipe.sum() > 1:
        whole = np.isnan(rows.values[recipe]).sum(axis=0) == 0
        ideas = sweeps(rows.distinct(recipe, whole if whole.mean() > 0.5 else None))
        swept = shown_by_layout(ideas)
        if swept is None and (even := evened(rows, recipe)) is not rows:
            # Amounts that take a few levels are evened a few columns at a time. The rest must not pass for swept.
            while even is not rows:
                rows, even = even, evened(even, recipe)
            continue
        if swept is None and (swept := shown_by_target(ideas, first=bool(recipe.all()))) is None:
            break
        left = recipe.copy()
        left[recipe] = ~swept
        if not splittable(numbered(rows.key(left))):
            break
        recipe = left
    return rows, recipe


def _identified(rows: Rows, cells: Values) -> Ints:
    """The groups that a column names, if it identifies mixes; otherwise each row alone."""
    numbers, alone = as_numbers(cells), np.arange(len(rows))
    groups = numbered(np.where(np.isnan(numbers), len(rows) + alone, numbered(numbers)))
    sizes = np.bincount(groups)
    several, repeats = sizes[groups] > 1, len(rows) - len(sizes)
    # A source has more rows than a mix, and some sources have far more than others.
    few = len(rows) > len(sizes) * max(12, len(sizes) / 2)
    if several.mean() < 0.25 or few or not splittable(groups) or unevenness(groups) > 2:
        return alone
    values = scaled(rows.values)
    values = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
    within = np.array([np.sum((column - means(column, groups)[groups]) ** 2) / repeats for column in values])
    steady = within < 0.05 * values.var(axis=1)
    if steady.sum() > (~steady).sum() or (steady.any() and len(rows) <= 6 * len(sizes)):
        return groups
    # A number with no input behind it may be another result, which would share the target's error too.
    credible = steady.any() or (len(sizes) >= 20 and cells.dtype.kind != "f")
    return groups if credible and shared_error(rows, groups, ~steady) else alone
