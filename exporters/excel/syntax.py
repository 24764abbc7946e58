"""The text of an Excel formula: its literals, its tokens and the limits that Excel sets on it."""

import re
from collections.abc import Sequence

from xlsxwriter.utility import xl_cell_to_rowcol

# From Microsoft's "Excel specifications and limits".
MAX_CHARACTERS = 8_192
MAX_BYTES = 16_384
MAX_NESTING = 64
MAX_ARGUMENTS = 255
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_TEXT = 32_767

# These stand for row numbers in a formula that is written once and filled down.
ROW, ROW_ABOVE = "\0", "\3"

SHEET = r"(?:'(?:[^']|'')+'|[\w.]+)!"
CELL = r"\$?[A-Za-z]{1,3}\$?[0-9]+"
TABLE_COLUMN = r"[\w.]*\[@(?:\[(?:[^]']|'.)+\]|[^][]+)\]"
TOKEN = re.compile(
    rf"""(?P<text>"(?:[^"]|"")*")
      | (?P<function>[A-Za-z_][\w.]*)\(
      | (?P<reference>(?P<sheet>{SHEET})?(?P<address>{CELL}(?::{CELL})?)(?!\w)|{TABLE_COLUMN})
      | (?P<number>[0-9]+(?:\.[0-9]+)?(?:[Ee][-+]?[0-9]+)?)
      | (?P<name>[\w.]+)
      | (?P<sign>\S)""",
    re.VERBOSE,
)
# A token's size once Excel has parsed it. These are upper bounds; text takes two more bytes a character.
_BYTES = {"text": 3, "function": 12, "reference": 9, "number": 9, "name": 7, "sign": 1}
_PLACE = re.compile(rf"((?:{SHEET})?)(\$?[A-Za-z]{{1,3}})(\$?[0-9]+|{ROW})")


def number_literal(value: float) -> str:
    """A number with at most the 15 digits that Excel keeps."""
    mantissa, _, exponent = f"{value + 0.0:.15g}".partition("e")
    return mantissa + (f"E{int(exponent):+d}" if exponent else "")


def text_literal(text: str) -> str:
    """Text, in pieces if it is over Excel's 255 characters or holds one that cannot be typed."""
    pieces = [
        f"CHAR({ord(piece)})" if piece < " " else '"' + piece.replace('"', '""') + '"'
        for piece in re.findall(r"[^\0-\x1f]{1,120}|[\0-\x1f]", text)
    ]
    # In a file, _x0041_ would stand for the letter A.
    return re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", '_"&"', "&".join(pieces)) or '""'


def qualified(sheet: str, address: str) -> str:
    return f"{sheet}!{address}" if sheet.isalpha() else f"'{sheet}'!{address}"


def ranges(references: Sequence[str]) -> list[str]:
    """The same cells, with each run of neighbours in a row or a column as one range."""
    runs: list[list[str]] = []
    direction = None
    for reference in references:
        step = _step(runs[-1][-1], reference) if runs else None
        if step in ((0, 1), (1, 0)) and (len(runs[-1]) == 1 or step == direction):
            runs[-1].append(reference)
            direction = step
        else:
            runs.append([reference])
    return [run[0] if len(run) == 1 else f"{run[0]}:{run[-1].rpartition('!')[2]}" for run in runs]


def all_numbers(references: Sequence[str]) -> str:
    """The test that no cell is blank, text or an error. Arithmetic would take a blank for 0."""
    parts = ranges(references)
    counts = [f"COUNT({','.join(parts[i : i + MAX_ARGUMENTS])})" for i in range(0, len(parts), MAX_ARGUMENTS)]
    return f"{'+'.join(counts)}={len(references)}"


def combined(function: str, tests: Sequence[str]) -> str:
    """AND or OR of any number of tests."""
    if len(tests) > MAX_ARGUMENTS:
        groups = [tests[i : i + MAX_ARGUMENTS] for i in range(0, len(tests), MAX_ARGUMENTS)]
        return combined(function, [combined(function, group) for group in groups])
    return tests[0] if len(tests) == 1 else f"{function}({','.join(tests)})"


def nesting(formula: str) -> int:
    """How deeply functions are nested."""
    levels, deepest = [0], 0
    for token in TOKEN.finditer(formula):
        if token["function"] or token["sign"] == "(":
            levels.append(levels[-1] + bool(token["function"]))
            deepest = max(deepest, levels[-1])
        elif token["sign"] == ")":
            levels.pop()
    return deepest


def excess(formula: str) -> str | None:
    """The limit that `formula` breaks, in words. Other spreadsheet programs accept such formulas."""
    if len(formula) > MAX_CHARACTERS:
        return f"it is over Excel's limit of {MAX_CHARACTERS:,} characters"
    if formula.count("(") > MAX_NESTING and nesting(formula) > MAX_NESTING:
        return f"its functions are nested deeper than Excel's limit of {MAX_NESTING} levels"
    if len(formula) * _BYTES["number"] > MAX_BYTES:
        tokens = TOKEN.finditer(formula)
        if sum(_BYTES[token.lastgroup or ""] + 2 * len(token["text"] or "") for token in tokens) > MAX_BYTES:
            return f"it could pass Excel's limit of {MAX_BYTES:,} bytes for a formula"
    return None


def _step(first: str, second: str) -> tuple[int, int] | None:
    """Rows and columns from one cell to another, if they are on one sheet and anchored alike."""
    a, b = _PLACE.fullmatch(first), _PLACE.fullmatch(second)
    if not a or not b or a[1] != b[1] or any(("$" in a[i]) != ("$" in b[i]) for i in (2, 3)):
        return None
    (top, left), (bottom, right) = (xl_cell_to_rowcol(m[2].upper() + m[3].replace(ROW, "1")) for m in (a, b))
    return bottom - top, right - left
