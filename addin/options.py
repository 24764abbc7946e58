"""Options as users type them in cells: `max_size=30; seed=1`, or a range of names and values."""

import dataclasses
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from formulafit.addin.cells import Cells, as_text, filled
from formulafit.core.errors import FormulaFitError, unknown
from formulafit.core.settings import Described, describe, make_settings, setting
from formulafit.fitting.options import FitOptions

# Each option's values: one text as typed, or the cells beside its name.
Options = dict[str, list[str]]

_SINGLE = ("max_size", "seconds", "work", "seed", "jobs", "folds", "test_fraction", "digits", "fill")
_LISTS = {
    "inputs": "Use just these columns.",
    "drop": "Leave these columns out.",
    "increasing": "The prediction must never fall as these inputs rise.",
    "decreasing": "The prediction must never rise as these inputs rise.",
    "require": "The formula must use these inputs.",
}
_PAIRS = {
    "symbols": "Short names for the equation: `cement=C, water=W`.",
    "units": "Units that the headers do not give: `age=days`.",
}
_READING_LISTS = {
    "missing": "Values that stand for a missing one, such as -200.",
    "not_missing": "Values, such as -1, that look like a missing one but are measurements.",
    "categories": "Columns whose numbers are codes.",
}


@dataclasses.dataclass(frozen=True)
class _SheetOptions:
    group_by: str = setting("auto", "Rows that stay together in the split: auto, none, or a column.")
    split_by: str | None = setting(None, "A column that says train or test, instead of a random split.")
    lower: float | None = setting(None, "The prediction must never be below this.")
    upper: float | None = setting(None, "The prediction must never be above this.")
    decimal: str | None = setting(None, "point or comma: settles text such as 1,234.")
    no_rows: bool = setting(False, "Keep the table's rows out of the block.")


class Training(NamedTuple):
    """Options sorted by where they go. `fitting` holds keywords of `formulafit.fit`."""

    reading: dict[str, Any]
    fitting: dict[str, Any]
    no_rows: bool


def common_options() -> list[Described]:
    """The options that every family takes."""
    lists = {**_LISTS, **_PAIRS, **_READING_LISTS}
    listed = [Described(name, "", "a list", text) for name, text in lists.items()]
    return [*(o for o in describe(FitOptions) if o.name in _SINGLE), *describe(_SheetOptions), *listed]


def names_of(settings: type) -> list[str]:
    return [field.name for field in dataclasses.fields(settings)]


def read_options(cells: Cells, known: Collection[str]) -> Options:
    """The options in some cells, by their names in `known`. A name with a blank beside it is left out."""
    options: Options = {}
    for row in cells:
        texts = [as_text(cell) for cell in filled([row])]
        if texts and ("=" in texts[0] or len(cells) == len(row) == 1):
            given = [pair for text in texts for pair in _typed(text, known)]
        else:
            given = [(texts[0], texts[1:])] if texts else []
        for typed, values in given:
            name = re.sub(r"[- ]", "_", typed.strip(" -").lower())
            if name not in known:
                raise unknown("option", typed.strip(), known)
            if name in options:
                raise FormulaFitError(f"The option {name} is given twice. Keep one.")
            if any(values):
                options[name] = values
    return options


def _typed(text: str, known: Collection[str]) -> list[tuple[str, list[str]]]:
    # Values hold commas, spaces and equals signs of their own, so those part options only before a known name.
    names = "|".join(name.replace("_", "[-_]") for name in known)
    parts = re.split(rf"[;\n]\s*(?=[\w -]+=)|[,\s]\s*(?=(?:{names})\s*=)", text, flags=re.IGNORECASE)
    pairs = [part.strip().partition("=") for part in parts if part.strip()]
    if any(not sign for _, sign, _ in pairs):
        raise FormulaFitError(f'Write options as "name=value; name=value", not {text!r}.')
    return [(name, [value.strip().rstrip(";,").strip('" ') or value.strip()[:1]]) for name, _, value in pairs]


def joined(options: Options) -> dict[str, str]:
    """Each option as one text, as `make_settings` takes it."""
    return {name: ";".join(values) for name, values in options.items()}


def items(values: list[str]) -> list[str]:
    """A list from several cells, or from one text. A comma inside brackets is part of an item."""
    parts = values if len(values) > 1 else re.split(r"[,;](?![^()]*\))", values[0])
    return [part.strip() for part in parts if part.strip()]


def pairs_of(name: str, values: list[str]) -> dict[str, str]:
    split = [item.partition("=") for item in items(values)]
    if not all(sign for _, sign, _ in split):
        raise FormulaFitError(f"The option {name} takes pairs such as a=x, b=y; not {', '.join(values)!r}.")
    return {key.strip(): value.strip() for key, _, value in split}


def training(options: Options) -> Training:
    """Options that are not common to all families are taken to be the family's settings."""
    rest = dict(options)

    def take(names: Collection[str]) -> Options:
        return {name: rest.pop(name) for name in names if name in rest}

    given = joined(take(_SINGLE))
    checked = FitOptions.of(**given)
    fitting: dict[str, Any] = {name: getattr(checked, name) for name in given}
    fitting |= {name: items(values) for name, values in take(_LISTS).items()}
    fitting |= {name: pairs_of(name, values) for name, values in take(_PAIRS).items()}
    reading: dict[str, Any] = {name: items(values) for name, values in take(_READING_LISTS).items()}
    own = make_settings(_SheetOptions, joined(take(names_of(_SheetOptions))), "worksheet")
    fitting |= {"group_by": own.group_by, "split_by": own.split_by}
    if (own.lower, own.upper) != (None, None):
        fitting["bounds"] = own.lower, own.upper
    if rest:
        fitting["settings"] = joined(rest)
    return Training({**reading, "decimal": own.decimal}, fitting, own.no_rows)
