"""How wide TeX will set the notation that we write, in em. Estimates err on the wide side.

The figures are Computer Modern's, rounded up. Times and most journals' fonts are narrower.
"""

import re
from collections.abc import Iterator

from formulafit.core.formula.latex.text import CYRILLIC_FONT

_TOKEN = re.compile(r"\\char\d+|\\kern0pt|\\fontencoding\{T1\}|\\[A-Za-z]+|\\.|\[3\]|.")
_SCRIPT = 0.82

_LETTERS = {
    sign: em
    for em, signs in (
        (0.28, "il.,:;!'[]"),
        (0.34, "fj- "),
        (0.4, "rstI()"),
        (0.45, "cez"),
        (0.5, "0123456789ago/*"),
        (0.56, "bdhknpquvxy?JS"),
        (0.84, "mw"),
        (1.03, "MW"),
    )
    for sign in signs
}
# The functions that TeX has commands for.
FUNCTIONS = ("ln", "log", "exp", "sin", "cos", "tan", "tanh", "arcsin", "arccos", "arctan", "min", "max")
_COMMANDS = {
    command: em
    for em, commands in (
        (0.0, r"\kern0pt \fontencoding{T1} \selectfont \allowbreak \- \ensuremath \textsuperscript \textsubscript"),
        (0.17, r"\,"),
        (0.3, r"[3] \right \prime"),
        (0.45, r"\left \lvert \rvert"),
        (0.78, r"\_"),
        (0.73, r"\cdot"),
        (1.05, r"\sqrt \quad \textemdash"),
        (1.23, r"\times \pm"),
        (1.34, r"\le \ge \ne \leq \geq \neq \in \notin"),
        (1.8, r"\sum"),
    )
    for command in commands.split()
} | {"\\" + name: 0.5 * len(name) + 0.35 for name in FUNCTIONS}
_OPERATORS = {" ": 0.0, "+": 1.23, "-": 1.23, "=": 1.34, "<": 1.34, ">": 1.34, ",": 0.45, "f": 0.6, "j": 0.5}


def width(tex: str, *, math: bool = True) -> float:
    """The width of `tex`, which is mathematics or else text."""
    return _group(iter(_TOKEN.findall(tex.replace(CYRILLIC_FONT, ""))), math)


def _group(tokens: Iterator[str], math: bool) -> float:
    """The width of what precedes the closing brace."""
    found = 0.0
    for token in tokens:
        if token == "}":
            break
        found += _item(token, tokens, math)
    return found


def _item(token: str, tokens: Iterator[str], math: bool) -> float:
    def argument(math: bool) -> float:
        return _item(next(tokens, " "), tokens, math)

    match token:
        case "{":
            return _group(tokens, math)
        case "$":
            return sum(_item(inner, tokens, True) for inner in iter(lambda: next(tokens, "$"), "$"))
        case r"\frac":
            return max(argument(math), argument(math)) + 0.25
        case r"\text" | r"\mathrm" | r"\operatorname":
            return argument(False)
        case "^" | "_":
            return _SCRIPT * argument(True) + 0.06
    if len(token) > 1:
        return _COMMANDS.get(token, 0.85)
    if math and token in _OPERATORS:
        return _OPERATORS[token]
    return _LETTERS.get(token, 0.79) + (0.11 if math and token.isalpha() else 0.0)
