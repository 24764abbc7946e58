import math

import numpy as np
import pytest
from msgspec.structs import replace

from formulafit.core.formula import Const, Formula, evaluate, parse, to_text
from formulafit.core.formula.constants import Constants
from formulafit.core.formula.exponents import written
from formulafit.core.formula.loss import Loss
from formulafit.core.formula.shortening import Shortening, allowance, with_simple_values

ROWS = 400
VALUES = dict(zip("abc", np.random.default_rng(0).uniform([1, 10, 100], [5, 90, 900], (ROWS, 3)).T, strict=True))


def free(text):
    """The formula with every number but ±1 fitted."""
    return parse(text).formula.rewritten(
        lambda node: replace(node, kind="fitted") if isinstance(node, Const) and abs(node.value) != 1 else node
    )


def shortened(law, start=None, noise=1e-3, loss="relative", share=0.01, seed=1, **more):
    y = evaluate(parse(law).formula, VALUES) * (1 + noise * np.random.default_rng(seed).normal(size=ROWS))
    measure = Loss.named(loss, VALUES, y)
    best = measure.refit(measure.refit(free(start or law)))
    return Shortening(best, measure, allowance(measure, best, share), **more).result(), best, measure


@pytest.mark.parametrize(
    ("law", "start", "expected"),
    [
        ("0.18*cbrt(a*b)*c", "0.2*a^0.3*b^0.3*c^1.02", "0.18*c*cbrt(a*b)"),
        ("3*b^(2/3)/sqrt(a)", "3.1*b^0.7*a^-0.45", "3*b^(2/3)/sqrt(a)"),
        ("7*(b/a)^0.42", "7*b^0.4*a^-0.4", "7*(b/a)^0.42"),
        ("a + 0.25*b", "1.1*a + 0.2*b + 0.001*c + 0.1", "a + 0.25*b"),
        ("2*a^1.5", "2*a^1.4", "2*a^(3/2)"),
        ("2*c*(b/a)^0.42", "2*c/(a/b)^0.4", "2*c*(b/a)^0.42"),
        ("b - (c/400)^2 + 30", "b - 6e-6*c^2 + 30", "b - (c/400)^2 + 30"),
        ("(700/c)^1.8/a", "130000/(a*c^1.8)", "(700/c)^1.8/a"),
        ("exp(12 - 3*a)", "160000*exp(-3*a)", "exp(12 - 3*a)"),
        ("2e-9*exp(-0.6*a)", "2.1e-9*exp(-0.6*a)", "2e-9*exp(-0.6*a)"),
    ],
)
def test_a_noisy_law_comes_back_as_it_would_be_printed(law, start, expected):
    assert to_text(shortened(law, start, share=0.03)[0]) == expected


def test_an_exact_constant_stays_exact():
    short = shortened("a*b^2/(4*pi) + 9.80665*a", "0.08*a*b^2.01 + 9.8*a", noise=0)[0]
    assert Constants(short).start == pytest.approx([1 / (4 * math.pi), 9.80665], rel=2e-7)


def test_a_fraction_is_not_written_beyond_the_cap():
    assert to_text(shortened("2*a^1.5", cap=5)[0]) == "2*a^1.5"
    assert shortened("2*a^(2/3)", "2*a^0.7", cap=5)[0].size == 5


@pytest.mark.parametrize("loss", ["squared", "absolute", "relative"])
@pytest.mark.parametrize("seed", range(4))
def test_it_keeps_to_its_allowance_and_needs_few_digits(loss, seed):
    k = np.random.default_rng(seed).uniform(0.3, 1.7, 6)
    law = f"{20 * k[0]}*a^{k[1]}*exp(-{30 * k[2]}/(b + {9 * k[3]})) + {k[4]}*ln(c) + {5 * k[5]}"
    short, best, measure = shortened(law, noise=0.05, loss=loss, seed=seed)
    assert measure(short) <= 1.01**2 * measure(best)
    assert all(value == float(f"{value:.3g}") for value in Constants(short).start)


def test_a_move_that_breaks_a_promise_is_not_made():
    def uses_c(formula):
        return "c" in formula.headers

    assert not uses_c(shortened("3*a", "3*a + 0.001*c")[0])
    assert uses_c(shortened("3*a", "3*a + 0.001*c", sound=uses_c)[0])


def test_a_step_with_nothing_fitted_is_left_as_it_was_typed():
    typed = parse("k = 2*sqrt(a)*sqrt(b)/3; k").formula
    formula = Formula(Const(1.7, "fitted") * typed.result ** Const(1.001, "fitted"), typed.steps)
    measure = Loss.named("squared", VALUES, evaluate(formula, VALUES) + np.resize([1, -1], ROWS))
    short = Shortening(formula, measure, allowance(measure, formula, 0.01)).result()
    assert to_text(short) == "k = 2*sqrt(a)*sqrt(b)/3; 1.7*k"


@pytest.mark.parametrize(
    "text", ["a^0.3*c/b^0.3", "2/(a^2*b^2)", "a^-0.7*b^-0.7*sqrt(c)/sqrt(a)", "(a/c)^0.25*b^-0.25"]
)
def test_gathering_exponents_changes_no_value(text):
    formula = parse(text).formula
    assert written(formula, 0).size < formula.size
    np.testing.assert_allclose(evaluate(written(formula), VALUES), evaluate(formula, VALUES), rtol=1e-13)


def test_slopes_equal_differences():
    constants = Constants(free("h = tanh(0.2*a - 0.01*b); if(a <= b/20, 3*h^2.5, min(0.7*h, 0.1) + 4^h/(c + 50))"))
    constants = Constants(constants.formula_at(np.where(constants.start == 2.5, 2, constants.start)))
    found = constants.slopes(constants.start, VALUES, ROWS)
    for index, step in enumerate(np.diag(1e-6 * constants.start)):
        up, down = (constants.predictions(constants.start + sign * step, VALUES, ROWS) for sign in (1, -1))
        np.testing.assert_allclose(found[:, index], np.nan_to_num((up - down) / (2 * step[index])), 1e-5, 1e-8)


def with_few_rows(law, seed):
    values = {name: column[:25] for name, column in VALUES.items()}
    y = evaluate(parse(law).formula, values) * np.random.default_rng(seed).lognormal(0, 0.05, 25)
    measure = Loss.named("relative", values, y)
    return with_simple_values(measure.refit(measure.refit(free("3*a^2.1*b^0.9/c^0.45"))), measure, math.inf)


def test_few_rows_mostly_give_the_simple_exponents_that_made_them():
    left = [len(Constants(with_few_rows("3*a^2*b/sqrt(c)", seed))) - 1 for seed in range(100)]
    assert np.mean(left) < 0.4


def test_an_exponent_that_few_rows_tell_from_a_simple_one_stays():
    for seed in range(10):
        assert any(abs(value - 2.18) < 0.08 for value in Constants(with_few_rows("3*a^2.18*b/sqrt(c)", seed)).start)


def test_a_laws_coefficient_becomes_whole_only_if_the_data_pin_it():
    def stage(noise):
        y = evaluate(parse("6*a*c").formula, VALUES) * np.random.default_rng(1).lognormal(0, noise, ROWS)
        measure = Loss.named("relative", VALUES, y)
        best = measure.refit(free("6.1*a*c"))
        return Shortening(best, measure, 27 * measure(best) / ROWS, law=True).result()

    assert not len(Constants(stage(0.01))) and len(Constants(stage(0.25))) == 1


@pytest.mark.parametrize(
    ("law", "start", "kept"),
    [("3*a*b", "3*a*b + 0.5", False), ("3*a*b + 40", "3*a*b + 30", True), ("3*a*b + 0.1*c", "3*a*b + 0.1*c + 2", True)],
)
def test_an_idle_intercept_goes_unless_a_positive_sum_may_need_it(law, start, kept):
    y = evaluate(parse(law).formula, VALUES) + np.random.default_rng(1).normal(0, 5, ROWS)
    measure = Loss.named("squared", VALUES, y)
    best = measure.refit(free(start))
    assert (with_simple_values(best, measure, math.inf).size == best.size) == kept
