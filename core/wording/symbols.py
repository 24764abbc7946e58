"""Symbols and units as an author writes them, apart from any format: f with c below, a Greek letter, w/b, kg/m³."""

import re
import unicodedata

from formulafit.core.columns import Column
from formulafit.core.table.symbols import SIGNED
from formulafit.core.table.units import split_unit, unit_key
from formulafit.core.wording.numbers import raised
from formulafit.core.wording.tabular import Phrase, Symbol, phrase

_NAMES = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi"
_GREEK = dict(zip([*_NAMES.split(), "omega"], "αβγδεζηθικλμνξπρστυϕχψω", strict=True))
_GREEK |= {name.title(): letter.upper() for name, letter in _GREEK.items() if letter in "γδθλξπσυϕψω"}
_GREEK |= {"varepsilon": "ε", "vartheta": "ϑ", "varphi": "φ"}
_LETTER = rf"[A-Za-zΑ-Ωα-ωϑϕϵ]|{'|'.join(_GREEK)}"
_PRIME = "['’]"
# What the design codes write with a subscript, and a header without one.
_CUSTOMARY = re.compile(r"f(?:c(?:[kmdut]|t[mk])?|y[kdvhwtl]?|[ut]|[ps][uy])|E(?:[csf]|cm)|A[csv]|[bt][wf]|[VP][cnu]")
_UNITS = {unit.casefold(): unit for unit in ("MPa", "GPa", "kPa", "kN", "kNm", "kg")} | {"degc": "°C", "um": "μm"}


def read_symbol(name: str) -> Symbol:
    """`f_c`, `fc28`, `f'c`, `rho_v` and `CO2` have subscripts. A word such as `fly_ash` is all stem."""
    name = unicodedata.normalize("NFKC", name)
    if primed := re.fullmatch(rf"({_LETTER})(?:{_PRIME}_?(\w*)|_?(\w+){_PRIME})", name):
        return Symbol(_GREEK.get(primed[1], primed[1]), (primed[2] or primed[3] or "").replace("_", ","), primed=True)
    stem, *indices = re.sub(r"^([^\W\d_]+)([0-9]+)$", r"\1_\2", name).split("_")
    if _CUSTOMARY.fullmatch(stem) or re.fullmatch("[α-ω][a-z]{1,3}", stem):
        stem, indices = stem[0], [stem[1:], *indices]
    numbered = stem.isalpha() and len(indices) == 1 and indices[0].isdecimal()
    lettered = len(indices) <= 2 and all(map(str.isalnum, indices)) and re.fullmatch(_LETTER, stem)
    return Symbol(_GREEK.get(stem, stem), ",".join(indices)) if numbered or lettered else Symbol(name)


def written(column: Column) -> str:
    """The column's symbol, with the sign that it had as it was given or in its header: `w/b`, `f'c`."""
    name = re.sub(r"(?i)[ _]ratio$", "", quantity(column)).replace(" ", "")
    return column.written or (name if SIGNED.fullmatch(name) and _bare(name) == _bare(column.symbol) else column.symbol)


def typeset(name: str) -> Phrase:
    """A symbol, or a ratio of two. In a word, an underscore stands for a space."""
    sides = [read_symbol(side) for side in name.split("/")]
    parts = (side if side.subscript or side.is_letter else side.stem.replace("_", " ").strip() or "_" for side in sides)
    return phrase(*[piece for part in parts for piece in ("/", part)][1:])


def symbol(column: Column) -> Phrase:
    return typeset(written(column))


def quantity(column: Column) -> str:
    """The header, without the unit where that is shown apart."""
    name, found = split_unit(column.header)
    return " ".join((name if name and unit_key(found) in ("", unit_key(column.unit)) else column.header).split())


def unit(column: Column) -> str:
    """With its powers raised, and its usual capitals: `kg/m3` is kg/m³ and `kn` is kN. Empty for a pure number."""
    text = "" if column.unit == "-" else re.sub(r"(?<=[A-Za-z]) ?\* ?(?=[A-Za-z])", "·", column.unit)
    powers = r"\^(-?[0-9]+)|\b(?:[cdkmμµ]?m|in|ft|yd|s)(-[1-4]|[2-4])\b"
    text = re.sub(powers, lambda power: raised(power[0].lstrip("^")), text)
    # The prefix of a viscosity in mPa·s is right as it is.
    return re.sub("[A-Za-z]+", lambda word: word[0] if word[0] == "mPa" else _UNITS.get(word[0].lower(), word[0]), text)


def in_unit(what: str | Phrase, column: Column) -> Phrase:
    """`RMSE (kN)`."""
    return phrase(what, f" ({unit(column)})" * bool(unit(column)))


def labelled(column: Column) -> Phrase:
    """The symbol and the unit: how a table's row or heading names a column."""
    return in_unit(symbol(column), column)


def described(column: Column) -> Phrase:
    """The quantity in words and then its symbol, or the one of them that says all."""
    name, short = quantity(column), symbol(column)
    words = name.replace("_", " ") if name.isidentifier() else name
    if _bare(name) == _bare(column.symbol):
        return short if short.has_symbols or "/" in str(short) else phrase(words)
    known = [*re.findall(r"[^\W_]+", column.header.casefold()), "pct"]
    parts = column.symbol.casefold().split("_")
    abridged = all(part in known or (len(part) > 2 and any(w.startswith(part) for w in known)) for part in parts)
    if abridged and not short.has_symbols:
        return phrase(words)
    return found if (found := within(name, column)).has_symbols else phrase(words, ", ", short)


def within(text: str, *columns: Column) -> Phrase:
    """`text` with the columns' symbols typeset wherever they stand as words, and their units after a number."""
    text = re.sub(r"(?<= )-(?=[0-9])", "−", text)
    for column in {column.unit: column for column in columns if unit(column)}.values():
        text = re.sub(rf"(?<=[0-9] ){re.escape(column.unit)}(?![\w/])", unit(column).replace("\\", r"\\"), text)
    known = {name: symbol(column) for column in columns for name in (written(column), column.symbol)}
    # A letter after a number is a unit. `a` is an article unless a sign or one of these words follows it.
    article = r"(?![aAI] (?!(?:up|down|as|at|to|for|and|or|is|in|by|with|rises|falls|grows|passes|held)\b|[^\w(]))"
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    pieces = re.split(rf"(?<![^\s(*/^])(?<![0-9] ){article}({names})(?![^\s),.;:*/^]|\.\w)", text) if known else [text]
    return phrase(*(known[piece] if position % 2 else piece for position, piece in enumerate(pieces)))


def _bare(name: str) -> str:
    return re.sub(rf"[ _/]|{_PRIME}|ratio$", "", name.casefold())
