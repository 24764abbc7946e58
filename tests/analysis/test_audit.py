import numpy as np
import pandas as pd
import pytest
from random_formulas import random_model

from formulafit import FormulaFitError, audit, demo_table, fit, from_text
from formulafit.analysis.audit.checks import run_audit
from formulafit.analysis.audit.plugin import formulafit_review
from formulafit.analysis.ensemble import Ensemble
from formulafit.analysis.ranges import Box, with_ranges
from formulafit.applying.predictions import flags
from formulafit.core.formula import evaluate

# A published formula that divides by C - 2.5W, which is 0 at w/c = 0.40.
PUBLISHED = "Ds = (C - 2.5W)/(MNS - ln(CAg)) - (CAg + MNS^2)/(C - 2.5W) + (W + C)/2.5 + 2.5W - A - C + 3.0"


def audited(text, **ranges):
    return audit(from_text(text), ranges or {"x": (0, 10)})


def test_the_published_pole_is_found_and_its_row_flagged():
    ranges = {"C": (300, 600), "W": (150, 230), "MNS": (10, 25), "CAg": (900, 1200), "A": (0, 5)}
    model = from_text(PUBLISHED, ranges=ranges)
    (pole,) = audit(model).of("undefined")
    assert (pole.result, pole.subject) == ("pole", "C - 2.5*W = 0")
    assert pole.example["C"] == 2.5 * pole.example["W"] and np.isnan(model.predict(pole.example)[0])
    assert "C - 2.5*W" in formulafit_review(model).summary[0]
    rows = {"C": [400, 450, 500], "W": 180, "MNS": 20, "CAg": 1000, "A": 1}
    assert flags(model, rows) == ["", "formula undefined", ""]
    assert np.isfinite(model.predict(rows)).tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("text", "where"),
    [
        ("1/(x - 3.3)^2", 3.3),
        ("(x^2 - 2)^-1", 2**0.5),
        ("tan(x/4)", 2 * np.pi),
        ("a = abs(x - 7.77); ln(a)", 7.77),
        ("1/((x - 4.0005)^2 - 1e-8)", 4.0005),
        ("if(x > 5, 1/(x - 6.1), 1/(x - 8))", 6.1),
    ],
)
def test_poles_that_no_sample_lands_on(text, where):
    (pole,) = audited(text).of("undefined")
    assert pole.result == "pole" and pole.example["x"] == pytest.approx(where, abs=2e-4)


def test_a_domain_is_named():
    (found,) = audited("x + sqrt(x - 2)").of("undefined")
    assert found.subject == "sqrt(x - 2)" and found.example["x"] < 2 and "0 or more" in found.detail


def test_what_bounds_cannot_clear_is_not_called_proved():
    (found,) = audited("1/(x*y - y*x + 1e-9)", x=(0, 10), y=(0, 10)).of("undefined")
    assert (found.result, found.evidence) == ("none", "sampled")


@pytest.mark.parametrize(
    ("text", "result", "evidence"),
    [
        ("sqrt(x)", "rises", "proved"),
        ("100/8^x", "falls", "proved"),
        ("x/(4 + 0.85*x)", "rises", "proved"),
        ("(x - 3)^2", "turns", "example"),
        ("x - 0.02*tanh(1000*(x - 3.31))", "turns", "example"),
        ("if(x <= 5, x, x - 0.01)", "turns", "example"),
        ("if(x < 5, x, 2*x)", "rises", "proved"),
        ("if(x < 5, x^2, x^3)", "rises", "sampled"),
        ("if(x < 5, x^2, x^2 - 0.001)", "turns", "example"),
    ],
)
def test_directions(text, result, evidence):
    (found,) = audited(text).of("direction")
    assert (found.result, found.evidence) == (result, evidence)


def test_negative_values_are_found_or_ruled_out():
    (dip,) = audited("(x - 3.3333)^2 - 1e-6").of("negative")
    assert dip.result == "goes negative" and dip.example["x"] == pytest.approx(3.3333, abs=1e-3)
    assert audited("x*x - 6*x + 9.5").of("negative")[0].evidence == "proved"
    assert not audit(fit({"x": [1, 2, 3, 4], "y": [-1, 0, 1, 2]}, "y", "linear")).of("negative")


def test_jumps_are_exact_with_categories():
    result = audited('if(k == "a", if(x <= 4, 2*x + z, 20 - z), x)', x=(0, 10), z=(1, 3))
    (jump,) = result.of("jump")
    assert (jump.subject, jump.result, jump.evidence) == ("x = 4", "up to 10", "proved")
    assert jump.example == {"k": "a", "x": 4, "z": 1}
    assert result.directions["k"] == "differs by level"
    assert audited("if(x <= 4, 2*x, 12 - x)").of("jump")[0].result == "none"
    assert audited("if(x/z < 2, 1, 4)", x=(0, 10), z=(1, 3)).of("jump")[0].result == "up to 3"


def test_m5p_loses_strength_with_age_across_its_leaves():
    model = fit(demo_table(), "strength", "m5p", test_fraction=0)
    result = audit(model)
    (age,) = [found for found in result.of("direction") if found.subject == "age (days)"]
    assert age.result == "turns" and "passes 21" in age.detail
    assert model.predict(age.example) > model.predict({**age.example, "age (days)": 21.001})
    assert audit(model, {"age": "1..20"}).directions["age (days)"] == "rises"
    for jump in result.of("jump"):
        header = next(h for h, symbol in model.symbols.items() if jump.subject.startswith(f"{symbol} ="))
        across = model.predict({**jump.example, header: jump.example[header] + 1e-9}) - model.predict(jump.example)
        assert abs(across[0]) == pytest.approx(float(jump.result.split()[2]), rel=0.01)


def test_no_proof_about_a_random_formula_is_contradicted():
    proofs = 0
    for seed in range(60):
        model = random_model(seed)
        ranges = {column.header: (0.5 - seed % 2, 3) for column in model.inputs if not column.is_category}
        box = Box(with_ranges(model.inputs, ranges))
        points = box.sample(300, np.random.default_rng(seed + 1))
        values = evaluate(model.formula, box.values(points), 300)
        for found in (f for f in run_audit(model, ranges).findings if f.evidence == "proved"):
            proofs += 1
            if found.check == "undefined":
                assert np.isfinite(values).all(), seed
            elif found.check == "negative":
                assert not (values < 0).any(), seed
            elif found.result in ("rises", "falls"):
                i, moved = box.index[found.subject], points.copy()
                moved[:, i] = (points[:, i] + box.high[i]) / 2
                change = (evaluate(model.formula, box.values(moved), 300) - values) * (
                    1 if found.result == "rises" else -1
                )
                assert (change >= -1e-9 * np.abs(values)).all(), seed
    assert proofs > 40


def test_a_forest_in_arrays_is_the_same_forest():
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"x": generator.random(150), "k": generator.choice(list("abc"), 150)})
    model = fit(table.assign(y=table["x"] + (table["k"] == "b") + 0.1 * generator.random(150)), "y", "forest", trees=8)
    ensemble = Ensemble(model.formula)
    assert len(ensemble.trees) == 8
    np.testing.assert_array_equal(ensemble(model.data.values, 150), model.predict(table))
    assert audit(model).of("negative")[0].evidence == "proved"


def test_the_review_is_made_once_and_never_raises():
    model = from_text("a*b")
    assert formulafit_review(model) is formulafit_review(model)
    assert "no range for a, b" in formulafit_review(model).summary[0]


@pytest.mark.parametrize(
    ("ranges", "message"), [({"y": (0, 1)}, "no column"), ({"x": (2, 1)}, "low end"), ({"x": "1.."}, "both ends")]
)
def test_bad_ranges(ranges, message):
    with pytest.raises(FormulaFitError, match=message):
        audit(from_text("2*x"), ranges)


def test_falls_are_counted_anywhere_and_between_tested_values():
    table = demo_table()
    model = fit(table, "strength", "m5p", test_fraction=0)
    age, *_ = (column.header for column in model.inputs if column.symbol == "age")
    mixes = table[[column.header for column in model.used if column.header != age]].drop_duplicates()

    def falling(ages):
        ages = np.unique(ages)
        rows = {header: np.tile(mixes[header], len(ages)) for header in mixes} | {age: ages.repeat(len(mixes))}
        lines = evaluate(model.formula, rows).reshape(len(ages), -1)
        return (np.diff(lines, axis=0) < -1e-8).any(axis=0).sum()

    (detail,) = (finding.detail for finding in audit(model).findings if finding.subject == age)
    assert f"Of {len(mixes)} tested" in detail and detail.endswith(f"falls for {falling(table[age])}.")
    assert f"falls somewhere for {falling([*range(1, 366), *np.arange(1, 365) + 1e-9])}." in detail


def test_a_turn_is_measured_from_top_to_bottom():
    (turn,) = audited("(x - 2.5)^2").of("direction")
    assert turn.detail == "Falls by 6.25 as x goes from 0 to 2.5."


@pytest.mark.parametrize("text", ["x - sqrt(x - 0.01)/3 + 1/(y - 1)", "x*ln(50*x)*y"])
def test_a_turn_close_to_an_end_is_found_where_nothing_can_be_proved(text):
    assert audited(text, x=(0, 10), y=(1, 2)).directions["x"] == "turns"


def test_an_example_is_printed_on_its_own_side_of_a_threshold():
    (row,) = (row for row in audited("if(x <= 1.234567, 1, x - 3)").review().rows if row[0] == "negative")
    assert row[-1] == "x = just above 1.234567"
