import runpy
import threading

import numpy as np
import pandas as pd
import pytest
from plugged import plugged
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import formulafit
from formulafit import Family, FormulaFitError, calibrate, fit, recalibrate
from formulafit.core.formula import Formula, Var, call, fitted
from formulafit.core.scoring.split import folds
from formulafit.exporters.excel import intervals
from formulafit.testing import sample_table


def mixes(count=40, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(100, 500, (count, 3)).round(1), columns=["cement", "slag", "water"])
    table = table.assign(own=rng.normal(0, 3, count)).merge(pd.DataFrame({"age": [7, 28, 90]}), how="cross")
    strength = 30 + 0.1 * table.cement - 0.05 * table.water + 5 * np.log(table.age) + table.pop("own")
    return table.assign(strength=(strength + rng.normal(0, 1, len(table))).round(2))


def watched(calls):
    def record(data, _settings, context):
        calls.append((data, context))
        context.record_work(context.work or 50)
        return [Formula(fitted(float(data.y.mean())))]

    return plugged(Family("watched", "Records its calls.", record, searches=True))


def test_the_score_is_scikit_learns_on_the_same_folds():
    table = mixes()
    model = fit(table, "strength", "linear", digits="full")
    inputs, y = table.iloc[:, :-1], table.strength
    unseen = cross_val_predict(LinearRegression(), inputs, y, cv=PredefinedSplit(folds(model.data, 5, 0)))
    np.testing.assert_allclose(model.unseen, unseen, rtol=1e-8)
    assert model.scores["test"]["r2"] == pytest.approx(r2_score(y, unseen))
    np.testing.assert_allclose(model.predict(table), LinearRegression().fit(inputs, y).predict(inputs), rtol=1e-8)
    assert [fold.rows for fold in model.folds] == [24] * 5
    assert "method's" in model.validation.meaning(model.folds)


@pytest.mark.parametrize("family", ["linear", "rsm", "m5p", "tree", "gp"])
def test_the_order_of_the_rows_changes_nothing(family):
    table = pd.DataFrame(sample_table(60)).round(1)
    orders = table, table.sort_values("lambda"), table.sample(frac=1, random_state=1).reset_index(drop=True)
    first, *others = (fit(rows, "strength", family, work=12_000, jobs=1) for rows in orders)
    for other in others:
        assert (other.text, other.calibration, other.folds) == (first.text, first.calibration, first.folds)
        np.testing.assert_equal(other.scores, first.scores)


def test_no_fold_sees_its_own_mixes_and_the_budget_is_shared():
    table, calls = mixes(), []
    with watched(calls):
        model = fit(table, "strength", "watched", work=6000)
        assert [context.work for _, context in calls] == [1000] * 6 and model.work == 6000
        left_out = [set(table.cement) - set(data.values["cement"]) for data, _ in calls]
        assert [len(cements) for cements in left_out] == [0, 8, 8, 8, 8, 8]
        assert set().union(*left_out) == set(table.cement)
        calls.clear()
        fit(table.assign(slump=table.strength[::-1].to_numpy()), ["strength", "slump"], "watched", seconds=6, folds=2)
        assert [(context.seconds, context.work) for _, context in calls] == [(1, None), (None, 50), (None, 50)] * 2


def test_stopping_keeps_the_formula_and_the_finished_folds():
    stop = threading.Event()
    model = fit(mixes(), "strength", "linear", stop=stop, progress=lambda share, _: share >= 0.5 and stop.set())
    assert (len(model.folds), model.scores["test"]["rows"]) == (2, 48)
    assert "stopped after 2 of 5 folds" in model.notes[-1]


def test_a_row_that_a_fold_cannot_predict_counts_against_the_score():
    def logarithm(data, *_):
        return [Formula(call("ln", Var("x") - fitted(data.values["x"].min() - 1e-3)))]

    x = np.arange(1.0, 41)
    with plugged(Family("edge", "Undefined below its rows.", logarithm)):
        model = fit({"x": x + 0.5, "y": np.log(x)}, "y", "edge")
    assert model.scores["test"]["undefined"] >= 1 and model.scores["test"]["rows"] == 40


def test_twenty_mixes_give_intervals_for_the_whole_front():
    model = fit(mixes(20), "strength", "linear")
    assert all(member.calibration.limit("lower", 0.95) for member in model.front)
    assert model.front[0].calibration.floor > 2 * model.calibration.floor


@pytest.mark.parametrize("bounds", [None, (0.5, 2e4)])
def test_limits_stay_positive_and_inside_the_bounds(bounds):
    rng = np.random.default_rng(0)
    x = 10 ** rng.uniform(0, 4, 200)
    table = {"x": x, "z": rng.random(200), "y": x * rng.lognormal(0, 0.3, 200)}
    model = fit(table, "y", "gp" if bounds else "linear", bounds=bounds, work=12_000, jobs=1)
    low, high = model.interval(table)
    least, most = bounds or (1e-9, np.inf)
    assert least <= min(low.min(), model.lower_bound(table).min()) and high.max() <= most and (low <= high).all()
    assert np.mean((low <= table["y"]) & (table["y"] <= high)) > 0.85


def test_an_impossible_prediction_has_an_open_interval_in_every_export(tmp_path):
    model = fit(mixes(), "strength", "linear")
    row = {"cement": [100.0], "slag": [100.0], "water": [5000.0], "age": [7.0]}
    (predicted,), ((low,), (high,)) = model.predict(row), model.interval(row)
    assert predicted < 0 < low < high - model.scores["test"]["mae"]
    model.export("python", tmp_path / "exported.py")
    assert runpy.run_path(str(tmp_path / "exported.py"))["interval"](predicted) == pytest.approx((low, high))
    cell = intervals.bounds(model)["90% interval, to"].formula(str(predicted))
    assert formulafit.from_text(f"=x*0+{cell}").predict({"x": [0.0]}) == pytest.approx(high)


def test_calibrating_covers_the_whole_front():
    new = mixes(60, 1).assign(strength=lambda t: t.strength + np.random.default_rng(2).normal(0, 15, len(t)))
    for member in calibrate(fit(mixes(), "strength", "linear"), new).front:
        low, high = member.interval(new)
        assert np.mean((low <= new.strength) & (new.strength <= high)) > 0.85


@pytest.mark.parametrize("update", [calibrate, recalibrate])
def test_rows_that_were_fitted_are_never_new(update):
    table = mixes()
    with pytest.raises(FormulaFitError, match="fitted on every one"):
        update(fit(table, "strength", "linear"), table.sample(frac=1, random_state=0))


def test_new_results_on_known_mixes_recalibrate():
    old = mixes()
    later = old.assign(strength=old.strength + 7.777)
    model = recalibrate(fit(old, "strength", "linear"), pd.concat([old.round({"strength": 1}), later.round(1)]))
    assert 110 <= len(model.data) <= 120
    assert np.mean(model.predict(old) - old.strength) == pytest.approx(7.8, abs=0.3)


def test_a_typed_formula_is_scored_on_folds_too():
    model = formulafit.fit_formula(mixes(), "strength", "a + b*cement", {"a": 1, "b": 1})
    assert len(model.folds) == 5 and model.scores["test"]["r2"] < model.scores["train"]["r2"]


def test_another_size_is_scored_by_its_like_where_the_folds_write_it_longer():
    table = mixes().assign(y=lambda t: t.cement + 0.3 * t.slag + 0.1 * t.water)[["cement", "slag", "water", "y"]]
    cement, slag, water = map(Var, ("cement", "slag", "water"))

    def search(data, settings, context):
        middle = cement + fitted(0.3) * slag if len(data) == len(table) else fitted(1.001) * cement + fitted(0.3) * slag
        return [Formula(cement + fitted(0.3) * slag + fitted(0.1) * water), Formula(middle), Formula(cement)]

    with plugged(Family("gappy", "A front with gaps.", search)):
        small, middle, _ = fit(table, "y", "gappy", digits="full").front
    assert middle.scores["test"]["r2"] == pytest.approx(middle.scores["train"]["r2"], abs=0.005)
    assert small.scores["test"]["r2"] == pytest.approx(small.scores["train"]["r2"])
