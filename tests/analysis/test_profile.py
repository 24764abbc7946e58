import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from formulafit import inspect
from formulafit.analysis.profile import find_outliers, profile
from formulafit.core.table import load_table


def test_collinear_columns_agree_with_regression():
    random = np.random.default_rng(0)
    a, b, c, d, noise = random.normal(size=(5, 200))
    data = {"a": a, "b": b, "sum": a + b + noise / 10, "c": c, "twin": -c + d / 5, "free": noise**2, "y": d}
    found = profile(load_table(data))
    assert [pair.columns for pair in found.collinear] == [("c", "twin")]
    assert found.collinear[0].r == pytest.approx(np.corrcoef(c, data["twin"])[0, 1])
    others = np.column_stack([data[name] for name in ("a", "b", "c", "twin", "free")])
    explained = LinearRegression().fit(others, data["sum"]).score(others, data["sum"])
    assert found.inflation["sum"] == pytest.approx(1 / (1 - explained))
    assert "free" not in found.inflation


def test_a_slipped_decimal_is_an_outlier_but_a_late_age_or_a_rare_ingredient_is_not():
    strength = np.append(np.linspace(10, 80, 50), 350)
    assert np.flatnonzero(find_outliers(strength)).tolist() == [50]
    assert not find_outliers(np.array([3, 7, 14, 28, 28, 56] * 10 + [365] * 5, dtype=float)).any()
    assert not find_outliers(np.append(np.zeros(40), np.linspace(50, 150, 10))).any()


def test_duplicates_ignore_identifiers_and_groups_ignore_age():
    mixes = [(300 + 20 * mix, age) for mix in range(8) for age in (7, 28)] + [(300, 7)]
    cement, age = np.array(mixes).T
    found = inspect({"No": np.arange(1, 18), "cement": cement, "age": age, "y": cement / 10 + age})
    assert (found.duplicate_rows, found.duplicates) == (1, ((1, 17),))
    assert (found.groups.count, found.groups.largest) == (8, 3)


@pytest.mark.parametrize("data", [{"k": ["a", "b", "a"]}, {"x": [1]}, {"x": [None, None], "y": [1, 2]}])
def test_tables_that_cannot_be_fitted_still_have_a_profile(data):
    assert [column.header for column in profile(load_table(data)).columns] == list(data)
