import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import formulafit
from formulafit.reports.blocks import Figure
from formulafit.reports.ratios import against_codes, compared_ratios, ratio_section
from formulafit.study.single import reported


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x, shape = np.exp(rng.uniform(0, 5, 80)), rng.choice(["Round", "square"], 80)
    y = (5 + 2 * x) * rng.lognormal(0, 0.1, 80)
    return pd.DataFrame({"x": x, "shape": shape, "cover": rng.uniform(1, 2, 80), "y": y})


def printed(ratio):
    return [len(ratio), ratio.mean(), ratio.std() / ratio.mean(), ratio.quantile(0.05), 100 * (ratio < 1).mean()]


def test_a_code_stands_beside_the_folds_predictions_and_may_use_other_columns(table, tmp_path, monkeypatch):
    monkeypatch.setattr("formulafit.study.single.write_reports", lambda *_, **__: [])
    model = formulafit.fit_formula(table, "y", "A + B*x", {"A": 1, "B": 1}, loss="relative")
    given = {"formulas": ['Code: if(shape == "round", 2, 3)*x + c'], "columns": {"c": "cover"}}
    findings, _ = reported(model, table[::-1].reset_index(drop=True), tmp_path, None, given)
    _, ours, code = compared_ratios(findings).values()
    assert ours[1:] == pytest.approx(printed(table.y / model.unseen))
    typed = np.where(table["shape"] == "Round", 2, 3) * table.x + table.cover
    assert code[0] == "Code" and code[1:] == pytest.approx(printed(table.y / typed))
    assert against_codes(findings)[0].endswith(f"and {code[3]:.3f} for the Code formula.")
    (figure,) = (block for block in ratio_section(findings, unicode=True) if isinstance(block, Figure))
    _, right = figure.draw().axes
    assert sorted(right.lines[1].get_ydata()) == pytest.approx(sorted(table.y / typed))


def test_a_study_is_ranked_by_relative_error_on_request(table):
    formulas = {"large": "2.02*x", "small": "5.5 + 1.7*x"}
    squared, relative = (
        formulafit.compare(table, "y", families="none", formulas=formulas, test_fraction=0, jobs=1, loss=loss)
        for loss in ("squared", "relative")
    )
    assert (squared.comparison.best, relative.comparison.best) == ("large", "small")
    errors = np.log(table.y / (5.5 + 1.7 * table.x)).to_numpy()[relative.findings.data.rows]
    by_fold = pd.Series(errors**2).groupby(relative.comparison.folds.numbers).mean() ** 0.5
    assert relative.table["folds ln error"][0] == pytest.approx(by_fold.mean()) and "ln error" in relative.reason[0]
    assert relative.ratios.values()[1][1:] == pytest.approx(printed(table.y / (5.5 + 1.7 * table.x)))
    with pytest.raises(formulafit.FormulaFitError, match="above 0"):
        formulafit.compare(table.assign(y=table.y - 20), "y", families="linear", loss="relative")


def test_the_worked_pages_codes_give_values_worked_by_hand():
    page = (Path(__file__).parents[2] / "docs" / "design-equation.md").read_text(encoding="utf-8").replace("\\\n", "")
    eurocode, aci = map(formulafit.from_text, re.findall(r'--formula "[^:]+:([^"]+)"', page))
    slabs = {"column_shape": ["square", "round", "rectangular"], "column_size": [300, 300, 150]}
    slabs |= {"A_c": [9e4, 70686, 9e4], "d": [200, 200, 400], "rho": [1, 1, 3], "fc": [30, 30, 90]}
    assert eurocode.predict(slabs) == pytest.approx([830.7, 773.1, 4529], rel=2e-4)
    assert aci.predict(slabs) == pytest.approx([723.0, 567.8, 2301.8], rel=2e-4)
