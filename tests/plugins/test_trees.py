import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

import formulafit
from formulafit.core.formula.leaves import leaves
from formulafit.plugins import trees


@pytest.fixture(scope="module")
def concrete():
    table = formulafit.demo_table()
    # Families get their rows sorted, and a forest samples by position.
    table = table.sort_values(list(table.columns), ignore_index=True)
    return table, table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].to_numpy()


def beside_thresholds(tree, x):
    """Rows that reach each split, with the tested input on and around its threshold, at 15 digits."""
    reached = tree.decision_path(x).tocsc()
    rows = []
    for node in np.flatnonzero(tree.tree_.feature >= 0):
        threshold = tree.tree_.threshold[node]
        for shift in (0, 1e-13, 1e-9, 2e-8, 4e-8, 6e-8, 1.3e-7):
            for sign in (1, -1):
                rows.append(x[reached.indices[reached.indptr[node]]].copy())
                rows[-1][tree.tree_.feature[node]] = float(f"{threshold * (1 + sign * shift):.15g}")
    return np.array(rows)


@pytest.mark.parametrize("settings", [{}, {"max_depth": 5}, {"min_samples_leaf": 7, "max_leaf_nodes": 40}])
def test_tree_equals_scikit_learn_beside_every_threshold(concrete, settings):
    table, x, y = concrete
    model = formulafit.fit(table, "strength", "tree", test_fraction=0, seed=3, **settings)
    oracle = DecisionTreeRegressor(random_state=3, **settings).fit(x, y)
    rows = np.vstack([x, beside_thresholds(oracle, x)])
    np.testing.assert_allclose(
        model.predict(pd.DataFrame(rows, columns=table.columns[:-1])), oracle.predict(rows), 1e-13
    )


def test_forest_equals_scikit_learn(concrete):
    table, x, y = concrete
    model = formulafit.fit(table, "strength", "forest", test_fraction=0, seed=1, trees=8, max_features=0.5)
    oracle = RandomForestRegressor(8, max_features=0.5, random_state=1).fit(x, y)
    rows = np.vstack([x, beside_thresholds(oracle.estimators_[0], x)])
    np.testing.assert_allclose(
        model.predict(pd.DataFrame(rows, columns=table.columns[:-1])), oracle.predict(rows), 1e-13
    )


@pytest.mark.parametrize(("family", "settings", "cap"), [("tree", {}, 61), ("forest", {"trees": 5}, 300)])
def test_max_size_is_met_by_fewer_leaves(concrete, family, settings, cap):
    model = formulafit.fit(concrete[0], "strength", family, max_size=cap, **settings)
    assert 0.9 * cap <= model.size <= cap


def test_too_many_leaves_are_limited_with_a_note(concrete, monkeypatch):
    monkeypatch.setattr(trees, "MAX_LEAVES", 50)
    model = formulafit.fit(concrete[0], "strength", "tree")
    assert len(leaves(model.formula)) == 50
    assert any("50 leaves" in note for note in model.notes)
