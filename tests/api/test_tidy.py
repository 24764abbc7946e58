from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from random_formulas import awkward_rows, random_model

import formulafit
from formulafit import FormulaFitError, fit, fit_formula, from_text, tidy
from formulafit.addin.block import from_blocks, to_block
from formulafit.addin.functions import call
from formulafit.cli.main import formulafit as command
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.formula import evaluate
from formulafit.core.formula.constants import Constants
from formulafit.core.scoring.split import folds
from formulafit.core.wording.account import method
from formulafit.tidying.steps import tidy_steps

TYPED = "y = 3.01234*a + 0.49871*b + 0.000123*c + 10.0421"


def sample(rows=200, seed=0):
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(generator.uniform(1, 10, (rows, 3)), columns=list("abc"))
    return table.assign(y=3 * table.a + 0.5 * table.b + 10 + generator.normal(0, 0.5, rows))


def rmse(model, table):
    return np.sqrt(np.mean((model.predict(table) - table.y) ** 2))


@pytest.fixture(scope="module")
def table():
    return sample()


@pytest.fixture(scope="module")
def linear(table):
    return fit(table, "y", "linear")


def test_an_idle_term_goes_and_the_table_adds_up(table, linear):
    model, steps = formulafit.tidy_with_steps(linear)
    assert model.text == "3*a + 0.5*b + 10"
    _, first, *rows = steps.values()
    assert rows[0][-1].startswith("drop") and rows[0][-1].endswith("*c")
    assert (first[2], rows[-1][2]) == pytest.approx((rmse(linear, table), rmse(model, table)))
    assert sum(row[3] for row in rows) == pytest.approx(100 * (rmse(model, table) / rmse(linear, table) - 1))
    assert "tidied" in method(model)[0]


def test_the_score_and_intervals_are_of_each_folds_tidied_formula(linear):
    model = tidy(linear)
    fold = folds(model.data, 5, 0)
    for number, stored in enumerate(model.folds):
        assert stored.formula.size < linear.folds[number].formula.size
        np.testing.assert_array_equal(
            model.unseen[fold == number], evaluate(stored.formula, model.data.values)[fold == number]
        )
    assert model.scores["test"]["rmse"] == pytest.approx(np.sqrt(np.mean((model.unseen - model.data.y) ** 2)))
    assert model.calibration != linear.calibration


def test_a_folds_rows_have_no_say_in_its_formula(table):
    fold = folds(tidy(from_text(TYPED), table).data, 5, 0)
    spoilt = table.assign(y=table.y + np.where(fold == 2, 40 * table.c, 0))
    first, second = (tidy(from_text(TYPED), rows).folds for rows in (table, spoilt))
    assert first[2].formula == second[2].formula and first[0].formula != second[0].formula


def test_a_model_without_rows_finds_its_folds_in_the_table(table, linear):
    own, given = tidy(linear), tidy(linear.without_rows(), table.sample(frac=1, random_state=0))
    assert given.text == own.text and given.scores["test"] == pytest.approx(own.scores["test"])
    with pytest.raises(FormulaFitError, match="no rows with it"):
        tidy(linear.without_rows())


def test_with_part_of_the_table_the_fit_is_repeated(table, linear):
    model = tidy(linear.without_rows(), table[:120])
    assert model.validation.method == "folds" and model.scores["test"]["rows"] == 120


def test_held_out_rows_stay_held_out(table):
    old = fit(table, "y", "linear", test_fraction=0.3)
    model = tidy(old)
    assert model.scores["test"]["rmse"] == pytest.approx(rmse(model, table[old.held_out]))
    assert not model.was_fitted(model.data)[old.held_out].any()


def test_a_version_1_file_is_scored_on_its_own_test_rows():
    old = formulafit.load(Path(__file__).parents[1] / "core" / "fixtures" / "model_v1_fitted.json")
    model, test = tidy(old), old.data.take(old.held_out)
    errors = evaluate(model.formula, test.values) - test.y
    assert len(model.text) < len(old.text)
    assert model.scores["test"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_the_old_notes_say_whose_they_are(linear):
    old = formulafit.recalibrate(linear, sample(60, seed=1))
    assert f"Before tidying: {old.notes[-1]}" in tidy(old).notes


def test_no_score_is_made_up(table):
    model = tidy(fit(table, "y", "linear", test_fraction=0))
    assert list(model.scores) == ["train"] and model.calibration is None and "no score on unseen" in model.split


@pytest.mark.parametrize("scored", [False, True])
def test_a_typed_formulas_numbers_are_tidied(table, scored):
    model = tidy(fit_formula(table, "y", TYPED) if scored else from_text(TYPED), table)
    assert model.text == "3*a + 0.5*b + 10" and model.validation.method == "folds"


def test_named_constants_keep_their_names_and_bounds(table):
    old = fit_formula(table, "y", "A*a^P + B*b + C", {"A": 3, "P": 1, "B": "0.52 in 0.511..0.58", "C": 1})
    constants = {node.name: node.value for node in tidy(old).formula.nodes() if getattr(node, "name", None)}
    assert set(constants) == {"A", "B", "C"} and 0.511 <= constants["B"] <= 0.58


def test_a_unit_factor_is_not_folded_into_the_constants(table):
    table = table.assign(y=table.y / 1000)
    old = fit_formula(table, "y", "(A*a^P + B*b + C)/1000", {"A": 9, "P": 1, "B": 1, "C": 30})
    assert tidy(old).text == "(3*a + 0.5*b + 10)/1000"


def test_a_required_input_stays(table):
    model = tidy(fit(table, "y", "linear", require=["c"]))
    assert "c" in model.formula.headers and model.constraints == Constraints(require=("c",))


@pytest.mark.parametrize(
    ("family", "settings"), [("m5p", {}), ("tree", {"max_depth": 3}), ("ann", {"neurons": 2, "generations": 2})]
)
def test_any_family_gets_shorter_within_the_cost(table, family, settings, tmp_path):
    table = table.assign(y=table.y + 8 * (table.b > 5))
    old = fit(table, "y", family, folds=2, **settings)
    model = formulafit.load(tidy(old, cost=3).save(tmp_path / "model.json"))
    assert len(model.text) < 0.8 * len(old.text) and rmse(model, table) <= 1.03 * rmse(old, table)
    assert model.origin == "tidied" and model.scores["test"] != old.scores["test"]


def test_where_nothing_can_be_done_it_says_so(table, linear):
    once = tidy(linear)
    again = tidy(once, cost=0)
    assert again.formula == once.formula and "Nothing in this formula can be shortened" in again.notes[-1]
    with pytest.raises(FormulaFitError, match="too long to read"):
        tidy(fit(table, "y", "forest", trees=8, test_fraction=0))


def test_the_command_and_the_worksheet_function_agree(table, linear, tmp_path, monkeypatch):
    monkeypatch.setenv("FORMULAFIT_HOME", str(tmp_path))
    path = linear.save(tmp_path / "model.json")
    result = CliRunner().invoke(command, ["tidy", str(path), "--out", str(tmp_path / "tidy")])
    assert result.exit_code == 0 and "cost (%)" in result.output
    cells = [list(table.columns), *table.to_numpy().tolist()]
    (block,) = from_blocks(call("FF_TIDY", [to_block(linear), cells]))
    assert block.text == formulafit.load(tmp_path / "tidy" / "model.json").text == "3*a + 0.5*b + 10"
    assert call("FF_TIDY", [to_block(linear), cells, None, "steps"])[-1][-1] == "shorten the constants"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_any_formula_stays_defined_and_within_the_cost(seed):
    old, values = random_model(seed), awkward_rows(seed, 80)
    predicted = evaluate(old.formula, values, 80)
    kept = np.abs(predicted) < 1e100
    y = predicted * np.random.default_rng(seed).normal(1, 0.1, 80) + 0.01
    data = Dataset(old.inputs, old.target, values, y, np.arange(80), np.arange(80)).take(kept)
    for step in tidy_steps(old.formula, data, old, 0.05):
        errors = evaluate(step.formula, data.values, len(data)) - data.y
        assert np.linalg.norm(errors) <= 1.0501 * np.linalg.norm(predicted[kept] - data.y)


def test_a_search_gives_short_constants_unless_digits_are_asked_for(table):
    short, full = (fit(table, "y", work=30_000, folds=2, jobs=1, digits=digits) for digits in ("auto", "full"))

    def is_short(formula):
        return all(value == float(f"{value:.4g}") for value in Constants(formula).start)

    assert all(is_short(member.formula) for member in (*short.front, *short.folds)) and not is_short(full.formula)
    assert rmse(short, table) <= 1.01 * rmse(full, table)
