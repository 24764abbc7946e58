import dataclasses
import re
import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import formulafit
from formulafit import FormulaFitError, audit, fit, from_text
from formulafit.cli.summary import show_model
from formulafit.core.constraints import Constraints
from formulafit.core.formula import Formula, Var, fitted, to_text
from formulafit.core.host import host
from formulafit.core.wording.account import held
from tests.support.spreadsheets import numbers, with_ironcalc

US = {"mm": ("in", 25.4), "MPa": ("psi", 0.00689475729317), "kN": ("kip", 4.44822161526), "%": ("-", 100)}


def beams(n=120, seed=0, scatter=0.02):
    """V = fc*b*d*(0.2 - 0.03*a/d + 0.3*rho*fy/fc + 0.5*rho_v*fyv/fc), with some scatter."""
    random = np.random.default_rng(seed)
    b, d, fc, fy, rho = random.uniform([100, 200, 20, 350, 0.5], [400, 900, 80, 600, 3], (n, 5)).round(1).T
    a, stirrups = (d * random.uniform(0.8, 2.5, n)).round(), random.random(n) < 0.6
    rho_v, fyv = (random.uniform([0.1, 250], [0.8, 500], (n, 2)).round(2) * stirrups[:, None]).T
    factor = 0.2 - 0.03 * a / d + 0.003 * rho * fy / fc + 0.005 * rho_v * fyv / fc
    headers = ["b (mm)", "d (mm)", "a (mm)", "fc (MPa)", "rho (%)", "fy (MPa)", "rho_v (%)", "fyv (MPa)", "V (kN)"]
    shear = factor * fc * b * d / 1000 * random.lognormal(0, scatter, n)
    return pd.DataFrame(dict(zip(headers, [b, d, a, fc, rho, fy, rho_v, fyv, shear], strict=True)))


def in_us_units(table):
    parts = [re.fullmatch(r"(.*) \((.*)\)", header).groups() for header in table]
    return pd.DataFrame({f"{name} ({US[u][0]})": table[f"{name} ({u})"] / US[u][1] for name, u in parts})


def mixes(n=60):
    cement, slag, water = np.random.default_rng(1).uniform([250, 0, 140], [450, 150, 210], (n, 3)).round().T
    return pd.DataFrame({"cement": cement, "slag": slag, "water": water, "fc": 90 - 100 * water / (cement + slag)})


def text(model):
    return to_text(model.formula, model.symbols)


@pytest.fixture
def spy(monkeypatch):
    """A family that keeps what it is given, and returns the formulas in `answers` or else the mean."""

    def run(data, settings, context):
        run.seen.append((data, context))
        context.record_work(7)
        context.trends = Constraints(decreasing=run.falling)
        return run.answers or [Formula(fitted(data.y.mean()))]

    run.seen, run.answers, run.falling = [], [], ()
    kinds = frozenset({"increasing", "decreasing", "require", "bounds"})
    monkeypatch.setitem(host().families, "spy", formulafit.Family("spy", "Watches.", run, constraints=kinds))
    return run


def test_a_derived_input_is_a_named_step_in_every_export(tmp_path):
    table = mixes()
    model = fit(table, "fc", "linear", eliminate="bic", define={"binder": "cement + slag", "w/b": "water/binder"})
    assert model.text == "binder = cement + slag; [w/b] = water/binder; -100*[w/b] + 90"
    np.testing.assert_allclose(from_text(model.text).predict(table), table["fc"])
    assert "w/b &= " in model.export("latex") and r"100\,(w/b)" in model.export("latex")
    module = runpy.run_path(model.export("python", tmp_path / "m.py"))
    assert module["predict"](cement=300, slag=100, water=180) == pytest.approx(45)
    loaded = formulafit.load(model.export("excel", tmp_path / "m.xlsx"))
    assert (loaded.formula, loaded.constraints) == (model.formula, model.constraints)
    (book,) = with_ironcalc([tmp_path / "m.xlsx"])
    np.testing.assert_allclose(numbers(book.column("Data", "Predicted")), table["fc"])
    assert audit(model).directions == {"cement": "rises", "slag": "rises", "water": "falls"}


def test_a_base_gets_a_factor_and_keeps_its_own_numbers():
    table = beams()
    table["V (kN)"] = 0.17 * table["fc (MPa)"] ** 0.5 * table["b (mm)"] * table["d (mm)"] * (2 + table["rho (%)"]) / 1e3
    model = fit(table, "V", "linear", eliminate="bic", base="0.17*sqrt(fc)*b*d/1000")
    assert text(model) == "base = 0.17*sqrt(fc)*b*d/1000; k = rho + 2; k*base"
    plant = table.assign(**{"b (mm)": table["b (mm)"] * 1.5, "V (kN)": table["V (kN)"] * 1.8})
    again = formulafit.recalibrate(model, plant)
    assert again.formula.steps[0] == model.formula.steps[0]
    np.testing.assert_allclose(again.predict(plant), plant["V (kN)"], rtol=1e-3)


@pytest.mark.parametrize(
    ("options", "falling", "words"),
    [
        ({}, "d (mm)", "V falls with d; no formula goes against that."),
        ({"base": "fc*b*d/1000"}, "d (mm)", "V, divided by the known formula, falls with d; no formula"),
        ({"dimensional": True}, "a/d", "V, divided by its scale, falls with a/d; no formula"),
        ({"define": {"s": "a/d"}}, "d (mm)", "A trend in a plain column leaves aside its part in s."),
    ],
)
def test_a_trend_is_said_of_what_the_search_saw(spy, options, falling, words):
    spy.falling = (falling,)
    assert words in " ".join(held(fit(beams(), "V", "spy", test_fraction=0, **options)))


@pytest.mark.parametrize("order", [["fc (MPa)", "fy (MPa)"], ["fy (MPa)", "fc (MPa)"]])
@pytest.mark.parametrize("power", [0.3, 0.7])
def test_steel_stays_above_concrete_whichever_is_in_the_scale(spy, order, power):
    table = beams()[["b (mm)", "d (mm)", "rho (%)", *order]]
    shear = table["b (mm)"] * table["d (mm)"] * table["fc (MPa)"] ** power * table["fy (MPa)"] ** (1 - power)
    fit(table.assign(**{"V (kN)": shear / 1e4}), "V", "spy", dimensional=True, test_fraction=0)
    assert "rho*fy/(100*fc)" in [column.header for column in spy.seen[0][0].inputs]


@pytest.mark.parametrize(
    ("power", "reference", "words"),
    [
        (-0.25, {}, "16% less than scaling up would. Admit it with `reference={'d': 500.0}`"),
        (0, {}, ""),
        (-0.25, {"d": 200}, ""),
    ],
)
def test_a_size_effect_that_the_groups_cannot_follow_is_named(spy, power, reference, words):
    table = beams(scatter=0)[["b (mm)", "d (mm)", "a (mm)", "fc (MPa)"]]
    b, d, a, fc = table.to_numpy().T
    table["V (kN)"] = (
        fc * b * d * (d / a) ** 0.5 * d**power * np.random.default_rng(2).lognormal(0, 0.005, len(d)) / 1e3
    )
    model = fit(table, "V", "spy", dimensional=True, reference=reference, test_fraction=0)
    assert [words in note for note in model.notes if "size effect" in note] == [True] * bool(words)


def test_a_root_of_strength_does_not_hide_a_size_effect(spy):
    table = beams()[["b (mm)", "d (mm)", "a (mm)", "fc (MPa)"]]
    b, d, _, fc = table.to_numpy().T
    table["V (kN)"] = fc**0.5 * b * d**0.75 * np.random.default_rng(2).lognormal(0, 0.03, len(d)) / 1e3
    notes = " ".join(fit(table, "V", "spy", dimensional=True, test_fraction=0).notes)
    assert "a size effect" in notes and "a strength effect" in notes


@pytest.mark.parametrize(("reference", "said"), [({}, [True]), ({"fc": 30}, [])])
def test_a_root_of_strength_that_the_groups_cannot_follow_is_named(spy, reference, said):
    table = beams()[["b (mm)", "d (mm)", "a (mm)", "fc (MPa)"]]
    b, d, _, fc = table.to_numpy().T
    table["V (kN)"] = fc**0.5 * b * d * np.random.default_rng(2).lognormal(0, 0.005, len(d)) / 1e3
    model = fit(table, "V", "spy", dimensional=True, reference=reference, test_fraction=0)
    assert ["29% less" in note for note in model.notes if "strength effect" in note] == said


@pytest.mark.parametrize("seed", range(3))
def test_a_clear_law_keeps_its_whole_exponents(spy, seed):
    random = np.random.default_rng(seed)
    span, b, h, modulus, load = random.uniform([2, 100, 200, 10, 5], [6, 300, 600, 35, 60], (30, 5)).T
    sag = load * (1000 * span / h) ** 3 / (4 * modulus * b) * random.lognormal(0, 0.03, 30)
    table = {"L (m)": span, "b (mm)": b, "h (mm)": h, "E (GPa)": modulus, "P (kN)": load, "sag (mm)": sag}
    model = fit(pd.DataFrame(table), "sag", "spy", dimensional=True, test_fraction=0)
    assert text(model).endswith("P*L^3/(E*b*h^3)")


def test_the_scale_and_the_groups_are_those_an_engineer_writes():
    model = fit(beams(scatter=0), "V", "linear", dimensional=True, max_size=38, digits=4)
    assert text(model) == (
        "Pi1 = a/d; Pi2 = rho*fy/(100*fc); Pi3 = rho_v*fyv/(100*fc); (-0.03*Pi1 + 0.3*Pi2 + 0.5*Pi3 + 0.2)*fc*b*d/1000"
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("reference", [{}, {"d": "200 mm", "fc": "30 MPa"}])
def test_the_units_of_the_table_change_nothing(spy, seed, reference):
    metric, us = beams(seed=seed), in_us_units(beams(seed=seed))
    options = {"dimensional": True, "reference": reference, "test_fraction": 0}
    for table in (metric, us):
        fit(table, "V", "spy", max_size=30, **options)
    (a, first), (b, second) = spy.seen
    assert np.array_equal(a.features()[1], b.features()[1]) and np.array_equal(a.y, b.y)
    assert first.max_size == second.max_size < 30 and first.relative
    one, other = (fit(table, "V", "linear", **options) for table in (metric, us))
    np.testing.assert_allclose(other.predict(us) * US["kN"][1], one.predict(metric), rtol=1e-3)
    np.testing.assert_allclose(one.predict(us), one.predict(metric), rtol=1e-9)


@pytest.mark.parametrize("names", [["b"], ["d"], ["a"], ["fc"], ["fy"], ["b", "fc"], ["a", "fy"]])
def test_a_reference_for_each_dimension_adds_an_independent_group(spy, names):
    table = beams().drop(columns=["rho_v (%)", "fyv (MPa)"])
    fit(table, "V", "spy", dimensional=True, reference=dict.fromkeys(names, 200), test_fraction=0)
    logs = np.log(spy.seen[0][0].features()[1])
    # Buckingham: six inputs, less the two dimensions of length and stress.
    assert np.linalg.matrix_rank(logs - logs.mean(axis=0), tol=1e-3) == 6 - 2 + len(names)


@pytest.mark.parametrize(("scatter", "options", "peaks"), [(0.3, {}, 0), (0.01, {}, 1), (0.3, {"trends": "none"}, 1)])
def test_a_factor_that_makes_its_base_peak_must_pay_its_way(spy, monkeypatch, scatter, options, peaks):
    monkeypatch.setitem(host().families, "spy", dataclasses.replace(host().families["spy"], searches=True))
    random = np.random.default_rng(0)
    d = random.uniform(5, 10, 200)
    spy.answers = [Formula(fitted(16) - fitted(1) * Var("d")), Formula(fitted(61) / Var("d"))]
    table = {"d": d, "y": d * (16 - d) * random.lognormal(0, scatter, 200)}
    low, middle, high = fit(table, "y", "spy", base="d", test_fraction=0, **options).predict({"d": [5, 8, 10]})
    assert (middle > 1.01 * max(low, high)) == peaks


def test_a_dimensional_formula_scales_as_its_units_do_even_when_recalibrated():
    table = beams()
    model = fit(table, "V", "rsm", dimensional=True, max_size=60)
    larger = table * [3 if "mm" in header else 2 if "MPa" in header else 1 for header in table]
    for each in (model, formulafit.recalibrate(model, beams(30, 5).assign(**{"V (kN)": lambda t: t["V (kN)"] + 200}))):
        np.testing.assert_allclose(each.predict(larger), 18 * each.predict(table))


@pytest.mark.parametrize(("value", "scale"), [(1, "sqrt(fc)*b*d/1000"), (30, "sqrt(30*fc)*b*d/1000")])
def test_references_admit_a_root_of_strength_and_a_size_effect(value, scale):
    table = beams()[["b (mm)", "d (mm)", "fc (MPa)"]]
    b, d, fc = table.to_numpy().T
    table["V (kN)"] = fc**0.5 * b * d * (0.5 - 0.04 * d / 200) / 1000
    model = fit(table, "V", "linear", eliminate="bic", dimensional=True, reference={"d": 200, "fc": value})
    assert text(model).startswith("Pi1 = d/200; ") and text(model).endswith(scale)
    np.testing.assert_allclose(model.predict(table), table["V (kN)"], rtol=1e-4)


def test_roots_temperatures_categories_and_columns_with_no_partner():
    random = np.random.default_rng(0)
    length, g, mass, heat = random.uniform([0.2, 2, 1, -10], [5, 20, 9, 40], (40, 4)).T
    kind = random.choice(["rod", "wire"], 40)
    period = (length / g) ** 0.5 * (6 + (kind == "rod") + (heat + 273.15) / 293.15)
    table = {"L (m)": length, "g (m/s2)": g, "m (kg)": mass, "T (°C)": heat, "kind": kind, "t (s)": period}
    model = fit(table, "t (s)", "linear", dimensional=True, reference={"T (°C)": "68 °F"})
    assert text(model).startswith("Pi1 = (T + 273.15)/293.15; ") and text(model).endswith("*sqrt(L/g)")
    np.testing.assert_allclose(model.predict(table), period, rtol=1e-4)
    assert any(note.startswith("Left out m:") for note in model.notes)


def test_demands_reach_the_family_in_its_own_variables_and_are_proved_in_the_tables(spy):
    spy.answers = [Formula(fitted(0.1) * Var("a/d") ** fitted(power)) for power in (1.5, -0.5)]
    model = fit(beams(), "V", "spy", dimensional=True, increasing=["d"], decreasing=["a"], bounds=(50, 2000), folds=2)
    assert text(model) == "Pi1 = a/d; min(max(0.1*Pi1^(-0.5)*fc*b*d/1000, 50), 2000)"
    asked = spy.seen[0][1].constraints
    assert (asked.increasing, asked.decreasing, asked.lower, asked.upper) == ((), ("a/d",), 0, None)
    assert model.work == 21
    spy.answers = spy.answers[:1]
    with pytest.raises(FormulaFitError, match="provably rises with d"):
        fit(beams(), "V", "spy", dimensional=True, increasing=["d"])


def test_a_derived_input_can_have_a_trend(spy):
    spy.answers = [Formula(fitted(slope) * Var("wb")) for slope in (2, -2)]
    model = fit(mixes(), "fc", "spy", define=["wb=water/(cement+slag)"], decreasing="wb", increasing="slag", folds=2)
    assert text(model).endswith("-2*wb")
    assert (spy.seen[0][1].constraints.increasing, spy.seen[0][1].constraints.decreasing) == (("slag",), ("wb",))


@pytest.mark.parametrize("size", [9, 15, 20, 28, 40])
def test_the_size_is_that_of_the_whole_formula(size):
    model = fit(beams(), "V", "linear", dimensional=True, max_size=size, test_fraction=0)
    assert size - 12 < model.size <= size and all(member.size <= size for member in model.front)


def test_at_the_size_limit_a_searchs_unit_factor_joins_its_coefficient(spy, monkeypatch):
    monkeypatch.setitem(host().families, "spy", dataclasses.replace(host().family("spy"), searches=True))
    span = Var("a/d")
    spy.answers = [Formula(fitted(0.2) / span + span**2), Formula(fitted(0.25)), Formula(fitted(0.3) / span**0.4)]
    roomy, tight = (fit(beams(), "V", "spy", dimensional=True, max_size=n, test_fraction=0) for n in (15, 14))
    assert text(roomy).endswith("/1000") and text(tight).startswith("Pi1 = a/d; 0.0003*")
    np.testing.assert_allclose(tight.predict(beams()), roomy.predict(beams()))


def test_a_familys_steps_give_way_to_the_users():
    table = mixes().assign(fc=lambda t: np.abs(t["water"] / t["cement"] - 0.5))
    model = fit(table, "fc", "m5p", define={"LM1": "water/cement"}, test_fraction=0)
    assert model.text.startswith("LM1 = water/cement; LM1_2 = ") and model.scores["train"]["r2"] > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"define": {"r": "a/dd"}}, "uses dd, which is not an input"),
        ({"define": {"r": "V/d"}}, "uses the target"),
        ({"define": {"fc": "a/d"}}, "in use already"),
        ({"define": {"a+d": "a+d"}}, "cannot name a derived input"),
        ({"define": {"r": "a/rho_v"}}, "has no value in rows"),
        ({"define": {"r": "d + fc"}, "dimensional": True}, "r joins mm and MPa"),
        ({"define": {"r": "ln(d)"}, "dimensional": True}, r"has ln\(d\)"),
        ({"base": "rho_v*b"}, "is 0 or less in rows"),
        ({"base": "fc*b*d", "max_size": 6}, "has size 7"),
        ({"reference": {"d": 200}}, "dimensional=True"),
        ({"reference": {"d": 0}, "dimensional": True}, "above 0"),
        ({"reference": {"d": "deep"}, "dimensional": True}, "needs a column of numbers and a value"),
        ({"reference": {"d": "3 MPa"}, "dimensional": True}, "cannot be converted"),
        ({"units": {"d": "bags"}, "dimensional": True}, r"d \(bags is not known\).*units="),
        ({"units": {"V": "°C"}, "dimensional": True}, "arbitrary zero"),
        ({"units": {"V": "kg"}, "dimensional": True}, "No product of the inputs"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_search(spy, options, message):
    with pytest.raises(FormulaFitError, match=message):
        fit(beams(), "V", "spy", **options)
    assert not spy.seen


def test_a_study_gives_every_family_the_knowledge(tmp_path):
    options = {"families": ["linear", "m5p"], "sweep": False, "folds": 2, "jobs": 1}
    study = formulafit.compare(beams(), "V", dimensional=True, reference={"d": 200}, **options)
    assert [text(model).endswith("fc*b*d/1000") for model in study.models.values()] == [True, True]


def test_the_command_line_fits_and_says_what_it_converts(tmp_path):
    beams().to_csv(tmp_path / "si.csv", index=False)
    in_us_units(beams()).to_csv(tmp_path / "us.csv", index=False)

    def run(line):
        command = [sys.executable, "-m", "formulafit", *line.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True)

    said = run("fit si.csv --target V --family linear --dimensional --reference d=200 --define s=a-d --out m").stdout
    assert "fc*b*d/1000" in said
    done = run("predict m/model.json us.csv")
    assert "Converted 'fc (psi)' from psi to MPa" in done.stderr
    assert "The predictions are not converted: they are in kN." in done.stderr
    assert float(done.stdout.splitlines()[1].split(",")[9]) == pytest.approx(beams()["V (kN)"][0], rel=0.1)


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("0.5*d + fc", "Adds UNLIKE quantities: 0.5*d (mm) and fc (MPa)."),
        ("s = b*d; sqrt(s - a)", "Adds UNLIKE quantities: s (mm^2) and a (mm)."),
        ("if(d > fc, 1, 2)", "Compares UNLIKE quantities: d (mm) and fc (MPa)."),
        ("max(a/d, fy)", "Chooses between UNLIKE quantities: a/d (no unit) and fy (MPa)."),
        ("rho + a/d", "Adds UNLIKE quantities: rho (%) and a/d (no unit)."),
        ("0.18*min(1 + sqrt(200/d), 2)*(rho*fc)^(1/3)*(b + 4*d + 50)*d", ""),
        ("min(fc, 64)*(rho/100 + a/d) + rho*fy/100", ""),
        ("(b*d^2)^(1/3) + a", ""),
        ("A*d + B*fc", ""),
    ],
)
def test_the_audit_reports_unlike_quantities(formula, said):
    constants = {"A": 1, "B": 1} if "A" in formula else {}
    model = formulafit.fit_formula(beams(), "V", formula, constants, keep_constants=True)
    found = audit(model)
    assert [finding.detail[: len(said)] for finding in found.of("units")] == [said] * bool(said)
    assert said in str(found)


def test_unlike_quantities_need_no_ranges():
    assert "Adds UNLIKE quantities: d (mm) and L (m)." in str(audit(from_text("[d (mm)] + [L (m)]")))


def test_the_other_sizes_show_what_was_found(spy, capsys):
    spy.answers = [Formula(fitted(0.02) * Var("water")), Formula(fitted(1.5))]
    table = mixes().assign(fc=lambda t: 0.02 * t.water * t.cement)
    show_model(fit(table, "fc", "spy", base="cement", test_fraction=0))
    assert "k*base; k = 1.5\n" in capsys.readouterr().out
