from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from printed import run_python
from scipy import stats
from spreadsheets import Values, numbers, recalculated

import formulafit
from formulafit import FormulaFitError, from_text, safety
from formulafit.addin.block import from_blocks, to_block
from formulafit.addin.functions import call
from formulafit.analysis.safety import CHARACTERISTIC, DESIGN
from formulafit.analysis.safety import Tests as Sample
from formulafit.cli.main import formulafit as cli
from formulafit.core.columns import Column
from formulafit.core.dataset import Dataset

WORKED = {
    "x": [100, 120, 150, 180, 200, 240, 260, 300, 340, 400],
    "y": [112, 125, 171, 186, 231, 252, 301, 322, 349, 452],
}
LAW = from_text("y = 3*x*sqrt(z)")


def slabs(count=60, seed=0, errors=None):
    rng = np.random.default_rng(seed)
    x, z = rng.uniform(50, 150, count).round(2), rng.uniform(20, 60, count).round(2)
    return pd.DataFrame(
        {"x": x, "z": z, "y": 3 * x * z**0.5 * (rng.lognormal(0, 0.1, count) if errors is None else errors)}
    )


def sample(y, predicted, v_rt=0.0):
    return Sample(Dataset.of([], Column("y", "y"), {}, y), predicted, v_rt)


def by_hand(y, p):
    b = y @ p / (p @ p)
    return pytest.approx((b, np.sqrt(np.exp(np.var(np.log(y / p), ddof=1)) - 1)))


def test_the_worked_numbers():
    found = safety(from_text("y = x"), WORKED, variation={"x": "8%"})
    assert (round(found.b, 4), round(found.v_delta, 4), found.v_rt) == (1.0922, 0.0485, pytest.approx(0.08))
    factors = [model.predict({"x": [1]})[0] for model in (found.characteristic, found.design)]
    assert factors == [found.characteristic_factor, found.design_factor] == pytest.approx([0.926, 0.789], abs=6e-4)
    assert found.gamma == factors[0] / factors[1] and found.below == {"characteristic": 0, "design": 0}


@pytest.mark.parametrize(
    ("count", "tabled"), [(5, (2.33, 7.85)), (10, (1.92, 4.51)), (20, (1.76, 3.64)), (30, (1.73, 3.44))]
)
def test_the_fractile_factors_are_the_tabled_ones(count, tabled):
    tests = sample(np.arange(1.0, count + 1), np.ones(count))
    assert (tests.k_n(CHARACTERISTIC), tests.k_n(DESIGN)) == pytest.approx(tabled, rel=0.008)


@pytest.mark.parametrize(("count", "v_rt"), [(8, 0), (300, 0), (300, 0.1)])
def test_new_members_fall_below_each_value_as_often_as_is_aimed_at(count, v_rt):
    rng, factors = np.random.default_rng(0), []
    q_rt = np.log1p(v_rt**2) ** 0.5
    for _ in range(12_000 // count):
        predicted = rng.uniform(90, 110, count)
        tests = sample(1.2 * predicted * rng.lognormal(0, 0.15, count), predicted, v_rt)
        factors.append(np.log([tests.factor(CHARACTERISTIC), tests.factor(DESIGN)]))
    characteristic, design = stats.norm.cdf(factors, np.log(1.2) - q_rt**2 / 2, np.hypot(0.15, q_rt)).mean(axis=0)
    assert 0.045 < characteristic < 0.055 and 0.0007 < design < 0.0014


def test_the_inputs_scatter_follows_the_slopes_and_sees_a_jump():
    table = slabs()
    assert safety(LAW, table, variation={"x": 0.03, "z": 0.08}).v_rt == pytest.approx(0.05)
    share = table.x / (table.x + 50)
    assert safety(from_text("y = x + 50"), table, variation=["x=0.1"]).v_rt == pytest.approx(
        0.1 * (share**2).mean() ** 0.5
    )
    assert safety(from_text("w = 2*x; y = if(w < 200, 1400, 2400)"), table, variation={"x": 0.1}).v_rt > 0.05


@pytest.mark.parametrize("options", [{}, {"test_fraction": 0}, {"test_fraction": 0.2}], ids=str)
@pytest.mark.parametrize("bare", [False, True], ids=["with rows", "without"])
def test_fitted_rows_count_as_a_fit_without_them_predicts_them(options, bare):
    table = slabs()
    model = formulafit.fit(table, "y", "tree", **options)
    found = safety(model.without_rows() if bare else model, table[::-1])
    # A full tree has no error on its own rows.
    assert len(found.tests.data) == 60 and found.v_delta > 0.12
    if not options:
        assert (found.b, found.v_delta) == by_hand(table.y.to_numpy(), model.unseen)


def rounded(table):
    return (table * 1.0004).map(lambda value: float(f"{value:.3g}"))


@pytest.mark.parametrize("options", [{}, {"test_fraction": 0.2}], ids=str)
def test_a_model_without_rows_knows_its_table_after_rounding(options):
    table, new = slabs(), slabs(12, seed=1)
    model = formulafit.fit(table, "y", "tree", **options).without_rows()
    for known in (model, replace(model, marks=())):
        for given in (table[::-1], pd.concat([new, table])):
            found = safety(known, rounded(given))
            assert len(found.tests.data) == len(given) and found.v_delta > 0.12 and not found.doubts
    other = safety(model, slabs(seed=2))
    assert "not fitted" in other.how and not other.doubts


def test_rows_that_may_be_fitted_ones_are_a_warning_in_every_export():
    model = formulafit.fit(table := slabs(), "y", "tree").without_rows()
    for known, said in ((model, "as well as fitted ones"), (replace(model, marks=()), "too old")):
        found = safety(known, rounded(table)[:50])
        assert said in found.warnings[0] and said in found.design.split and "not fitted" not in found.how


def test_a_model_without_rows_uses_its_folds_in_a_table_that_has_grown():
    table, later = slabs(), pd.concat([slabs(5, errors=1.1), slabs(40, seed=1)])
    later.iloc[:5, :2] = table.iloc[:5, :2]
    model, both = formulafit.fit(table, "y", "linear"), pd.concat([table, later])
    expected = np.r_[model.unseen, model.unseen[:5], model.predict(later[5:])]
    assert safety(model.without_rows(), both).tests.predicted == pytest.approx(expected)


def test_a_gap_in_an_unused_input_does_not_make_a_fitted_row_new():
    table = slabs().assign(idle=np.random.default_rng(8).uniform(1, 2, 60))
    model = formulafit.fit(table, "y", "linear", eliminate="bic")
    assert "idle" not in model.text
    assert safety(model, table.assign(idle=table.idle[10:])).tests.predicted == pytest.approx(model.unseen)


def test_new_rows_join_the_folds_and_typed_constants_are_fitted_again():
    table, new = slabs(), slabs(10, seed=1)
    folded, whole = (
        formulafit.fit_formula(table, "y", "A*x*z^B", {"A": 1, "B": 1}, test_fraction=f) for f in (None, 0)
    )
    both = pd.concat([table, new], ignore_index=True)
    for model in (folded, whole):
        found = safety(model, both)
        assert (found.b, found.v_delta) == by_hand(both.y.to_numpy(), np.r_[folded.unseen, model.predict(new)])
    assert safety(folded).b == pytest.approx(safety(folded, table).b)


def test_further_results_of_a_fitted_mix_are_predicted_by_its_fold():
    table, repeated = slabs(), slabs(errors=np.random.default_rng(3).lognormal(0, 0.1, 60))
    model = formulafit.fit(table, "y", "tree")
    found = safety(model, repeated)
    assert (found.b, found.v_delta) == by_hand(repeated.y.to_numpy(), model.unseen)


def test_it_says_when_errors_are_not_lognormal_or_follow_an_input():
    quiet = [safety(LAW, slabs(seed=seed)).warnings for seed in range(20)]
    assert sum(map(bool, quiet)) <= 5
    weak = np.random.default_rng(5).lognormal(0, 0.05, 200) * np.where(np.arange(200) % 20, 1, 0.55)
    below, shape = safety(LAW, slabs(200, errors=weak)).warnings
    assert "10 of the 200 tests fall below the design" in below and "not lognormal" in shape and "unsafe" in shape
    said = " ".join(safety(from_text("y = 0.5*x*z"), slabs(200)).warnings)
    assert "trend with z (1.1" in said and " x (" not in said


@pytest.mark.parametrize(
    ("table", "variation", "message"),
    [
        (slabs(), {"x": 15}, "0.15 or 15%"),
        (slabs(), {"w": 0.1}, "'w'"),
        (slabs(errors=10.0 ** (np.arange(60) % 9)), {}, "misses by a factor"),
        (slabs(4), {}, "needs 5 tests"),
        (slabs(errors=np.arange(60.0)), {}, "above 0"),
    ],
)
def test_refusals(table, variation, message):
    with pytest.raises(FormulaFitError, match=message):
        safety(LAW, table, variation=variation)


def test_the_command_and_the_worksheet_give_equations_that_export(tmp_path, need_program):
    (table := slabs()).to_csv(tmp_path / "tests.csv", index=False)
    model = formulafit.fit_formula(table, "y", "A*x*sqrt(z)", {"A": 1})
    expected = safety(model, table, variation={"z": 0.15})
    words = [model.save(tmp_path / "m.json"), tmp_path / "tests.csv", "--variation", "z=0.15", "--out", tmp_path / "s"]
    shown = CliRunner().invoke(cli, ["safety", *map(str, words), "--no-word"], catch_exceptions=False).output
    page = (tmp_path / "s" / "safety.html").read_text(encoding="utf-8")
    assert all(str(expected.design_factor) in text and "not been checked" in text for text in (shown, page))
    values = pytest.approx(expected.design_factor * model.predict(table))
    for name in ("safety.xlsx", "design/model.json"):
        assert formulafit.load(tmp_path / "s" / name).predict(table) == values
    assert run_python((tmp_path / "s" / "design" / "model.py").read_text(encoding="utf-8"), dict(table)) == values
    book = openpyxl.load_workbook(tmp_path / "s" / "safety.xlsx")
    # Saving drops the stored values, and the first result is made a poor one.
    book["Tests"]["B5"] = poor = 0.4 * table.y[0]
    book.save(tmp_path / "edited.xlsx")
    paths = [tmp_path / "s" / "safety.xlsx", tmp_path / "edited.xlsx"]
    changed = sample(np.r_[poor, table.y[1:]], expected.tests.predicted, expected.v_rt)
    for engine in ("ironcalc", "libreoffice"):
        same, edited = recalculated(engine, paths, need_program)
        for sheet, heading in (("Working", "Value"), ("Tests", "Design"), ("Tests", "Δ = ln(ratio/b)")):
            stored = numbers(Values(paths[0]).column(sheet, heading))
            assert numbers(same.column(sheet, heading)) == pytest.approx(stored)
        found = [edited.named(f"Annex_{name}") for name in ("b", "V_delta", "design", "below_design")]
        assert found == pytest.approx([changed.b, changed.v_delta, changed.factor(DESIGN), 1])
    written = formulafit.save_safety(expected, tmp_path / "s", no_rows=True, word=False)
    assert "Tests" not in openpyxl.load_workbook(tmp_path / "s" / "safety.xlsx") and not list(tmp_path.rglob("*.png"))
    assert "<img" in page and "<img" not in written[0].read_text(encoding="utf-8")
    with pytest.raises(FormulaFitError, match="already"):
        safety(expected.design, table)
    for adjust in (formulafit.recalibrate, formulafit.tidy, formulafit.calibrate, formulafit.check):
        with pytest.raises(FormulaFitError, match="has a safety factor"):
            adjust(expected.design, slabs(seed=1), "y")

    cells = [to_block(model), [list(table), *table.to_numpy().tolist()], "variation=z=0.15"]
    assert call("FF_SAFETY", cells)[4][:2] == ["Design", expected.design_factor]
    assert from_blocks(call("FF_SAFETY", [*cells, "design"]))[0].predict(table) == values
