import itertools
import signal
import threading

import numpy as np
import pandas as pd
import pytest
from plugged import plugged
from printed import run_python
from sklearn.metrics import r2_score

import formulafit
from formulafit import FormulaFitError
from formulafit.core.formula import Formula, Var, call, fitted
from formulafit.testing import sample_table

QUICK = {"work": 30_000, "jobs": 1}


@pytest.fixture
def table():
    return pd.DataFrame(sample_table())


def test_reserved_names_fit():
    names = ["S", "N", "E", "I", "lambda", "C", "R", "C3A", "SF1"]
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (60, 9)), columns=names)
    for family in ("linear", "gp"):
        model = formulafit.fit(table.assign(y=2 * table.E + table.S), "y", family, **QUICK)
        assert model.predict({"E": 3, "S": 5}) == pytest.approx([11], rel=1e-9)


def test_columns_are_matched_by_header(table):
    table = table.rename(columns={"fly_ash": "Fly ash"})
    model = formulafit.fit(table, "strength", "linear")
    np.testing.assert_array_equal(model.predict(table[table.columns[::-1]]), model.predict(table))
    with pytest.raises(FormulaFitError, match="Fly ash"):
        model.predict(table.drop(columns="Fly ash"))


def test_blanks_unseen_categories_and_rows_out_of_range(table):
    model = formulafit.fit(table, "strength", "linear", test_fraction=0)
    rows = table[:4].copy()
    rows.loc[0, "w/c"], rows.loc[1, "curing"], rows.loc[2, "lambda"] = np.nan, "oven", 365
    assert np.isnan(model.predict(rows)).tolist() == [True, True, False, False]
    assert model.outside(rows) == [(), (), ("lambda",), ()]


@pytest.mark.parametrize("family", ["gp", "rsm", "m5p"])
def test_each_score_on_the_front_is_the_exports_own_and_none_is_dominated(family):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 100, 50)
    y = 4000 + 3 * x + rng.normal(0, 10, 50)
    model = formulafit.fit({"x": x, "y": y}, "y", family, test_fraction=0.2, **QUICK)
    for member in model.front:
        predicted = np.broadcast_to(run_python(member.export("python"), {"x": x}), y.shape)
        for part, rows in (("train", ~model.held_out), ("test", model.held_out)):
            assert member.scores[part]["r2"] == pytest.approx(r2_score(y[rows], predicted[rows]), abs=1e-12)
    for smaller, larger in itertools.pairwise(model.front):
        assert smaller.size < larger.size
        assert smaller.scores["train"]["rmse"] > larger.scores["train"]["rmse"]


def test_max_size_is_a_hard_cap():
    model = formulafit.fit(formulafit.demo_table(), "strength", max_size=25, **QUICK)
    assert 10 < model.size <= max(member.size for member in model.front) <= 25


def test_no_operator_is_secretly_protected(table):
    table["strength"] += 5 * np.log(table.fly_ash + 1)
    model = formulafit.fit(table, "strength", operators="+,-,*,/,ln", **QUICK)
    assert "fly_ash" in model.formula.headers
    for member in model.front:
        assert np.isfinite(formulafit.from_text(member.text).predict(table)).all()
        assert not any(guard in member.text for guard in ("if(", "abs(", "max(", "min("))


@pytest.mark.parametrize("family", ["gp", "m5p", "rsm"])
def test_the_test_rows_play_no_part_in_the_formula(table, family):
    model = formulafit.fit(table, "strength", family, test_fraction=0.2, **QUICK)
    table.loc[model.held_out, "strength"] *= -3
    again = formulafit.fit(table, "strength", family, test_fraction=0.2, **QUICK)
    assert [m.text for m in again.front] == [m.text for m in model.front]
    assert again.text == model.text
    assert again.scores["test"]["r2"] < 0


def test_any_formula_on_the_front_can_be_taken_and_saved(table, tmp_path):
    model = formulafit.fit(table, "strength", "linear")
    small = formulafit.load(model.pick(10).save(tmp_path / "small.json"))
    assert (small.size, small.pick(1000).text) == (9, model.text)
    with pytest.raises(FormulaFitError, match="Its sizes are: 1, 5"):
        model.pick(0)


def test_digits(table):
    short, full, three = (formulafit.fit(table, "strength", "linear", digits=d) for d in ("auto", "full", 3))
    assert len(three.text) < len(short.text) < len(full.text)
    assert np.abs(short.predict(table) - full.predict(table)).max() < 0.001 * table.strength.std()
    assert three.scores["train"]["rmse"] > full.scores["train"]["rmse"]


def test_several_targets_are_not_each_others_inputs(table):
    models = formulafit.fit(table.assign(modulus=np.sqrt(table.strength)), ["str", "mod"], "linear")
    assert list(models) == ["strength", "modulus"]
    assert all({"strength", "modulus"}.isdisjoint(model.symbols) for model in models.values())


def test_ctrl_c_keeps_the_best_formula_so_far(table):
    def press(fraction, message):
        if fraction and not pressed:
            pressed.append(signal.raise_signal(signal.SIGINT))

    pressed, handler = [], signal.getsignal(signal.SIGINT)
    model = formulafit.fit(table, "strength", seconds=300, jobs=1, progress=press)
    assert model.scores["train"]["r2"] > 0.8
    assert "stopped early" in model.notes[-2]
    assert f"`work={model.work}` with `test_fraction=0`" in model.notes[-1]
    assert formulafit.fit(table, "strength", work=model.work, test_fraction=0).text == model.text
    assert signal.getsignal(signal.SIGINT) is handler


def test_a_stop_among_the_folds_keeps_the_best_of_all_searches_so_far(table):
    def press(fraction, message):
        if "fold 3" in message:
            stop.set()

    stop = threading.Event()
    model = formulafit.fit(table, "strength", work=40_000, jobs=1, progress=press, stop=stop)
    assert (len(model.folds), model.work) == (2, None) and model.scores["train"]["r2"] > 0.8
    assert any("stopped early" in note for note in model.notes)


def test_a_formula_undefined_on_a_training_row_is_never_offered(table):
    broken, sound = Formula(call("ln", Var("fly_ash"))), Formula(fitted(20) / Var("w/c"))
    with plugged(formulafit.Family("careless", "Careless.", lambda *_: [broken, sound])):
        assert [m.text for m in formulafit.fit(table, "strength", "careless").front] == ["20/[w/c]"]


def test_a_notebook_shows_an_equation():
    assert r"\frac" in formulafit.from_text("A / B^wc", constants={"A": 100, "B": 8})._repr_latex_()


def test_an_export_never_overwrites_the_table_it_came_from(table, tmp_path):
    table.to_excel(tmp_path / "mixes.xlsx", index=False)
    model = formulafit.fit(tmp_path / "mixes.xlsx", "strength", "linear")
    with pytest.raises(FormulaFitError, match="overwrite an input"):
        model.export("excel", tmp_path / "mixes.xlsx")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test_fraction": 20}, "`test_fraction=` must be a number from 0 to 0.9 or none, not 20"),
        ({"max_size": 0}, "`max_size=` must be"),
        ({"digits": "many"}, "`digits=` must be auto or full or a whole number"),
        ({"seconds": 1, "work": 5}, "Give one"),
        ({"family": "m5"}, "Did you mean 'm5p'"),
        ({"family": "ann", "max_size": 10, "generations": 1}, "cannot meet `max_size=10`"),
        ({"family": "m5p", "increasing": "lambda"}, "m5p cannot honour increasing. These families can: .*gp"),
        ({"increasing": "curing"}, "is a category"),
        ({"increasing": "lam", "decreasing": "lambda"}, "both"),
        ({"bounds": (5, 1)}, "lower < upper"),
    ],
)
def test_a_bad_option_is_named(table, options, message):
    with pytest.raises(FormulaFitError, match=message):
        formulafit.fit(table, "strength", **options)
