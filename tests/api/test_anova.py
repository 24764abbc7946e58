"""The tests of terms, against statsmodels and a spreadsheet's LINEST."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from click.testing import CliRunner
from spreadsheets import Values, numbers, recalculated, with_libreoffice
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.outliers_influence import variance_inflation_factor

import formulafit
from formulafit import FormulaFitError
from formulafit.addin.block import to_block
from formulafit.addin.functions import call
from formulafit.cli.main import formulafit as cli
from formulafit.core.stored.modelfile import dumps, loads

QUADRATIC = "y ~ a + b + c + I(a**2) + I(b**2) + I(c**2) + a:b + a:c + b:c"
CENTRE, UNIT = np.array([500, 0.38, 20]), np.array([18, 0.02, 4])


def fit(table, family="linear", **options):
    return formulafit.fit(table, "y", family, **{"test_fraction": 0} | options)


def same(found, expected):
    np.testing.assert_allclose(np.asarray(found, float), np.asarray(expected, float), rtol=1e-6)


def by_term(series):
    """statsmodels' names, as ours."""
    names = series.index.str.replace(r"I\((\w) \*\* 2\)", r"\1^2", regex=True).str.replace(":", "*")
    return series.set_axis(names.str.replace("Intercept", "intercept"))


def agrees(table, oracle, column="Coefficient"):
    for ours, theirs in {column: oracle.params, "Standard error": oracle.bse, "t": oracle.tvalues}.items():
        same(table[ours], by_term(theirs)[table.index])
    same(
        table[["p", "Lower 95%", "Upper 95%"]],
        by_term(pd.concat([oracle.pvalues, oracle.conf_int()], axis=1)).loc[table.index],
    )


def composite(seed=0):
    """A central composite design in coded units, with six centre points."""
    runs = [
        *product((-1, 1), repeat=3),
        *(1.68 * sign * row for row in np.eye(3) for sign in (-1, 1)),
        *[(0, 0, 0)] * 6,
    ]
    a, b, c = np.transpose(runs)
    y = 40 + 3 * a - 4 * b + 2 * a * c - 1.5 * b**2 + np.random.default_rng(seed).normal(0, 0.7, len(a))
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": y})


def actual(coded):
    return coded.assign(**dict(zip("abc", (CENTRE + UNIT * coded[list("abc")].to_numpy()).T, strict=True)))


def scattered(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(1, 9, (rows, 3)).round(2), columns=list("abc"))
    return table.assign(y=(2 * table.a - 0.3 * table.b + rng.normal(0, 2, rows)).round(3))


@pytest.fixture(scope="module")
def surface():
    return fit(actual(composite()), "rsm", digits="full")


def test_a_central_composite_design_gives_design_experts_tables(surface):
    coded = composite()
    found, oracle = formulafit.regression(surface), ols(QUADRATIC, coded).fit()
    agrees(found.coded, oracle)
    agrees(found.coefficients, ols(QUADRATIC, actual(coded)).fit(method="qr"))
    same(found.coding, np.transpose([CENTRE - UNIT, CENTRE, CENTRE + UNIT]))
    terms, expected = formulafit.anova(surface, actual(coded)), by_term(anova_lm(oracle, typ=3))
    assert len(terms) == 9
    same(terms, expected.assign(mean=expected.sum_sq).loc[terms.index, ["sum_sq", "df", "mean", "F", "PR(>F)"]])
    same(found.anova.loc["Model", ["F", "p"]], [oracle.fvalue, oracle.f_pvalue])
    lack = anova_lm(oracle, ols("y ~ C(run)", coded.assign(run=coded.groupby(list("abc")).ngroup())).fit()).iloc[1]
    same(
        found.anova.loc["Lack of fit", ["Sum of squares", "df", "F", "p"]], lack[["ss_diff", "df_diff", "F", "Pr(>F)"]]
    )
    same(found.anova.loc["Pure error", ["Sum of squares", "df"]], [lack.ssr, 5])
    predicted = 1 - np.sum(oracle.get_influence().resid_press ** 2) / oracle.centered_tss
    same(found.fit[["R²", "Adjusted R²", "Predicted R²"]], [oracle.rsquared, oracle.rsquared_adj, predicted])
    same(found.fit["Adequate precision"], np.ptp(oracle.fittedvalues) / np.sqrt(10 * oracle.scale / 20))
    assert found.coded["VIF"]["a^2"] == pytest.approx(variance_inflation_factor(oracle.model.exog, 4), rel=1e-4)
    assert found.notes == ()


def test_a_real_design_is_coded_by_its_factorial_levels(shared):
    table = pd.read_csv(shared / "data" / "tables" / "scc_ccd.csv").drop(columns="slump_flow")
    found = formulafit.regression(formulafit.fit(table, "strength", "rsm", test_fraction=0), table)
    same(found.coding["+1"], [518, 0.4, 24, 14, 7, 1.338])
    assert found.notes == () and found.anova["df"]["Pure error"] == 13


def test_the_worksheet_gives_linests_numbers_beside_the_released_columns(tmp_path, need_program):
    table = scattered()
    with xlsxwriter.Workbook(path := tmp_path / "linest.xlsx") as book:
        for row, values in enumerate(table.to_numpy()):
            (book.worksheets() or [book.add_worksheet("Data")])[0].write_row(row, 0, values)
        book.add_worksheet("LINEST").write_array_formula("A1:D5", "{=LINEST(Data!D1:D60,Data!A1:C60,TRUE,TRUE)}")
    linest = np.array([numbers(row) for row in with_libreoffice([path], need_program("soffice"))[0].rows("LINEST")])
    block = to_block(model := fit(table))
    headings, *rows = call("FF_COEFFICIENTS", [block])
    assert headings[:5] == ["Term", "Coefficient", "Standard error", "t", "p"]
    names, printed, errors, t = list(zip(*rows, strict=True))[:4]
    assert names == ("a", "b", "c", "intercept")
    same(table[list("abc")].to_numpy() @ printed[:3] + printed[3], model.predict(table))
    same([errors, t], np.array([linest[1], linest[0] / linest[1]])[:, [2, 1, 0, 3]])
    lines = {row[0]: row[1:] for row in call("FF_ANOVA", [block])}
    same([lines["Model"][0], lines["Model"][3], *lines["Residual"][:2]], linest[[4, 3, 4, 3], [0, 0, 1, 1]])


def test_a_category_is_one_term_and_its_products_are_of_type_three():
    table = scattered().drop(columns=["b", "c"]).assign(kind=list("p" * 30 + "q" * 20 + "r" * 10))
    found = formulafit.anova(fit(table, "rsm", squares=False))
    centred = table.assign(a=table.a - (table.a.min() + table.a.max()) / 2)
    assert list(found.index) == ["a", "kind", "a*kind"]
    expected = anova_lm(ols("y ~ a * C(kind, Sum)", centred).fit(), typ=3).iloc[[2, 1, 3]]
    same(found[["df", "F", "p"]], expected[["df", "F", "PR(>F)"]])


def test_replicates_in_different_blocks_are_no_pure_error():
    table = composite().assign(shift=list("m" * 8 + "n" * 6 + "mmmnnn"))
    table.y += 5 * (table["shift"] == "n")
    found = formulafit.regression(fit(table, "rsm", blocks="shift")).anova
    same(found["F"]["shift"], anova_lm(ols(f"{QUADRATIC} + shift", table).fit(), typ=3)["F"]["shift"])
    assert found["df"]["Pure error"] == 4


def test_specimens_of_one_mix_are_tested_as_their_means():
    mixes = scattered(15)
    noise = np.random.default_rng(1).normal(0, 0.3, 45)
    table = mixes.loc[mixes.index.repeat(3)].assign(y=lambda rows: rows.y + noise)
    means = ols("y ~ a + b + c", table.groupby(level=0).mean()).fit()
    found = formulafit.regression(fit(table.reset_index(drop=True)))
    same(found.coefficients["p by mix"], by_term(means.pvalues)[found.coefficients.index])
    same(found.anova["p by mix"][:4], [means.f_pvalue, *means.pvalues[1:]])
    assert "p-values are too small" in found.notes[0] and "15 mixes" in found.notes[0]
    true_replicates = table.assign(y=2 * table.a + noise).reset_index(drop=True)
    assert "p by mix" not in formulafit.anova(fit(true_replicates))


def test_p_by_mix_keeps_its_level_where_p_does_not():
    model, false = fit(scattered()), []
    for seed in range(40):
        rng, mixes = np.random.default_rng([1, seed]), scattered(16, seed)
        table = mixes.assign(y=rng.normal(size=16)).loc[mixes.index.repeat(rng.integers(2, 8, 16))]
        table = table.assign(y=table.y + rng.normal(0, 0.5, len(table))).reset_index(drop=True)
        false.append(formulafit.anova(model, table)[["p", "p by mix"]] < 0.05)
    share = pd.concat(false).mean()
    assert share["p"] > 0.2 and 0.01 < share["p by mix"] < 0.1


def test_aliased_terms_and_mixtures_are_named():
    half = pd.DataFrame([*product((-1, 1), repeat=3)] * 2, columns=list("abc")).assign(d=lambda t: t.a * t.b * t.c)
    noise = np.random.default_rng(0).normal(size=16)
    (note,) = formulafit.regression(fit(half.assign(y=half.a + noise), "rsm")).notes
    assert "b*c with a*d; b*d with a*c; c*d with a*b" in note
    mixture = pd.DataFrame(np.random.default_rng(0).dirichlet([2, 2, 2], 16), columns=list("abc")).assign(y=noise)
    found = formulafit.regression(fit(mixture, "rsm"))
    scheffe = ols("y ~ 0 + a + b + c + a:b + a:c + b:c", mixture).fit()
    same(found.anova.loc["Model", ["df", "F"]], [5, scheffe.fvalue])
    assert "c follows from a, b" in found.notes[0] and not any("chosen" in note for note in found.notes)


def test_the_rows_are_those_of_the_fit_unless_the_table_is_another():
    table, other = scattered(), scattered(seed=5)
    model = fit(table, test_fraction=0.3, digits="full")
    oracle = ols("y ~ a + b + c", table[~model.held_out]).fit()
    bare = loads(dumps(model))
    for owner, given in [(bare, None), (bare, table[::-1]), (replace(bare, regressions={}), table)]:
        agrees((found := formulafit.regression(owner, given)).coefficients, oracle)
        assert found.notes == ()
    agrees(formulafit.regression(replace(model, regressions={})).coefficients, oracle)
    found = formulafit.regression(bare, other.rename(columns={"y": "result"}), "result")
    agrees(found.coefficients, ols("y ~ a + b + c", other).fit(), "Least squares")
    same(found.coefficients["Coefficient"], by_term(oracle.params)[found.coefficients.index])
    assert "fitted again" in found.notes[0]


def test_rounding_changes_no_test():
    table = scattered()
    found = formulafit.regression(fit(table, digits=1)).coefficients
    agrees(found, ols("y ~ a + b + c", table).fit(), "Least squares")
    assert found["Coefficient"]["a"] == 2


def test_a_defined_input_is_a_term():
    table = scattered()
    model = fit(table, define={"r": "ln(a/b)"})
    oracle = ols("y ~ a + b + c + r", table.assign(r=np.log(table.a / table.b))).fit()
    same(formulafit.anova(model)["p"], oracle.pvalues[1:])
    assert "Left out row 0," in formulafit.anova(model, table.assign(a=[-1, *table.a[1:]])).attrs["notes"][1]
    small = fit(table, define={"r": "ln(c)"}).pick(5)
    assert list(formulafit.anova(small, scattered(seed=1)[["a", "y"]]).index) == ["a"]


def test_chosen_terms_are_said_to_be_so_on_their_own_rows_only(surface):
    for model in (surface.pick(25), fit(actual(composite()), "rsm", eliminate="bic")):
        assert "chosen on these same rows" in formulafit.regression(loads(dumps(model))).notes[0]
    assert not any("chosen" in note for note in formulafit.regression(model, actual(composite(1) * 0.9)).notes)


def test_without_its_main_effects_a_surface_is_tested_as_it_stands():
    table = scattered().assign(y=lambda t: t.y / 10 - t.a / 5 + t.a * t.c)
    found = formulafit.regression(fit(table, "rsm", hierarchy=False, digits="full").pick(7))
    agrees(found.coefficients, ols("y ~ a:c", table).fit())
    assert found.coded is None and "lacks one of its main effects" in found.notes[-1]


def test_tidying_keeps_the_main_effects_and_the_tests():
    table = scattered(seed=2).assign(y=lambda t: t.y / 2 - t.a + 0.15 * t.b + t.a * t.c)
    tidied = loads(dumps(formulafit.tidy(fit(table, "rsm"), cost=10)))
    found = formulafit.regression(tidied)
    assert set(found.coded.index) == {"a", "c", "a*c", "intercept"} and "chosen on these" in found.notes[0]
    agrees(found.coefficients, ols("y ~ a*c", table).fit(), "Least squares")


@pytest.mark.parametrize("engine", ["ironcalc", "libreoffice"])
def test_the_workbooks_contours_follow_the_inputs_picked_and_typed(engine, tmp_path, need_program):
    table = scattered().assign(kind=["p", "q"] * 30, y=lambda t: t.y + t.a * t.c)
    model, paths = fit(table, "rsm", define={"ln_a": "ln(a)"}), [tmp_path / f"{name}.xlsx" for name in "abc"]
    model.export("excel", paths[0], data="none", new_rows=0)
    book = openpyxl.load_workbook(paths[0])
    for path, changes in zip(
        paths[1:], ({"Contours_up": "b", "in_c": 2, "in_kind": "q"}, {"Contours_up": "a"}), strict=True
    ):
        for name, value in changes.items():
            ((sheet, address),) = book.defined_names[name].destinations
            book[sheet][address.replace("$", "")] = value
        book.save(path)
    first, edited, twice = recalculated(engine, paths, need_program)
    typical = {column.header: column.typical for column in model.used} | {"b": first.named("in_b")}
    for values, up, others in ((Values(paths[0]), "c", {}), (first, "c", {}), (edited, "b", {"c": 2, "kind": "q"})):
        grid = np.array([numbers(row) for row in values.rows("Contours")[6:]])
        across, upward = np.meshgrid(grid[0, 1:], grid[1:, 0])
        rows = pd.DataFrame(typical | others | {"a": across.ravel(), up: upward.ravel()})
        same(grid[1:, 1:].ravel(), model.predict(rows))
        same([grid[0, 1], grid[0, -1], grid[1, 0]], [table.a.min(), table.a.max(), table[up].max()])
    assert twice.cell("Contours", "F5") == "Pick two different inputs." and not twice.cell("Contours", "B8")


def test_an_exact_fit_has_no_tests():
    for table in (scattered().assign(y=lambda t: 2 * t.a + t.b), scattered(4)):
        assert formulafit.anova(fit(table))[["F", "p"]].isna().all(axis=None)
    line = to_block(fit({"x": [1, 2, 3, 4], "y": [2, 4, 6, 8]}))
    assert call("FF_COEFFICIENTS", [line]) == [["Term", "Coefficient"], ["x", 2]]


def test_what_cannot_be_tested_is_refused_with_its_cause(surface):
    table = scattered()
    model = fit(table)
    for owner, given, cause in [
        (fit(table, "m5p"), table, "linear or rsm"),
        (fit(table.assign(y=table.y + 20), base="a"), None, "factor on another"),
        (model.pick(1), None, "no term"),
        (model, table.assign(b=3.0), "term b is constant"),
        (model, table.assign(c=table.a + table.b), "term c is constant or follows"),
        (surface, actual(composite())[:9], "9 rows cannot give 10"),
        (replace(model.without_rows(), regressions={}), None, "Give the table"),
        (replace(model, formula=formulafit.from_text("2*ln(a) + b").formula), table, "was changed"),
    ]:
        with pytest.raises(FormulaFitError, match=cause):
            formulafit.anova(owner, given)
    stored = json.loads(dumps(model))
    next(iter(stored["regressions"].values()))["residual"][0] = -1
    with pytest.raises(FormulaFitError, match="damaged"):
        loads(json.dumps(stored))


def test_the_command_line_and_the_exports_show_them_without_the_rows(surface, tmp_path):
    formulafit.save_all(surface.without_rows(), tmp_path)
    tables = formulafit.regression(surface)
    ratio, error = tables.anova["F"]["Lack of fit"], tables.coded["Standard error"]["a*c"]
    shown, whole = (CliRunner().invoke(cli, [name, str(tmp_path / "model.json")]).output for name in ("show", "anova"))
    assert f"{error:.4f}" in shown and "lack of fit is" in shown
    for text in (whole, (tmp_path / "model.tex").read_text()):
        assert f"{error:.4f}" in text and f"{ratio:#.4g}" in text
    rows = {row[0]: row for row in Values(tmp_path / "model.xlsx").rows("ANOVA")}
    same([rows["Lack of fit"][4], rows["a × c"][2]], [ratio, error])
