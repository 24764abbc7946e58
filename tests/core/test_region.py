"""The summaries that stand in for a model's rows: the region and the marks."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import formulafit
from formulafit import FormulaFitError
from formulafit.applying.predictions import flags
from formulafit.applying.rows import with_table
from formulafit.core import region as regions
from formulafit.core.columns import Column
from formulafit.core.dataset import Dataset
from formulafit.core.region import FAR, Region
from formulafit.core.stored.modelfile import dumps, loads


@pytest.fixture(scope="module")
def table():
    return formulafit.demo_table()


@pytest.fixture(scope="module")
def model(table):
    return formulafit.fit(table, "strength", "linear", test_fraction=0.3)


@pytest.fixture(scope="module")
def bare(model):
    return loads(dumps(model))


def test_about_one_unseen_mix_in_thirty_is_far(model):
    data, far = model.data, []
    for fold in range(5):
        train, test = data.take(data.groups % 5 != fold), data.take(data.groups % 5 == fold)
        far += (Region.of(data.inputs, train.values, train.groups).distance(test.values) > 1).tolist()
    assert 0.015 < np.mean(far) < 0.06


def test_it_agrees_with_the_distance_to_the_nearest_row(model):
    rng, train = np.random.default_rng(0), model.training
    made_up = {header: rng.permutation(cells) for header, cells in train.values.items()}
    real, asked = (
        np.column_stack([v[c.header] / (c.high - c.low) for c in model.inputs]) for v in (train.values, made_up)
    )
    apart = cdist(real, real) + np.where(train.groups[:, None] == train.groups, np.inf, 0)
    far = cdist(asked, real).min(axis=1) > np.quantile(apart.min(axis=1), 0.975)
    assert 0.2 < far.mean() < 0.8 and np.mean(far == (model.region.distance(made_up) > 1)) > 0.8


def test_an_impossible_mix_of_usual_amounts_is_far_without_the_rows(table, bare):
    assert flags(bare, dict(zip(table.columns, [170, 48, 0, 122, 0, 801, 594, 28], strict=False))) == [FAR]


@pytest.mark.parametrize("seed", range(8))
def test_no_cluster_stands_for_a_few_mixes(seed):
    # Each mix is far from the others on an axis of its own, so a cluster's mixes can be counted from its centre.
    rng = np.random.default_rng(seed)
    count = int(rng.integers(10, 60))
    mixes = np.repeat(np.arange(count), 3)
    points = np.column_stack([np.eye(count)[mixes], rng.normal(size=count)[mixes] ** 3])
    centres, _ = regions._clusters(points, mixes)
    assert centres[:, :count].max() <= 1 / regions.FEWEST_MIXES + 1e-9
    assert Region.of([Column("x", "x", low=0, high=9)], {"x": np.arange(9.0)}, np.arange(9)) is None


def test_the_order_of_the_rows_changes_no_summary(table, model):
    again = formulafit.fit(table.sample(frac=1, random_state=0), "strength", "linear", test_fraction=0.3)
    assert (again.region, again.marks) == (model.region, model.marks)


@pytest.mark.parametrize("seed", range(30))
def test_a_rough_range_holds_the_true_one_and_stays_as_it_is(seed):
    rng = np.random.default_rng(seed)
    low, high = np.sort(rng.normal(rng.choice([0, 50]), 1, 2) * 10.0 ** rng.integers(-9, 9)).tolist()
    rough = Column("x", "x", low=low, high=high).rough()
    assert rough.low < low < high < rough.high < rough.low + 1.3 * (high - low) and rough.rough() == rough


def test_fitted_mixes_are_known_at_any_age_in_any_order_and_with_lost_digits(model, bare):
    data = model.data
    values = {h: cells.astype(np.float32).astype(float) for h, cells in reversed(data.values.items())}
    later = replace(data, values=values | {"age (days)": np.full(len(data), 77.0)}, y=data.y + 1)
    assert bare.was_fitted(later)[~model.held_out].all()
    assert bare.was_fitted(later)[model.held_out].mean() < 0.03
    assert model.was_fitted(data).tolist() == (~model.held_out).tolist()


def test_one_guess_in_a_thousand_matches_by_chance(model, bare):
    rng = np.random.default_rng(0)
    values = {column.header: rng.uniform(1, 900, 100_000).round(1) for column in model.inputs}
    guesses = Dataset.of(model.inputs, model.target, values, np.zeros(100_000))
    assert 60 < bare.was_fitted(guesses).sum() < 140 and not model.was_fitted(guesses).any()


def test_a_table_can_stand_in_for_the_rows(table, model, bare):
    again = with_table(bare, table[table.columns[::-1]])
    assert again.data.y.tolist() == model.data.y.tolist() and again.scores == model.scores
    assert np.mean(again.held_out == model.held_out) > 0.99


def test_a_column_that_tells_the_mixes_apart_is_asked_for(model, bare):
    fewer = replace(model.data, values=dict(list(model.data.values.items())[1:]))
    with pytest.raises(FormulaFitError, match="Without the column 'cement"):
        bare.was_fitted(fewer)
    assert model.was_fitted(fewer)[~model.held_out].all()
