"""Reading formula text. Nothing in it is ever executed.

Text that starts with `=` follows Excel's rules, where `-2^2` is 4, `2^3^2` is 64 and `LOG` is base 10.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, NoReturn, cast

from formulafit.core.errors import FormulaFitError
from formulafit.core.formula.formula import LARGEST, MAX_DEPTH, STEP_NAME, Formula, Step
from formulafit.core.formula.nodes import (
    MINUS_ONE,
    ONE,
    ZERO,
    Compare,
    Comparison,
    Const,
    IsIn,
    Node,
    Ref,
    Term,
    Var,
    call,
    rewrite,
    total,
)
from formulafit.core.formula.operators import COMPARISONS, FUNCTIONS
from formulafit.core.formula.spellings import PI, SPELLINGS, sum_of_products
from formulafit.core.formula.tokens import NAME, FormulaSyntaxError, Token, cells_between, tokenize

_TOO_DEEP = f"The formula is nested more than {MAX_DEPTH} levels deep; split it into named steps"
_TRUTHS = {"TRUE": ONE, "FALSE": ZERO}


class Parsed(NamedTuple):
    """`name` is what stood before the last `=`, as in `strength = ...`, if anything did."""

    formula: Formula
    name: str | None


class Definition(NamedTuple):
    """A user's own operator, written in existing ones. In `body`, each parameter is a `Var`."""

    name: str
    parameters: tuple[str, ...]
    body: Node

    def __call__(self, *args: Node) -> Node:
        given = dict(zip(self.parameters, args, strict=True))
        return rewrite(self.body, lambda node: given[node.header] if isinstance(node, Var) else node)


def parse(text: str, names: Mapping[str, Node] | None = None) -> Parsed:
    """Read `text`. `names` says what some names stand for, such as constants; any other is a column."""
    # Where Excel separates arguments with `;`, or the formula reads no other way, a comma is the decimal mark.
    bare = re.sub(r'"[^"]*"|\[[^]]*\]', "", text) if text.lstrip().startswith("=") else ""
    try:
        return _Parser(text, names or {}, decimal_comma=";" in bare).program()
    except FormulaSyntaxError:
        if re.search(r"\d,\d", bare) and "." not in bare:
            with suppress(FormulaSyntaxError, RecursionError):
                return _Parser(text, names or {}, decimal_comma=True).program()
        raise
    except RecursionError:
        raise FormulaFitError(f"{_TOO_DEEP}.") from None


def parse_definition(text: str) -> Definition:
    """Read an operator such as `sigmoid(x) = 1/(1+exp(-x))`."""
    match = re.fullmatch(rf"\s*({NAME})\s*\(\s*({NAME}(?:\s*,\s*{NAME})*)\s*\)\s*=(.*)", text, re.DOTALL)
    if not match:
        raise FormulaFitError(f"Cannot read the operator {text!r}. Write it like `sigmoid(x) = 1/(1+exp(-x))`.")
    parameters = tuple(re.findall(NAME, match[2]))
    formula = parse(match[3]).formula
    if formula.steps or sorted(formula.headers) != sorted(parameters) or IsIn in map(type, formula.nodes()):
        raise FormulaFitError(f"The operator {match[1]} must be one expression in {', '.join(parameters)} alone.")
    return Definition(match[1], parameters, formula.result)


class _Parser:
    def __init__(self, text: str, names: Mapping[str, Node], *, decimal_comma: bool) -> None:
        self.text = text
        self.excel = text.lstrip().startswith("=")
        self.separator = ";" if decimal_comma else ","
        self.tokens = list(tokenize(text, decimal_comma=decimal_comma))
        self.at = 1 if self.excel else 0
        self.depth = 0
        self.names: dict[str, Node] = {"pi": PI, "π": PI, **(_TRUTHS if self.excel else {}), **names}
        self.steps: dict[str, Step] = {}

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.at + ahead, len(self.tokens) - 1)]

    def next(self) -> Token:
        self.at += 1
        return self.tokens[min(self.at, len(self.tokens)) - 1]

    def sees(self, *signs: str, ahead: int = 0) -> bool:
        token = self.peek(ahead)
        return token.kind == "sign" and token.text in signs

    def takes(self, *signs: str) -> str | None:
        return self.next().text if self.sees(*signs) else None

    def error(self, problem: str, token: Token | None = None) -> FormulaSyntaxError:
        return FormulaSyntaxError(problem, self.text, (token or self.peek()).position)

    def close(self, opening: Token) -> None:
        if self.peek().kind == "end":
            raise self.error("This bracket is never closed; add a )", opening)
        if not self.takes(")"):
            self.unexpected()

    def unexpected(self) -> NoReturn:
        if self.sees(")"):
            raise self.error("This ) closes no bracket")
        if self.sees(","):
            raise self.error("A comma does not belong here; write decimals with a point")
        if self.sees(":"):
            raise self.error("A range may stand only in SUM, SUMPRODUCT, PRODUCT, AVERAGE, MIN or MAX")
        if self.sees(*COMPARISONS) or self.peek().text.lower() in ("and", "or"):
            raise self.error("Join tests with and(...) or or(...), as in and(3 < x, x < 5)")
        raise self.error("An operator is missing here; multiply with *, and put a header with spaces in [brackets]")

    def program(self) -> Parsed:
        if self.peek().kind == "end":
            raise FormulaFitError("The formula is empty. Type one such as `A / B^wc`.")
        while True:
            label = None
            if not self.excel and self.peek().kind in ("name", "header") and self.sees("=", ahead=1):
                label = self.next()
                self.next()
            node = self.expression()
            separated = not self.excel and self.takes(";")
            if self.peek().kind == "end":
                return Parsed(Formula(node, tuple(self.steps.values())), label.text if label else None)
            if not separated and not self.starts_line():
                self.unexpected()
            if label is None or (label.kind != "name" and not ("/" in label.text and STEP_NAME.fullmatch(label.text))):
                raise self.error("Only the last part may go without a plain name, as in `a = ...; b = ...; a + b`")
            if label.text in self.steps:
                raise self.error(f"{label.text} is defined twice", label)
            self.steps[label.text] = Step(label.text, node)

    def starts_line(self) -> bool:
        return "\n" in self.text[self.tokens[self.at - 1].position : self.peek().position]

    def expression(self) -> Node:
        start = self.peek()
        left = self.sum()
        if isinstance(left, Var) and self.peek().kind == "name" and self.peek().text == "in":
            self.next()
            return IsIn(left.header, self.levels())
        op = self.takes("=", *COMPARISONS)
        if op is None:
            return left
        op = "==" if op == "=" else op
        if self.peek().kind != "text":
            return Compare(cast(Comparison, op), left, _as_threshold(self.sum()))
        if not isinstance(left, Var) or op not in ("==", "!="):
            raise self.error('Text can only be compared with a column, as in shape == "round"', start)
        test = IsIn(left.header, (self.next().text,))
        return test if op == "==" else Compare("==", test, ZERO)

    def levels(self) -> tuple[str, ...]:
        opening, found = self.peek(), list[str]()
        while self.takes(self.separator if found else "(") and self.peek().kind == "text":
            found.append(self.next().text)
        if not found:
            raise self.error('List the categories in quotes, as in shape in ("round", "square")')
        self.close(opening)
        return tuple(found)

    def sum(self) -> Node:
        terms = [Term(ONE, self.product())]
        while sign := self.takes("+", "-"):
            terms.append(Term(ONE if sign == "+" else MINUS_ONE, self.product()))
        return total(terms) if len(terms) > 1 else terms[0].product()

    def product(self) -> Node:
        node, divided = self.signed(), False
        for _ in range(MAX_DEPTH):
            sign = self.takes("*", "/")
            if sign is None and not self.implies_product():
                return node
            if sign is None and divided:
                raise self.error("It is not clear whether this belongs to the divisor; add * or brackets")
            if sign is None and self.text[self.peek().position] == "[" and re.search("[-+]", self.peek().text):
                raise self.error("Square brackets hold a header; group with round ones, or add * before a header")
            divided = sign == "/"
            node = call("div" if divided else "mul", node, self.signed())
        raise self.error(_TOO_DEEP)

    def implies_product(self) -> bool:
        """As in `2.5W`, `2(x + 1)` and `(a + b)(a - b)`."""
        before = self.tokens[self.at - 1]
        closed = before.kind in ("number", "superscript") or before[:2] == ("sign", ")")
        opens = self.peek().kind in ("name", "header") or self.sees("(", "√")
        return closed and opens and not self.excel and not self.starts_line()

    def signed(self) -> Node:
        self.depth += 1
        if self.depth > 2 * MAX_DEPTH:
            raise self.error(_TOO_DEEP)
        if self.excel:
            node = self.excel_operand()
            while self.takes("^"):
                node = node ** self.excel_operand()
        elif sign := self.takes("-", "+"):
            node = _negative(self.signed()) if sign == "-" else self.signed()
        else:
            node = self.atom()
            if self.peek().kind == "superscript":
                node = node ** float(self.next().text)
            elif self.takes("^"):
                node = node ** self.signed()
        self.depth -= 1
        return node

    def excel_operand(self) -> Node:
        if sign := self.takes("-", "+"):
            return _negative(self.excel_operand()) if sign == "-" else self.excel_operand()
        node = self.atom()
        return node / 100 if self.takes("%") else node

    def atom(self) -> Node:
        token = self.next()
        match token.kind, token.text:
            case "number", digits:
                if float(digits) > LARGEST:
                    raise self.error(f"This number is over the limit of {LARGEST}", token)
                return Const(float(digits))
            case "header", header if header.strip():
                return Ref(header) if "/" in header and header in self.steps else Var(header)
            case "name", _ if self.sees("(") and not self.starts_line():
                return self.function(token)
            case "name", name if name.lower() in SPELLINGS and self.sees_power_of_function():
                self.takes("^")
                exponent = self.atom() if self.peek().kind == "number" else Const(float(self.next().text))
                return self.function(token) ** exponent
            case "name", name:
                return self.named(name)
            case "sign", "√":
                bracketed, node = self.sees("("), self.atom()
                if not bracketed and (self.implies_product() or self.peek().kind == "superscript"):
                    raise self.error("It is not clear whether this is under the root; add * or brackets")
                return call("sqrt", node)
            case "sign", "(":
                node = self.expression()
                self.close(token)
                return node
        where = "The formula ends too soon; it needs" if token.kind == "end" else "This place needs"
        raise self.error(f"{where} a number, a name or a bracket", token)

    def named(self, name: str) -> Node:
        return Ref(name) if name in self.steps else self.names.get(name, Var(name))

    def sees_power_of_function(self) -> bool:
        """As in `ln²(W)` and `sin^2(x)`."""
        ahead = int(self.sees("^"))
        power = self.peek(ahead)
        if power.kind != ("number" if ahead else "superscript") or not self.sees("(", ahead=ahead + 1):
            return False
        if power.text.startswith("-"):
            raise self.error("This could mean the inverse function or 1 over it; write it out", power)
        return True

    def argument(self, ranges: bool) -> list[Node]:
        """One value, or the cells of a range."""
        if not (ranges and self.excel and self.sees(":", ahead=1)):
            return [self.expression()]
        first, _, last = self.next(), self.next(), self.next()
        if not (cells := cells_between(first.text, last.text)):
            raise self.error("A range must be cells along one row, such as A2:C2", first)
        return [self.named(cell) for cell in cells]

    def function(self, name: Token) -> Node:
        spelling = SPELLINGS.get(name.text.lower())
        if spelling is None:
            known = ", ".join([*FUNCTIONS, "if"])
            raise self.error(f"{name.text} is not a function; multiply with *, or use one of {known}", name)
        opening = self.next()
        groups = [] if self.sees(")") else [self.argument(spelling.ranges)]
        while self.takes(self.separator):
            groups.append(self.argument(spelling.ranges))
        self.close(opening)
        args = [node for group in groups for node in group]
        if not spelling.fewest <= len(args) <= spelling.most:
            wanted = spelling.fewest if spelling.fewest == spelling.most else f"{spelling.fewest} to {spelling.most}"
            raise self.error(f"{name.text} takes {wanted} value(s), not {len(args)}", name)
        if name.text.lower() == "log" and len(args) == 1 and not self.excel:
            raise self.error("log could mean either base; write ln or log10", name)
        if spelling.build is sum_of_products and len(set(map(len, groups))) > 1:
            raise self.error(f"The ranges in {name.text} must be of one length", name)
        return spelling.build(*(groups if spelling.build is sum_of_products else args))


def _negative(node: Node) -> Node:
    return Const(-node.value) if isinstance(node, Const) and node.name is None else -node


def _as_threshold(node: Node) -> Node:
    return Const(node.value, "threshold") if isinstance(node, Const) and node.name is None else node
