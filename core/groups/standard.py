"""A plant's standard mixes: the rows that are one mix at one age, however few such mixes there are.

Joining too much does little harm here, since a check of drift measures how alike the joined rows really are.
"""

import numpy as np

from formulafit.core.columns import Floats, Ints, Values
from formulafit.core.dataset import Dataset
from formulafit.core.scoring.cusum import batches

# Weighed amounts this close are one amount, unless they run on over more than `_SPAN` of it.
_GAP, _SPAN = 0.02, 0.15
_MOST_AGES = 12


def mix_codes(*parts: Dataset) -> Ints:
    """A row of codes for each row of `parts` in turn, from the inputs of the first. One mix's rows are equal."""
    columns = [np.concatenate([part.values[column.header] for part in parts]) for column in parts[0].inputs]
    exact = np.column_stack([_numbered(cells) for cells in columns])
    if 3 * (numbered_rows(exact).max() + 1) <= len(exact):
        return exact
    # What varies freely, such as the day's temperature, is no part of the mix.
    settled = [codes for cells in columns if (codes := _amounts(cells)) is not None]
    if not settled or 3 * ((mix := numbered_rows(np.column_stack(settled))).max() + 1) > len(exact):
        return exact
    # Trial mixes over a narrow range run on into one amount too, but differ by more than weighing does.
    alike = sum(cells.dtype == object or _is_weighed(cells, mix) for cells in columns)
    return np.column_stack(settled) if 4 * alike >= 3 * len(columns) else exact


def numbered_rows(codes: Ints) -> Ints:
    return np.unique(codes, axis=0, return_inverse=True)[1].ravel()


def find_batches(codes: Ints, day: Floats | None) -> Ints:
    """The batches of rows in order of time. The age is the column that most often varies alone within one."""
    found = [batches(numbered_rows(codes), day)]
    for at, column in enumerate(codes.T):
        if len(np.unique(column)) <= _MOST_AGES:
            found.append(batches(numbered_rows(codes * (np.arange(len(codes.T)) != at)), day))
    fewest = min(found, key=np.max)
    return fewest if fewest.max() + 1 <= 0.75 * (found[0].max() + 1) else found[0]


def _numbered(cells: Values) -> Ints:
    return np.unique(cells.astype(str) if cells.dtype == object else cells, return_inverse=True)[1]


def _is_weighed(cells: Values, mix: Ints) -> bool:
    """Whether most rows lie within three quarters of `_GAP` of their mix's mean."""
    target = (np.bincount(mix, cells) / np.bincount(mix))[mix]
    return bool(np.mean(np.abs(cells - target) <= 0.75 * _GAP * np.abs(target)) > 0.5)


def _amounts(cells: Values) -> Ints | None:
    if cells.dtype == object:
        return _numbered(cells)
    levels, member = np.unique(cells, return_inverse=True)
    starts = np.append(True, np.diff(levels) > _GAP * np.abs(levels[1:]))
    low, high = levels[starts], levels[np.append(starts[1:], True)]
    if (high - low > _SPAN * np.abs(high)).any() or len(low) > max(_MOST_AGES, np.sqrt(len(cells)) / 2):
        return None
    return (np.cumsum(starts) - 1)[member]
