"""Options as users type them in cells: `max_size=30; seed=1`, or a range of names and values."""

import re
from collections.abc import Collection, Iterator
from typing import Any, TypeVar

from formulafit.addin.cells import Cells, as_text, filled
from formulafit.core.errors import FormulaFitError, unknown
from formulafit.core.settings import describe, make_settings, pairs

T = TypeVar("T")
# Each option's values: one text as typed, or the cells beside its name.
Given = dict[str, list[str]]

# The two ends of `bounds` can be given one by one.
_ENDS = ("lower", "upper")


def read_options(cells: Cells | None, *classes: type) -> Given:
    """The options of these classes in some cells. A name with a blank beside it is left out."""
    known = _spellings(classes)
    options: Given = {}
    for typed, values in _entries(cells or [], known):
        if (name := known.get(typed)) is None:
            raise unknown("option", typed, dict.fromkeys(known.values()))
        if name in options:
            raise FormulaFitError(f"The option {name} is given twice. Keep one.")
        if any(values):
            options[name] = values
    return options


def peek(cells: Cells | None, name: str, *classes: type) -> str | None:
    """One option's text, before it is known which others there may be."""
    return next(iter(dict(_entries(cells or [], _spellings(classes))).get(name, ())), None)


def made(cls: type[T], given: Given) -> T:
    """The class with its own options among `given`."""
    values: dict[str, Any] = {}
    for option in describe(cls):
        if texts := given.get(option.name):
            values[option.name] = items(texts) if option.kind in ("names", "pairs") else ";".join(texts)
        elif option.name == "bounds" and given.keys() & _ENDS:
            values["bounds"] = [given.get(end, ["none"])[0] for end in _ENDS]
    return make_settings(cls, values)


def joined(given: Given, cls: type) -> dict[str, Any]:
    """The settings of a family or an exporter among `given`, each as one text."""
    return {option.name: ";".join(given[option.name]) for option in describe(cls) if option.name in given}


def _spellings(classes: tuple[type, ...]) -> dict[str, str]:
    names = {flag.replace("-", "_"): o.name for cls in classes for o in describe(cls) for flag in o.flags}
    names |= {option.name: option.name for cls in classes for option in describe(cls)}
    return names | {end: end for end in _ENDS if "bounds" in names}


def _entries(cells: Cells, known: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    for row in cells:
        texts = [as_text(cell) for cell in filled([row])]
        if texts and ("=" in texts[0] or len(cells) == len(row) == 1):
            given = [pair for text in texts for pair in _typed(text, known)]
        else:
            given = [(texts[0], texts[1:])] if texts else []
        yield from ((re.sub(r"[- ]", "_", typed.strip(" -").lower()), values) for typed, values in given)


def _typed(text: str, known: Collection[str]) -> list[tuple[str, list[str]]]:
    # Values hold commas, spaces and equals signs of their own, so those part options only before a known name.
    names = "|".join(name.replace("_", "[-_]") for name in known)
    parts = re.split(rf"[;\n]\s*(?=[\w -]+=)|[,\s]\s*(?=(?:{names})\s*=)", text, flags=re.IGNORECASE)
    pairs = [part.strip().partition("=") for part in parts if part.strip()]
    if any(not sign for _, sign, _ in pairs):
        raise FormulaFitError(f'Write options as "name=value; name=value", not {text!r}.')
    return [(name, [value.strip().rstrip(";,").strip('" ') or value.strip()[:1]]) for name, _, value in pairs]


def items(values: list[str]) -> list[str]:
    """A list from several cells, or from one text. A comma inside brackets is part of an item."""
    parts = values if len(values) > 1 else re.split(r"[,;](?![^()]*\))", values[0])
    return [part.strip() for part in parts if part.strip()]


def pairs_of(name: str, values: list[str]) -> dict[str, str]:
    return pairs(items(values), f"The option {name}")
