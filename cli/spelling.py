"""Options as they are typed on a command line."""

from collections.abc import Mapping
from typing import Any

from formulafit.core.messages import show, spell


def spelled(message: str) -> str:
    """A message with its options as flags."""
    return spell(message, _flag)


def _flag(name: str, value: Any) -> str:
    flag = "--" + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return flag
    items = [f"{k}={show(v)}" for k, v in value.items()] if isinstance(value, Mapping) else value
    words = map(show, items if isinstance(items, list | tuple) else [items])
    return " ".join(f'{flag} "{word}"' if " " in word else f"{flag} {word}" for word in words)
