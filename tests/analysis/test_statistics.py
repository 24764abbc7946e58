import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from formulafit.analysis.statistics import agreement, correlations, describe, score_intervals
from formulafit.analysis.taylor import taylor
from formulafit.core.scoring.metrics import score


@pytest.mark.parametrize("seed", range(4))
def test_descriptions_match_pandas(seed):
    values = np.random.default_rng(seed).gamma(2, 3, 50).round()
    series, found = pd.Series(values), describe(np.append(values, np.nan))
    expected = (50, series.mean(), series.std(), series.min(), series.median(), series.max(), np.ptp(values))
    assert found[:7] == pytest.approx(expected)
    assert (found.mode, found.variance, found.standard_error) == pytest.approx(
        (series.mode()[0], series.var(), series.sem())
    )
    assert (found.skewness, found.kurtosis) == pytest.approx((series.skew(), series.kurt()))
    assert found.mean + found.confidence == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval().high)


def test_a_constant_column_has_no_shape_and_no_correlation():
    constant = np.full(9, 0.1)
    assert describe(constant).sd == 0 and np.isnan(describe(constant).skewness)
    assert np.isnan(correlations([constant, np.arange(9.0)], "pearson")[0, 1])


@pytest.mark.parametrize("kind", ["pearson", "kendall"])
def test_correlations_match_pandas_with_ties_and_gaps(kind):
    matrix = np.random.default_rng(1).integers(0, 6, (40, 3)).astype(float)
    matrix[3, 1] = np.nan
    assert correlations(list(matrix.T), kind) == pytest.approx(pd.DataFrame(matrix).corr(kind).to_numpy())


def test_agreement_by_hand():
    found = agreement(np.array([10.0, 20, 40, 0, 5]), np.array([11.0, 17, 60, 1, np.nan]))
    line = stats.linregress([10, 20, 40, 0], [11, 17, 60, 1])
    assert found == pytest.approx((line.slope, line.intercept, 1.15, np.sqrt(0.1075) / 1.15, 1 / 3, 2 / 3))


def test_taylor_statistics_by_hand():
    # Deviations (-1, 0, 1) and (-2, 2, 0): variances 2/3 and 8/3, covariance 2/3.
    found = taylor(np.array([1.0, 2, 3, 9]), np.array([10.0, 14, 12, np.nan]))
    assert found == pytest.approx((np.sqrt(2 / 3), np.sqrt(8 / 3), 0.5, np.sqrt(2)))


@pytest.mark.parametrize("seed", range(4))
def test_taylor_statistics_and_metrics_match_the_libraries(seed):
    rng = np.random.default_rng(seed)
    y = rng.uniform(10, 60, 80)
    p = 0.8 * y + rng.normal(5, 4, 80)
    (sy, sp, r, centred), found = taylor(y, p), score(y, p)
    assert r == pytest.approx(stats.pearsonr(y, p).statistic)
    assert centred**2 == pytest.approx(sy**2 + sp**2 - 2 * sy * sp * r)
    assert centred**2 + (p - y).mean() ** 2 == pytest.approx(metrics.mean_squared_error(y, p))
    assert found["r2"] == pytest.approx(metrics.r2_score(y, p))
    assert found["mape"] == pytest.approx(100 * metrics.mean_absolute_percentage_error(y, p))


def test_intervals_match_scipys_bootstrap_and_copies_do_not_narrow_them():
    rng = np.random.default_rng(0)
    y = rng.normal(30, 10, 60)
    p = y + rng.normal(0, 4, 60)

    def r2(a, b, axis):
        return 1 - ((a - b) ** 2).mean(axis) / a.var(axis)

    expected = stats.bootstrap((y, p), r2, paired=True, method="percentile", rng=rng).confidence_interval
    single = score_intervals(y, p, np.arange(60))
    assert single["r2"] == pytest.approx(tuple(expected), abs=0.01)
    copied = score_intervals(np.repeat(y, 5), np.repeat(p, 5), np.repeat(np.arange(60), 5))
    assert copied["rmse"] == pytest.approx(single["rmse"])
    assert np.isnan(score_intervals(y, p, np.arange(60) % 3)["r2"]).all()
