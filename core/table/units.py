"""Units of measure: telling them from names, and comparing their spellings."""

import re
import unicodedata
from functools import lru_cache

from formulafit.core.table.vocabulary import EQUAL_UNITS, FUNCTION_CALL, RATIOS, UNIT_SPELLINGS, UNITS, WORDLIKE_UNIT

# The unit of a column whose cells show 16% and hold 0.16.
FRACTION = "fraction"
PURE = "-"

_PARTS = re.compile(r"[/·⋅*.×()\s-]+|(?<=\w)(?=%)|(?<=%)(?=\w)")
_POWER = re.compile(r"(?<=\D)(?:\^\d|[234])$")
_LAST_BRACKET = re.compile(r"(.*?\S)\s*(?:\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\])")
_LAST_WORD = re.compile(r"(.*?\S)(\s*,\s*|\s+/\s+|\s+in\s+|[\s_]+|(?=%))([^\s_,]+)")


def plain(text: str) -> str:
    """`text` in one Unicode form, with single spaces and none at the ends."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").split())


@lru_cache(maxsize=4096)
def is_unit(text: str) -> bool:
    """Whether `text` is made of known units alone, like `kg/m³`, `kN·m` or `wt.%`."""
    text = plain(text).casefold().replace("^-", "^").replace("w/mk", "w/m k")
    text = re.sub(r"\b(?:sq|cu)[. ]*(?=(?:[cm]?m|in|ft|yd)\b)", "", text)
    parts = [_POWER.sub("", part) for part in _PARTS.split(text) if part]
    if not parts or text in RATIOS or (text[0].isdigit() and not text.startswith("1/")):
        return False
    return any(part in UNITS for part in parts) and all(part in UNITS or part in "1234" for part in parts)


def unit_key(unit: str) -> str:
    """A form in which two spellings of one unit are equal."""
    key = re.sub(r"[\s^.·*]|(?<=[a-z])-(?=[a-z])", "", plain(unit).casefold())
    key = "/".join(UNIT_SPELLINGS.get(part, part) for part in key.split("/"))
    return EQUAL_UNITS.get(key, key)


def pure_mark(header: str) -> str:
    """`PURE` for a header such as `rho (-)`, which says that it has no unit."""
    return PURE if re.search(r"[(\[]\s*[-–—/]\s*[)\]]\s*$", header) else ""


def without_in(text: str) -> str:
    """`%` for `in %`. Before a force, as in `in lb`, it is an inch."""
    match = re.fullmatch(r"(?:in|en|em) +(?!(?:lbf?|kip)$)([^\d/·*-].*)", text, re.IGNORECASE)
    return match[1] if match and is_unit(match[1]) else text


def _unit_within(bracket: str) -> str:
    """The unit in `MPa, megapascals`, `Fly ash, %` or `% of binder`; empty for `28-day` or `GT`."""
    for part in (part.strip() for part in bracket.split(",")):
        first = part.split(" ")[0]
        if is_unit(unit := without_in(part)):
            return unit
        if is_unit(first) and not WORDLIKE_UNIT.fullmatch(first.casefold()) and (first == "%" or len(first) > 1):
            return part
    return ""


@lru_cache(maxsize=4096)
def split_unit(header: str) -> tuple[str, str]:
    """A header's name and unit: `Fly ash (kg/m³)`, `Strength, MPa`, `SP %`, `strength_psi`."""
    text = " ".join(unicodedata.normalize("NFC", header).replace("（", "(").replace("）", ")").split())
    if len(text) > 300 or FUNCTION_CALL.fullmatch(text):
        return text, ""
    if re.fullmatch(r"\([^()]*\)|\[[^\[\]]*\]", text):
        return text, _unit_within(text[1:-1])
    if match := _LAST_BRACKET.fullmatch(text):
        name, round_, square = match.groups()
        inside = (round_ or square or "").strip()
        if inside in ("-", "–", "—", "/"):
            return name, ""
        # Square brackets hold a unit by convention, unless they cite a source.
        unit = _unit_within(inside) or (inside if square and not inside.isdigit() else "")
        if unit:
            return name.rstrip(" ,_"), unit
        before, unit = split_unit(name) if name.endswith((")", "]")) else (name, "")
        return (f"{before} ({inside})", unit) if unit else (text, "")
    if (match := _LAST_WORD.fullmatch(text)) and is_unit(match[3]):
        name, joint, unit = match.groups()
        wordlike = WORDLIKE_UNIT.fullmatch(unit.casefold()) or (
            unit[0].isalpha() and len(unit.rstrip("0123456789")) < 2
        )
        if ((joint.strip(" _") or not wordlike) and not name[-1].isdigit()) or unit == "%":
            return name, "%" if unit_key(unit) == "%" and unit.isalpha() else unit
    return text, ""
