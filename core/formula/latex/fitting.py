"""Fitting a table to the width of a printed page."""

from typing import NamedTuple

from formulafit.core.formula.latex.cells import cell_width, least_width
from formulafit.core.wording.tabular import Table

# In em: the space between columns, and what wrapping may squeeze a column of words to.
GAP, _NARROWEST = 1.0, 5.0


class Part(NamedTuple):
    """Some of a table's columns, with each one's width in em, whether its cells must wrap, and its least width."""

    table: Table
    widths: list[float]
    wraps: list[bool]
    least: list[float]


def fitted(table: Table, room: float) -> list[Part]:
    """The table whole if it fits in `room` em. Else it is cut into parts, each of which repeats the first column."""
    natural, least = _widths(table)
    others = range(1, len(natural))
    for count in range(1, len(natural) + 1):
        step = max(1, -(-len(others) // count))
        groups = [[0, *others[start : start + step]] for start in range(0, max(len(others), 1), step)]
        if all(sum(least[i] + GAP for i in group) <= room + GAP for group in groups):
            break
    return [_part(table.only(g), [natural[i] for i in g], [least[i] for i in g], room) for g in groups]


def _widths(table: Table) -> tuple[list[float], list[float]]:
    """What each column would like, and the least that it can do with. A heading may break between its words."""
    natural, least = [], []
    bold, narrowest = 1.15 if table.strong else 1.0, _NARROWEST * (2 if sum(table.numeric) > 1 else 1)
    for heading, *cells in zip(table.columns, *table.rows, strict=True):
        floor = max(1.0, least_width(heading))
        natural.append(max([floor, *(bold * cell_width(cell) for cell in cells)]))
        least.append(min(natural[-1], max([floor, narrowest, *(bold * least_width(cell) for cell in cells)])))
    return natural, least


def _part(table: Table, natural: list[float], least: list[float], room: float) -> Part:
    """The spare room is shared by the square root of what each column lacks, which keeps the table short."""
    lacking = [wanted - given for wanted, given in zip(natural, least, strict=True)]
    widths, spare = list(least), max(room - GAP * (len(least) - 1) - sum(least), 0)
    needy = sorted((i for i in range(len(least)) if lacking[i] > 0), key=lacking.__getitem__)
    for served, i in enumerate(needy):
        extra = min(lacking[i], spare * lacking[i] ** 0.5 / sum(lacking[j] ** 0.5 for j in needy[served:]))
        widths[i], spare = widths[i] + extra, spare - extra
    return Part(table, widths, [given < wanted - 1e-9 for given, wanted in zip(widths, natural, strict=True)], least)
