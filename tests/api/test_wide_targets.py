"""Targets that span several decades, whose small values matter as much as their large ones."""

import re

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


@pytest.mark.parametrize("slope", [5, 8, 12])
def test_a_steep_fatigue_law_is_a_plain_power(slope):
    rng = np.random.default_rng(slope)
    stress = rng.uniform(150, 400, 60)
    life = 1e6 * (200 / stress) ** slope * rng.lognormal(0, 0.25, 60)
    model = formulafit.fit({"Sa": stress, "N": life}, "N", **QUICK)
    assert model.size <= 7 and "exp" not in model.text
    assert model.predict({"Sa": 100}) == pytest.approx([1e6 * 2**slope], rel=0.35)


def test_a_few_struts_nearly_always_give_eulers_formula():
    texts = [formulafit.fit(struts(seed, 20), "P", test_fraction=0, **QUICK).text for seed in range(8)]
    assert sum(bool(re.fullmatch(r"[\d.]+\*(E\*I|I\*E)/L\^2", text)) for text in texts) >= 7, texts


@pytest.mark.parametrize("seed", range(5))
def test_three_rows_leave_a_products_exponents_alone(seed):
    old, new = struts(0), struts(seed + 1, 3)
    typed = formulafit.fit_formula(old, "P", "c*E*I/L^n", {"c": 10, "n": 2}, loss="relative")
    ratios = formulafit.recalibrate(typed, new.assign(P=0.8 * new.P)).predict(old) / typed.predict(old)
    assert np.ptp(ratios) < 0.01 and ratios.mean() == pytest.approx(0.8, abs=0.1)


def test_a_changed_exponent_is_put_down_to_the_shape(model):
    new = struts(5)
    assert "a new fit may do better" in formulafit.recalibrate(model, new.assign(P=new.P * new.L)).notes[-1]
    assert "a new fit" not in formulafit.recalibrate(model, new.assign(P=new.P * 2)).notes[-1]


def test_a_drift_is_given_as_a_share(model):
    new = struts(7)
    assert re.search(r"are (4[89]|5[012])% lower", formulafit.check(model, new.assign(P=new.P / 2)).verdict)


def test_a_changed_condition_is_named_and_no_longer_claimed():
    pinned, new = formulafit.fit(struts(0).assign(K=1.0), "P", **QUICK), struts(1, 12).assign(K=[1.0] * 10 + [0.7] * 2)
    assert any("one value of 'K'" in note for note in formulafit.check(pinned, new).notes)
    assert pinned.conditions_text and not formulafit.recalibrate(pinned, new).conditions_text
    assert formulafit.recalibrate(pinned, new.assign(K=1.0)).conditions_text == pinned.conditions_text


@pytest.mark.parametrize("seed", range(3))
def test_an_exponential_input_is_not_imitated(seed):
    rng = np.random.default_rng(seed)
    ratio, age = rng.uniform(0.3, 0.65, 200), rng.choice([28, 56, 90, 180, 365], 200)
    diffusion = 2.4e-12 * np.exp(5.5 * ratio) / age**0.3 * rng.lognormal(0, 0.12, 200)
    model = formulafit.fit({"wb": ratio, "age": age, "D": diffusion}, "D", **QUICK)
    assert re.fullmatch(r"[\d.]+e-12\*exp\(5\.\d+\*wb\)/(age\^0\.\d+|cbrt\(age\))", model.text)
