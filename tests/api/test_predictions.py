from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from printed import import_python

import formulafit
from formulafit import FormulaFitError, calibrate, fit, predict_table
from formulafit.addin.predictions import in_range
from formulafit.analysis.intervals import _effective
from formulafit.applying.predictions import flags
from formulafit.core.columns import NOT_POSITIVE, Column
from formulafit.core.scoring.calibration import Calibration, required_limit


def mixes(count, seed, ages=(3, 7, 28, 90)):
    """Each mix has an error of its own, shared by its ages, that grows with its strength."""
    generator = np.random.default_rng(seed)
    x, own = np.repeat(generator.uniform(1, 10, count), len(ages)), np.repeat(generator.normal(size=count), len(ages))
    age = np.tile(ages, count)
    return pd.DataFrame({"x": x, "age": age, "y": (10 * x + 0.05 * age) * (1 + 0.1 * own)})


def covered(model, table):
    low, high = model.interval(table)
    return (low <= table["y"]) & (table["y"] <= high)


def test_factors_are_the_conformal_order_statistics():
    found = Calibration.of(1.0, 0.0, tuple(range(-9, 10)))
    asked = [("to", 0.9), ("from", 0.5), ("lower", 0.95), ("lower", 0.925), ("upper", 0.95), ("lower", 0.05)]
    assert [found.limit(*limit).factor for limit in asked] == [9, -5, -9, -8.5, 9, 9]
    assert found.limit("to", 0.96) is None


def test_many_rows_of_few_groups_are_too_few():
    with pytest.raises(FormulaFitError, match=r"needs 9 unseen mixes or specimens, and this model has 5"):
        required_limit(Calibration.of(1.0, 0.0, range(100), groups=5), "to", 0.9)


def test_a_groups_rows_count_for_less_the_more_alike_their_errors_are():
    groups, noise = np.repeat(np.arange(40), 5), np.random.default_rng(0).normal(size=200)
    alike, unlike = (_effective(y, groups) for y in (noise[groups], noise))
    assert alike == 40 and unlike > 130


def test_coverage_holds_on_new_mixes_both_weak_and_strong():
    fresh, shares = mixes(1000, 99), []
    for seed in range(20):
        model = fit(mixes(200, seed), "y", "linear", seed=seed)
        hit, above = covered(model, fresh), fresh["y"] >= model.lower_bound(fresh)
        shares.append([hit.mean(), hit[fresh["x"] < 4].mean(), hit[fresh["x"] > 7].mean(), above.mean()])
    assert np.mean(shares, axis=0) == pytest.approx([0.9, 0.9, 0.9, 0.95], abs=0.035)


def test_too_few_rows_give_a_message_and_folds_mend_it():
    table = mixes(60, 0)
    model = fit(table, "y", "linear", test_fraction=0)
    result = predict_table(model, table)
    assert list(result.columns[3:]) == ["predicted", "flag"]
    assert "formulafit calibrate" in result.attrs["messages"][0]
    with pytest.raises(FormulaFitError, match="no errors on unseen rows"):
        predict_table(model, table, level=0.8)
    mended = calibrate(model)
    assert mended.formula == model.formula
    assert 0.8 < covered(mended, mixes(500, 1)).mean() < 0.98
    assert list(predict_table(mended, table).columns[3:]) == [
        "predicted",
        "lower_90",
        "upper_90",
        "lower_bound_95",
        "flag",
    ]


def test_rows_that_the_formula_was_fitted_on_never_calibrate_it():
    old, new = mixes(60, 0), mixes(30, 1)
    model = fit(old, "y", "tree", test_fraction=0)
    assert calibrate(model, pd.concat([old, new], ignore_index=True)).calibration.groups == 30
    with pytest.raises(FormulaFitError, match="fitted on every one"):
        calibrate(model, old)


def test_a_strange_combination_of_usual_values_is_flagged():
    generator = np.random.default_rng(0)
    a = generator.uniform(0, 100, 200)
    b = a + generator.normal(0, 3, 200)
    model = fit({"a": a, "b": b, "y": a + 2 * b + generator.normal(0, 1, 200)}, "y", "linear")
    asked = {"a": [50, 10, 500, None], "b": [51, 90, 50, 50]}
    assert flags(model, asked) == ["", "far from any training row", "outside training range: a", "blank or unknown: a"]
    counts = {"far from any training row": 1, "outside training range": 1, "blank or unknown": 1}
    assert predict_table(model, asked).attrs["flagged"] == counts
    assert flags(model.without_rows(), asked) == flags(model, asked)


def test_a_positive_target_predicted_at_or_below_zero_is_flagged_everywhere():
    line, asked = formulafit.from_text("2*x - 4", ranges={"x": (1, 6)}), {"x": [3, 2, 0.5, np.nan]}
    model, signed = (replace(line, target=Column("y", "y", low=low, high=8)) for low in (0.5, 0))
    expected = ["", NOT_POSITIVE, f"outside training range: x; {NOT_POSITIVE}", "blank or unknown: x"]
    assert flags(model, asked) == import_python(model.export("python")).flag(**asked).tolist() == expected
    assert predict_table(model, asked).attrs["flagged"][NOT_POSITIVE] == 2
    assert in_range(model, [[3.0], [2.0]], None) == [[True, ""], [True, NOT_POSITIVE]]
    assert flags(signed, asked)[:2] == import_python(signed.export("python")).flag(x=[3, 2]).tolist() == ["", ""]
