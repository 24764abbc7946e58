"""Splits that keep each group of rows on one side.

Groups stand in an order that a hash of their inputs gives. So the order of the rows has no effect, and a new row
moves only its own group and those next to a boundary.
"""

import zlib

import numpy as np
from numpy.typing import NDArray

from formulafit.core.columns import Ints, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError

# With fewer, a held-out score is noise and the rows are better spent on the fit.
MIN_TEST_ROWS = 2


def hold_out(data: Dataset, fraction: float, seed: int) -> Mask:
    """Mark whole groups, about `fraction` of the rows, as test rows. Every category level stays in training."""
    place = _places(data, seed)
    sizes = np.bincount(place)
    needed = {len(sizes) - 1}
    for column in data.inputs:
        for level in column.levels or ():
            needed.add(int(place[data.values[column.header] == level].max(initial=-1)))
    chosen = np.zeros(len(sizes), dtype=bool)
    missing = fraction * len(data)
    for group, size in enumerate(sizes):
        if size < 2 * missing and group not in needed:
            chosen[group] = True
            missing -= size
    test = chosen[place]
    return test if test.sum() >= MIN_TEST_ROWS else np.zeros(len(data), dtype=bool)


def folds(data: Dataset, count: int, seed: int) -> Ints:
    """Each row's fold, from 0. Groups stay whole, and the folds have about the same number of rows."""
    place = _places(data, seed)
    sizes = np.bincount(place)
    if len(sizes) < count:
        raise FormulaFitError(f"{count} folds need {count} groups of rows, and there are {len(sizes)}. Use fewer.")
    fold = (2 * sizes.cumsum() - sizes) * count // (2 * len(data))
    if len(np.unique(fold)) < count:
        # A group that is larger than a fold has left one empty.
        fold = np.arange(len(sizes)) * count // len(sizes)
    return fold[place]


def _places(data: Dataset, seed: int) -> Ints:
    """The place of each row's group in this seed's order."""
    order = data.order
    keys = np.zeros(len(data), dtype=np.uint64)
    for column in data.inputs:
        values = data.values[column.header][order]
        if column.is_category:
            bits = np.array([zlib.crc32(str(level).encode()) for level in values])
        else:
            # Single precision, so that a table gives the same keys after a trip through another file format.
            mantissa, exponent = np.frexp(np.nan_to_num(values) + 0.0)
            bits = mantissa.astype(np.float32).view(np.int32) + (exponent.astype(np.int64) << 32)
        keys += _mixed(bits.astype(np.uint64))
    # Rows with equal keys are numbered, so that they too fall apart if they are not one group.
    by_key = np.argsort(keys, kind="stable")
    keys[by_key] += (np.arange(len(keys)) - np.searchsorted(keys[by_key], keys[by_key])).astype(np.uint64)
    keys = _mixed(keys + _mixed(np.full(1, seed, dtype=np.uint64)))
    member = np.unique(data.groups, return_inverse=True)[1]
    # A group's key is that of its first row: taking the least would put large groups first.
    first = np.unique(member[order], return_index=True)[1]
    return keys[first].argsort(kind="stable").argsort()[member]


def _mixed(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The output function of SplitMix64."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
