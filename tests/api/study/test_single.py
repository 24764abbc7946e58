from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from study_tables import mixes

import formulafit
from formulafit.core.errors import FormulaFitError
from formulafit.reports.blocks import Paragraph
from formulafit.reports.document import Report
from formulafit.reports.figures.accuracy import parity
from formulafit.study.single import findings_on

UNSEEN = "unseen data"
OWN = [None, mixes(), mixes().iloc[::-1, ::-1].reset_index(drop=True)]


@pytest.fixture(scope="module")
def model():
    return formulafit.fit(mixes(), "strength", "linear", jobs=1)


@pytest.fixture(scope="module")
def held():
    return formulafit.fit(mixes(), "strength", "linear", test_fraction=0.2, jobs=1)


def words(model, table=None):
    paragraphs = [block.parts for block in Report(findings_on(model, table))._blocks if isinstance(block, Paragraph)]
    return " ".join(str(part) for parts in paragraphs for part in parts)


@pytest.mark.parametrize("table", OWN)
def test_the_models_own_rows_get_its_own_scores(model, held, table):
    for fitted, name in ((model, UNSEEN), (held, "test")):
        scores = findings_on(fitted, table).recommended.scores
        assert list(scores) == ["train", name]
        assert scores["train"] == pytest.approx(fitted.scores["train"])
        assert scores[name] == pytest.approx(fitted.scores["test"])


def test_the_plot_shows_each_row_as_its_fold_predicted_it(model):
    axes = parity(findings_on(model, None).entries).axes[0]
    (points,) = (line for line in axes.lines if line.get_marker() != "None")
    assert points.get_ydata().tolist() == model.unseen.tolist() != model.predict(mixes()).tolist()


@pytest.mark.parametrize("rows", [True, False])
def test_new_rows_are_test_rows_and_fitted_mixes_never_are(model, rows):
    model = model if rows else model.without_rows()
    assert list(findings_on(model, mixes(seed=1)).parts) == ["test"]
    later = mixes().iloc[::3].assign(age=56.0, strength=lambda t: t["strength"] + 3)
    parts = findings_on(model, pd.concat([mixes(seed=1), mixes(), later], ignore_index=True)).parts
    assert parts["test"].tolist() == [True] * 90 + [False] * 120


def test_a_new_row_is_not_taken_for_a_fitted_one_because_it_measured_the_same():
    constant = formulafit.fit(mixes(), "strength", "linear", max_size=1, test_fraction=0)
    assert list(findings_on(constant, mixes(seed=1).assign(strength=mixes()["strength"])).parts) == ["test"]


def test_rounded_training_rows_are_not_test_rows(model, held):
    rounded = mixes().map(lambda value: float(f"{value:.3g}"))
    assert findings_on(held, rounded).parts["test"].tolist() == held.held_out.tolist()
    assert list(findings_on(model, rounded).parts) == ["train"]


@pytest.mark.parametrize("table", [mixes(), mixes(seed=1)])
def test_the_score_by_folds_is_called_the_methods_and_has_its_spread(model, table):
    for text in (words(model, table), words(model.without_rows(), table), model.export("latex")):
        assert "on unseen data is the method's" in text
        assert f"{model.scores['test']['r2']:.3f}" in text and f"{model.validation.spread(model.folds):.3f}" in text


def test_a_model_that_cannot_tell_its_rows_claims_no_test(model):
    partial = formulafit.fit(mixes(), "strength", "linear", max_size=5, test_fraction=0).without_rows()
    for bare, table in (
        (replace(model.without_rows(), marks=()), mixes()),
        (partial, mixes()[[*partial.formula.headers, "strength"]]),
    ):
        assert list(findings_on(bare, table).parts) == ["all"]
        assert "too high" in (text := words(bare, table)) and "played no part" not in text


def test_each_origin_reads_truthfully(model, held, tmp_path):
    path = model.save(tmp_path / "model.json")
    weight = str(model.formula.result.terms[0].weight.value)
    path.write_text(path.read_text().replace(weight, weight + "1"))
    typed = formulafit.from_text("strength = 9*ln(age)")
    version_1 = formulafit.load(Path(__file__).parents[2] / "core/fixtures/model_v1_fitted.json")
    for found, table, said in (
        (held, None, "found by the linear regression method"),
        (version_1, None, "found by the model tree (M5P) method"),
        (typed, mixes(), "was typed, and nothing in it was fitted"),
        (formulafit.load(path), mixes(), "was edited after it was saved"),
    ):
        for text in (words(found, table), found.export("latex")):
            assert said in text and UNSEEN not in text
    assert list(findings_on(formulafit.load(path), mixes()).parts) == ["all"]


def test_a_recalibrated_model_counts_old_and_new_rows_as_fitted(model):
    new = formulafit.recalibrate(model, mixes(seed=1))
    table = pd.concat([mixes(), mixes(seed=1), mixes(seed=2)], ignore_index=True)
    assert np.flatnonzero(findings_on(new, table).parts["test"]).tolist() == list(range(180, 270))
    assert all("later recalibrated on new rows" in text for text in (words(new, table), new.export("latex")))


def test_synthetic_rows_a_fixed_age_and_telling_leaves_are_stated(model):
    tree = formulafit.fit(mixes().query("age == 28"), "strength", "tree", test_fraction=0)
    for found, said in (
        (replace(model, guide_rows=1200), "fitted 1,200 synthetic rows"),
        (tree, "Fitted only at age = 28"),
        (tree, "leaves are its formula"),
    ):
        assert said in words(found) and said in found.export("latex")
        assert said not in words(model) + model.export("latex")


def test_incomplete_rows_are_named(model):
    table = mixes(seed=1).rename(columns={"strength": "fc"})
    table.loc[5, "water"] = None
    assert findings_on(model, table, "fc").notes[-1].endswith("row 5.")
    with pytest.raises(FormulaFitError, match="target"):
        findings_on(model, table)
