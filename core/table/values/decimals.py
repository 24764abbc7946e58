"""Whether the mark in `1,234` or `1.234` starts the decimals or parts the thousands."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from formulafit.core.columns import Floats
from formulafit.core.table.values.cells import DOUBTFUL, cell_text
from formulafit.core.table.values.scan import Scan
from formulafit.core.wording.messages import Question, option


def proved_marks(scan: Scan) -> set[str]:
    """The decimal marks that cells such as `0,25` or `1,234.5` prove."""
    marks = {cell.decimal for cell in scan.odd_numbers().values()} - {""}
    if scan.pointed.any() and not all(
        DOUBTFUL.fullmatch(cell_text(cell)) for cell in compress(scan.cells, scan.pointed)
    ):
        marks.add(scan.mark)
    return marks


def _doubtful(scan: Scan, mark: str) -> list[int]:
    rows = [row for row, cell in scan.odd_numbers().items() if cell.doubt == mark]
    if mark == scan.mark:
        pointed = np.flatnonzero(scan.pointed).tolist()
        rows += [row for row in pointed if DOUBTFUL.fullmatch(cell_text(scan.cells[row]))]
    return sorted(rows)


def _is_thousands(scan: Scan, rows: list[int], mark: str, proved: set[str], separator: str) -> bool | None:
    """Whether `mark` parts thousands in these rows; None if nothing settles it."""
    others = np.abs(np.delete(scan.values, rows))
    others = others[np.isfinite(others)]
    if len(proved) == 1:
        # Among 1.1 and 1.3, a lone 1,234 is more likely a slip than a thousand.
        return None if len(others) > len(rows) and others.max() < 10 else True
    if mark == "," or proved:
        return None
    # A point is a decimal mark, except where decimal commas are at home or 980 stands beside 1.040.
    return None if separator == ";" or (len(others) and others.min() >= 100) else False


def settle(scan: Scan, own: set[str], table: set[str], decimal: str, separator: str) -> tuple[Floats, list[int]]:
    """A column's values, and the positions of those that remain ambiguous.

    The user's `decimal` decides first, then the column's `own` proved marks, then the whole `table`'s.
    """
    values, unsettled = scan.values.copy(), []
    proved = {decimal} if decimal else own or table
    for mark in ".,":
        if proved == {mark} or not (rows := _doubtful(scan, mark)):
            continue
        if mark == "." and not decimal and not own and len(proved) == 2 and separator != ";":
            continue
        thousands = bool(decimal) or _is_thousands(scan, rows, mark, proved, separator)
        if thousands is None:
            unsettled += rows
            thousands = mark == "," and separator != ";"
        if thousands:
            values[rows] = np.round(values[rows] * 1000)
    return values, sorted(unsettled)


def decimal_question(subject: str, examples: Sequence[str], places: Iterable[str], count: int) -> str:
    example = examples[0].strip()
    digits = "".join(c for c in example if c.isdigit() or c in ".,")
    small, large = digits.replace(",", "."), digits.replace(",", "").replace(".", "")
    decimal, thousands = ("comma", "point") if "," in digits else ("point", "comma")
    cells = ", ".join(f"{place} ({text.strip()})" for place, text in zip(places, examples, strict=False))
    more = f" and {count - len(examples):,} more" if count > len(examples) else ""
    readings = {f"{digits} is {small}": {"decimal": decimal}, f"{digits} is {large}": {"decimal": thousands}}
    return Question(
        f"{subject} has numbers that can be read in two ways: {cells}{more}.",
        f"Give {option('decimal', decimal)} if {digits} is {small}, "
        f"or {option('decimal', thousands)} if it is {large}.",
        readings,
    )
