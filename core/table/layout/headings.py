"""Each column's name and unit, from the cells of the header that stand over it."""

import re
from collections import Counter
from typing import NamedTuple

from formulafit.core.table.layout.header import Header, cell_unit
from formulafit.core.table.layout.page import Page
from formulafit.core.table.units import is_unit, split_unit


class _Stack(NamedTuple):
    """A column's cell in the row of names, its unit, the nearest cell above, and the group that reaches over it."""

    name: str
    unit: str
    above: str
    group: str


def _stacks(page: Page, header: Header, columns: list[int]) -> list[_Stack]:
    blank = [""] * len(page.scans)
    names, units = (blank if row is None else page.texts(row) for row in (header.names, header.units))
    upper = [page.texts(row) for row in header.groups] or [blank]
    above = [next(filter(None, cells), "") for cells in zip(*upper, strict=True)]
    # A merged cell is stored as its text with blanks to the right.
    spaced = [" ".join(cell.split()) for cell in upper[0]]
    groups = [next(filter(None, spaced[at::-1]), "") for at in range(len(spaced))]
    among_units = any(len(cell.strip()) > 1 and is_unit(cell_unit(cell)) for cell in names)
    stacks = []
    for at in columns:
        stack, text = _Stack(names[at], cell_unit(units[at]), above[at], groups[at]), names[at].strip()
        # A lone letter is a symbol, unless it stands among units and has its heading to itself.
        alone = among_units and (at == columns[-1] or above[at + 1])
        measure = is_unit(cell_unit(text)) and (len(text) > 1 or text == "%" or alone)
        if stack.above and not stack.unit and (measure or text.strip("()[] ") == "-"):
            stack = _Stack(stack.above, cell_unit(text), "", stack.group)
        stacks.append(stack)
    return stacks


def _heading(stack: _Stack, wrapped: bool, described: bool) -> tuple[str, str]:
    name, unit, above, group = stack
    if group and name != group and re.match(r"\s*\d", name):  # `Strength` over `28 d`
        name = f"{split_unit(group)[0]} {name.strip()}"
    elif wrapped and re.fullmatch(r"\w{3,} [a-z]{3,}", f"{above.strip()} {split_unit(name)[0]}"):
        name = f"{above.strip()} {name.strip()}"
    elif described and above:
        name, unit = above, unit or split_unit(name)[1]
    return name or above, unit or split_unit(name or above)[1] or (split_unit(group)[1] if stack.name else "")


def name_columns(page: Page, header: Header, columns: list[int]) -> list[tuple[str, str, str]]:
    """For each of `columns`, its header as typed, that header made distinct, and its unit."""
    stacks = _stacks(page, header, columns)
    if page.grid.separator:  # numpy marks a header with #
        stacks[0] = stacks[0]._replace(name=re.sub(r"^# (?!of\b)(?=\S)", "", stacks[0].name))
    # With no gaps in it, the upper row is no row of groups: `Fly` stands over `ash`.
    wrapped = bool(header.groups) and len(columns) > 2 and bool(page.filled[header.groups[0], columns].all())
    # Of a row of names and a row of descriptions, the shorter has the names.
    upper, lower = {stack.group for stack in stacks}, "".join(stack.name for stack in stacks if stack.above)
    described = wrapped and len(upper) == len(columns) and 2 * len("".join(upper)) < len(lower)
    typed, units = zip(*(_heading(stack, wrapped, described) for stack in stacks), strict=True)
    names = [name or f"column {position}" for position, name in enumerate(typed, 1)]
    by_group = [f"{split_unit(stack.group)[0]} {name}".strip() for name, stack in zip(names, stacks, strict=True)]
    by_unit = [f"{name.strip()} ({unit})" if unit else name for name, unit in zip(names, units, strict=True)]
    return list(zip(typed, distinct(names, by_group, by_unit), units, strict=True))


def distinct(names: list[str], *qualified: list[str]) -> list[str]:
    """`names`, with repeats told apart by the first of the `qualified` forms that differ, else by number."""
    names = list(names)
    counts = Counter(name.strip() for name in names)
    for repeated in (name for name, count in counts.items() if count > 1):
        places = [i for i, name in enumerate(names) if name.strip() == repeated]
        for forms in qualified:
            if len({forms[i].strip() for i in places}) > 1:
                for i in places:
                    names[i] = forms[i]
                break
    seen: set[str] = set()
    for i, name in enumerate(names):
        number = 1
        while names[i].strip() in seen or (number > 1 and names[i] in counts):
            number += 1
            names[i] = f"{name.strip()} ({number})"
        seen.add(names[i].strip())
    return names
