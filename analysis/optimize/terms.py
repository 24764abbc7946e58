"""A problem's aim and constraints as formulas in the inputs and in what the models say."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from formulafit.analysis.optimize.inputs import Inputs
from formulafit.analysis.optimize.problem import Problem, key_of
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Const, Formula, Node, Term, Var, parse, total
from formulafit.core.formula.naming import error_at_name, named_column, substituted, with_levels
from formulafit.core.formula.tokens import NAME, FormulaSyntaxError, tokenize
from formulafit.core.model import Model

_CHOSEN = re.compile(rf"\b(lower|upper|predicted)\(\s*({NAME})\s*\)")
_COMPARISONS = ("<=", "<", ">=", ">", "==", "=")


def output(kind: str, model: str) -> str:
    """The key of a model's "predicted", "lower", "upper" or "distance"; "cautious" awaits a choice among them.

    "banded" is a prediction that is checked on both sides against the folds and the real results.
    """
    return f"\0{kind} {model}"


def outputs_in(formula: Formula) -> list[tuple[str, str]]:
    """The kind and the model of each output that `formula` uses."""
    return [(kind, model) for key in formula.headers if key[0] == "\0" for kind, model in [key[1:].split(" ", 1)]]


@dataclass(frozen=True)
class Limit:
    """`slack` is 0 or more where the limit holds, or just 0 if it is `exact`. `subject` is the side worth showing.

    A `nominal` limit is for the batch weights as written; any other holds throughout their tolerance.
    A `ceiling` limits its subject from above.
    """

    label: str
    slack: Formula
    subject: Formula
    exact: bool = False
    two_sided: bool = False
    nominal: bool = False
    ceiling: bool = False


class Vocabulary:
    """What the names in a problem's formulas mean. `quantities` are its totals and definitions."""

    def __init__(self, problem: Problem, inputs: Inputs, models: Mapping[str, Model]) -> None:
        self.inputs, self.models = inputs, models
        self.quantities: dict[str, Formula] = {}
        self.mentioned: set[str] = set()
        for name in models:
            if inputs.find(name):
                raise FormulaFitError(f"{name} names both a model and an input. Give the model another name.")
        for name, amounts in problem.totals.items():
            terms = [Term(Const(amount), Var(inputs.require(key).header)) for key, amount in amounts.items()]
            if len({term.factor for term in terms}) < len(terms):
                raise FormulaFitError(f"An input has two entries under {name}, by different names. Keep one.")
            self._define(name, with_levels(Formula(total(terms)), inputs.box.columns))
        for name, text in problem.definitions.items():
            self._define(name, self.formula(text))

    def formula(self, text: str, start: int = 0, end: int | None = None) -> Formula:
        """The expression in a part of `text`. An error points into the whole of it."""
        # `lower(x)` becomes one name of the same length, as the parser knows no such function.
        marked = _CHOSEN.sub(lambda found: f"{found[1]}ǀ{found[2]}".ljust(len(found[0])), text)
        try:
            formula = parse(" " * start + marked[start:end] if text[start:end].strip() else " " * start + ")").formula
        except FormulaSyntaxError as error:
            problem = error.problem if text[start:end].strip() else "A value is missing here"
            raise FormulaSyntaxError(problem, text, min(error.position, len(text))) from None
        if formula.steps:
            raise FormulaFitError(f"{text!r} has several parts. Name them under define, one each.")
        meanings = {name: self._meaning(name, text) for name in formula.headers}
        return with_levels(substituted(formula, meanings), self.inputs.box.columns)

    def limits(self, text: str) -> list[Limit]:
        """One limit for each comparison in the likes of `5 <= slump <= 20`."""
        signs, depth = [], 0
        for token in tokenize(text):
            if not depth and (token.kind == "text" or token[:2] == ("name", "in")):
                test = self.formula(text)
                return [Limit(text, Formula(test.result - 0.5), test)]
            depth += (token[:2] == ("sign", "(")) - (token[:2] == ("sign", ")"))
            if token.kind == "sign" and token.text in _COMPARISONS and not depth:
                width = 1 if text[token.position] in "≤≥" else len(token.text)
                signs.append((token.text, token.position, token.position + width))
        if not signs:
            self.formula(text)
            raise FormulaFitError(f"The constraint {text!r} has no comparison. Write it with <=, >= or ==.")
        spans = list(
            zip([0, *(end for _, _, end in signs)], [*(start for _, start, _ in signs), len(text)], strict=True)
        )
        sides = [(self.formula(text, *span), span) for span in spans]
        limits = []
        for (sign, _, _), ((left, (start, _)), (right, (_, end))) in zip(signs, pairwise(sides), strict=True):
            more, less = (right, left) if "<" in sign else (left, right)
            slack, subject = Formula(more.result - less.result), left if left.headers else right
            exact = sign[0] == "="
            limits.append(Limit(text[start:end].strip(), slack, subject, exact, len(signs) > 1, exact, subject is less))
        return limits

    def _define(self, name: str, formula: Formula) -> None:
        if self.inputs.find(name) or self._model(name) or key_of(name) in map(key_of, self.quantities):
            raise FormulaFitError(f"{name} already names an input, a model or a total. Choose another name.")
        self.quantities[name] = formula

    def _model(self, name: str) -> str | None:
        exact = [known for known in self.models if known == name]
        alike = [k for k, m in self.models.items() if key_of(k) == key_of(name) or named_column(name, [m.target])]
        return next(iter(exact + alike), None)

    def _meaning(self, name: str, text: str) -> Node:
        kind, _, bare = name.rpartition("ǀ")
        if not kind:
            for known, formula in self.quantities.items():
                if key_of(known) == key_of(name):
                    return formula.result
            if column := self.inputs.find(name):
                self.mentioned.add(column.header)
                return Var(column.header)
        if model := self._model(bare):
            return Var(output(kind or "cautious", model))
        names = self.models if kind else [*(c.symbol for c in self.inputs.box.columns), *self.models, *self.quantities]
        what = "a model" if kind else "an input, a model or a defined name"
        raise error_at_name(f"{bare} is not {what}; choose from {', '.join(names)}", bare, text)
