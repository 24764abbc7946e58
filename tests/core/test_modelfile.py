import json
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from random_formulas import random_model

import formulafit
from formulafit.core.errors import FormulaFitError
from formulafit.core.stored.modelfile import dumps, loads
from formulafit.core.stored.modelformat import MAX_BYTES
from formulafit.testing import sample_table

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(scope="module")
def model():
    return formulafit.fit(sample_table(), "strength", "m5p")


def test_saving_and_loading_loses_nothing(model, tmp_path):
    again = formulafit.load(model.save(tmp_path / "model.json"))
    assert dumps(again) == dumps(model)
    assert [m.text for m in again.front] == [m.text for m in model.front]
    assert (again.scores, again.inputs, again.calibration) == (model.scores, model.inputs, model.calibration)
    np.testing.assert_array_equal(again.held_out, model.held_out)
    np.testing.assert_array_equal(again.predict(sample_table(seed=1)), model.predict(sample_table(seed=1)))


@pytest.mark.parametrize("seed", range(30))
def test_every_kind_of_node_survives(seed):
    assert loads(dumps(random_model(seed))).formula == random_model(seed).formula


def test_a_version_1_file_opens_whole():
    model = formulafit.load(FIXTURES / "model_v1.json")
    assert model.text == 'g = 12.5*ln(age); if(kind in ("a", "b"), g - 2/[w/c], 5*(age <= 28) + 1)'
    predicted = model.predict({"age": [np.e, 28, 29], "w/c": 0.5, "kind": ["a", "c", "c"]})
    np.testing.assert_allclose(predicted, [8.5, 6, 1])
    assert (model.family, model.seed, model.work, model.errors) == ("gp", 7, 1000, {"A": 0.25})
    assert model.constraints.increasing == ("age",)
    assert [m.size for m in model.front] == [1, model.size]
    assert (len(model.data), model.held_out.sum(), model.scores["test"]["rows"]) == (12, 4, 4)
    np.testing.assert_allclose(model.interval({"age": 29, "w/c": 0.5, "kind": "c"}, 0.8), [[0.005], [3.2]])


def test_the_rows_file_is_plain_and_gives_back_every_number(model, tmp_path):
    again = formulafit.load(model.save(tmp_path / "a.json"))
    plain = pd.read_csv(tmp_path / "a.rows.csv", float_precision="round_trip")
    assert plain["strength"].tolist() == again.data.y.tolist() == model.data.y.tolist()
    assert plain["Group"].tolist() == again.data.groups.tolist() == model.data.groups.tolist()
    assert plain[f"Predicted unseen (size {model.size})"].tolist() == model.unseen.tolist()
    assert [m.unseen.tolist() for m in again.front] == [m.unseen.tolist() for m in model.front]


def test_text_in_the_rows_file_stays_text(tmp_path):
    levels = ["=1+1", "'quoted", "-a", 'x, "y"']
    table = {"@kind": levels * 10, "x": np.arange(40) ** 1.5, "y": np.arange(40) + np.tile([0, 9, 30, 70], 10)}
    again = formulafit.load(formulafit.fit(table, "y", "linear").save(tmp_path / "a.json"))
    assert again.data.values["@kind"].tolist() == levels * 10
    assert not re.search(r"(^|,)\"?[=@]", (tmp_path / "a.rows.csv").read_text("utf-8-sig"), re.MULTILINE)


def test_only_the_models_own_rows_file_is_taken(model, tmp_path):
    path, rows = model.save(tmp_path / "a.json"), tmp_path / "a.rows.csv"
    rows.write_bytes(rows.read_bytes().replace(b"\r\n", b"\n"))
    assert formulafit.load(path).data is not None
    rows.write_bytes(rows.read_bytes().replace(b",train,", b",test,", 1))
    edited = formulafit.load(path)
    assert edited.data is None and "rows file beside the model was edited" in edited.notes[-1]
    rows.unlink()
    assert dumps(formulafit.load(path)) == dumps(edited) == dumps(model)


def test_saving_without_rows_leaves_none_behind(model, tmp_path):
    model.without_rows().save(model.save(tmp_path / "a.json"))
    assert not list(tmp_path.rglob("*.csv"))


@pytest.mark.parametrize("name", ["model_v1_fitted.json", "model_v2.json"])
def test_an_edited_formula_loses_its_scores_and_a_reformatted_one_does_not(name):
    stored = json.loads((FIXTURES / name).read_bytes())
    assert loads(json.dumps(stored, indent=3, sort_keys=True)).origin == "fitted"
    stored["front"][stored["chosen"]]["formula"]["steps"][0][1][1][0][0][1] *= 1.01
    edited = loads(json.dumps(stored))
    for model in (edited, loads(dumps(edited))):
        assert (model.origin, model.scores, model.calibration, model.folds) == ("edited", {}, None, ())
        assert len(model.front) == 1 and "was edited" in model.notes[-1]
    assert "R²" not in edited.export("python") and "edited" in edited.export("latex")


def test_a_version_2_file_opens_with_its_rows():
    model = formulafit.load(FIXTURES / "model_v2.json")
    assert (len(model.data), len(model.unseen), len(model.folds)) == (47, 47, 5)
    assert model.predict(model.data.values)[0] == pytest.approx(21.9874978)
    assert model.without_rows().was_fitted(model.data).all()


def nested(depth):
    return '["call","neg",[' * depth + '["const",1]' + "]]" * depth


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "a,b\n1,2", "damaged or is not a model file"),
        (lambda text: "{}", "not a formulafit model file"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer formulafit"),
        (lambda text: text.replace('["var","w/c"]', '["var","other"]'), "'other' does not match"),
        (lambda text: text.replace('["var","w/c"]', '["call","system",[]]'), "unknown operator"),
        (lambda text: text.replace('["var","w/c"]', '["ref","LM99"]'), "before it is defined"),
        (lambda text: text.replace('["var","w/c"]', nested(200), 1), "100 levels"),
        (lambda text: text.replace('["var","w/c"]', nested(100_000), 1), "nested too deeply"),
        (lambda text: text.replace('"symbol":"w_c"', '"symbol":"x); import os"'), "not a plain name"),
    ],
)
def test_a_bad_file_gets_one_clear_message(model, change, message):
    with pytest.raises(FormulaFitError, match=message):
        loads(change(dumps(model).decode()))


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(FormulaFitError, match="64 MB"):
        formulafit.load(tmp_path / "big.json")


def test_a_file_with_any_one_value_changed_is_refused_or_usable():
    rng, refused = random.Random(0), 0
    for _ in range(400):
        holder = stored = json.loads((FIXTURES / "model_v1.json").read_bytes())
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not isinstance(holder[key], dict | list) or not holder[key] or rng.random() < 0.15:
                break
            holder = holder[key]
        holder[key] = rng.choice([None, -1, 1e300, 10**30, "x", [], {}, True])
        try:
            model = loads(json.dumps(stored))
            assert model.predict({"age": 28, "w/c": 0.5, "kind": "a"}).shape == (1,)
            assert "<Model" in repr(model)
        except FormulaFitError:
            refused += 1
    assert refused > 200
