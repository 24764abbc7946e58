"""Finding the header among titles, group names and units."""

import re
from dataclasses import dataclass
from itertools import compress

import numpy as np

from formulafit.core.table.layout.page import Page
from formulafit.core.table.units import is_unit, without_in
from formulafit.core.table.values.cells import Kind, tidy
from formulafit.core.table.vocabulary import NO_UNIT

_PREAMBLE = 300
_BRACKETED = re.compile(r"\((.*)\)|\[(.*)\]")


@dataclass(frozen=True)
class Header:
    """Positions of rows in the page. The data starts at `end`; `names` is None if there is no header."""

    end: int
    names: int | None = None
    groups: tuple[int, ...] = ()
    units: int | None = None

    @property
    def rows(self) -> list[int]:
        return sorted(row for row in (*self.groups, self.names, self.units) if row is not None)


def cell_unit(cell: str) -> str:
    text = " ".join(cell.split())
    match = _BRACKETED.fullmatch(text)
    text = (match[1] or match[2] or "").strip() if match else text
    return "" if tidy(text).casefold() in NO_UNIT or text.isdigit() else without_in(text)


def _is_unit_row(page: Page, row: int) -> bool:
    cells = [tidy(cell) for cell in page.texts(row) if cell]
    # Over a column of text, M3 is a mix and no volume.
    measures = [tidy(cell) for cell, numeric in zip(page.texts(row), page.numeric, strict=True) if numeric]
    units = sum(bool(_BRACKETED.fullmatch(cell)) or is_unit(cell) for cell in measures)
    none = sum(cell.casefold() in NO_UNIT for cell in cells)
    enough = units + none >= 0.6 * len(cells) if units else none == len(cells)
    # C, W and fc are symbols, though C and W could be units.
    telling = any(cell == "%" or _BRACKETED.fullmatch(cell) or (len(cell) > 1 and is_unit(cell)) for cell in measures)
    if not telling and not all(is_unit(cell) or not cell_unit(cell) for cell in measures):
        return False
    # A word under no name is a name: `Water`, under the right half of a merged `Mix (kg/m³)`.
    unnamed = compress(page.texts(row), page.word[row] & page.numeric & ~page.filled[row - 1]) if row else ()
    if any(cell_unit(cell) == cell.strip() and not is_unit(cell) for cell in unnamed) and page.words[row - 1] > 1:
        return False
    return bool(cells) and enough and page.numbers[row] <= units / 3


def column_numbers(page: Page) -> list[int]:
    """The rows beside a header that only number the columns: 1, 2, 3... or (1), (2), (3)..."""
    near = np.flatnonzero(page.like_header)[:_PREAMBLE, None] + np.array([-1, 1, 2])
    found = []
    for row in np.unique(near[(near >= 0) & (near < len(page.kinds))]).tolist():
        cells = [tidy(cell) for cell in page.texts(row) if cell]
        # Excel stores a typed (1) as -1.
        if len(cells) < max(3, page.width - 1) or any(c.strip("()[]-") != str(n) for n, c in enumerate(cells, 1)):
            continue
        # A first row of data may be 1, 2, 3 as well, but it does not lie far from the rows below it.
        apart = 0
        for scan in (page.scans[column] for column in np.flatnonzero(page.filled[row])):
            below = scan.values[row + 1 :][np.isfinite(scan.values[row + 1 :])]
            if not len(below):
                apart += 2 * (scan.kinds[row + 1 :] == Kind.WORD).any()
            elif len(below) > 4:
                apart += np.abs(below - scan.values[row]).min() > np.ptp(below) / 4
        if apart >= 2 or not page.number[row].any():
            found.append(row)
    return found


def _under_names(page: Page, row: int) -> bool:
    """Whether the row above has something over nearly every cell of this one."""
    covered = (page.filled[row - 1] & page.filled[row]).sum()
    return bool(row and not page.after_gap[row] and covered >= 0.8 * page.sizes[row])


def _are_ages(page: Page, row: int) -> bool:
    """Whether the row's numbers could head columns, as 7, 28 and 90 do."""
    values = np.array(page.values(row))[page.number[row]]
    return len(values) > 1 and bool((values == values.round()).all() and (np.diff(values) > 0).all())


def _is_numbered_header(page: Page, row: int) -> bool:
    """Whether a row with numbers in it, and no header above it, is the header."""
    if row + 1 == len(page.kinds):
        return False
    if page.values(row) == list(range(max(3, len(page.scans)))):
        return True  # as pandas heads a table without names
    if page.words[row]:
        return bool(page.words[row] >= page.numbers[row]) or _are_ages(page, row)
    below = np.array([scan.values[row + 1 : row + 30] for scan in page.scans])[page.number[row]]
    return bool(page.word[row].any() and _are_ages(page, row) and (below % 1 > 0).any(axis=1).all())


def _first_data_row(page: Page) -> int:
    """The first row of numbers, past any block of details or small table that precedes the main one."""
    data = np.flatnonzero(page.like_data)
    start = int(data[0])
    for row in np.flatnonzero(page.like_header[:_PREAMBLE]).tolist():
        before, after = data[(data >= start) & (data < row)], data[data > row]
        if not len(before) or not len(after):
            continue
        narrower = page.sizes[before].max() < page.sizes[row]
        apart = page.after_gap[before[-1] + 1 : row + 1].any()
        headed = [above for above in range(start) if page.like_header[above]]
        if any(page.texts(above) == page.texts(row) for above in headed):
            continue
        labelled = page.word[before].any(axis=1).all()
        details = labelled and narrower and page.sizes[before].max() <= 2
        if headed and page.sizes[headed[-1]] >= page.sizes[before].max():
            passed = details or ((apart or narrower) and len(after) > len(before))
        else:
            named = len(set(page.texts(row))) > 1
            passed = details or (len(after) >= len(before) and (apart or narrower or (labelled and named)))
        if passed:
            start = int(after[0])
    return start


def _has_a_level(page: Page, row: int) -> bool:
    """Whether a word of the row comes again just below, in a column of text, as a category's level does."""
    scans = [page.scans[column] for column in np.flatnonzero(page.word[row] & ~page.numeric)]
    below = [other for other in range(row + 1, min(row + 50, len(page.kinds))) if page.like_data[other]]
    return any(scan.text(row) == scan.text(other) for scan in scans for other in below)


def _name_row(page: Page, start: int) -> int | None:
    """The lowest row of names above the data."""
    first_column = int(page.filled[start:].any(axis=0).argmax())
    for row in range(start - 1, -1, -1):
        alone = page.sizes[row] == 1 and (page.width > 2 or (page.width > 1 and page.filled[row, first_column]))
        if not page.words[row] or alone:
            continue
        headed = row > 0 and page.like_header[row - 1] and page.sizes[row - 1] >= page.width
        if headed and all(is_unit(cell_unit(cell)) for cell in page.texts(row) if cell) and _is_unit_row(page, row):
            continue
        if _under_names(page, row):
            stray = headed and (page.numbers[row] or _has_a_level(page, row))
            if (
                _is_unit_row(page, row)
                or stray
                or (page.width == 1 and not "".join(page.texts(row - 1)).startswith(("#", "`")))
            ):
                continue
        if 2 * page.filled[max(row - 1, 0) : row + 1].any(axis=0).sum() >= page.width:
            return row
    # Names such as Na and Nd read like marks for missing values.
    named = start and not page.numbers[start - 1] and page.sizes[start - 1] >= page.width
    return start - 1 if named and all(cell[:1].isalpha() for cell in page.texts(start - 1) if cell) else None


def _has_ages_below(page: Page, row: int) -> bool:
    """Whether the row below divides one name into columns, with `Strength` over 7, 28 and 90."""
    if row + 2 >= len(page.kinds) or not _are_ages(page, row + 1):
        return False
    names, ages, data = page.filled[row : row + 3]
    return bool((ages & ~names).any() and (names & data & ~ages).any() and not page.word[row + 1].any())


def _group_rows(page: Page, names: int) -> tuple[int, ...]:
    groups: list[int] = []
    first_column = int(page.filled[names:].any(axis=0).argmax())
    for row in range(names - 1, max(names - 3, -1), -1):
        cells = [cell.strip() for cell in page.texts(row) if cell]
        title = len(cells) == 1 and page.filled[row, : first_column + 1].any()
        if page.after_gap[row + 1] or title or page.numbers[row] or cells[0].startswith("# ") or ":" in cells[0]:
            break
        groups.append(row)
    return tuple(groups)


def find_header(page: Page) -> Header:
    if not page.like_data.any():
        names = int((page.sizes >= 0.6 * page.sizes.max()).argmax())
        return Header(names + 1, names)
    start = _first_data_row(page)
    found = _name_row(page, start)
    numbered = _is_numbered_header(page, start)
    if found is not None and numbered and page.words[start] and 2 * page.sizes[found] <= page.sizes[start]:
        found = None
    if found is None and not numbered:
        while start and page.numbers[start - 1] and not page.words[start - 1] and not page.after_gap[start]:
            start -= 1
        return Header(start)
    names = start if found is None else found + _has_ages_below(page, found)
    groups = _group_rows(page, names)
    if names + 1 < len(page.kinds) and _is_unit_row(page, names + 1):
        return Header(names + 2, names, groups, names + 1)
    if groups and _is_unit_row(page, groups[0]):
        return Header(names + 1, names, groups[1:], groups[0])
    return Header(names + 1, names, groups)
