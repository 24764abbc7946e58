"""Options named in messages and notes, which each interface spells in its own way.

A message holds an option as Python spells it, between backticks. So it stays an ordinary string, which can be
joined, stored in a model file and read as it is.
"""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

# An interface's text for an option's name and value. The value is None where a message gives none.
Spelling = Callable[[str, Any], str]

_MARK = re.compile(r"`([a-z_]+)=([^`]{0,1000})`")
_MARKS = re.compile(rf"{_MARK.pattern}(?: {_MARK.pattern})*")


class Question(str):
    """A message about what could be read in several ways, which an interface with buttons can ask as it is.

    `readings` has the options that each reading stands for, by its label. `advice` says the same in a sentence.
    """

    asked: str
    readings: Mapping[str, Mapping[str, Any]]

    def __new__(cls, asked: str, advice: str = "", readings: Mapping[str, Mapping[str, Any]] | None = None) -> Self:
        question = super().__new__(cls, f"{asked} {advice}".strip())
        question.asked, question.readings = asked, readings or {}
        return question


def option(name: str, value: Any = None) -> str:
    """An option by its keyword, to go in a message. `value` is text, a number, True, or a list or dict of those."""
    literal = "" if value is None else repr(value).replace("`", r"\x60")
    return f"`{name}={literal}`"


def advised(message: str) -> list[dict[str, Any]]:
    """The options that a message gives with their values. Those side by side go together."""
    found = []
    for marks in _MARKS.finditer(message):
        with suppress(ValueError, SyntaxError, TypeError):
            found.append({name: ast.literal_eval(literal) for name, literal in _MARK.findall(marks[0])})
    return found


def show(value: Any) -> str:
    """A value as a user would type it."""
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={show(item)}" for name, item in value.items())
    if isinstance(value, tuple | list):
        return ("; " if any("=" in str(item) for item in value) else ",").join(map(show, value))
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def listed(items: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def some(items: Sequence[str], most: int, joint: str = ", ", total: int = 0) -> str:
    """`a, b and 7 more`. Give the `total` if `items` are only the first."""
    rest = (total or len(items)) - most
    return joint.join(items[:most]) + f" and {rest:,} more" * (rest > 0)


def plainly(name: str, value: Any) -> str:
    """As in a worksheet's options, and in documents: `decimal=comma`."""
    return name if value is None else f"{name}={show(value)}"


def spell(message: str, spelling: Spelling = plainly) -> str:
    """The message as one interface shows it."""

    def spelled(mark: re.Match[str]) -> str:
        try:
            return spelling(mark[1], ast.literal_eval(mark[2] or "None"))
        except (ValueError, SyntaxError, TypeError):
            return mark[0]

    return _MARK.sub(spelled, message)
