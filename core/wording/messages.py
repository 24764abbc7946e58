"""Options named in messages and notes, which each interface spells in its own way.

A message holds an option as Python spells it, between backticks. So it stays an ordinary string, which can be
joined, stored in a model file and read as it is.
"""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

# An interface's text for an option's name and value. The value is None where a message gives none.
Spelling = Callable[[str, Any], str]

_MARK = re.compile(r"`([a-z_]+)=([^`]{0,1000})`")


def option(name: str, value: Any = None) -> str:
    """An option by its keyword, to go in a message. `value` is text, a number, True, or a list or dict of those."""
    literal = "" if value is None else repr(value).replace("`", r"\x60")
    return f"`{name}={literal}`"


def show(value: Any) -> str:
    """A value as a user would type it."""
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={show(item)}" for name, item in value.items())
    if isinstance(value, tuple | list):
        return ("; " if any("=" in str(item) for item in value) else ",").join(map(show, value))
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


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
