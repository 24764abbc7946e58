"""A calibration for design: its result, tables, warnings and document."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from formulafit.analysis.safety import CHARACTERISTIC, DESIGN, LEVELS, SIGNIFICANCE, Tests
from formulafit.core.formula.latex import Equation, make_layout
from formulafit.core.formula.latex.legend import symbol_table
from formulafit.core.model import Model
from formulafit.core.scoring.metrics import score
from formulafit.core.wording import symbols
from formulafit.core.wording.account import method
from formulafit.core.wording.messages import some, spell
from formulafit.core.wording.numbers import count, digits, fixed, whole
from formulafit.core.wording.ratios import ratio_table
from formulafit.core.wording.tabular import Cell, Symbol, Table, maths, phrase
from formulafit.reports.blocks import TEXT_WIDTH, Block, Bullets, Equations, Figure, Heading, text
from formulafit.reports.comparison import probability
from formulafit.reports.figures import ratios as figures
from formulafit.reports.figures.options import FigureOptions
from formulafit.reports.figures.style import MOST_PANELS
from formulafit.reports.formulas import equation_blocks
from formulafit.reports.printing import Document

# b is out of step with the typical test beyond this share.
_APART = 0.05
# With fewer mixes than this to a test, the tests are repeats.
_REPEATED = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class Safety:
    """`characteristic` and `design` are `model` times a factor.

    By header, `variation` has the inputs' coefficients of variation and `parts` what each adds to `v_rt`. `how` says
    where the tests' predictions come from, and `doubts` why some may not be unseen.
    """

    model: Model
    tests: Tests
    variation: Mapping[str, float]
    parts: Mapping[str, float]
    how: str
    notes: tuple[str, ...]
    doubts: tuple[str, ...]
    characteristic: Model
    design: Model

    @property
    def b(self) -> float:
        """The least-squares slope of measured on predicted, through the origin."""
        return self.tests.b

    @property
    def v_delta(self) -> float:
        """The coefficient of variation of the errors."""
        return self.tests.v_delta

    @property
    def v_rt(self) -> float:
        """The coefficient of variation that the inputs' own scatter gives the formula."""
        return self.tests.v_rt

    @property
    def characteristic_factor(self) -> float:
        return self.tests.factor(CHARACTERISTIC)

    @property
    def design_factor(self) -> float:
        return self.tests.factor(DESIGN)

    @property
    def gamma(self) -> float:
        """The partial factor: the characteristic value over the design value."""
        return self.characteristic_factor / self.design_factor

    @property
    def below(self) -> dict[str, float]:
        """The share of the tests that fall below the "characteristic" and the "design" value."""
        return {level.name: self.tests.below(level) / len(self.tests.data) for level in LEVELS}

    @property
    def warnings(self) -> list[str]:
        """Where the tests go against what the method assumes."""
        return [*self.doubts, *_departures(self)]

    @property
    def tables(self) -> list[Table]:
        """The factors, and the figures that they come from."""
        return [_values(self), _steps(self)]

    @property
    def remarks(self) -> Table:
        """The warnings and the notes, for a worksheet."""
        return Table("Notes", [*self.warnings, *map(spell, self.notes)], (), ())

    def __repr__(self) -> str:
        factors = f"{self.characteristic_factor:g} characteristic, {self.design_factor:g} design"
        return f"<Safety of {self.model.target.symbol}: b {self.b:.4g}, V_δ {self.v_delta:.3g}; factors {factors}>"


def _values(found: Safety) -> Table:
    tests = found.tests
    rows: list[list[Cell]] = [
        [
            level.name.capitalize(),
            whole(tests.factor(level)),
            fixed(level.k_infinite, 2),
            fixed(tests.k_n(level), 2),
            count(tests.below(level)),
            fixed(100 * found.below[level.name], 1),
            fixed(100 * (1 - level.probability), 1),
        ]
        for level in LEVELS
    ]
    columns: list[Cell] = ["Value", "Factor", phrase(Symbol("k", "∞")), phrase(Symbol("k", "n"))]
    summary = ["Each value is its factor times the formula, at mean values of the inputs."]
    return Table("Design values", summary, [*columns, "Tests below", "Share (%)", "Aim (%)"], rows)


def _steps(found: Safety) -> Table:
    tests, columns = found.tests, {column.header: column for column in found.model.inputs}
    rows: list[list[Cell]] = [
        [phrase(Symbol("n")), count(len(tests.data)), "tests"],
        [phrase(Symbol("b")), digits(tests.b, 5), "slope of measured on predicted, through the origin"],
        [phrase(Symbol("V", "δ")), fixed(tests.v_delta, 4), "coefficient of variation of the errors"],
        [phrase(Symbol("V", "rt")), fixed(tests.v_rt, 4), "coefficient of variation from the inputs' own scatter"],
    ]
    for header, part in found.parts.items():
        words = phrase("its part from ", symbols.symbol(columns[header]), f", whose own is {found.variation[header]:g}")
        rows.append(["", fixed(part, 4), words])
    rows += [
        [phrase(Symbol("Q")), fixed(tests.q[2], 4), "standard deviation of the resistance's logarithm"],
        [phrase(Symbol("γ", "M")), fixed(found.gamma), "partial factor: characteristic over design value"],
    ]
    return Table("Calibration", ["What the factors come from.", found.how], ["", "Value", "Meaning"], rows)


def _trends(found: Safety) -> Table:
    rows: list[list[Cell]] = [
        [symbols.symbol(t.column) if t.column else "prediction", fixed(t.low), fixed(t.high), probability(t.p_value)]
        for t in found.tests.trends
    ]
    caption = (
        "The median of measured/predicted in the lowest and the highest third of each input; for a category, its least "
        "and greatest among the levels. p is of a rank test for a trend, and allows for the number of inputs."
    )
    strong = [number for number, trend in enumerate(found.tests.trends) if trend.p_value < SIGNIFICANCE]
    return Table("Trends", [caption], ["Along", "Low", "High", "p"], rows, strong)


def _departures(found: Safety) -> Iterator[str]:
    tests = found.tests
    for level in LEVELS:
        if tests.too_many_below(level):
            aim = 100 * (1 - level.probability)
            yield (
                f"{tests.below(level):,} of the {len(tests.data):,} tests fall below the {level.name} value, more than "
                f"chance explains at an aim of {aim:.2g}%. Do not rely on that factor: the tests' own {aim:.2g}% "
                f"fractile of measured/predicted is {np.percentile(tests.data.y / tests.predicted, aim):.3g}."
            )
    if tests.lognormal_p < SIGNIFICANCE:
        skew = float(np.mean((tests.deltas - tests.deltas.mean()) ** 3))
        p_value = "< 0.001" if tests.lognormal_p < 0.001 else f"= {tests.lognormal_p:.3f}"
        tail = "low results, on the unsafe side" if skew < 0 else "high results"
        yield (
            f"The errors are not lognormal, as the method assumes (Shapiro-Wilk, p {p_value}): their "
            f"longer tail is that of {tail}. Judge the factors by the tests that fall below them."
        )
    if trends := sorted((t for t in tests.trends if t.p_value < SIGNIFICANCE), key=lambda t: t.p_value):
        listed = [f"{t.column.symbol if t.column else 'the prediction'} ({t.low:.2f} to {t.high:.2f})" for t in trends]
        yield (
            f"The errors trend with {some(listed, 8)}. In brackets is measured/predicted in the lowest and the highest "
            "third, or among a category's levels. The factors are least safe where it is low."
        )
    if abs(shift := float(tests.deltas.mean())) > _APART:
        yield (
            f"The largest tests dominate b, which is {tests.b:.3g} where the typical measured/predicted is "
            f"{tests.b * math.exp(shift):.3g}. For most tests the factors are too {'high' if shift < 0 else 'low'}."
        )
    if tests.mixes < _REPEATED * len(tests.data):
        yield (
            f"The method takes the {len(tests.data):,} tests as independent, but they are of {tests.mixes:,} mixes or "
            "specimens, so the factors are less certain than it allows for."
        )


def safety_document(found: Safety, options: FigureOptions | None = None, shows_rows: bool = True) -> Document:
    def blocks(*, unicode: bool) -> Iterator[Block]:
        return (block for block in _blocks(found, unicode=unicode) if shows_rows or not isinstance(block, Figure))

    data = found.tests.data
    title = phrase("Design values of ", symbols.in_unit(symbols.described(data.target), data.target))
    return Document(title, blocks, [*data.inputs, data.target], options)


def _blocks(found: Safety, *, unicode: bool) -> Iterator[Block]:
    model, tests = found.model, found.tests
    everything = *model.inputs, model.target
    yield Heading("Equations")
    yield text(symbols.within(" ".join([*method(model), model.conditions_text]).strip(), *everything))
    yield from equation_blocks(model, "the formula", unicode=unicode)
    yield text("The characteristic and the design value, at mean values of the inputs, are")
    yield Equations([_product(found.characteristic, unicode), _product(found.design, unicode)])
    names = make_layout(model.formula, model.symbols, model.target.symbol, TEXT_WIDTH, unicode=unicode).names
    yield symbol_table(model.target, model.used, names)
    yield from found.tables
    yield Heading("Do the assumptions hold?")
    passed = "The tests show no departure from lognormal errors, no trend with an input, and no excess below a value."
    yield Bullets([symbols.within(spell(said), *everything) for said in (*(found.warnings or [passed]), *found.notes)])
    if ratios := ratio_table({"formula": score(tests.data.y, tests.predicted)}, "Measured/predicted in the tests."):
        yield ratios
    caption = (
        "Left: the tests against their predictions, with the mean line and those of both factors. Right: "
        "measured/predicted on lognormal probability paper, where the errors that the method assumes lie on the line."
    )
    marks = [(level.name, tests.factor(level)) for level in LEVELS]
    yield Figure("safety-tests", caption, partial(figures.calibration, tests, marks))
    if tests.trends:
        yield _trends(found)
    columns = sorted(tests.data.inputs, key=lambda column: column.header not in model.formula.headers)[:MOST_PANELS]
    caption = "Measured/predicted against each input. The line joins the medians of equal shares of the tests."
    yield Figure(
        "safety-inputs", caption, partial(figures.against_inputs, tests.data, columns, [("", tests.predicted)], marks)
    )
    yield Heading("Method")
    yield text(
        "With ", maths("n"), " tests, measured ", maths("r_e"), " and predicted ", maths("r_t"), ", and with ",
        maths("s^2"), " the sample variance of ", maths(r"\ln(r_e/(b\,r_t))"), ", the factor on ", maths("r_t"), " is ",
        maths("f"), ":",
    )  # fmt: skip
    yield Equations([Equation(name, (tex,)) for name, tex in _METHOD.items()])
    yield text(
        "Here ", maths("V_X"), " is the coefficient of variation of the input ", maths("X"), ", and ",
        maths(r"V_{rt}^2"), " is averaged over the tests. ", maths("t"), " is Student's quantile, with ", maths("P"),
        " = 0.95 for the characteristic and 0.999 for the design value. ", maths(r"k_\infty"), " = 3.04 is 0.8 times "
        "a reliability index of 3.8.",
    )  # fmt: skip


def _product(model: Model, unicode: bool) -> Equation:
    layout = make_layout(model.formula, model.symbols, model.target.symbol, TEXT_WIDTH, unicode=unicode)
    return layout.equations(layout.names.target, model.formula.result)[0]


_METHOD = {
    "b": r"\sum r_e r_t / \sum r_t^2",
    r"V_\delta^2": r"\exp(s^2) - 1",
    r"V_{rt}^2": r"\sum \left(V_X\,\partial \ln r_t / \partial \ln X\right)^2",
    r"Q_\delta^2": r"\ln(V_\delta^2 + 1)",
    "Q_{rt}^2": r"\ln(V_{rt}^2 + 1)",
    "Q^2": r"\ln(V_\delta^2 + V_{rt}^2 + 1)",
    "k_n": r"t(P, n - 1) \sqrt{1 + 1/n}",
    "f": r"b \exp\left(-k_\infty Q_{rt}^2/Q - k_n Q_\delta^2/Q - Q^2/2\right)",
}
