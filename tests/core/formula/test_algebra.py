import numpy as np
import pytest

from formulafit.core.formula import Formula, call, evaluate, fitted, parse, size_of, to_text
from formulafit.core.formula.algebra import simplify
from formulafit.core.formula.nodes import Var


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        ("a*2*b*3", "6*a*b"),
        ("a + b - a", "b"),
        ("2*a + 3 + 4*a - 1", "6*a + 2"),
        ("a*a*a/b/c", "a^3/(b*c)"),
        ("a^1*b^(-2)*c^0.5", "a*sqrt(c)/b^2"),
        ("3 + (a + (b + c*(-2)))", "a + b - 2*c + 3"),
        ("-2*a + 5", "5 - 2*a"),
        ("exp(ln(a))*b^0", "a"),
        ("2*(1/a)", "2/a"),
        ("6/(2*a + 8)", "3/(a + 4)"),
        ("2*(a + 3*b)", "2*a + 6*b"),
        ("-(c*(a - b))", "c*(b - a)"),
        ("a*(b*sqrt(a))^2/b", "b*a^2"),
    ],
)
def test_known_forms(text, simple):
    assert to_text(Formula(simplify(parse(text).formula.result))) == simple


def test_no_power_appears_where_powers_are_not_allowed():
    assert to_text(Formula(simplify(parse("a*a*b/b").formula.result, powers=False))) == "a*a"


def random_node(generator, depth):
    if depth == 0:
        return [Var("a"), Var("b"), fitted(generator.choice([-2.5, -1, 0.5, 1, 3]))][generator.integers(3)]
    a, b = (random_node(generator, generator.integers(depth)) for _ in range(2))
    shapes = [a + b, a - b, a * b, a / b, -a, a**2, a ** fitted(-0.3), call("sqrt", a), call("min", a, b), 1 / a]
    return shapes[generator.integers(len(shapes))]


def test_simplifying_keeps_the_value_and_never_grows():
    generator = np.random.default_rng(0)
    values = {"a": generator.uniform(0.5, 3, 20), "b": generator.uniform(-3, 3, 20)}
    for _ in range(1500):
        node = random_node(generator, 5)
        before, simple = evaluate(Formula(node), values), simplify(node)
        sound = np.abs(before) < 1e6
        assert evaluate(Formula(simple), values)[sound] == pytest.approx(before[sound], rel=1e-6, abs=1e-6), node
        assert size_of(simple) <= size_of(node)
