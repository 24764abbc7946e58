"""Targets that span several decades, whose small values matter as much as their large ones."""

import numpy as np
import pandas as pd
import pytest

import formulafit

QUICK = {"work": 240_000, "jobs": 1}


def struts(seed, count=40):
    rng = np.random.default_rng(seed)
    e, i, length = np.exp(rng.uniform(np.log([1e10, 1e-7, 1]), np.log([2.1e11, 5e-5, 6]), (count, 3))).T
    return pd.DataFrame(
        {"E": e, "I": i, "L": length, "P": np.pi**2 * e * i / length**2 * rng.lognormal(0, 0.04, count)}
    )


@pytest.fixture(scope="module")
def model():
    return formulafit.fit(struts(0), "P", **QUICK)


@pytest.mark.parametrize("seed", range(3))
def test_eulers_load_is_found(seed):
    model = formulafit.fit(struts(seed), "P", **QUICK)
    assert model.size <= 13 and model.scores["test"]["mape"] < 6
    assert model.predict({"E": 2.1e11, "I": 2e-4, "L": 2}) == pytest.approx([1.036e8], rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_creep_law_is_found(seed):
    rng = np.random.default_rng(seed)
    heat, stress = rng.uniform([750, 40], [1000, 200], (60, 2)).T
    rate = 0.01 * stress**4.5 * np.exp(-30_000 / heat) * rng.lognormal(0, 0.15, 60)
    model = formulafit.fit({"T": heat, "stress": stress, "rate": rate}, "rate", **QUICK)
    assert model.size <= 12 and model.scores["test"]["mape"] < 20


def test_intervals_are_in_proportion_at_both_ends(model):
    new = struts(9, 500)
    predicted, (low, high) = model.predict(new), model.interval(new)
    assert (low / predicted).min() > 0.6 and (high / predicted).max() < 1.4
    assert 0.8 < np.mean((low <= new.P) & (high >= new.P)) < 0.99


@pytest.mark.parametrize("count", [4, 15])
def test_recalibration_finds_a_factor_for_small_and_large_alike(model, count):
    new, others = struts(5, count), struts(6, 200)
    updated = formulafit.recalibrate(model, new.assign(P=1.5 * new.P))
    assert updated.predict(others) / model.predict(others) == pytest.approx(np.full(200, 1.5), rel=0.12)
