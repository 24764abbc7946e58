"""What the user may say about how to read a table."""

from dataclasses import dataclass
from typing import Literal

from formulafit.core.settings import Names, setting

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}


def _text(given: object) -> str:
    return "" if given is None else str(given)


@dataclass(frozen=True)
class ReadOptions:
    sheet: str = setting(
        "", "A sheet's name, or its number from 1, if several hold tables.", metavar="NAME", parse=_text
    )
    range: str | None = setting(None, "Read only these cells: B3:H40, B:H, 3:40 or Cores!B3:H40.", metavar="CELLS")
    encoding: str | None = setting(
        None, "A text file's encoding, if not UTF-8, UTF-16 or Windows-1252.", metavar="NAME"
    )
    separator: str = setting(
        "", f"What parts a text file's columns: one character, or {', '.join(SEPARATORS)}.", metavar="MARK", parse=_text
    )
    decimal: Literal["point", "comma"] | None = setting(
        None,
        "The decimal mark, for numbers like 1,234.",
        parse=lambda mark: {".": "point", ",": "comma"}.get(mark, mark),
    )
    missing: Names = setting((), "A number or word that marks a missing value, such as -200.", metavar="[COL=]VALUE")
    not_missing: Names = setting(
        (), "A number or word, such as -1 or N/A, that only looks like a missing value.", metavar="[COL=]VALUE"
    )
    categories: Names = setting(
        (), "A column whose numbers are codes, not amounts.", metavar="COL", flags=("category",)
    )
    blank_is_zero: Names = setting((), "A column in which a blank or a dash means none.", metavar="COL")


DEFAULTS = ReadOptions()
