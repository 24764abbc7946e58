import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import formulafit
from formulafit.core.formula import Formula, to_text
from formulafit.core.formula.leaves import coefficients
from formulafit.core.formula.terms import terms_of


def names(model):
    return {to_text(Formula(term)) for term in terms_of(model.formula)}


@pytest.mark.parametrize(("family", "degree"), [("linear", 1), ("rsm", 2)])
def test_predictions_equal_scikit_learns(family, degree):
    table = formulafit.demo_table()
    x, y = table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].to_numpy()
    oracle = make_pipeline(StandardScaler(), PolynomialFeatures(degree), LinearRegression()).fit(x, y)
    model = formulafit.fit(table, "strength", family, test_fraction=0, digits="full")
    np.testing.assert_allclose(model.predict(table), oracle.predict(x), atol=1e-7)


def test_a_category_gets_a_term_for_each_level_but_the_commonest():
    table = pd.DataFrame({"x": np.tile([1.0, 2, 4], 4), "kind": list("aaaaaabbbccc")})
    table["y"] = 3 * table.x + table.kind.map({"a": 1, "b": 5, "c": -2})
    model = formulafit.fit(table, "y", "linear", test_fraction=0)
    assert model.text == '3*x + 4*(kind == "b") - 3*(kind == "c") + 1'


def test_elimination_finds_the_true_terms():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-1, 1, (200, 4)), columns=list("abcd"))
    table["y"] = 2 * table.a * table.b - 3 * table.c**2 + 1 + rng.normal(0, 0.05, 200)
    model = formulafit.fit(table, "y", "rsm", eliminate="bic", test_fraction=0, hierarchy=False)
    assert sorted(coefficients(model.formula.result).values()) == pytest.approx([-3, 1, 2], abs=0.03)
    model = formulafit.fit(table, "y", "rsm", eliminate="bic", test_fraction=0)
    assert names(model) == {"a", "b", "c", "a*b", "c^2"}
    assert all(set(other.formula.headers) <= names(other) for other in model.front) and len(model.front) > 8
    exact = formulafit.fit(table.assign(y=2 * table.a * table.b + 1), "y", "rsm", test_fraction=0)
    assert exact.text == "2*a*b + 1"


def test_a_mixture_keeps_the_products_of_the_parts_that_it_keeps():
    table = pd.DataFrame(np.random.default_rng(0).dirichlet([2, 2, 2], 30), columns=list("abc"))
    table["y"] = np.exp(table.a * table.c) + table.b**3
    assert names(formulafit.fit(table, "y", "rsm", test_fraction=0)) == {"a", "b", "a^2", "b^2", "a*b"}


def test_blocks_enter_no_product():
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(30, 2)), columns=["a", "y"]).assign(shift=[1, 2] * 15)
    model = formulafit.fit(table, "y", "rsm", blocks="shift", categories="shift", test_fraction=0)
    assert names(model) == {"a", "a^2", 'shift == "2"'}
    with pytest.raises(formulafit.FormulaFitError, match="labels, not amounts"):
        formulafit.fit(table, "y", "rsm", blocks="shift")


def test_a_collinear_input_is_left_out_with_a_note():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 2, (30, 2)), columns=["cement", "slag"])
    table["binder"], table["y"] = table.cement + table.slag, 2 * table.cement + table.slag
    model = formulafit.fit(table, "y", "linear")
    assert model.text == "2*cement + slag"
    assert any("follow from the others" in note for note in model.notes)
    assert "binder" in formulafit.fit(table, "y", "linear", require="binder").formula.headers
