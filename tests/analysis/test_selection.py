import numpy as np
import pytest
from scipy import stats

from formulafit.analysis.selection import chosen_by_other_folds, fold_errors, simplest_tied, standings, worse_p_value

BEST = np.array([5.0, 5.6, 4.6, 5.3, 4.5])


def test_fold_errors_by_hand():
    found = fold_errors(np.zeros(3), np.array([1.0, 7.0, 2.0]), np.array([0, 0, 1]))
    assert found.tolist() == [5, 2]


def test_the_corrected_test_is_scipys_with_a_wider_standard_error():
    other = BEST + np.array([0.3, -0.1, 0.4, 0.2, 0.1])
    # With five folds the variance grows from 1/5 to 1/5 + 1/4, so t shrinks by 1.5.
    assert worse_p_value(other, BEST) == pytest.approx(stats.t.sf(stats.ttest_rel(other, BEST).statistic / 1.5, 4))


def test_the_simplest_tied_model_wins():
    errors = {"big": BEST, "middle": BEST + np.array([0.3, -0.2, 0.2, -0.1, 0.1]), "small": BEST + 0.3}
    found = standings(errors)
    assert [standing.tied for standing in found.values()] == [True, True, False]
    assert simplest_tied(found, {"big": 900, "middle": 40, "small": 9}) == "middle"


def test_one_wild_fold_does_not_buy_a_tie():
    wild = standings({"best": BEST, "wild": BEST + np.array([0, 0, 0, 0, 500])})["wild"]
    assert wild.p_value > 0.05 and not wild.tied


def test_rounding_does_not_separate_exact_formulas():
    assert standings({"long": np.full(5, 1e-12), "short": np.full(5, 1e-6)}, negligible=1e-3)["short"].tied


def test_scoring_a_sweep_by_the_other_folds_removes_the_winners_luck():
    sweeps = np.random.default_rng(0).normal(10, 1, (500, 11, 5))
    winners = sweeps.mean(axis=2).min(axis=1)
    honest = [errors[chosen_by_other_folds(errors), range(5)].mean() for errors in sweeps]
    assert winners.mean() < 9.4
    assert np.mean(honest) == pytest.approx(10, abs=0.08)
