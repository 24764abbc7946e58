"""Notes to the user: how they count things and name rows, and which of them may be stored."""

from collections.abc import Iterable
from typing import Self

import numpy as np


class Private(str):
    """A note that quotes the user's cells or names unused columns. It is shown, and `stored` is kept in its place.

    Pass it on whole: joining or formatting it gives an ordinary string, quotations and all.
    """

    stored: str

    def __new__(cls, text: str, stored: str = "") -> Self:
        note = super().__new__(cls, text)
        note.stored = stored
        return note


def storable(notes: Iterable[str]) -> tuple[str, ...]:
    """The notes as a model file or an export may hold them."""
    return tuple(filter(None, (note.stored if isinstance(note, Private) else note for note in notes)))


def name_rows(rows: Iterable[int], most: int = 12) -> str:
    """`row 4`, or `rows 4, 7-9 and 30 more` when there are over `most` runs of them."""
    numbers = np.unique(np.fromiter(rows, dtype=np.int64))
    starts = np.flatnonzero(np.diff(numbers, prepend=numbers[0] - 2) > 1)
    ends = np.append(starts[1:], len(numbers)) - 1
    runs = zip(numbers[starts[:most]], numbers[ends[:most]], strict=True)
    text = ", ".join(f"{first}" if first == last else f"{first}-{last}" for first, last in runs)
    more = f" and {len(numbers) - starts[most]:,} more" if len(starts) > most else ""
    return f"row{'s' if len(numbers) > 1 else ''} {text}{more}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
