"""The LaTeX export: what it prints is the model, it compiles, and it fits the page."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from printed import compile_latex, read_latex
from printed_models import (
    FAMILIES,
    awkward_model,
    fitted_model,
    forest_rows,
    fresh_rows,
    long_sum,
    model_of,
    random_forest,
)
from random_formulas import awkward_rows, random_model, well_conditioned

import formulafit
from formulafit.core.formula import Formula, Var, call, evaluate
from formulafit.core.scoring.calibration import Calibration


@pytest.fixture
def pdf(need_program, tmp_path):
    """Compiles a document, checks that nothing sticks out or is missing, and gives the PDF's text."""
    need_program("pdflatex")

    def text_of(tex, passes=1):
        log = compile_latex(tex, tmp_path, passes)
        assert not re.findall(r"Overfull.*|Missing character.*|Float too large.*|.*multiply.defined.*", log)
        assert passes == 1 or "undefined references" not in log
        command = [need_program("pdftotext"), "-layout", "-enc", "UTF-8", tmp_path / "model.pdf", "-"]
        return subprocess.run(command, capture_output=True, check=True).stdout.decode()

    return text_of


def including(fragments, options="", preamble=""):
    packages = r"\usepackage{amsmath,booktabs,longtable}" + preamble
    body = "\\clearpage\n".join(fragments)
    return f"\\documentclass[{options}]{{article}}{packages}\n\\begin{{document}}\n{body}\\end{{document}}\n"


def assert_prints_the_model(model, values, **settings):
    read = read_latex(model.export("latex", **settings), model, values)
    steady = well_conditioned(model.formula, values)
    np.testing.assert_allclose(read[steady], evaluate(model.formula, values)[steady], rtol=1e-9)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_is_printed_as_it_predicts(family, pdf):
    model = fitted_model(family)
    assert_prints_the_model(model, fresh_rows(model))
    text = pdf(model.export("latex"))
    assert f"{model.scores['test']['r2']:.3f}" in text
    assert "Unseen data" in text


@pytest.mark.parametrize("width", [80, 160])
def test_random_formulas_are_printed_as_they_predict(width):
    for seed in range(100):
        assert_prints_the_model(random_model(seed, 4 + seed % 2), awkward_rows(seed, 20), width=width)


def test_the_reader_notices_a_wrong_digit():
    model = formulafit.from_text("x/(0.12341-0.12291)")
    tex, values = model.export("latex"), {"x": np.ones(1)}
    assert read_latex(tex, model, values) == pytest.approx(2000, rel=1e-9)
    assert read_latex(tex.replace("0.12341", "0.1234"), model, values) == pytest.approx(2040.8163)


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("cbrt(x)", -8, -2),
        ("-x^2", 3, -9),
        ("(-x)^2", 3, 9),
        ("2^(x^2)", 3, 512),
        ("ln(x)", 3, 1.098612289),
        ("5 + 2e-5*x", 1e6, 25),
        ("2e-5^x", 2, 4e-10),
        ("if(x <= 20.5, 1, 2)", 20.5, 1),
        ("if(x <= 20.5, 1, 2)", 20.500001, 2),
    ],
)
def test_known_answers(text, x, expected):
    model = formulafit.from_text(text)
    assert read_latex(model.export("latex"), model, {"x": np.array([x])}) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("options", "preamble", "width"),
    [
        ("10pt", "", None),
        ("12pt", r"\usepackage[T1]{fontenc}\usepackage{lmodern}", None),
        ("10pt", r"\setlength{\textwidth}{80mm}", 80),
    ],
)
def test_fragments_fit_the_page_together(options, preamble, width, pdf):
    models = [*map(fitted_model, FAMILIES), awkward_model(), *(random_model(seed, 6) for seed in range(25))]
    pdf(including([m.export("latex", fragment=True, width=width) for m in models], options, preamble), passes=2)


def test_any_header_stays_text(pdf):
    model = awkward_model()
    tex = replace(model, notes=(r"\end{document} 100% \undefined",)).export("latex")
    assert tex.isascii()
    text = pdf(tex)
    for shown in ("<b>&%", r"\input{x}", "Nano-SiO2", "Größe", "[U+6C34]", r"\end{document} 100% \undefined"):
        assert shown in text
    assert_prints_the_model(model, model.data.values)


def test_long_and_deep_formulas_fit(pdf):
    tower = fraction = Var("x")
    for _ in range(45):
        tower, fraction = call("sqrt", tower + 1.25), 1 / (fraction + 2)
    for model in (long_sum(3000), model_of(Formula(tower)), model_of(Formula(fraction))):
        tex, values = model.export("latex"), {"x": np.array([0.5])}
        pdf(tex)
        if model.size < 1000:
            assert read_latex(tex, model, values) == pytest.approx(evaluate(model.formula, values), rel=1e-9)


def test_m5p_is_rules_and_a_coefficient_table():
    x = np.arange(1.0, 41)
    table = {"x": x, "y": np.where(x <= 20, 2 * x, 100 - x)}
    model = formulafit.fit(table, "y", "m5p", test_fraction=0)
    tex = model.export("latex")
    assert r"x \le 20.5" in tex and "x > 20.5" in tex and ":coefficients}" in tex and "{align}" not in tex
    assert read_latex(tex, model, {"x": np.array([10.0, 30.0])}) == pytest.approx([22.07, 67.31], abs=0.01)


def test_a_large_model_tree_with_many_categories_fits(pdf):
    rng = np.random.default_rng(0)
    plant = rng.integers(0, 40, 600)
    table = {f"input number {i}": rng.uniform(1, 9, 600) for i in range(6)}
    table["y"] = 9 * np.sin(table["input number 0"] * 2) * table["input number 1"] + plant
    table["plant"] = [f"Plant no. {number}" for number in plant]
    model = formulafit.fit(table, "y", "m5p")
    assert len(model.formula.steps) > 15
    assert_prints_the_model(model, model.data.take(np.arange(15)).values)
    pdf(including([model.export("latex", fragment=True)]), passes=2)


def test_a_fragment_of_many_small_trees_compiles(pdf):
    assert "Table 100" in pdf(including([random_forest(trees=100, leaves=6).export("latex", fragment=True)]))


def test_a_network_has_its_weights_in_a_table():
    model = fitted_model("ann")
    table = model.export("latex").partition(":weights}\n")[2].partition(r"\end{table}")[0]
    printed = re.findall(r"& \$(-?[\d.]+)(?: \\times 10\^\{(-?\d+)\})?\$", table)
    weights = [term.weight.value for step in model.formula.steps for term in step.node.args[0].terms]
    weights += [term.weight.value for term in model.formula.result.terms if term.factor]
    assert sorted(float(f"{digits}e{power or 0}") for digits, power in printed) == sorted(weights)


def test_a_large_forest_says_that_it_is_not_printed(pdf):
    model = random_forest(trees=30, leaves=70)
    tex = model.export("latex")
    assert r"\frac{1}{30}\,\sum_{k=1}^{30} \mathrm{tree}_{k}" in tex
    text = " ".join(pdf(tex).split())
    assert "2,100 rules" in text and "cannot be computed from these pages" in text
    assert_prints_the_model(model, forest_rows(5), max_rules=2100)


def test_a_formula_too_large_to_print_says_so(pdf):
    assert "too many to print" in " ".join(pdf(long_sum(5000).export("latex")).split())


def test_named_constants_have_their_standard_errors(pdf):
    model = formulafit.from_text("fc = A / B^wc", constants={"A": 96.53, "B": -8.2})
    model = replace(model, errors={"A": 1.234, "B": float("nan")})
    tex = model.export("latex")
    assert r"\frac{A}{B^{\mathrm{wc}}}" in tex
    assert re.search(r"A +96.53 +1.2\n", pdf(tex))
    assert_prints_the_model(model, {"wc": np.array([2.0, 0.5])})


def test_the_interval_is_given_for_the_levels_that_the_rows_support():
    calibration = Calibration.of(2.0, 0.1, tuple(np.arange(-9.0, 10)))
    tex = model_of(Formula(Var("x")), calibration=calibration).export("latex")
    assert r"90\% & $9$ & $8$" in tex and r"$2 + 0.1\,\lvert y\rvert$" in tex
    assert r"99\%" not in tex
    assert "Either side" not in model_of(Formula(Var("x")), calibration=Calibration.of(1, 0, (1.0,))).export("latex")


def test_labels():
    model = fitted_model("linear")
    assert r"\label{mine:eq1}" in model.export("latex", label="mine")
    with pytest.raises(formulafit.FormulaFitError, match="label"):
        model.export("latex", label="}%")


def test_no_row_of_the_table_is_exported():
    model = fitted_model("rsm")
    for exporter in ("latex", "python"):
        assert model.export(exporter) == model.without_rows().export(exporter)


def test_the_printed_margin_and_its_limits_give_the_models_lower_bound():
    model = fitted_model("linear")
    tex, values = model.export("latex"), fresh_rows(model)
    floor, slope = re.search(r"times\n\$([\d.]+)(?: \+ ([\d.]+))?", tex).groups("0")
    factor = float(re.search(r"95\\% & \$[\d.]+\$ & \$([\d.]+)\$", tex)[1])
    lowest = float(re.search(r"A prediction below \$([\d.]+)\$ is taken as that value", tex)[1])
    predicted = np.maximum(read_latex(tex, model, values), lowest)
    bound = predicted - factor * (float(floor) + float(slope) * abs(predicted))
    for ratio in re.findall(r"falls below \$([\d.]+)\$ times", tex):
        bound = np.maximum(bound, float(ratio) * predicted)
    bound = np.maximum(bound, lowest)
    assert bound == pytest.approx(model.lower_bound(values), rel=1e-9)


@pytest.mark.parametrize("options", [{}, {"group_by": "customer"}, {"test_fraction": 0.3}])
def test_no_cell_is_quoted_and_no_unused_level_is_listed(options):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 9, 60).round(2)
    customers = rng.choice(["Acme", "Bolt", "Crux", "Dyna", "Echo"], 60).tolist()
    table = {"x": [*x[:-1], "ask Miller"], "customer": customers, "y": 3 * x + rng.normal(0, 0.5, 60)}
    model = formulafit.fit(table, "y", "linear", max_size=5, **options)
    assert model.formula.headers == ("x",)
    assert not re.findall("Miller|Acme|Bolt|Crux|Dyna|Echo", model.export("latex"), re.IGNORECASE)
