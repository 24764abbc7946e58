"""What the text of one cell says."""

import math
import re
from datetime import timedelta
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from formulafit.core.table.units import is_unit, plain
from formulafit.core.table.vocabulary import ERROR_CODES, MONTHS, NO_LEVEL, NO_NUMBER, ROUGHLY


class Kind(IntEnum):
    BLANK = 0
    NUMBER = 1
    SUFFIXED = 2  # `28 d`, `26.5a`: a number or a label, as its column decides
    MISSING = 3  # `-`, `n/a`, `#DIV/0!`
    VAGUE = 4  # `<10`, `87~89`
    WORD = 5
    DATE = 6
    UNCOMPUTED = 7


class Parsed(NamedTuple):
    """`decimal` is the decimal mark that the cell proves. `doubt` is the mark in `1,234`, read as 1.234."""

    kind: Kind
    value: float = math.nan
    decimal: str = ""
    doubt: str = ""
    suffix: str = ""
    marked: bool = False


# Stands for a formula that was saved without its value. No workbook can hold a NUL.
UNCOMPUTED = "\0formula"
DOUBTFUL = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")

_RULE = re.compile(r":?[-=_+]{3,}:?")
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}\.?"
_WORD = Parsed(Kind.WORD)
_DATE = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}"
    rf"|\d\d?[ -]{_MONTH}(?:[ ,-]+\d{{2,4}})?|{_MONTH}[ -](?:\d\d?, )?\d{{4}})(?:[t ,]+\d.*)?"
    r"|(?:\d\d:\d\d|\d\d?:\d\d:\d\d(?:\.\d+)?)(?: ?[ap]m)?"
)
_NUMBER = re.compile(
    r"([-+]?) ?([$€£¥]?) ?(\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[\d.,]*\d\.?)"
    r"(?:(?:[eE]| ?[x×*·] ?10(?:\^|(?=-)))([-+]?\d{1,3}))? ?(.*)",
    re.ASCII,
)
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d*)?"),
    ",": re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"),
}
_FOOTNOTE = re.compile(
    r"(?:[*#†‡§¶※]+|\[[\w, ]{1,7}\]|\(?[a-z*]\)|\^[a-z]|(?:±|\+/?-) ?[\d.,]+|(?<=\d) ?\(±? ?[\d.,]+ ?%?\))$"
)
_VAGUE = re.compile(
    rf"(?:[<>≤≥≦≧~≈]=?|(?:{'|'.join(ROUGHLY)})\.?) ?-?\d.*|-?[\d.,]+ ?(?:[-~〜]|to|\.\.+) ?-?[\d.,]+\D{{0,8}}"
    r"|\([\d.,]+\)|[\d.,]+\+"
)
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_RAISED_POWER = re.compile(rf"([x×*·] ?10)([{_RAISED}]+)")
_RAISED_NOTE = re.compile(rf"(?<=\d) ?[{_RAISED}ᵃᵇᶜᵈᵉᶠ⁽⁾]+\)?\s*$")
_TYPOGRAPHY = str.maketrans("‐‑‒–—―", "------", "\0\u200b\ufeff\u200e\u200f")


def tidy(text: str) -> str:
    if text.isascii() and "\0" not in text:
        return " ".join(text.split())
    return plain(text.translate(_TYPOGRAPHY))


def _digits(body: str) -> tuple[str, str, str] | None:
    """`body` as Python writes it, the decimal mark that it proves, and its doubtful mark."""
    digits = re.sub(r"[ '’]", "", body)
    marks = [mark for mark in digits if mark in ".,"]
    if not marks:
        return digits, "", ""
    if len(marks) == 1:
        proved, doubt = ("", marks[0]) if DOUBTFUL.fullmatch(body) else (marks[0], "")
        return digits.replace(",", "."), proved, doubt
    for decimal, pattern in _GROUPED.items():
        if pattern.fullmatch(digits):
            return digits.replace("," if decimal == "." else ".", "").replace(",", "."), decimal, ""
    return None


def _number(text: str) -> Parsed | None:
    bare = _FOOTNOTE.sub("", text).lstrip("*'").strip()
    if not (match := _NUMBER.fullmatch(bare)) or not (read := _digits(match[3])):
        return None
    sign, currency, _, power, suffix = match.groups()
    digits, decimal, doubt = read
    if suffix == "-" and not sign:
        sign, suffix = "-", ""
    suffix = suffix.removeprefix("-") if suffix[1:2].isalpha() and len(suffix) > 2 else suffix  # 28-day
    value = float(f"{sign}{digits}e{power or 0}")
    if not math.isfinite(value) or (suffix and not is_unit(suffix) and not re.fullmatch("[A-Za-z]", suffix)):
        return None
    kind = Kind.SUFFIXED if suffix and suffix != "%" else Kind.NUMBER
    if power:
        decimal, doubt = decimal or doubt, ""
    return Parsed(kind, value, decimal, doubt, suffix or currency, bare != text)


@lru_cache(maxsize=65536)
def parse_cell(cell: str) -> Parsed:
    if cell == UNCOMPUTED:
        return Parsed(Kind.UNCOMPUTED)
    if len(cell) > 80 and len(cell.strip(" ,;")) > 80:
        return _WORD
    if not cell.isascii():
        # Before normalising, which would turn 26.5¹ into 26.51.
        cell = _RAISED_NOTE.sub("*", _RAISED_POWER.sub(lambda m: f"{m[1]}^{plain(m[2])}", cell))
    text = tidy(cell)
    folded = text.casefold()
    if not text.strip(" ,;") or _RULE.fullmatch(text):
        return Parsed(Kind.BLANK)
    if NO_LEVEL.fullmatch(folded) or NO_NUMBER.fullmatch(folded):
        return Parsed(Kind.MISSING)
    if folded[0].isalpha() and not folded.startswith((*MONTHS, *ROUGHLY)):
        return _WORD
    if _DATE.fullmatch(folded):
        return Parsed(Kind.DATE)
    return _number(text) or Parsed(Kind.VAGUE if _VAGUE.fullmatch(folded) else Kind.WORD)


def cell_text(cell: object) -> str:
    """Any cell as text, with 28.0 as `28` and a blank as the empty string."""
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, timedelta):  # a spreadsheet stores it in days
        cell = cell / timedelta(days=1)
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.15g}"
    text = "" if cell is None else str(cell)
    return {"True": "TRUE", "False": "FALSE", "NaT": "", "<NA>": ""}.get(text, text)


def text_key(text: str) -> str:
    """`level_key`, for which a mark such as `N/A` is a level too."""
    return level_key(text) or tidy(text).casefold()


@lru_cache(maxsize=65536)
def level_key(text: str) -> str | None:
    """A form in which two spellings of one category are equal; None for a blank.

    `None` and `NA` are levels: no fibres, natural aggregate.
    """
    key = tidy(text).casefold()
    if not key.strip(" ,;") or NO_LEVEL.fullmatch(key):
        return None
    if not key[0].isalpha() and re.fullmatch(r"-?\d{1,15}([.,]\d+)?", key, re.ASCII):
        number = float(key.replace(",", "."))
        return None if int(number) in ERROR_CODES else f"{number:.15g}"
    return key.replace("’", "'").replace("×", "x").removesuffix(".")
