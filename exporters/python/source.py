"""Python source text: legal names, literals that stay literals, and lines that fit."""

import keyword
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import count

COLUMNS = 88

_SIGN = re.compile(r'"(?:[^"\\]|\\.)*"|[()[\]{}]|, | (?:[-+*/]|\*\*|[<>]=?|[=!]=) ')
# A line is broken at its loosest signs.
_LOOSEST_FIRST = ({","}, {"<", "<=", ">", ">=", "==", "!="}, {"+", "-"}, {"*", "/"})


class Namespace:
    """Hands out names that are legal, and distinct as Python sees them."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self.taken = {*keyword.kwlist, "__debug__", *reserved}

    def claim(self, wanted: str) -> str:
        # Python compares names in this form, so `µ` and `μ` are one name.
        name = "".join(c if f"a{c}".isidentifier() else "_" for c in unicodedata.normalize("NFKC", wanted))
        name = name if name.isidentifier() else f"x{name}"
        if name in self.taken:
            name += "_"
        return self._take(name) if name not in self.taken else self.numbered(name.rstrip("_"), 2)

    def claim_all(self, wanted: list[str]) -> list[str]:
        """Names for all of `wanted`. One that is legal as it stands never gives way to one that was changed."""
        names = [""] * len(wanted)
        for i in sorted(range(len(wanted)), key=lambda i: not self._is_free(wanted[i])):
            names[i] = self.claim(wanted[i])
        return names

    def numbered(self, stem: str, start: int = 1) -> str:
        return self._take(next(name for n in count(start) if (name := f"{stem}_{n}") not in self.taken))

    def _is_free(self, name: str) -> bool:
        return name.isidentifier() and name not in self.taken and unicodedata.is_normalized("NFKC", name)

    def _take(self, name: str) -> str:
        self.taken.add(name)
        return name


def escaped(text: str) -> str:
    """`text` as it can stand between double quotes."""
    return "".join('\\"' if sign == '"' else sign if sign == "'" else repr(sign)[1:-1] for sign in text)


def literal(text: str) -> str:
    return f'"{escaped(text)}"'


def literals(texts: Iterable[str]) -> str:
    """A tuple of strings."""
    items = list(map(literal, texts))
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def paragraph(text: str, indent: int = 0, hanging: int = 0) -> str:
    """`text` filled for a docstring. Its first line is not indented."""
    lines = textwrap.wrap(" ".join(text.split()), COLUMNS - 4 - indent, subsequent_indent=" " * hanging)
    return ("\n" + " " * indent).join(escaped(line.rstrip()) for line in lines)


def nesting(code: str) -> int:
    """How deep the brackets in `code` go."""
    return max((depth + (sign[0] in "([{") for sign, depth in _signs(code)), default=0)


def statement(start: str, expression: str, indent: int, end: str = "") -> str:
    """`start`, `expression` and `end`, on as many lines as they need. The first line is not indented."""
    if indent + len(start + expression + end) > COLUMNS and _cuts(expression):
        expression = f"({expression})"
    return "\n".join(_lines(start, expression, end, indent)).lstrip()


def _lines(start: str, code: str, end: str, indent: int) -> list[str]:
    whole = [" " * indent + start + code + end]
    if len(whole[0]) <= COLUMNS:
        return whole
    if cuts := _cuts(code):
        edges = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(code)]
        pieces = [code[first:last] for first, last in zip(*edges, strict=True)]
        if cuts[0][0] == ", ":
            return [line for piece in pieces for line in _lines("", piece.removesuffix(","), ",", indent)]
        starts, ends = [start, *(cut[0].lstrip() for cut in cuts)], [""] * len(cuts) + [end]
        return [line for part in zip(starts, pieces, ends, strict=True) for line in _lines(*part, indent)]
    outer = [sign for sign, depth in _signs(code) if depth == 0 and sign[0] in "()[]{}"]
    if not outer:
        return whole
    opening, closing = max(zip(outer[::2], outer[1::2], strict=True), key=lambda p: p[1].start() - p[0].start())
    return [
        " " * indent + start + code[: opening.end()],
        *_lines("", code[opening.end() : closing.start()], "", indent + 4),
        " " * indent + code[closing.start() :] + end,
    ]


def _cuts(code: str) -> list[re.Match[str]]:
    outer = [sign for sign, depth in _signs(code) if depth == 0]
    return next((cuts for kind in _LOOSEST_FIRST if (cuts := [s for s in outer if s[0].strip() in kind])), [])


def _signs(code: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each bracket, operator and string, with the number of brackets around it."""
    depth = 0
    for sign in _SIGN.finditer(code):
        depth -= sign[0] in ")]}"
        yield sign, depth
        depth += sign[0] in "([{"
