"""The notation that the parser reads back: `LM1 = ...; LM2 = ...; if(age <= 21, LM1, LM2)`."""

import re
from collections.abc import Mapping, Sequence

from formulafit.core.formula.formula import Formula
from formulafit.core.formula.leaves import RulePrinter
from formulafit.core.formula.nodes import IsIn
from formulafit.core.formula.printer import Binding, Piece
from formulafit.core.formula.spellings import PI
from formulafit.core.formula.tokens import NAME

_RESERVED = {"pi", "π", "in"}


class TextPrinter(RulePrinter):
    """Names each input by its header, or by its entry in `names`."""

    signs, joint, chained = {}, " and ", False

    def __init__(self, formula: Formula, names: Mapping[str, str] | None = None) -> None:
        self.names = names or {}
        self.taken = _RESERVED | {step.name for step in formula.steps}
        # A step of that name would be read in its place.
        self._has_pi = all(step.name != "π" for step in formula.steps)

    def number(self, value: float) -> str:
        return "-" * (value < 0) + "π" if abs(value) == PI.value and self._has_pi else super().number(value)

    def variable(self, header: str) -> str:
        name = self.names.get(header, header)
        if re.fullmatch(NAME, name) and name not in self.taken:
            return name
        # `[@name]` is how Excel names a table's column, so a leading @ is kept apart from the bracket.
        if name.startswith("@"):
            return "[@[" + re.sub(r"([]['#@])", r"'\1", name) + "]]"
        return f"[{name.replace(']', ']]')}]"

    def step(self, name: str) -> str:
        return f"[{name}]" if "/" in name else name

    def membership(self, header: str, levels: Sequence[str], *, holds: bool) -> str:
        quoted = ['"' + level.replace('"', '""') + '"' for level in levels]
        text = f"{self.variable(header)} " + (f"== {quoted[0]}" if len(quoted) == 1 else f"in ({', '.join(quoted)})")
        return text if holds else f"not({text})"

    def is_in(self, node: IsIn) -> Piece:
        return Piece(self.condition(node), Binding.TEST)


def to_text(formula: Formula, names: Mapping[str, str] | None = None) -> str:
    printer = TextPrinter(formula, names)
    steps = [f"{printer.step(step.name)} = {printer(step.node)}" for step in formula.steps]
    return "; ".join([*steps, printer(formula.result)])
