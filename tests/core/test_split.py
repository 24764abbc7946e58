from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from formulafit.core.columns import Column
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.scoring.split import folds, hold_out
from formulafit.fitting.options import RowOptions
from formulafit.fitting.preparation import prepare


def mixes(count=40, ages=(7, 28, 90), age="age"):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(100, 500, (count, 3)).round(1), columns=["cement", "slag", "water"])
    table = table.merge(pd.DataFrame({age: ages}), how="cross")
    return table.assign(strength=rng.uniform(10, 60, len(table)))


@pytest.mark.parametrize("age", ["age", "temperature"])
@pytest.mark.parametrize("seed", range(3))
def test_a_mix_is_never_on_both_sides(age, seed):
    table = mixes(age=age)
    prepared = prepare(table, "strength", RowOptions.of(seed=seed, test_fraction=0.2))
    assert not set(table.cement[prepared.held_out]) & set(table.cement[~prepared.held_out])
    assert prepared.held_out.sum() == 24
    assert f"apart from {age} stay together: 40 groups" in prepared.validation.split


def test_grouping_by_a_column_or_not_at_all():
    table = mixes().assign(lab=np.repeat(list("abcdefgh"), 15))
    prepared = prepare(table, "strength", RowOptions.of(group_by="lab", test_fraction=0.2))
    assert not set(table.lab[prepared.held_out]) & set(table.lab[~prepared.held_out])
    assert "lab" not in prepared.data.values
    assert len(set(prepare(table, "strength", RowOptions.of(group_by="none")).data.groups)) == 120


def test_a_split_column_is_followed_and_leakage_is_reported():
    table = mixes().assign(part=["Train", "train ", "TEST"] * 40)
    prepared = prepare(table, "strength", RowOptions.of(split_by="part"))
    np.testing.assert_array_equal(prepared.held_out, table.age == 90)
    assert any("40 test rows have their mix in training" in note for note in prepared.notes)
    with pytest.raises(FormulaFitError, match="row 0 says 'spare'"):
        prepare(table.assign(part="spare"), "strength", RowOptions.of(split_by="part"))


@pytest.mark.parametrize("seed", range(10))
def test_a_rare_level_stays_in_training(seed):
    table = mixes(20).assign(kind=["rare"] * 3 + ["a"] * 27 + ["b"] * 30)
    assert not prepare(table, "strength", RowOptions.of(seed=seed, test_fraction=0.5)).held_out[:3].any()


def test_ranges_and_fill_values_come_from_training_rows_alone():
    table = mixes()
    table.loc[5, "water"] = np.nan
    prepared = prepare(table, "strength", RowOptions.of(fill=True, test_fraction=0.2))
    train = table.water[~prepared.held_out]
    water = prepared.data.inputs[2]
    assert (water.low, water.high) == (train.min(), train.max())
    assert prepared.data.values["water"][5] == pytest.approx(train.mean())
    assert "Filled 1 gap in 'water' with its training mean: row 5." in prepared.notes


def dataset(groups, seed=0):
    x = np.random.default_rng(seed).normal(size=groups.max() + 1)[groups]
    data = Dataset.of([Column("x", "x"), Column("t", "t")], Column("y", "y"), {"x": x, "t": np.arange(len(x)) % 7.0}, x)
    return replace(data, groups=groups)


def test_folds_are_even_and_keep_groups_whole():
    groups = np.repeat(np.arange(50), np.random.default_rng(0).integers(1, 6, 50))
    fold = folds(dataset(groups), 5, seed=1)
    assert pd.Series(fold).groupby(groups).nunique().max() == 1
    assert np.ptp(np.bincount(fold)) <= 10
    assert set(folds(dataset(np.repeat(np.arange(5), [90, 1, 1, 1, 1])), 5, seed=0)) == set(range(5))
    with pytest.raises(FormulaFitError, match="there are 3"):
        folds(dataset(np.arange(3)), 5, seed=0)


@pytest.mark.parametrize("seed", range(10))
def test_folds_ignore_the_order_of_rows_and_survive_one_more(seed):
    rng = np.random.default_rng(seed)
    data = dataset(np.repeat(np.arange(100), rng.integers(1, 4, 100)), seed)
    fold, order = folds(data, 5, seed), rng.permutation(len(data))
    np.testing.assert_array_equal(folds(data.take(order), 5, seed), fold[order])
    np.testing.assert_array_equal(hold_out(data.take(order), 0.2, seed), hold_out(data, 0.2, seed)[order])
    moved = folds(data.take(order[1:]), 5, seed) != fold[order[1:]]
    assert len(set(data.groups[order[1:]][moved])) <= 6
    assert np.mean(folds(data, 5, seed + 1) == fold) < 0.4
