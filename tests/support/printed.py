"""The LaTeX and Python exports, used as their readers would use them.

`read_latex` works the printed equations and tables row by row with a calculator's arithmetic. It shares no
code with the exporter or with `evaluate`, but for the spelling of a category's levels.
"""

import math
import operator
import re
import subprocess
import types
from functools import cache

import numpy as np

from formulafit.core.formula.latex.text import escape, math_text


def import_python(source):
    module = types.ModuleType("exported")
    exec(compile(source, "model.py", "exec"), module.__dict__)  # noqa: S102
    return module


def run_python(source, values):
    """The exported module's predictions for arrays by header."""
    module = import_python(source)
    predicted = module.predict(**{name: values[column.header] for name, column in module.INPUTS.items()})
    return np.broadcast_to(predicted, len(next(iter(values.values()))))


def compile_latex(tex, folder, passes=1):
    """Run pdflatex in `folder`, and give its log. The PDF is `folder/model.pdf`."""
    (folder / "model.tex").write_text(tex, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "model.tex"]
    for _ in range(passes):
        run = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    log = (folder / "model.log").read_text(encoding="latin-1")
    assert run.returncode == 0, log[-2500:]
    return log


def read_latex(tex, model, values):
    """What a reader of the LaTeX export computes for arrays by header."""
    tables = {name: _rows(body) for name, body in re.findall(_TABLE, tex, re.DOTALL)}
    target, *symbols = [row[0].strip("$") for row in tables["symbols"][1:]]
    headers = dict(zip(symbols, [column.header for column in model.used], strict=False))
    definitions = {}
    for display in re.findall(r"\\begin\{align\}\n(.*?)\n\\end\{align\}", tex, re.DOTALL):
        joined = re.sub(r" \\label\{.*?\}", "", display).replace(" \\notag \\\\\n  &\\quad", "")
        definitions |= dict(line.removesuffix(r" \\").split(" &= ", 1) for line in joined.split("\n"))
    definitions |= {row[0].strip("$"): row[1].strip("$") for row in tables.get("constants", [])[1:]}
    sets, members = {}, []
    for row in tables["symbols"][1 + len(headers) + 1 :]:
        members = sets.setdefault(row[0].strip("$"), []) if row[0] else members
        members += [rf"\text{{{level}}}" for level in re.sub(r"\\allowbreak{}|\\-", "", row[-1]).split("; ")]
    definitions |= {name: r"\{" + ",".join(members) + r"\}" for name, members in sets.items()}
    for name, (heading, *rows) in tables.items():
        if name.startswith("rules"):
            cases = (f"{row[2].strip('$')} & \\text{{if }} {row[1].replace('$', '')}" for row in rows)
            definitions[heading[2].strip("$")] = r"\begin{only} " + r" \\ ".join(cases) + r" \end{only}"
    for row in tables.get("coefficients", []):
        if row[0] == "Term":
            names = [cell.strip("$") for cell in row[1:] if cell]
            definitions |= dict.fromkeys(names, "0")
            continue
        term = "1" if row[0] == "Constant" else row[0].strip("$")
        for name, cell in zip(names, row[1:], strict=False):
            definitions[name] += "" if cell == r"\textendash{}" else rf" + ({cell.strip('$')}) \cdot {term}"
    return _worked(definitions, target, headers, values, lambda level: rf"\text{{{escape(level)}}}")


def read_equations(equations, symbols, values, *, unicode):
    """The same for a list of equations. `symbols` gives the header of each input's LaTeX symbol."""
    definitions = {equation.name: " ".join(equation.lines) for equation in equations}
    return _worked(definitions, equations[0].name, symbols, values, lambda v: math_text(v, unicode=unicode))


_TABLE = r"\\caption[^\n]*\\label\{[^\n]*:(\w+)\}[^\n]*\n(.*?)\n\\end(?:\{table\}|group)"


def _rows(body):
    """A table's rows. One that was cut to the page is put together again."""
    whole = []
    for part in re.split(r"\\end\{(?:tabular|longtable)\}$", body, flags=re.MULTILINE):
        part = re.sub(r"\\endfirsthead.*?\\endfoot", "", part, flags=re.DOTALL).replace(r"\raggedright\hspace{0pt}", "")
        lines = re.findall(r"^(.*) (?:\\\\|\\tabularnewline)$", part, re.MULTILINE)
        rows = [[re.sub(r"\$\{([^$]*)\}\$", r"$\1$", cell.strip()) for cell in line.split(" & ")] for line in lines]
        whole = [row + more[1:] for row, more in zip(whole, rows, strict=True)] if whole and rows else whole or rows
    return whole


def _worked(definitions, target, headers, values, spell):
    assert not definitions.keys() & headers.keys(), "one symbol has two meanings"
    for number, ratio in enumerate([symbol for symbol in headers if "/" in symbol]):
        # The table of symbols says that it is one quantity.
        headers = {symbol.replace(ratio, f"R_{{{number}}}"): header for symbol, header in headers.items()}
        definitions = {name: text.replace(ratio, f"R_{{{number}}}") for name, text in definitions.items()}
    parsed = {name: _Reader(text).whole() for name, text in definitions.items()}
    results = []
    for row in range(len(next(iter(values.values())))):
        given = {symbol: values[header][row] for symbol, header in headers.items()}

        @cache
        def look_up(name, given=given):
            if name in parsed:
                return parsed[name](look_up)
            if name == r"\pi" and name not in given:
                return math.pi
            if name not in given and name.startswith((r"\text", r"\mathrm")):
                return name
            return spell(given[name]) if isinstance(given[name], str) else float(given[name])

        try:
            blank = any(value is None or value != value for value in given.values())
            results.append(math.nan if blank else look_up(target))
        except (ArithmeticError, ValueError):
            results.append(math.nan)
    return np.array(results, dtype=float)


def _power(base, exponent):
    if base == exponent == 0:
        raise ValueError
    return math.pow(base, exponent)


def _angle(function):
    return lambda x: function(x if abs(x) < 2**27 else math.inf)


_FUNCTIONS = {
    r"\ln": math.log,
    r"\log_{10}": math.log10,
    r"\exp": math.exp,
    r"\tanh": math.tanh,
    r"\sin": _angle(math.sin),
    r"\cos": _angle(math.cos),
    r"\tan": _angle(math.tan),
    r"\arcsin": math.asin,
    r"\arccos": math.acos,
    r"\arctan": math.atan,
    r"\min": min,
    r"\max": max,
}
_RELATIONS = {
    r"\le": operator.le,
    "<": operator.lt,
    r"\ge": operator.ge,
    ">": operator.gt,
    "=": operator.eq,
    r"\ne": operator.ne,
    r"\in": lambda level, levels: level in levels,
    r"\notin": lambda level, levels: level not in levels,
}
_PRODUCTS = {r"\cdot": operator.mul, r"\times": operator.mul, r"\,": operator.mul, "/": operator.truediv}
_GROUP = r"\{(?:\\.|[^\\{}])*\}"
for _ in range(5):
    _GROUP = rf"\{{(?:\\.|[^\\{{}}]|{_GROUP})*+\}}"
_TOKEN = re.compile(
    r"\d+(?:\.\d+)?(?: \\times 10\^\{-?\d+\})?|\\sum_\{k=1\}\^\{\d+\}|\\sqrt\[3\]"
    r"|\\(?:left|right).|\\(?:begin|end)\{\w+\}"
    rf"|(?:\\(?:text|mathrm){_GROUP}|\\[A-Za-z]+|[A-Za-z])(?:_{_GROUP})?|\\.|\S"
)


def _apply(function, *operands):
    def value(look_up):
        result = function(*[operand(look_up) for operand in operands])
        if isinstance(result, float) and not math.isfinite(result):
            raise OverflowError
        return result

    return value


class _Reader:
    """Mathematics as it is taught, read into functions of `look_up`, which gives a symbol's value."""

    def __init__(self, text):
        text = re.sub(r"\\(?:left|right|bigg?[lr])([][()])", r"\1", text)
        self.tokens = [None, *reversed(_TOKEN.findall(text))]

    def takes(self, *tokens):
        return self.tokens.pop() if self.tokens[-1] in tokens else None

    def closed(self, value, closing):
        assert self.takes(closing), f"expected {closing} before {self.tokens[::-1][:10]}"
        return value

    def whole(self):
        value = self.sum()
        assert self.tokens == [None], self.tokens[::-1][:10]
        return value

    def listed(self, read):
        items = [read()]
        while self.takes(","):
            self.takes(r"\,", r"\;")
            items.append(read())
        return items

    def condition(self):
        left, links = self.sum(), []
        while sign := self.takes(*_RELATIONS):
            links.append(_apply(_RELATIONS[sign], left, left := self.sum()))
        assert links
        return lambda look_up: all(link(look_up) for link in links)

    def sum(self):
        value = _apply(operator.neg, self.product()) if self.takes("-") else self.product()
        while sign := self.takes("+", "-"):
            value = _apply(operator.add if sign == "+" else operator.sub, value, self.product())
        return value

    def product(self):
        value = self.power()
        while sign := self.takes(*_PRODUCTS):
            value = _apply(_PRODUCTS[sign], value, self.power())
        return value

    def power(self):
        base = self.atom()
        return _apply(_power, base, self.group()) if self.takes("^") else base

    def group(self):
        self.closed(None, "{")
        return self.closed(self.sum(), "}")

    def atom(self):
        token = self.tokens.pop()
        if token[0].isdigit():
            number = float(token.replace(r" \times 10^{", "e").rstrip("}"))
            assert number < math.inf and (" " not in token or self.tokens[-1] != "^")
            return lambda look_up: number
        if token in _FUNCTIONS:
            self.closed(None, "(")
            return _apply(_FUNCTIONS[token], *self.closed(self.listed(self.sum), ")"))
        if token.startswith(r"\sum"):
            name, count = self.tokens.pop(), int(token[12:-1])
            return lambda look_up: sum(look_up(name.replace("_{k}", f"_{{{k + 1}}}")) for k in range(count))
        match token:
            case "(":
                return self.closed(self.sum(), ")")
            case "[":
                return _apply(float, self.closed(self.condition(), "]"))
            case r"\left|":
                return _apply(abs, self.closed(self.sum(), r"\right|"))
            case r"\{":
                return _apply(lambda *levels: levels, *self.closed(self.listed(self.atom), r"\}"))
            case r"\frac":
                return _apply(operator.truediv, self.group(), self.group())
            case r"\sqrt" | r"\sqrt[3]":
                return _apply(math.sqrt if token == r"\sqrt" else math.cbrt, self.group())
            case r"\begin{cases}" | r"\begin{only}":
                return self.cases(token)
        return lambda look_up: look_up(token)

    def cases(self, opening):
        """A row that says neither `else` nor `otherwise` must be the only one that holds."""
        rows = []
        while not rows or self.takes("\\\\"):
            value = self.closed(self.sum(), "&")
            word = self.tokens.pop()
            assert word in (r"\text{if }", r"\text{else if }", r"\text{otherwise}")
            rows.append((value, word, [] if "otherwise" in word else self.listed(self.condition)))
        self.closed(None, opening.replace("begin", "end"))

        def chosen(look_up):
            held = (value for value, _, tests in rows if all(test(look_up) for test in tests))
            if all(word == r"\text{if }" for _, word, _ in rows):
                values = list(held)
                assert len(values) == 1, f"{len(values)} rules hold"
                return values[0](look_up)
            return next(held)(look_up)

        return chosen
