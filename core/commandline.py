"""Options as they are typed on a command line."""

import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from formulafit.core.settings import Described, changed, describe
from formulafit.core.wording.messages import show


def flag_words(option: Described, value: Any) -> list[str]:
    """The words that give an option this value; for None, its flag alone."""
    flag = f"--no-{option.flags[0]}" if value is False else f"--{option.flags[0]}"
    if value is None or isinstance(value, bool):
        return [flag]
    if option.words:
        value = option.words(value)
    elif isinstance(value, Mapping):
        value = [f"{name}={show(item)}" for name, item in value.items()]
    items = [show(item) for item in (value if isinstance(value, list | tuple) else [value])]
    return [flag, *items] if option.nargs > 1 else [word for item in items for word in (flag, item)]


def command_line(start: Iterable[Any], *options: Any) -> str:
    """The command that repeats instances of option classes, after the words `start`: a command and its arguments."""
    words = ["formulafit", *map(str, start)]
    for part in options:
        described = {option.name: option for option in describe(type(part))}
        words += [word for name, value in changed(part).items() for word in flag_words(described[name], value)]
    return typed(words)


def typed(words: Iterable[str]) -> str:
    """Words joined for a shell. Double quotes suit them all, but for what a POSIX shell expands inside them."""

    def quoted(word: str) -> str:
        if sys.platform != "win32" and set(word) & set('$`\\"!'):
            return shlex.quote(word)
        return word if re.fullmatch(r"[\w./\\:=+-]+", word) else '"' + word.replace('"', '""') + '"'

    return " ".join(map(quoted, words))
