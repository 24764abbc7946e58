"""Turning scanned columns into numbers or categories."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from formulafit.core.columns import Floats, Ints, Values
from formulafit.core.reading import ReadOptions
from formulafit.core.table.names import header_words, shown
from formulafit.core.table.table import DataTable, TableColumn
from formulafit.core.table.units import FRACTION, is_unit, unit_key
from formulafit.core.table.values.cells import Kind, cell_text, level_key, parse_cell, text_key
from formulafit.core.table.values.decimals import decimal_question, proved_marks, settle
from formulafit.core.table.values.scan import Scan, scan_column
from formulafit.core.table.values.unit_columns import with_row_units
from formulafit.core.table.vocabulary import CODED, DITTO, NOTHING, TRUTH
from formulafit.core.wording.messages import option
from formulafit.core.wording.notes import Private, counted, name_rows


def _keys(scan: Scan, kinds: Sequence[Kind]) -> list[str | None]:
    return [level_key(cell_text(cell)) for cell in scan.cells[np.isin(scan.kinds, kinds)]]


def _holds_numbers(scan: Scan) -> bool:
    count = np.bincount(scan.kinds, minlength=len(Kind))
    numbers, words = count[Kind.NUMBER], count[Kind.WORD] + count[Kind.DATE]
    if count[Kind.SUFFIXED]:
        suffixes = [cell.suffix for cell in scan.odd_numbers().values() if cell.kind == Kind.SUFFIXED]
        suffix, times = Counter(map(unit_key, suffixes)).most_common(1)[0]
        # 1a, 1b and 2a are labels; 7 d and 28 d are not.
        agreed = times >= 0.8 * len(suffixes) and is_unit(suffix) and suffix not in ("a", "c")
        measured = len(suffixes) < numbers or agreed or all(len(suffix) > 1 for suffix in suffixes)
        numbers, words = (numbers + len(suffixes), words) if measured else (numbers, words + len(suffixes))
        grades = sum(suffix.isupper() and not is_unit(suffix) for suffix in suffixes)
        if grades > 2 and len(np.unique(scan.values[np.isfinite(scan.values)])) <= 5:
            return False  # cements of class 42.5 and 42.5R
    if not numbers:
        return not words and not count[Kind.VAGUE] and not any(_keys(scan, [Kind.MISSING]))
    if words <= 1:
        return True
    different = len(np.unique(scan.values[np.isfinite(scan.values)]))
    if different <= 5 and words >= max(3, 0.25 * (numbers + words)):
        return False  # codes such as 1, 2 and `control`
    return bool(numbers + count[Kind.VAGUE] >= words) or (
        different > 5 and len(set(_keys(scan, [Kind.WORD, Kind.DATE]))) <= 2
    )


def numbers_among(markers: Iterable[str]) -> list[float]:
    return [cell.value for cell in map(parse_cell, markers) if cell.kind == Kind.NUMBER]


def _without(scan: Scan, markers: list[str]) -> Scan:
    """The scan with the cells that the user calls missing marked as such."""
    if not markers:
        return scan
    keys = set(map(text_key, markers))
    gone = np.isin(scan.values, numbers_among(markers))
    gone[scan.odd] |= np.array([text_key(cell_text(c)) in keys for c in scan.cells[scan.odd]], dtype=bool)
    cells, kinds, values = scan.cells.astype(object), scan.kinds.copy(), scan.values.copy()
    cells[gone], kinds[gone], values[gone] = "", Kind.BLANK, np.nan
    return Scan(cells, kinds, values, scan.mark, scan.pointed & ~gone, scan.odd & ~gone)


def _with_dittos(scan: Scan) -> Scan:
    words = np.flatnonzero(scan.kinds == Kind.WORD).tolist()
    dittos = [row for row in words if row and cell_text(scan.cells[row]).strip() in DITTO]
    if not dittos:
        return scan
    cells = scan.cells.copy()
    for row in dittos:
        cells[row] = cells[row - 1]
    return scan_column(cells)


def _with_zeros(scan: Scan, real: Sequence[str]) -> Scan:
    """A blank, a dash or one of the `real` marks as 0 or, among text, as a level."""
    if not len(scan.cells):
        return scan
    none, marks = scan.kinds == Kind.BLANK, {*NOTHING, *map(text_key, real)}
    if not (numeric := _holds_numbers(scan)):
        none |= np.array([level_key(cell_text(cell)) is None for cell in scan.cells])
    none |= np.array(
        [
            kind == Kind.MISSING and text_key(cell_text(c)) in marks
            for kind, c in zip(scan.kinds, scan.cells, strict=True)
        ]
    )
    return scan_column(np.where(none, np.array(0.0 if numeric else "none", dtype=object), scan.cells))


def _levels(scan: Scan, real: Sequence[str]) -> Values:
    """Each level in its commonest spelling. A column of TRUE and FALSE gives 1 and 0."""
    texts, kept = [cell_text(cell) for cell in scan.cells], set(map(text_key, real)) - {""}
    spelling: dict[str | None, str | None] = {None: None}
    level = {}
    for text, _ in Counter(texts).most_common():
        key = text_key(text) if kept and text_key(text) in kept else level_key(text)
        level[text] = spelling.setdefault(key, " ".join(text.replace("\0", "").split()))
    if len(spelling) > 1 and spelling.keys() <= {None, *TRUTH}:
        return np.array([TRUTH.get(level_key(text) or "", np.nan) for text in texts])
    return np.array([level[text] for text in texts], dtype=object)


def _apply_suffixes(scan: Scan, values: Floats, unit: str) -> tuple[str, bool]:
    """Blank the values in a foreign unit. Gives the column's unit, and whether its cells say `%`."""
    suffixes = {row: cell.suffix for row, cell in scan.odd_numbers().items() if cell.suffix}
    if not suffixes:
        return unit, False
    key, times = Counter(map(unit_key, suffixes.values())).most_common(1)[0]
    common = Counter(suffix for suffix in suffixes.values() if unit_key(suffix) == key).most_common(1)[0][0]
    percent = [row for row, suffix in suffixes.items() if suffix == "%"]
    bare = np.abs(np.delete(values, list(suffixes)))
    bare = bare[bare > 0]
    # Beside 0.16, or in cells formatted as percentages, 12% is 0.12.
    if percent and (unit == FRACTION or (len(bare) and bare.max() <= 1 and values[percent].mean() > 10 * bare.mean())):
        values[percent] /= 100
        return FRACTION, False
    agreed = 2 * times > len(suffixes) or (len(common) > 1 and not unit)
    usual = (2 * len(suffixes) > np.isfinite(values).sum() and agreed) or common == "%"
    unit = common if usual and (not unit or ("%" not in unit and unit_key(unit) != unit_key(common))) else unit
    for row, suffix in suffixes.items():
        footnote = suffix in tuple("abcdef") and not usual
        if not footnote and unit_key(suffix) != unit_key(unit) and not (suffix == "%" and "%" in unit):
            values[row] = np.nan
    return unit, bool(percent)


def _note(header: str, scan: Scan, rows: Ints, chosen: Sequence[int], what: str) -> list[str]:
    if not len(chosen):
        return []
    examples = list(dict.fromkeys(scan.text(row).strip()[:30] for row in chosen[:200]))[:3]
    cells, rest = f"{shown(header)}: {counted(len(chosen), 'cell')}", f"({name_rows(rows[list(chosen)], 6)}) {what}."
    return [Private(f"{cells} such as {', '.join(map(repr, examples))} {rest}", f"{cells} {rest}")]


def _are_codes(values: Floats) -> bool:
    return not (values % 1).any() and 1 < len(np.unique(values)) <= min(20, len(values) / 2)


def _numbers(column: TableColumn, scan: Scan, values: Floats, rows: Ints) -> TableColumn:
    unit, percent_signs = _apply_suffixes(scan, values, column.unit)
    lost = np.flatnonzero(scan.odd & np.isnan(values) & (scan.kinds != Kind.MISSING)).tolist()
    marked = [
        row
        for row, cell in scan.odd_numbers().items()
        if np.isfinite(values[row])
        and (cell.marked or (cell.suffix.isalpha() and unit_key(cell.suffix) != unit_key(unit)))
    ]
    notes = _note(column.header, scan, rows, lost, "counted as missing")
    notes += _note(column.header, scan, rows, marked, "read without the mark after the number")
    if unit == FRACTION:
        notes.append(f"{shown(column.header)} holds percentages as fractions: 16% is 0.16.")
    if not unit and CODED.fullmatch(header_words(column.header)) and _are_codes(values[np.isfinite(values)]):
        advice = f"If its numbers are codes, give {option('categories', column.header)}."
        notes.append(f"{shown(column.header)} is read as amounts. {advice}")
    column = replace(column, values=values, unit=unit, notes=tuple(dict.fromkeys([*column.notes, *notes])))
    return replace(column, percent_signs=percent_signs or column.percent_signs)


def _by_column(table: DataTable, markers: Sequence[str]) -> dict[str, list[str]]:
    """Each column's markers, from `-200` (for every column) and `Slump=-1` (for one)."""
    found: dict[str, list[str]] = {header: [] for header in table.columns}
    for name, _, value in (marker.rpartition("=") for marker in markers):
        for header in [table.find(name)] if name else table.columns:
            found[header].append(value)
    return found


def read_values(table: DataTable, given: Mapping[str, Scan], options: ReadOptions, in_file: bool = True) -> DataTable:
    """The table with its columns' values, from the scans of their cells."""
    missing, real = _by_column(table, options.missing), _by_column(table, options.not_missing)
    categories, zeroed = (set(map(table.find, names)) for names in (options.categories, options.blank_is_zero))
    scans = {
        h: _without(_with_dittos(_with_zeros(s, real[h]) if h in zeroed else s), missing[h]) for h, s in given.items()
    }
    marks = {h: proved_marks(scan) for h, scan in scans.items() if h not in categories and _holds_numbers(scan)}
    everywhere = set().union(*marks.values())
    decimal = {"point": ".", "comma": ",", None: ""}[options.decimal]
    columns = {}
    for header, scan in scans.items():
        column = replace(table.columns[header], real=(*table.columns[header].real, *real[header]))
        if header not in marks:
            columns[header] = replace(column, values=_levels(scan, column.real), unit="")
            continue
        values, doubts = settle(scan, marks[header], everywhere, decimal, table.separator if in_file else "")
        if doubts:
            places = (f"{column.letter if in_file else 'row '}{table.rows[row]}" for row in doubts)
            question = decimal_question(shown(header), [scan.text(row) for row in doubts[:4]], places, len(doubts))
            column = replace(column, ambiguity=question)
        found = (number for number in numbers_among(missing[header]) if number in given[header].values)
        columns[header] = _numbers(replace(column, missing=(*column.missing, *found)), scan, values, table.rows)
    columns = with_row_units(columns, categories)
    return replace(table, columns=columns, decimal=decimal or ("," if everywhere == {","} else table.decimal))
