import math

import numpy as np
import pytest
from scipy.optimize import curve_fit

from formulafit import FormulaFitError, fit_formula, from_text
from formulafit.core.formula.constants import Constants, fit_constants

X = np.linspace(0.3, 0.8, 40)
Y = 100 / 8**X + np.random.default_rng(0).normal(0, 1, 40)


def fitted(text, constants, x=X, y=Y):
    found = fit_constants(from_text(text, constants).formula, {"x": x}, y)
    vector = Constants(found.formula)
    return dict(zip(vector.names, vector.start, strict=True)), found


@pytest.mark.parametrize(
    ("text", "function", "start"),
    [
        ("A/B^x", lambda x, a, b: a / b**x, [50, 3]),
        ("A*exp(-B*x) + B", lambda x, a, b: a * np.exp(-b * x) + b, [90, 1]),
        ("A*1e6*x - B*1e-6", lambda x, a, b: a * 1e6 * x - b * 1e-6, [1e-5, 1e7]),
    ],
)
def test_values_and_standard_errors_match_curve_fit(text, function, start):
    expected, covariance = curve_fit(function, X, Y, start)
    values, found = fitted(text, dict(zip("AB", start, strict=True)))
    assert [values["A"], values["B"]] == pytest.approx(expected, rel=1e-4)
    assert [found.errors["A"], found.errors["B"]] == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-3)


def test_a_constant_stops_on_its_bound_and_has_no_error():
    values, found = fitted("A/B^x", {"A": 50, "B": (3, 1, 5)})
    assert values["B"] == 5
    assert values["A"] == pytest.approx(curve_fit(lambda x, a: a / 5**x, X, Y)[0][0])
    assert math.isnan(found.errors["B"]) and found.errors["A"] > 0
    assert "bound" in found.notes[0]


def test_constants_that_the_data_cannot_tell_apart_are_named():
    _, found = fitted("A*C/B^x", {"A": 10, "B": 3, "C": 2})
    assert [math.isnan(found.errors[name]) for name in "ABC"] == [True, False, True]
    assert "A, C" in found.notes[0]


def test_a_start_at_which_the_formula_is_undefined_is_left_behind():
    values, _ = fitted("A*ln(x - B)", {"A": 1, "B": 0.5}, y=3 * np.log(X - 0.2))
    assert values == pytest.approx({"A": 3, "B": 0.2})


def test_a_root_of_zero_does_not_stop_the_fit():
    x = np.arange(10.0)
    assert fitted("sqrt(k*x)", {"k": 1}, x, np.sqrt(7 * x))[0] == pytest.approx({"k": 7})


def test_more_constants_than_rows_is_refused():
    with pytest.raises(FormulaFitError, match="3 constants"):
        fitted("A + B*x + C*x^2", dict.fromkeys("ABC", 1), X[:2], Y[:2])


@pytest.mark.parametrize("start", [1, 0, -1e6])
@pytest.mark.parametrize("offset", [0, 2000])
def test_linear_constants_are_exact_whatever_the_start_and_offset(start, offset):
    t = np.arange(31.0)
    y = (4.5 - 0.5 * t + 0.12 * t**2 - 0.007 * t**3 + 1.1e-4 * t**4).round(4)
    best = np.sqrt(np.mean((np.polynomial.Polynomial.fit(t, y, 4)(t) - y) ** 2))
    constants = {f"c{power}": start for power in range(5)}
    model = fit_formula({"x": t + offset, "y": y}, "y", "c0+c1*x+c2*x^2+c3*x^3+c4*x^4", constants)
    assert model.scores["train"]["rmse"] < best + 1e-5
    assert np.isfinite(list(model.errors.values())).all()


@pytest.mark.parametrize(
    ("text", "rate", "constants"),
    [
        ("A*exp(k*x)", -0.12, {"A": 50, "k": -0.1}),
        ("A*exp(k*x)", 0.12, {"k": 0.01, "A": (1, 0, math.inf)}),
        ("A*exp(k*x) + 7*c", -0.12, {"A": 0, "k": -0.01, "c": 1}),
        ("exp(k*x)*A + x - x", -0.12, {"A": 1, "k": 0.1}),
    ],
)
def test_a_rate_is_found_far_from_the_origin(text, rate, constants):
    t = np.arange(31.0)
    assert fitted(text, constants, t + 2000, 50 * np.exp(rate * t))[0]["k"] == pytest.approx(rate, rel=1e-6)
