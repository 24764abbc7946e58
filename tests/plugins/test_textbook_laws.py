"""With no options, a well-known law comes back in its own form, and not as an imitation."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress

from formulafit import fit, recalibrate

QUICK = {"work": 200_000, "jobs": 1, "test_fraction": 0}
N = r"[\d.]+"


def table(ranges, law, count, seed, share=0.0, scatter=0.0):
    rng = np.random.default_rng(seed)
    found = pd.DataFrame({name: rng.uniform(*ends, count) for name, ends in (ranges | {"idle": (40, 80)}).items()})
    return found.assign(y=law(found) * rng.lognormal(0, share, count) + rng.normal(0, scatter, count))


LAWS = {
    "confinement": (
        {"fc": (20, 60), "fl": (0, 15)}, lambda t: t.fc + 4.1 * t.fl, 250, {"share": 0.06},
        rf"{N}\*fl \+ ({N}\*)?fc( [-+] {N})?",
    ),
    "compaction": (
        {"w": (8, 22)}, lambda t: 18.5 - 0.04 * (t.w - 14) ** 2, 40, {"scatter": 0.12}, rf"{N} - {N}\*\(w - {N}\)\^2",
    ),
    "abrams": ({"wc": (0.3, 0.75)}, lambda t: 97 / 8.2**t.wc, 250, {"share": 0.05}, rf"{N}\*exp\(-{N}\*wc\)"),
    "threshold": (
        {"tau": (0, 10)}, lambda t: 5 * np.maximum(t.tau - 3, 0), 300, {"share": 0.08}, rf"{N}\*max\(tau, {N}\) - {N}",
    ),
}  # fmt: skip


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", LAWS)
def test_a_law_keeps_its_form(name, seed):
    ranges, law, count, noise, form = LAWS[name]
    text = fit(table(ranges, law, count, seed, **noise), "y", **QUICK).text
    assert re.fullmatch(form, text)


@pytest.mark.parametrize("seed", range(6))
def test_a_root_law_takes_an_idle_factor_only_where_least_squares_finds_it_significant(seed):
    rows = table({"t": (0.5, 50)}, lambda t: 4 * t.t**0.5, 300, seed, 0.15)
    chance = linregress(np.log(rows.idle), np.log(rows.y / rows.t**0.5)).pvalue
    factor = rf"([*/]idle\^{N})?" if chance < 0.05 else ""
    assert re.fullmatch(rf"{N}\*sqrt\(t\){factor}", fit(rows, "y", **QUICK).text)


@pytest.mark.parametrize("seed", range(3))
def test_a_sigmoid_over_decades_is_right_at_its_small_end_too(seed):
    def modulus(t):
        return 10 ** (1.5 + 2.9 / (1 + np.exp(-0.8 - 0.6 * t.f)))

    model, fresh = fit(table({"f": (-5, 5)}, modulus, 80, seed, 0.08), "y", **QUICK), pd.DataFrame({"f": [-4.5, 0, 4]})
    assert model.predict(fresh) == pytest.approx(modulus(fresh), rel=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_a_concave_curve_gets_no_pole_above_its_rows(seed):
    rows = table({"T": (-1, 10)}, lambda t: 6.8 - 0.39 * t["T"], 56, seed, 0.05)
    assert np.abs(fit(rows, "y", **QUICK).predict({"T": np.linspace(10, 60, 501)})).max() < 100


def test_a_stress_called_sn_is_an_input_and_a_serial_number_is_not():
    stresses, serials = np.random.default_rng(0).choice(np.arange(50, 400), (2, 20), replace=False)
    rows = table({"c": (0, 40)}, lambda t: t.c + 0.6 * stresses, 20, 0, 0.05)
    assert "sn" in fit(rows.assign(sn=stresses), "y", "linear").symbols
    assert "sn" not in fit(rows.assign(sn=serials), "y", "linear").symbols


@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize(("offset", "ending"), [(0, ""), (0.5, rf" \+ {N}")])
def test_a_product_without_constants_gains_an_offset_only_if_the_plant_has_one(offset, ending, seed):
    ranges = {"S": (1, 9), "n": (1, 4)}
    model = fit(table(ranges, lambda t: t.S / t.n, 30, 0), "y", **QUICK)
    plant = table(ranges, lambda t: 1.2 * t.S / t.n + offset, 30, seed, scatter=0.05)
    assert re.fullmatch(rf"1\.(19|2)\d*\*S/n{ending}", recalibrate(model, plant).text)


def test_folds_of_a_few_rows_give_no_spread():
    few, many = (fit(table({"x": (1, 9)}, lambda t: t.x, count, 0, 0.1), "y", "linear") for count in (13, 40))
    assert few.validation.spread(few.folds) is None and many.validation.spread(many.folds) > 0
