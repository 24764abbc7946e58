"""A formula in Excel's notation, with an error on exactly the rows where `evaluate` gives NaN."""

import math
import re
from collections.abc import Iterable, Mapping

import numpy as np

from formulafit.core.columns import Column
from formulafit.core.formula import Branch, Call, Compare, Const, IsIn, Node, Sum
from formulafit.core.formula.printer import Binding, Piece, Printer
from formulafit.core.table.values.cells import text_key
from formulafit.core.table.vocabulary import TRUTH
from formulafit.exporters.excel.syntax import combined, number_literal, text_literal

_COMPARISONS = {"==": "=", "!=": "<>"}
# Excel refuses these arguments itself; other spreadsheet programs carry on with them.
_DOMAINS = {"sin": "<2^27", "cos": "<2^27", "tan": "<2^27", "asin": "<=1", "acos": "<=1"}


class ExcelPrinter(Printer):
    """`inputs` and `steps` give the text that stands for each header and each step's name."""

    def __init__(self, inputs: Mapping[str, str], columns: Iterable[Column] = ()) -> None:
        self.inputs = inputs
        self._switches = {column.header for column in columns if is_switch(column)}
        self.steps: dict[str, str] = {}

    def number(self, value: float) -> str:
        return number_literal(value)

    def variable(self, header: str) -> str:
        # In a comparison Excel puts both TRUE and FALSE above every number.
        return f"N({self.inputs[header]})" if header in self._switches else self.inputs[header]

    def step(self, name: str) -> str:
        return self.steps[name]

    def repeated(self, node: Node) -> Piece:
        """An operand that is about to be written more than once."""
        return self.piece(node)

    def sum(self, node: Sum) -> Piece:
        first, *rest = self.summands(node)
        return Piece(first + "".join(term[0] + term[2:] for term in rest), Binding.SUM)

    def negate(self, a: Node) -> Piece:
        # In Excel -x^2 means (-x)^2.
        return Piece("-" + self.operand(a, Binding.ATOM), Binding.PRODUCT)

    def power(self, a: Node, b: Node) -> Piece:
        value = _fixed_value(b)
        if _positive(a) or (value is not None and _plain_exponent(value)):
            return super().power(a, b)
        base, exponent = _atom(self.repeated(a)), _atom(self.repeated(b))
        # OR of two numbers is false only for 0^0, which LibreOffice takes for 1.
        defined = f"{base}>=0" if value else f"IF({base}<0,{exponent}=INT({exponent}),OR({base},{exponent}))"
        return Piece(f"IF({defined},{base}^{exponent},NA())")

    def function(self, name: str, args: tuple[Node, ...]) -> Piece:
        if name == "cbrt":
            a = self.repeated(args[0]).text
            return Piece(f"SIGN({a})*ABS({a})^(1/3)", Binding.PRODUCT)
        if name in _DOMAINS:
            a = self.repeated(args[0]).text
            return Piece(f"IF(ABS({a}){_DOMAINS[name]},{name.upper()}({a}),NA())")
        return Piece(f"{name.upper()}({','.join([self(arg) for arg in args])})")

    def test(self, node: Compare | IsIn) -> str:
        """The test as TRUE or FALSE."""
        if isinstance(node, IsIn):
            cell = self.inputs[node.header]
            return combined("OR", [test for level in node.levels for test in _matches(cell, level)])
        return f"{self(node.left)}{_COMPARISONS.get(node.op, node.op)}{self(node.right)}"

    def known(self, column: Column) -> str:
        """The test that a category's cell holds one of its levels, or a switch's a number, TRUE or FALSE."""
        if is_switch(column):
            # In Excel, COUNT skips TRUE and FALSE.
            return f"OR(ISNUMBER({self.inputs[column.header]}),ISLOGICAL({self.inputs[column.header]}))"
        if column.levels:
            return self.test(IsIn(column.header, column.levels))
        return f"LEN({self.variable(column.header)})>0"

    def compare(self, node: Compare) -> Piece:
        return Piece(f"IF({self.test(node)},1,0)")

    def is_in(self, node: IsIn) -> Piece:
        return Piece(f"IF({self.test(node)},1,0)")

    def branch(self, node: Branch) -> Piece:
        return Piece(f"IF({self.test(node.test)},{self(node.then)},{self(node.otherwise)})")


def is_switch(column: Column) -> bool:
    """Whether the column runs from 0 to 1, as one of TRUE and FALSE does."""
    return (column.low, column.high) == (0, 1)


def is_counted(column: Column) -> bool:
    """Whether COUNT can tell that the column's cell is filled in."""
    return not column.is_category and not is_switch(column)


def _matches(cell: str, level: str) -> list[str]:
    """Tests, one of which holds if the cell is this level, whatever the user's language and decimal mark."""
    # Whether `=` ignores case depends on the program and its options, and MATCH reads wildcards.
    text, key = f"LOWER(TRIM({cell}))", text_key(level)
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?", key):
        spellings = dict.fromkeys([level.replace(",", "."), key])
        if "e" in key and abs(float(key)) < 1:
            spellings[np.format_float_positional(float(key))] = None
        text = f'SUBSTITUTE({text},",",".")' if "." in "".join(spellings) else text
        return [f"EXACT({text},{_folded(spelling)})" for spelling in spellings]
    logical = [f"IF(ISLOGICAL({cell}),N({cell}),2)={TRUTH[key]:g}"] if key in TRUTH else []
    return [f"EXACT({text},{_folded(level)})", *logical]


def _folded(level: str) -> str:
    """`level` as LOWER and TRIM leave it. Beyond ASCII, programs differ on lower case, so the sheet decides."""
    if level.isascii():
        return text_literal(" ".join(filter(None, level.lower().split(" "))))
    return f"LOWER(TRIM({text_literal(level)}))"


def _atom(piece: Piece) -> str:
    return piece.text if piece.binding == Binding.ATOM else f"({piece.text})"


def _positive(node: Node) -> bool:
    return node.value > 0 if isinstance(node, Const) else isinstance(node, Call) and node.op == "exp"


def _fixed_value(node: Node) -> float | None:
    """Of a number, or of a fraction such as 2/3."""
    match node:
        case Const(value):
            return value
        case Call("div", (Const(above), Const(2.0 | 3.0 | 4.0 as below))):
            return above / below
    return None


def _plain_exponent(value: float) -> bool:
    """Whether `^` alone has the right domain. It takes odd roots of negatives: (-32)^0.2 gives -2."""
    if value == 0 or value.is_integer():
        return value != 0
    root = round(1 / value)
    odd_root = root % 2 == 1 and math.isclose(root * value, 1, rel_tol=1e-6)
    return not odd_root and not float(number_literal(value)).is_integer()
