import numpy as np
import pandas as pd
import pytest
from sklearn import inspection
from sklearn.ensemble import RandomForestRegressor
from study_tables import mixes

import formulafit
from formulafit.analysis.dependence import partial_dependence
from formulafit.analysis.sensitivity import permutation_importance
from formulafit.core.errors import FormulaFitError

TABLE = pd.DataFrame({"a": [0.0, 5, 10], "b": [1.0, 2, 3], "y": [0.0, 30, 50]})


@pytest.fixture(scope="module")
def forests():
    table = mixes()
    model = formulafit.fit(table, "strength", "forest", trees=5, test_fraction=0, jobs=1)
    x = table.drop(columns="strength").to_numpy()
    # A family gets its rows sorted, and a forest's samples depend on their order.
    order = model.data.order
    return model, RandomForestRegressor(5, random_state=0).fit(x[order], model.data.y[order]), x


def test_partial_dependence_and_ice_match_scikit_learn(forests):
    model, theirs, x = forests
    for index, found in enumerate(partial_dependence(model.formula, model.inputs, model.data)):
        expected = inspection.partial_dependence(
            theirs, x, [index], custom_values={index: found.grid}, kind="both", method="brute"
        )
        assert found.individual == pytest.approx(expected["individual"][0])
        assert found.average == pytest.approx(expected["average"][0])


def test_permutation_importance_matches_scikit_learn(forests):
    model, theirs, x = forests
    expected = inspection.permutation_importance(theirs, x, model.data.y, n_repeats=100, random_state=0)
    found = permutation_importance(model.formula, model.inputs, model.data, shuffles=100)
    assert [i.mean for i in found] == pytest.approx(expected.importances_mean, rel=0.07)


def test_both_sensitivities_by_hand():
    # At the means a = 5 and b = 2 the prediction is 10 + 4. It spans 20 over a, and 8 over b.
    found = formulafit.sensitivity(formulafit.from_text("y = 2*a + b^2"), TABLE)
    assert found["input"].tolist() == ["a", "b"]
    assert found.iloc[0, 1:6].tolist() == pytest.approx([100 * 20 / 28, 20, -4, 4, 8])
    assert found.iloc[1, 1:6].tolist() == pytest.approx([100 * 8 / 28, 8, -2.88, 3.52, 6.4])


def test_a_range_is_not_just_the_difference_between_its_ends():
    assert formulafit.sensitivity(formulafit.from_text("y = (a - 5)^2"), TABLE)["range"][0] == pytest.approx(25)


def test_a_category_has_a_range_but_no_twenty_percent():
    model = formulafit.from_text('y = a + if(kind == "x", 30, 0)')
    found = formulafit.sensitivity(model, TABLE.assign(kind=["x", "z", "z"]).drop(columns="y")).set_index("input")
    assert found["share (%)"].to_dict() == pytest.approx({"kind": 75, "a": 25})
    assert np.isnan(found.loc["kind", "±20% (%)"]) and found["importance"].isna().all()


def test_a_typed_model_needs_a_table():
    with pytest.raises(FormulaFitError, match="Give a table"):
        formulafit.sensitivity(formulafit.from_text("2*a"))
