import numpy as np
import pytest

from formulafit.core.formula import Formula, Var, call, evaluate, fitted, to_text
from formulafit.core.formula.algebra import simplified
from formulafit.core.formula.conventions import conventional
from formulafit.core.formula.references import with_reference_values
from formulafit.core.formula.rounding import with_digits

a, b, c = map(Var, "abc")
k = fitted
ROWS = dict(zip("abc", np.random.default_rng(0).uniform([[1], [10], [1]], [[2], [20], [2]], (3, 30)), strict=True))


@pytest.mark.parametrize(
    ("node", "text"),
    [
        (k(3) / (a / b + k(0.5)) ** k(2), "12/(1 + 2*a/b)^2"),
        (k(2) * b * (a + c + k(0.01)) ** k(0.5), "0.2*b*sqrt(1 + 100*(a + c))"),
        (k(2) * b * (a + k(7)) ** k(0.3), "2*b*(a + 7)^0.3"),
        (k(2) * (a * b) ** k(0.1) * b ** k(0.6), "2*b^0.7*a^0.1"),
        (k(5) - k(2) * (a - k(9)) / b, "2*(9 - a)/b + 5"),
        (k(2) * (a + k(0.25) * b) ** k(2), "0.125*(b + 4*a)^2"),
    ],
)
def test_known_forms_survive_simplifying(node, text):
    usual = conventional(simplified(Formula(node)), ROWS, 30)
    assert to_text(with_digits(usual, 6)) == text and simplified(usual).size == usual.size


def random_node(rng, depth):
    if depth == 0:
        return [a, b, c][rng.integers(3)]
    u, v = (random_node(rng, rng.integers(depth)) for _ in range(2))
    number = k(rng.choice([0.01, 0.4, 3, 30]))
    shapes = [u * v, u / v, u + number, u - number, u + number * v, u ** k(rng.uniform(-2, 2)), call("sqrt", u), u**2]
    return shapes[rng.integers(len(shapes))]


def test_the_value_stays_wherever_it_is_defined():
    rng, changed = np.random.default_rng(0), 0
    for _ in range(400):
        formula = simplified(Formula(k(1.7) * random_node(rng, 4) * random_node(rng, 3)))
        if np.isfinite(before := evaluate(formula, ROWS, 30)).all():
            usual = conventional(formula, ROWS, 30)
            changed += usual != formula
            np.testing.assert_allclose(evaluate(usual, ROWS, 30), before, rtol=1e-8, err_msg=to_text(formula))
    assert changed > 80


def test_reference_values_change_neither_value_nor_size():
    rng, changed = np.random.default_rng(1), 0
    for _ in range(1500):
        weight = k(rng.choice([-1, 1]) * 10.0 ** rng.uniform(-9, 9))
        formula = simplified(Formula(c + weight * random_node(rng, 2) * b ** k(rng.uniform(-3, 3))))
        rescaled = with_reference_values(formula, ROWS)
        changed += rescaled != formula
        assert rescaled.size <= formula.size
        np.testing.assert_allclose(evaluate(rescaled, ROWS, 30), evaluate(formula, ROWS, 30), rtol=1e-8)
    assert changed > 50


def test_a_negative_reciprocal_needs_no_brackets():
    assert to_text(simplified(Formula(call("exp", -(1 / (a * b)))))) == "exp(-1/(a*b))"
