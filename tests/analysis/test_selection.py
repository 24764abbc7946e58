import numpy as np
import pytest
from scipy import stats

from formulafit.analysis.selection import (
    Length,
    chosen_by_other_folds,
    fold_errors,
    recommended,
    recommended_by_other_folds,
    standings,
    worse_p_value,
)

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
    assert recommended(found, {"big": Length(900), "middle": Length(40), "small": Length(9)}) == "middle"
    assert found["small"].word == "worse"


@pytest.mark.parametrize(
    ("better", "expected"),
    [(Length(33, 9), "better"), (Length(33), "small"), (Length(23), "better"), (Length(161, 41), "small")],
)
def test_a_better_model_that_is_as_easy_to_read_is_not_passed_over(better, expected):
    found = standings({"better": BEST, "small": BEST + np.array([0.3, -0.2, 0.2, -0.1, 0.1])})
    assert recommended(found, {"better": better, "small": Length(20)}) == expected


@pytest.mark.parametrize("folds", [2, 5])
def test_a_fold_has_no_say_in_the_model_that_predicts_it(folds):
    rng, lengths = np.random.default_rng(0), {label: Length(10) for label in "abcd"}
    for _ in range(10):
        sweeps = {label: rng.normal(10, 1, (3, folds)) for label in lengths}
        before = recommended_by_other_folds(sweeps, lengths)[0]
        for errors in sweeps.values():
            errors[:, 0] = rng.uniform(0, 99, 3)
        assert recommended_by_other_folds(sweeps, lengths)[0] == before


def test_one_wild_fold_does_not_buy_a_tie():
    wild = standings({"best": BEST, "wild": BEST + np.array([0, 0, 0, 0, 500])})["wild"]
    assert wild.p_value > 0.05 and not wild.tied and wild.word == "behind"


def test_rounding_does_not_separate_exact_formulas():
    assert standings({"long": np.full(5, 1e-12), "short": np.full(5, 1e-6)}, negligible=1e-3)["short"].tied


def test_scoring_a_sweep_by_the_other_folds_removes_the_winners_luck():
    sweeps = np.random.default_rng(0).normal(10, 1, (500, 11, 5))
    winners = sweeps.mean(axis=2).min(axis=1)
    honest = [errors[chosen_by_other_folds(errors), range(5)].mean() for errors in sweeps]
    assert winners.mean() < 9.4
    assert np.mean(honest) == pytest.approx(10, abs=0.08)
