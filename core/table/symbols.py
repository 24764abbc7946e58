"""Short, distinct symbols and units for a table's headers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping

from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError
from formulafit.core.table.names import find_column, shown
from formulafit.core.table.units import plain, split_unit
from formulafit.core.table.vocabulary import FILLERS, FUNCTION_CALL, GENERIC, LINKS

_SHORT, _LONGEST = 18, 40
_RIVALS = 100
_RATIO = re.compile(r"(\w[\w ]*?)(?:[ -]to[ -]| ?[/:] ?|-)(\w[\w ]*?) ratio\b", re.IGNORECASE)
# A ratio or a primed letter, which a page shows as it is written.
SIGNED = re.compile(r"[^\W\d]\w{0,5}(?:/[^\W\d]\w{0,5}|['’]\w{0,4})")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


def _words(text: str) -> list[str]:
    text = plain(text).replace("'", "").replace("’", "")
    return "".join(c if c != "_" and f"a{c}".isidentifier() else " " for c in text).split()


def _join(words: list[str]) -> str:
    """An identifier. A leading number goes to the end, so `28 day strength` gives `strength_28_day`."""
    if words and words[0][0].isdigit():
        cut = 2 if len(words) > 2 and words[1].casefold() in ("d", "day", "days", "h") else 1
        words = words[cut:] + words[:cut]
    symbol = "_".join(words)
    return symbol if symbol.isidentifier() else f"x{symbol}"


def _shortened(words: list[str]) -> str:
    if len(_join(words)) <= _SHORT:
        return _join(words)
    link = next((i for i, word in enumerate(words) if i and word.casefold() in LINKS), len(words))
    words = [word for word in words[:link] if word.casefold() not in FILLERS] or words
    numbers = [word for word in words if word[0].isdigit()]
    words = [word for word in words if word not in numbers] or words
    while len(_join(words + numbers)) > _SHORT and len(words) > 1:
        if len(words) == 2 and GENERIC.fullmatch(words[1].casefold()):
            return _join([words[0][:5], words[1], *numbers])
        words = words[1:]
    return _join(words + numbers)


def _candidates(header: str, unit: str, rivals: list[str]) -> list[str]:
    """Symbols for a header, from the shortest to the most telling."""
    name = split_unit(header)[0]
    whole = _words(name)
    words = whole if FUNCTION_CALL.fullmatch(name) else _words(_BRACKETS.sub(" ", name)) or whole
    with_unit = whole + _words(unit.replace("%", " pct "))
    clipped = [word[:4] for word in words[:-1] if word.casefold() not in LINKS] + words[-1:]
    # `cement_ratio` would mislead for the ratio of water to cement.
    ratio = _RATIO.match(name) if len(_join(words)) > _SHORT else None
    short = _join([*_words(ratio[1]), *_words(ratio[2])]) if ratio else _shortened(words)
    # `strength` would mislead beside another column that is a strength too.
    shared = any(all(word in rival for word in short.casefold().split("_")) for rival in rivals)
    fitting = [short] if short == _join(words) else [short, _join(clipped)][shared:]
    return [symbol[:_LONGEST] for symbol in (*fitting, _join(whole), _join(with_unit))]


def _by_header(given: Mapping[str, str] | None, headers: list[str]) -> dict[str, str]:
    pairs = (given or {}).items()
    return {name if name in headers else find_column(headers, name): str(value).strip() for name, value in pairs}


def _check_symbols(chosen: Mapping[str, str]) -> None:
    for header, symbol in chosen.items():
        if not symbol.isidentifier():
            raise FormulaFitError(
                f"{symbol!r} cannot be the symbol of {shown(header)}. "
                "Use letters, digits and underscores, and start with a letter: f_c. A ratio, w/b, and f'c work too."
            )
        if list(chosen.values()).count(symbol) > 1:
            raise FormulaFitError(f"The symbol {symbol!r} is given to two columns. Give each its own.")


def describe_headers(
    headers: Iterable[str],
    units: Mapping[str, str] | None = None,
    symbols: Mapping[str, str] | None = None,
) -> list[Column]:
    """A column for each header, with its unit and symbol. `units` and `symbols` override what is found."""
    known = list(headers)
    unit = {header: split_unit(header)[1] for header in known} | _by_header(units, known)
    chosen = _by_header(symbols, known)
    signed = {header: symbol for header, symbol in chosen.items() if SIGNED.fullmatch(symbol)}
    chosen |= {header: _join(_words(symbol)) for header, symbol in signed.items()}
    _check_symbols(chosen)
    for header in known:
        # Python reads identifiers in this form.
        own = unicodedata.normalize("NFKC", header.strip())
        if own.isidentifier() and own not in chosen.values():
            chosen.setdefault(header, own)

    names = {header: _BRACKETS.sub("", header).casefold() for header in known}
    waiting = {
        header: _candidates(header, unit[header], [name for other, name in names.items() if other != header][:_RIVALS])
        for header in known
        if header not in chosen
    }
    taken = set(chosen.values())
    for step in range(4):
        wishes = {header: options[min(step, len(options) - 1)] for header, options in waiting.items()}
        wanted = Counter(wishes.values())
        for header, symbol in wishes.items():
            if wanted[symbol] == 1 and symbol not in taken:
                chosen[header] = symbol
                taken.add(symbol)
                del waiting[header]
    for header, (base, *_) in waiting.items():
        numbered = (f"{base}_{number}" if number > 1 else base for number in range(1, len(known) + 2))
        chosen[header] = next(symbol for symbol in numbered if symbol not in taken)
        taken.add(chosen[header])
    return [Column(header, chosen[header], unit[header], written=signed.get(header, "")) for header in known]
