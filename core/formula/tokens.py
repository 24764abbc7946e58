"""Formula text cut into tokens, and errors that point at a place in it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from formulafit.core.errors import FormulaFitError

MAX_CHARACTERS = 10_000_000

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_SIGNS = {
    "**": "^",
    "−": "-",
    "–": "-",
    "×": "*",
    "·": "*",
    "⋅": "*",
    "∗": "*",
    "÷": "/",
    "≤": "<=",
    "≥": ">=",
}
_SIGNS |= {"<>": "!=", "≠": "!="}
_CURES = {
    "'‘’“”": 'put text in "straight double quotes"',
    "{}": "group with round brackets",
    "|": "write abs(x)",
    "°": "write radians(30) for 30°",
    "!": "leave out the names of sheets",
}
NAME = r"[^\W\d⁰¹²³⁴⁵⁶⁷⁸⁹][^\W⁰¹²³⁴⁵⁶⁷⁸⁹]*"
_TOKEN = r"""
    (?P<space>\s+)
  | (?P<number>(?:[0-9]+(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+−]?[0-9]+)?)
  | (?P<structured>\w{{0,255}}\[@(?:\[(?:[^]']|'.)+\]|[^][]+)\])
  | (?P<cell>\$[A-Za-z]{{1,3}}\$?[0-9]+|[A-Za-z]{{1,3}}\$[0-9]+)
  | (?P<primed>{name}['’′]\w*+)
  | (?P<name>{name})
  | (?P<header>\[(?:[^]]|\]\])*+\])
  | (?P<text>"(?:[^"]|"")*+"|'(?:[^']|'')*+'(?!!))
  | (?P<superscript>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)
  | (?P<sign>\*\*|<=|>=|==|!=|<>|[-+*/^(),;:=<>%−–×·⋅∗÷≤≥≠√])
  | (?P<other>.)
"""


class Token(NamedTuple):
    kind: str
    text: str
    position: int


class FormulaSyntaxError(FormulaFitError):
    """A typing error. `position` counts from 0; `problem` is the message without the quoted line."""

    def __init__(self, problem: str, text: str = "", position: int = 0) -> None:
        self.problem, self.position = problem, position
        start = max(0, position - 40)
        line = re.sub(r"\s", " ", text[start : position + 30])
        pointer = f"\n  {line}\n  {' ' * (position - start)}^" if text else ""
        self.sentence = f"{problem} (at character {position + 1})." if text else problem
        super().__init__(self.sentence + pointer)


def tokenize(text: str, *, decimal_comma: bool = False) -> Iterator[Token]:
    if len(text) > MAX_CHARACTERS:
        raise FormulaFitError(f"The formula is over {MAX_CHARACTERS:,} characters long. Use a model file instead.")
    pattern = re.compile(_TOKEN.format(point="[.,]" if decimal_comma else r"\.", name=NAME), re.VERBOSE | re.DOTALL)
    for match in pattern.finditer(text):
        kind, found, position = match.lastgroup or "", match.group(), match.start()
        match kind:
            case "number":
                yield Token(kind, found.replace(",", ".").replace("−", "-"), position)
            case "sign":
                yield Token(kind, _SIGNS.get(found, found), position)
            case "name" | "cell":
                yield Token("name", found.replace("$", ""), position)
            case "primed":
                yield Token("header", found, position)
            case "header":
                yield Token(kind, found[1:-1].replace("]]", "]"), position)
            case "structured":
                header = found.partition("@")[2][:-1]
                yield Token("header", re.sub("'(.)", r"\1", header[1:-1] if header[0] == "[" else header), position)
            case "text":
                yield Token(kind, found[1:-1].replace(2 * found[0], found[0]), position)
            case "superscript":
                yield Token(kind, found.translate(_SUPERSCRIPTS), position)
            case "other":
                problem = f"This {found} is never closed" if found in '["' else f"{found!r} has no meaning here"
                cure = next((f"; {cure}" for signs, cure in _CURES.items() if found in signs), "")
                raise FormulaSyntaxError(problem + cure, text, position)
    yield Token("end", "", len(text))


def cells_between(first: str, last: str) -> list[str]:
    """The cells of a range such as A2:C2; none if it is not a range along one row."""
    from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

    if not all(re.fullmatch("[A-Za-z]{1,3}[1-9][0-9]{0,6}", end) for end in (first, last)):
        return []
    (top, left), (bottom, right) = sorted(xl_cell_to_rowcol(end.upper()) for end in (first, last))
    return [xl_rowcol_to_cell(top, column) for column in range(left, right + 1)] if top == bottom else []
