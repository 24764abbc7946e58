"""The mathematical symbol of everything that a formula names. No two things share one."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count

from formulafit.core.formula.formula import Formula
from formulafit.core.formula.latex.text import can_set, math_symbol, upright
from formulafit.core.formula.latex.width import width
from formulafit.core.formula.nodes import Const, IsIn, Node, Ref
from formulafit.core.formula.spellings import is_pi
from formulafit.core.wording.symbols import read_symbol

_WORD = re.compile(r"(?<!_\{)\\(?:mathrm|text)")


class Names:
    """Symbols of at most `limit` em for the result, the inputs, the steps and the named constants.

    `sets` grows as lists of categories turn out too long to print in place.
    """

    def __init__(
        self, formula: Formula, symbols: Mapping[str, str], target: str, limit: float, *, unicode: bool = False
    ) -> None:
        self.limit, self.unicode = limit, unicode
        self._taken: set[str] = {r"\pi"} if any(map(is_pi, formula.nodes())) else set()
        self._parts = (f"P_{{{number}}}" for number in count(1))
        used = set(formula.headers)
        self.inputs = {header: self._ratio(symbol, "x") for header, symbol in symbols.items() if header in used}
        self.target = self._ratio(target, "y")
        self.steps = {step.name: self._ratio(step.name, "s") for step in formula.steps}
        values = {node.name: node.value for node in formula.nodes() if isinstance(node, Const) and node.name}
        self.constants = {name: (self._name(name, "c"), value) for name, value in values.items()}
        # Whether every symbol of a number is a letter with any subscript, so that a product needs no dots.
        categories = {self.inputs.get(node.header) for node in formula.nodes() if isinstance(node, IsIn)}
        self.lettered = not any(_WORD.search(symbol) for symbol in self._taken - {self.target} - categories)
        self.sets: dict[tuple[str, ...], str] = {}

    def new_part(self) -> Ref:
        """A reference to a piece that gets an equation of its own."""
        symbol = self._first_free(self._parts)
        self.steps[symbol] = symbol
        return Ref(symbol)

    def is_part(self, node: Node) -> bool:
        return isinstance(node, Ref) and node.name.startswith("P_{")

    def set_of(self, levels: tuple[str, ...]) -> str:
        if levels not in self.sets:
            self.sets[levels] = self._first_free(f"S_{{{number}}}" for number in count(1))
        return self.sets[levels]

    def _ratio(self, name: str, letter: str) -> str:
        """The symbol of anything that may be written as a ratio, such as w/b."""
        sides = [next(self._spellings(side), "") for side in name.split("/")]
        ratio = "/".join(sides)
        if len(sides) == 2 and all(sides) and width(ratio) <= self.limit and ratio not in self._taken:
            return self._first_free([ratio])
        return self._name(name.replace("/", "_"), letter)

    def _name(self, symbol: str, letter: str) -> str:
        spelt = (tex for tex in self._spellings(symbol) if width(tex) <= self.limit)
        plain = ["y"] if letter == "y" else []
        return self._first_free(chain(spelt, plain, (f"{letter}_{{{number}}}" for number in count(1))))

    def _first_free(self, candidates: Iterable[str]) -> str:
        symbol = next(tex for tex in candidates if tex not in self._taken)
        self._taken.add(symbol)
        return symbol

    def _spellings(self, symbol: str) -> Iterator[str]:
        """From the most faithful to the shortest."""
        symbol = unicodedata.normalize("NFKC", symbol)
        if not symbol.strip("_") or not (self.unicode or can_set(symbol)):
            return
        yield math_symbol(read_symbol(symbol), unicode=self.unicode)
        yield upright(symbol, unicode=self.unicode)
        words = [word for word in symbol.split("_") if word]
        if len(words) > 1 and words[0][0].isalpha():
            yield upright("".join(word if word.isdigit() else word[0].upper() for word in words), unicode=self.unicode)
        yield upright(symbol[:5].rstrip("_") or "x", unicode=self.unicode)
