"""The statistics of a least-squares model, as the tables that every interface shows."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from formulafit.core.formula import IsIn, Node, Ref, Var
from formulafit.core.formula.leaves import coefficients
from formulafit.core.formula.terms import effect, factors, terms_of
from formulafit.core.formula.text import TextPrinter
from formulafit.core.model import Model
from formulafit.core.scoring.regression import Estimate, Regression, Source, f_test
from formulafit.core.wording import symbols
from formulafit.core.wording.numbers import Number, count, digits, exact, fixed, whole
from formulafit.core.wording.tabular import Cell, Phrase, Table, Tables, phrase

BY_MIX = "p by mix"
AT_ZERO = "The test of a main effect here is of its slope where the inputs are 0: judge it in coded units."
_LEVEL = 0.05


class Statistics:
    """`typeset` names the terms for a page; otherwise they read as in the formula's text."""

    def __init__(self, model: Model, found: Regression, *, typeset: bool = False) -> None:
        self._model, self._found, self._typeset = model, found, typeset
        self._terms = terms_of(model.formula)
        self._printer = TextPrinter(model.formula, model.symbols)
        self._by_mix = found.model.p_by_mix is not None
        self.is_surface = any(len(factors(term)) > 1 for term in self._terms)
        self.notes = found.notes

    @classmethod
    def of(cls, model: Model, *, typeset: bool = False) -> "Statistics | None":
        return cls(model, found, typeset=typeset) if (found := model.regression) else None

    @property
    def tables(self) -> list[Table]:
        return [table for table in (self.fit, self.variance, self.coefficients, self.coded, self.coding) if table]

    def sheet(self, title: str = "ANOVA") -> Tables:
        """The tables for a worksheet, with the verdict and the notes above the first."""
        first, *others = self.tables
        summary = [*first.summary, self.verdict, *self.notes]
        return Tables(title, [replace(first, summary=summary), *others])

    @property
    def verdict(self) -> str:
        found = self._found
        if not found.residual.squares:
            return "The terms fit these rows exactly, so no scatter is left to test them against."
        text = f"Adjusted R² is {fixed(found.adjusted_r2)} and predicted R² {fixed(found.predicted_r2)}."
        if found.press is None:
            text = f"Adjusted R² is {fixed(found.adjusted_r2)}. There is no predicted R²: one row alone decides a term."
        ratio, p = f_test(found.model, found.residual)
        text += f" The model has F = {digits(ratio)} ({_said(p)})."
        if not found.pure.freedom:
            return f"{text} No rows repeat the same inputs, so lack of fit cannot be tested."
        if not found.lack_of_fit or not found.pure.squares:
            cause = "the repeated rows are copies" if found.lack_of_fit else "there is a coefficient for each setting"
            return f"{text} Lack of fit cannot be tested: {cause}."
        p = f_test(found.lack_of_fit, found.pure)[1]
        if p < _LEVEL:
            text += f" Its lack of fit is significant ({_said(p)}): it misses by more than replicates differ."
            return text + " Any model would, if those are specimens of one batch." * self._by_mix
        return f"{text} Its lack of fit is not significant ({_said(p)})."

    @property
    def fit(self) -> Table:
        found, rows = self._found, self._found.total.freedom + 1
        noise = found.deviation * math.sqrt(len(found.actual) / rows)
        cells: dict[Cell, Cell] = {
            "Rows": count(rows),
            "R²": fixed(found.r2, 4),
            "Adjusted R²": fixed(found.adjusted_r2, 4),
            "Predicted R²": fixed(found.predicted_r2, 4),
            "Residual SD": digits(found.deviation),
            "Mean": digits(found.mean),
            "CV (%)": fixed(100 * found.deviation / found.mean if found.mean > 0 else math.nan, 2),
            "PRESS": digits(math.nan if found.press is None else found.press),
            "Adequate precision": fixed(found.span / noise, 1),
        }
        caption = "The fit by least squares. Predicted R² is from leaving out one row at a time."
        return Table("Regression", [caption], list(cells), [list(cells.values())])

    @property
    def variance(self) -> Table:
        """The model, then each effect, then the residual and its parts, and the total."""
        found = self._found

        def row(name: Cell, source: Source, error: Source | None = None) -> list[Cell]:
            cells: list[Cell] = [name, digits(source.squares), count(source.freedom), digits(source.mean)]
            if error:
                ratio, p = f_test(source, error)
                cells += [digits(ratio), _p(p), *([] if source.p_by_mix is None else [_p(source.p_by_mix)])]
            return cells

        effects = zip(dict.fromkeys(map(effect, self._terms)), found.effects, strict=False)
        rows = [row("Model", found.model, found.residual)]
        rows += [row(self._name(term), source, found.residual) for term, source in effects]
        rows.append(row("Residual", found.residual))
        strong = [0, len(rows) - 1]
        if found.lack_of_fit:
            rows += [row("Lack of fit", found.lack_of_fit, found.pure), row("Pure error", found.pure)]
        rows.append(row("Total", found.total)[:3])
        caption = "Analysis of variance. Each term is tested as the last to enter (type III)"
        caption += ", in coded units." if self.is_surface and found.coded else "."
        columns = ["Source", "Sum of squares", "df", "Mean square", "F", "p", *[BY_MIX] * self._by_mix]
        return Table("Analysis of variance", [caption], columns, rows, [*strong, len(rows) - 1])

    @property
    def coefficients(self) -> Table:
        """The formula's own, with any that least squares would put in their place."""
        found, weights = self._found, coefficients(self._model.formula.result)
        columns, rows = self._tests(found.actual, "Least squares")
        for row, term in zip(rows, [*self._terms, None], strict=False):
            row[1 : 1 if found.departs else 2] = [whole(weights.get(term, 0.0))]
        columns[1 : 1 if found.departs else 2] = ["Coefficient"]
        caption = ["The coefficients in the table's units."]
        caption += ["The tests are of those that least squares gives on these rows."] * found.departs
        caption += [AT_ZERO] * (self.is_surface and bool(found.coded))
        return Table("Coefficients", caption, columns, rows)

    @property
    def coded(self) -> Table | None:
        if not (self._found.coded and self._found.codings):
            return None
        columns, rows = self._tests(self._found.coded, "Coefficient")
        for row, estimate in zip(rows, self._found.coded, strict=False):
            row.append(estimate.inflation and fixed(estimate.inflation, 2))
        caption = ["The coefficients in coded units, with their variance inflation factors."]
        if any(isinstance(factor, IsIn) for term in self._terms for factor in factors(term)):
            caption.append("A level's term is 1 or 0, less 1/k for a category of k levels.")
        return Table("Coded coefficients", caption, [*columns, "VIF"], rows)

    @property
    def coding(self) -> Table | None:
        rows: list[list[Cell]] = [
            [self._name(c.factor, unit=True), exact(c.low), exact((c.low + c.high) / 2), exact(c.high)]
            for c in self._found.codings
        ]
        caption = "The values that are −1, 0 and +1 in coded units."
        return Table("Coded units", [caption], ["Input", "−1", "0", "+1"], rows) if self.coded else None

    def _tests(self, estimates: Sequence[Estimate], heading: str) -> tuple[list[Cell], list[list[Cell]]]:
        from scipy.special import stdtr, stdtrit

        freedom, rows = self._found.residual.freedom, []
        for name, estimate in zip([*map(self._name, self._terms), "intercept"], estimates, strict=False):
            value, error = estimate.value, estimate.spread * self._found.deviation
            t, margin = value / error, error * float(stdtrit(freedom, 1 - _LEVEL / 2))
            row: list[Cell] = [name, digits(value), digits(error), fixed(t, 2), _p(2 * float(stdtr(freedom, -abs(t))))]
            limits = [digits(value - margin), digits(value + margin)]
            rows.append([*row, *(limits if estimate.p_by_mix is None else [_p(estimate.p_by_mix)])])
        # Where the rows of a mix share their error, the limits would be too narrow.
        last = [BY_MIX] if self._by_mix else ["Lower 95%", "Upper 95%"]
        return ["Term", heading, "Standard error", "t", "p", *last], rows

    def _name(self, term: Node, *, unit: bool = False) -> Cell:
        if not self._typeset:
            return self._printer(term)
        parts: list[str | Phrase] = []
        for factor, power in (powers := Counter(factors(term))).items():
            name = self._factor(factor, unit)
            if powers.total() > 1 and any(sign in str(name) for sign in "/="):
                name = phrase("(", name, ")")
            parts += [" × " * bool(parts), name, {1: "", 2: "²", 3: "³"}.get(power, f"^{power}")]
        return phrase(*parts)

    def _factor(self, factor: Node, unit: bool) -> Phrase:
        columns = {column.header: column for column in self._model.inputs}
        match factor:
            case Var(header) if header in columns:
                return (symbols.labelled if unit else symbols.symbol)(columns[header])
            case IsIn(header, levels):
                return phrase(symbols.symbol(columns[header]), f" = {', '.join(levels)}")
            case Ref(name):
                return symbols.typeset(name)
        return phrase(self._printer(factor))


def _p(p: float) -> Number:
    return digits(p, 2) if p < 1e-4 else fixed(p, 4)


def _said(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {_p(p)}"
