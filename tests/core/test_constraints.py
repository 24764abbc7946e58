import numpy as np
import pytest

from formulafit.core.columns import Column
from formulafit.core.constraints import Constraints
from formulafit.core.formula import evaluate, parse
from formulafit.core.formula.calculus import derivative, elasticity

COLUMNS = [Column("age", "age", low=1, high=365), Column("water", "water", low=120, high=250)]


@pytest.mark.parametrize(
    ("text", "demands", "unmet"),
    [
        ("900*age/(age + 7)/sqrt(water)", {"increasing": ("age",), "decreasing": ("water",), "lower": 0}, None),
        ("age - 0.002*age^2", {"increasing": ("age",)}, "rises with age"),
        ("g = 2*age; if(g <= 28, age, age - 5)", {"increasing": ("age",)}, "rises with age"),
        ("if(water <= 180, age, 2*age)", {"increasing": ("age",)}, None),
        ("ln(age)", {"require": ("water",)}, "uses water"),
        ("ln(age)", {"upper": 5.8}, "between -inf and 5.8"),
    ],
)
def test_demands_are_checked_over_the_whole_range(text, demands, unmet):
    found = Constraints(**demands).unmet(parse(text).formula, COLUMNS)
    assert found is None if unmet is None else unmet in found


@pytest.mark.parametrize(
    ("text", "rises"),
    [
        ("p = sqrt(A)/d; q = d/200; 0.6*(r*p/sqrt(q))^0.34*d^2/1000", True),
        ("p = sqrt(A)/d; exp(-0.01/p)*(r + p)^1.9*d^2", False),
        ("p = sqrt(A)/d; (r + p)^1.2*d^2", True),
        ("p = sqrt(A)/d; r*p^2.01*d^2", False),
        ("p = sqrt(A)/d; (r - 1)*p^1.99*d^2", False),
    ],
)
def test_a_trend_is_proved_through_a_product_of_powers(text, rises):
    ranges = {"d": (30.0, 900.0), "A": (2e3, 6e5), "r": (0.001, 5.0)}
    columns = [Column(name, name, low=low, high=high) for name, (low, high) in ranges.items()]
    formula = parse(text).formula
    random = np.random.default_rng(0)
    values = {name: random.uniform(*ends, 50) for name, ends in ranges.items()}
    slope = evaluate(derivative(formula, "d"), values, 50) * values["d"] / evaluate(formula, values, 50)
    np.testing.assert_allclose(evaluate(elasticity(formula, "d"), values, 50), slope, rtol=1e-9)
    assert (Constraints(increasing=("d",)).unmet(formula, columns) is None) == rises
