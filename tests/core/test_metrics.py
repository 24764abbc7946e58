import math

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from formulafit.core.scoring.metrics import METRICS, score


def test_values_worked_by_hand_tell_r_squared_from_r2():
    found = score(np.array([10.0, 20, 30]), np.array([20.0, 30, 40]))
    r0_squared = 1 - (1400 - 2000**2 / 2900) / 200
    expected = {"r2": -0.5, "r": 1, "r_squared": 1, "rse": 1.5, "sse": 300, "mse": 100, "rmse": 10, "mae": 10}
    expected |= {"mape": 100 * (1 + 1 / 2 + 1 / 3) / 3, "rrmse": 0.5, "performance_index": 0.25, "a20": 0}
    expected |= {"k": 2000 / 1400, "k_prime": 2000 / 2900, "r0_squared": r0_squared, "rm": 1 - (1 - r0_squared) ** 0.5}
    expected |= {"ratio_mean": 23 / 36, "ratio_cov": 21**0.5 / 23, "ratio_fractile": 0.5 + 0.1 / 6, "unsafe": 100}
    expected["ln_error"] = ((math.log(2) ** 2 + math.log(3 / 2) ** 2 + math.log(4 / 3) ** 2) / 3) ** 0.5
    assert found == pytest.approx(expected | {"rows": 3, "undefined": 0, "mape_left_out": 0, "ratio_left_out": 0})
    assert set(found) == set(METRICS)


@pytest.mark.parametrize("seed", range(5))
def test_against_scikit_learn_and_scipy(seed):
    rng = np.random.default_rng(seed)
    y = rng.normal(30, 20, 50)
    p = y + rng.normal(2, 8, 50)
    found = score(y, p)
    assert found["r2"] == pytest.approx(metrics.r2_score(y, p))
    assert found["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, p))
    assert found["mae"] == pytest.approx(metrics.mean_absolute_error(y, p))
    assert found["mape"] == pytest.approx(100 * metrics.mean_absolute_percentage_error(y, p))
    assert found["r"] == pytest.approx(stats.pearsonr(y, p).statistic)


def test_mape_leaves_out_rows_that_measure_zero():
    found = score(np.array([0.0, 8, 12, 13]), np.array([1.0, 10, 10, 10]))
    assert (found["rows"], found["mape_left_out"], found["a20"]) == (4, 1, 0.5)
    assert found["mape"] == pytest.approx(100 * (2 / 8 + 2 / 12 + 3 / 13) / 3)


@pytest.mark.parametrize("seed", range(10))
def test_an_undefined_row_is_worse_than_the_mean_and_than_a_usual_error(seed):
    rng = np.random.default_rng(seed)
    y = rng.normal(30, 10, 20)
    p = y + rng.normal(0, 2.0**seed / 8, 20)
    gap = np.arange(20) == seed
    found = score(y, np.where(gap, np.nan, p))
    assert (found["rows"], found["undefined"]) == (20, 1)
    assert found["r2"] < score(y, np.where(gap, y.mean(), p))["r2"]
    assert found["rmse"] >= score(y[~gap], p[~gap])["rmse"] * (1 - 1e-12)


def test_ratios_need_a_positive_target_and_leave_out_predictions_that_are_not():
    found = score(np.array([10.0, 20, 30, 40]), np.array([-1.0, 10, 30, 80]))
    assert (found["ratio_left_out"], found["unsafe"]) == (1, 25) and found["ratio_mean"] == pytest.approx(3.5 / 3)
    assert found["ln_error"] == pytest.approx(((math.log(10) ** 2 + 2 * math.log(2) ** 2) / 4) ** 0.5)
    found = score(np.array([0.0, 20, 30]), np.array([-1.0, 10, 30]))
    assert math.isnan(found["ratio_cov"]) and math.isnan(found["ln_error"]) and found["ratio_left_out"] == 0


def test_undefined_scores_are_nan():
    assert math.isnan(score(np.array([1.0, 2, 3]), np.full(3, 0.1))["r"])
    assert math.isnan(score(np.array([1.0]), np.array([np.nan]))["rmse"])
