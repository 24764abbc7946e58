import numpy as np
import pytest
from plugged import plugged
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score
from study_tables import mixes

import formulafit
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Family
from formulafit.core.formula import Formula, weighted_sum
from formulafit.reports.methods import methods_text
from formulafit.study.single import findings_on


def compare(table=None, target="strength", families=("linear",), **options):
    return formulafit.compare(mixes() if table is None else table, target, families=families, jobs=1, **options)


def spy(seen, name="spy", **declared):
    def fit(data, settings, context):
        seen.append((data, context))
        return [Formula(weighted_sum([], [], data.y.mean()))]

    return plugged(Family(name, "Predicts the mean.", fit, **declared))


def training_rows(study):
    """In the order in which the folds number them."""
    return mixes().loc[study.findings.data.rows[study.findings.parts["train"]]]


@pytest.fixture(scope="module")
def study():
    return compare(families=["linear", "rsm", "tree"], test_fraction=0.2)


def test_a_linear_law_gets_the_linear_model(study):
    assert study.recommendation == "linear" and set(study.models) == {"linear", "rsm", "tree"}
    assert study.recommended.text == formulafit.fit(mixes(), "strength", "linear", test_fraction=0.2).text


def test_fold_scores_match_scikit_learn(study):
    train = training_rows(study)
    x, split = train.drop(columns="strength"), PredefinedSplit(study.comparison.folds.numbers)
    expected = cross_val_score(LinearRegression(), x, train["strength"], cv=split)
    row = study.table.set_index("model").loc["linear"]
    assert [row["folds R²"], row["folds R² SD"]] == pytest.approx([expected.mean(), expected.std(ddof=1)], abs=2e-3)


def test_a_mix_stays_in_one_fold_and_a_random_split_flatters_a_tree(study):
    train = training_rows(study).assign(fold=study.comparison.folds.numbers)
    assert train.groupby("cement")["fold"].nunique().max() == 1
    tree = study.comparison.contenders["tree"]
    assert tree.contrast.pooled["r2"] > tree.chosen.validation.pooled["r2"] + 0.05


@pytest.mark.parametrize("options", [{"test_fraction": 0.2}, {"fill": True}, {"group_by": "none"}])
def test_the_order_of_the_rows_changes_nothing(options):
    table = mixes().assign(water=lambda t: t["water"].mask(t.index % 31 == 4))
    a, b = (compare(t, families=["linear", "tree"], **options) for t in (table, table.sample(frac=1, random_state=1)))
    assert a.table.to_csv() == b.table.to_csv() and a.reason == b.reason
    for label, model in a.models.items():
        assert (model.text, model.calibration) == (b.models[label].text, b.models[label].calibration)


def test_twenty_mixes_give_every_size_an_interval_and_a_saved_model_says_how_it_was_scored(tmp_path):
    model = formulafit.load(compare(mixes(20), test_fraction=0.2).recommended.save(tmp_path / "model.json"))
    assert all(member.calibration.groups == 20 for member in model.front)
    assert (model.lower_bound(mixes(5)) < model.predict(mixes(5))).all()
    assert model.validation.method == "holdout" and model.scores["test"]["rows"] == model.held_out.sum() == 12
    assert len(model.folds) == 5 and model.validation.spread(model.folds) is None
    assert model.data.y.tolist() == mixes(20)["strength"].tolist()


def test_by_default_a_model_is_fitted_and_scored_as_fit_does_it():
    model, fitted = compare(sweep=False).recommended, formulafit.fit(mixes(), "strength", "linear")
    assert model.validation.method == "folds" and model.scores["test"] == pytest.approx(fitted.scores["test"])
    assert model.unseen == pytest.approx(fitted.unseen) and (model.split, model.text) == (fitted.split, fitted.text)


def test_the_test_rows_choose_nothing(study):
    table, held_out = mixes(), study.recommended.held_out
    table.loc[held_out, "strength"] = np.random.default_rng(0).uniform(0, 99, held_out.sum())
    other = compare(table, families=["linear", "rsm", "tree"], test_fraction=0.2)
    assert other.recommendation == study.recommendation
    assert {k: m.text for k, m in other.models.items()} == {k: m.text for k, m in study.models.items()}
    assert other.table["folds RMSE"].tolist() == study.table["folds RMSE"].tolist()
    assert other.table["test R²"].max() < 0.3


def test_the_ratios_of_a_study_with_a_test_set_are_of_that_set_alone():
    study = compare(split="80/20")
    data, held_out = study.findings.data, study.findings.parts["test"]
    ratios = (data.y / study.findings.recommended.predicted)[held_out]
    assert study.ratios.values()[1][1:3] == pytest.approx([held_out.sum(), ratios.mean()])


def test_a_table_without_groups_is_not_said_to_split_them(shared):
    table = shared / "data" / "tables" / "slump.csv"
    study = compare(table, drop=["fold", "flow", "slump"], split="80/20")
    assert study.comparison.contrast is None and "too high" not in " ".join(study.reason)


def test_a_winner_by_luck_is_scored_by_the_other_folds_choices():
    noise = mixes(20).assign(strength=np.random.default_rng(1).normal(30, 5, 60))
    formulas = {f"wave {n}": f"30 + 2*sin({n}*cement)" for n in range(1, 13)}
    study = compare(noise, families=[], formulas=formulas, group_by="none")
    folds, found = study.comparison.folds.numbers, study.comparison.contenders
    y, by_fold = study.findings.data.y, study.comparison.choice.by_fold
    afresh = np.choose(folds, [found[label].validation.predicted for label in by_fold])
    error = study.recommended.scores["test"]["rmse"]
    assert error == pytest.approx(np.sqrt(np.mean((y - afresh) ** 2)))
    assert error > found[study.recommendation].validation.pooled["rmse"] and "Quote these" in study.reason[1]
    assert error == pytest.approx(np.sqrt(np.mean((study.recommended.data.y - study.recommended.unseen) ** 2)))
    ratios = y / afresh
    assert study.ratios.values()[-1][2:4] == pytest.approx([ratios.mean(), ratios.std(ddof=1) / ratios.mean()])
    assert "the other folds recommend" in methods_text(findings_on(study.recommended, None))


def test_a_sweeps_score_is_not_its_winners():
    gaps = []
    for seed in range(3):
        noise = mixes(40).assign(strength=np.random.default_rng(seed).normal(30, 5, 120))
        study = compare(noise, families=["tree"], trials={"tree": {"min_samples_leaf": range(10, 40, 4)}})
        gaps.append(study.table["folds RMSE"][0] - study.comparison.contenders["tree"].chosen.validation.errors.mean())
        assert any("little better than the mean" in sentence for sentence in study.reason)
    assert min(gaps) > -1e-12 and max(gaps) > 0.01


def test_every_fit_has_the_same_budget_and_sees_no_test_row():
    seen = []
    with spy(seen, searches=True):
        found = compare(families=["spy"], work=777, test_fraction=0.2)
    model = found.recommended
    fits = [(data, context) for data, context in seen if context.work != 1]
    assert len(fits) == 11 and {(context.work, context.seconds) for _, context in fits} == {(777, None)}
    assert not any(np.isin(data.rows, model.data.rows[model.held_out]).any() for data, _ in seen)


def test_each_fold_fills_gaps_from_its_own_rows():
    table, seen = mixes(), []
    table.loc[table.index % 9 < 3, "water"] = np.nan
    with spy(seen):
        compare(table, families=["spy"], fill=True)
    for data, _ in seen:
        blank = table.loc[data.rows, "water"].isna().to_numpy()
        assert data.values["water"][blank] == pytest.approx(data.values["water"][~blank].mean())


@pytest.mark.parametrize(("split", "rows"), [("70/30", 27), ("67/33", 30), ("80/20", 18)])
def test_the_papers_random_splits(split, rows):
    found = compare(split=split, group_by="none", folds=10)
    assert found.recommended.held_out.sum() == rows
    assert (len(found.comparison.folds.names), found.comparison.contrast.kind) == (10, "grouped")


def test_a_split_column_and_leaving_one_source_out():
    table = mixes().assign(paper=np.repeat(["Ann", "Bo", "Cy", "Di", "Ed"], 18))
    table["part"] = np.where(table["paper"] == "Ed", "test", "train")
    found = compare(table, split_by="part", leave_out="paper")
    assert found.comparison.folds.names == ("Ann", "Bo", "Cy", "Di")
    assert found.comparison.folds.numbers.tolist() == (training_rows(found).index // 18).tolist()
    assert [column.header for column in found.recommended.inputs] == ["cement", "water", "age"]


def test_outliers_go_only_on_request():
    table = mixes()
    table.loc[4, "strength"] = 4000
    kept, dropped = compare(table), compare(table, drop_outliers=True)
    assert [(o.row, o.value) for o in kept.findings.outliers] == [(4, 4000)] and len(kept.recommended.data) == 90
    assert sorted(set(range(90)) - set(dropped.recommended.data.rows)) == [4]


def test_no_target_is_anothers_input():
    found = compare(mixes().assign(modulus=lambda t: t["strength"] ** 0.5), ["strength", "modulus"])
    assert list(found) == ["strength", "modulus"]
    assert all(set(study.recommended.symbols) == {"cement", "water", "age"} for study in found.values())


def test_a_typed_formula_is_refitted_in_each_fold():
    text = "a*cement + b*water + c*age + d"
    found = compare(formulas={"own": text, "fixed": "0.1*cement"}, constants=dict.fromkeys("abcd", 1))
    own, linear = (found.comparison.contenders[label].validation for label in ("own", "linear"))
    assert own.errors == pytest.approx(linear.errors, rel=5e-3)
    assert not found.comparison.contenders["fixed"].standing.tied


def test_a_formula_gains_nothing_from_rows_where_it_is_undefined():
    found = compare(formulas={"partial": "0.1*cement - 0.15*water + 0.05*age + 30 + 0*ln(50 - age)"}, split="80/20")
    partial = found.comparison.contenders["partial"]
    assert partial.validation.undefined.sum() == 24 and found.recommendation == "linear"
    assert not partial.standing.tied
    assert found.reason[-1].endswith(
        "held-out scores count a blind guess for rows that they cannot predict: partial (6 rows)."
    )


def test_the_summary_says_when_its_own_split_flatters(study):
    assert "may be too high" in compare(group_by="none").reason[-1]
    marked = mixes().assign(part=lambda t: np.where(t["age"] == 28, "test", "train"))
    assert "But 30 of them repeat a group" in compare(marked, split_by="part").reason[1]
    assert "interval" in study.reason[1] and "interval" not in compare().reason[1]
    assert "too few held-out groups" in compare(mixes(15), split="80/20").reason[1]
    assert not any("too high" in sentence or "too few" in sentence for sentence in study.reason)


def test_a_short_formula_that_predicts_nothing_is_not_offered():
    for text, offered in (("0*cement + 5", False), ("0.07*cement + 17", True)):
        found = compare(mixes(80, scatter=0), families=["tree"], sweep=False, formulas={"own": text})
        assert found.recommended.size > 150
        assert any("must be short" in sentence for sentence in found.reason) == offered


def test_constraints_reach_the_families_that_honour_them():
    seen = []
    with spy(seen, constraints=frozenset({"increasing"})):
        found = compare(families=["spy", "m5p"], increasing="age")
    assert {context.constraints.increasing for _, context in seen} == {("age",)}
    assert found.left_out == {"m5p": "It cannot honour increasing."}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "70/20"}, "such as 70/30"),
        ({"split": "70/30", "test_fraction": 0.1}, "Give one of them"),
        ({"folds": 1}, "from 2 to 200"),
        ({"folds": 50}, "50 folds need 50 groups"),
        ({"fold": 3}, "Did you mean 'folds'"),
        ({"seconds": 3}, "Use `work=`"),
        ({"families": ["linaer"]}, "Did you mean 'linear'"),
        ({"families": []}, "nothing to compare"),
        ({"settings": {"m5p": {"smoothing": False}}}, "not among the families"),
        ({"settings": {"linear": {"depth": 3}}}, "no linear setting 'depth'"),
        ({"trials": {"linear": {"max_size": range(1, 999)}}}, "200 trials at most"),
        ({"trials": {"linear": 3}}, "wrong form"),
        ({"formulas": {"../x": "cement"}}, "cannot label"),
        ({"formulas": "A*cement", "constants": {"A": 1, "B": 2}}, "No formula uses 'B'"),
        ({"formulas": "2*cemnt"}, "cemnt"),
        ({"leave_out": "age", "folds": 3}, "Leave out `folds=`"),
        ({"max_size": 1, "families": ["forest"], "settings": {"forest": {"trees": 2}}}, "Every model failed"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(FormulaFitError, match=message):
        compare(**options)
